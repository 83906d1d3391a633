"""The commands that bring episodes in and ask about them."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from filmroom.cli.common import JsonFlag, LabOption, open_lab, open_or_init_lab, print_json
from filmroom.cli.narration import narrating
from filmroom.cli.text import counted, note, say, table
from filmroom.cli.verdicts import GateFlag, leave, print_finding
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.analysis.survey import Result, Survey

app = typer.Typer()
_MOST_WARNINGS = 20


@app.command("import", epilog="Example: filmroom import downloads/ --roster rows.jsonl")
def import_(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...",
            help="Evidence folders, bundles, replays, seat tables, or xreq_ and ereq_ ids.",
        ),
    ] = None,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Who sat where, for evidence that does not say."),
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Where to get episodes and seatings. Default: the lab's platform."
        ),
    ] = None,
    policy: Annotated[
        str | None, typer.Option(help="Import the episodes that this policy sat in.")
    ] = None,
    round_id: Annotated[
        str | None, typer.Option("--round", help="Import the episodes of this round.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(min=1, help="Seconds to wait for a batch to finish.")
    ] = 3600,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Bring episodes into the lab. Exits with 2 if any was skipped."""
    if not (sources or policy or round_id):
        raise typer.BadParameter("Give a path, an id, --policy or --round.")
    with narrating() as listener:
        report = open_or_init_lab(context, lab).import_episodes(
            *sources or (),
            roster=roster,
            server=server,
            policy=policy,
            round_id=round_id,
            timeout_seconds=timeout,
            listener=listener,
        )
    if as_json:
        print_json(asdict(report))
    else:
        say(
            f"Imported {counted(report.imported, 'episode')}; {report.duplicates:,} already in; "
            f"{len(report.skipped):,} skipped."
        )
        say(*(f"Skipped {skipped.path}: {skipped.reason}" for skipped in report.skipped))
        note(*(f"Warning: {warning}" for warning in report.warnings[:_MOST_WARNINGS]))
        if (more := len(report.warnings) - _MOST_WARNINGS) > 0:
            note(f"{more} more warnings are in the column episodes.warnings.")
    if report.unseated:
        note(
            f"No seating came with {counted(report.unseated, 'episode')}, so their policies go by "
            "the names at hand. Import again with --roster FILE or --server URL to name them."
        )
    raise typer.Exit(2 if report.skipped else 0)


@app.command(epilog='Example: filmroom sql "SELECT winner, count(*) FROM episodes GROUP BY ALL"')
def sql(
    context: typer.Context,
    query: Annotated[
        str, typer.Argument(help="One SELECT, in DuckDB's SQL. SHOW TABLES lists the tables.")
    ],
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Query the warehouse, read-only."""
    from filmroom.warehouse.results import plain_rows

    names, rows = plain_rows(open_lab(context, lab).sql(query))
    if as_json:
        print_json([dict(zip(names, row, strict=True)) for row in rows])
    else:
        say(*table(names, rows))


@app.command(epilog="Example: filmroom survey --policy starter --metric vote_precision")
def survey(
    context: typer.Context,
    policy: Annotated[
        list[str] | None, typer.Option(help="Show only this policy. Repeatable.")
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(help="Add this metric, or `all`. Repeatable.")
    ] = None,
    by_seat: Annotated[
        bool, typer.Option("--by-seat", help="Add the results in each seat.")
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Results per policy and role, with failures, the field's average and ratings."""
    found = open_lab(context, lab).survey(policies=policy or (), metrics=metric or ())
    if as_json:
        print_json(asdict(found))
    else:
        _print_survey(found, by_seat)


def _wins(result: "Result") -> tuple[object, ...]:
    interval = f"{wording.percent(result.low)} to {wording.percent(result.high)}"
    return (
        result.seats,
        result.wins,
        wording.percent(result.win_rate),
        interval,
        wording.level(result.points, ""),
    )


def _print_survey(found: "Survey", by_seat: bool) -> None:
    counts, columns = found.episodes, ("Seats", "Wins", "Win rate", "95% interval", "Points")
    causes = ", ".join(
        f"{number} {cause.replace('_', ' ')}" for cause, number in counts.invalid.items()
    )
    say(
        f"{counted(counts.total, 'episode')}, {counts.valid:,} valid."
        + f" Left out: {causes}." * bool(causes)
    )
    if not counts.total:
        say("Bring some in with `filmroom import`, or play some with `filmroom eval run`.")
        return
    ratings = {(rating.policy, rating.role): rating for rating in found.ratings}
    rows = [
        (
            r.policy or "(field)",
            r.role,
            *_wins(r),
            wording.rating(ratings.get((r.policy or "", r.role or ""))),
        )
        for r in (*found.rows, *found.field)
    ]
    say("", *table(("Policy", "Role", *columns, "Team-adjusted rating"), rows))
    if by_seat:
        say(
            "",
            *table(
                ("Policy", "Role", "Seat", *columns),
                ((r.policy, r.role, r.slot, *_wins(r)) for r in found.by_seat),
            ),
        )
    if failing := [row for row in found.reliability if row.failures]:
        header = ("Policy", "Scheduled", "Own failures", "Failure rate", "Win rate counting them")
        say(
            "",
            *table(
                header,
                (
                    (
                        r.policy,
                        r.scheduled,
                        r.failures,
                        wording.percent(r.failure_rate),
                        wording.percent(r.win_rate_with_failures),
                    )
                    for r in failing
                ),
            ),
        )
    if found.metrics:
        readings = (
            (
                m.metric,
                m.policy,
                m.role,
                *(wording.level(v, m.unit) for v in (m.value, m.low, m.high)),
                m.coverage,
                m.coverage.warning or "constant" * m.constant,
            )
            for m in found.metrics
        )
        say(
            "",
            *table(
                ("Metric", "Policy", "Role", "Value", "Low", "High", "Coverage", "Note"), readings
            ),
        )
    if warnings := [*found.suspects, *found.warnings]:
        say("", *(f"Warning: {warning}" for warning in warnings))


@app.command(epilog="Example: filmroom metrics --json")
def metrics(context: typer.Context, lab: LabOption = None, as_json: JsonFlag = False) -> None:
    """List the metrics, each with its numerator, denominator and unit."""
    found = open_lab(context, lab).metrics()
    if as_json:
        print_json([asdict(metric) for metric in found])
    else:
        rows = ((m.name, m.role or "any", m.numerator, m.denominator, m.unit) for m in found)
        say(*table(("Metric", "Role", "Numerator", "Denominator", "Unit"), rows))


@app.command(epilog="Example: filmroom compare starter:v1 starter:v2 --role imposter")
def compare(
    context: typer.Context,
    baseline: Annotated[str, typer.Argument(metavar="BASE")],
    candidate: Annotated[str, typer.Argument(metavar="CAND")],
    metric: Annotated[str, typer.Option(help="What to compare.")] = "win_rate",
    role: Annotated[str | None, typer.Option(help="Only seats in this role.")] = None,
    effect: Annotated[
        float | None,
        typer.Option(help="The effect worth finding. Default: 5% of the metric's range."),
    ] = None,
    gate: GateFlag = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare two policies over the imported episodes. Exploratory: it never promotes."""
    finding = open_lab(context, lab).compare(
        baseline, candidate, metric=metric, role=role, effect=effect
    )
    if as_json:
        print_json(finding.to_json())
    else:
        print_finding(finding)
    leave(finding, gate)


@app.command(epilog="Example: filmroom report")
def report(context: typer.Context, lab: LabOption = None, as_json: JsonFlag = False) -> None:
    """Write one self-contained HTML report, and FINDINGS.md."""
    path = open_lab(context, lab).report()
    if as_json:
        print_json({"report": str(path)})
    else:
        say(path)
