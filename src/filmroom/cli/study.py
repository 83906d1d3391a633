"""The commands that import episodes and query them."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import (
    JsonFlag,
    LabOption,
    open_lab,
    open_or_init_lab,
    print_json,
    without_pandas,
)
from filmroom.cli.narration import narrating
from filmroom.cli.scope import Batch, Pool, Since, SourceOption, Where, scope_of
from filmroom.cli.survey_text import print_survey
from filmroom.cli.text import note, say
from filmroom.cli.verdicts import GateFlag, leave, print_finding

if TYPE_CHECKING:
    from filmroom.warehouse.import_report import OnConflict

app = typer.Typer()
_MOST_WARNINGS, _MOST_SKIPS = 20, 50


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
    on_conflict: Annotated[
        str,
        typer.Option(
            metavar="skip|keep-both|replace", help="What to do with a game that has another's id."
        ),
    ] = "skip",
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
            on_conflict=cast("OnConflict", on_conflict.lower()),
            listener=listener,
        )
    if as_json:
        print_json(asdict(report))
    else:
        say(
            f"Imported {counted(report.imported, 'episode')}; {report.duplicates:,} already in; "
            f"{len(report.skipped):,} skipped."
        )
        say(*(f"Skipped {one.path}: {one.reason}" for one in report.skipped[:_MOST_SKIPS]))
        if (more := len(report.skipped) - _MOST_SKIPS) > 0:
            say(f"{more:,} more were skipped. --json lists them all.")
        say(*report.notes)
        note(*(f"Warning: {warning}" for warning in report.warnings[:_MOST_WARNINGS]))
        if (more := len(report.warnings) - _MOST_WARNINGS) > 0:
            note(f"There are {more:,} more warnings. --json lists them all.")
    if report.unseated:
        note(
            f"No seating came with {counted(report.unseated, 'episode')}, so their policies have "
            "the names in the game's own files. To name them, import again with --roster FILE or "
            "--server URL."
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

    with without_pandas():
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
    batch: Batch = None,
    source: SourceOption = None,
    since: Since = None,
    where: Where = None,
    pool: Pool = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Results per policy and role, with failures, the field's average and ratings."""
    with without_pandas():
        found = open_lab(context, lab).survey(
            policies=policy or (), metrics=metric or (), **scope_of(context)
        )
    if as_json:
        print_json(asdict(found))
    else:
        print_survey(found, by_seat)


@app.command(epilog="Example: filmroom metrics --brief --json")
def metrics(
    context: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[METRIC]...", help="Show these in full.")
    ] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Only names and units, by role.")] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List the metrics, each with its numerator, denominator and unit."""
    found = open_lab(context, lab).metrics(*names or ())
    if brief:
        roles = dict.fromkeys(metric.role for metric in found)
        units = {r or "any": {m.name: m.unit for m in found if m.role == r} for r in roles}
        if as_json:
            print_json(units)
        else:
            say(*(f"{role}: {', '.join(each)}" for role, each in units.items()))
    elif names and not as_json:
        say(*(f"-- {metric.name}\n{metric.source}" for metric in found))
    elif as_json:
        print_json([asdict(metric) for metric in found])
    else:
        rows = ((m.name, m.role or "any", m.numerator, m.denominator, m.unit) for m in found)
        say(*table(("Metric", "Role", "Numerator", "Denominator", "Unit"), rows))


@app.command(epilog="Example: filmroom compare starter:v1 starter:v2 --metric score")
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
    batch: Batch = None,
    source: SourceOption = None,
    since: Since = None,
    where: Where = None,
    pool: Pool = False,
    gate: GateFlag = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare two policies over the imported episodes. Exploratory: it never promotes."""
    finding = open_lab(context, lab).compare(
        baseline, candidate, metric=metric, role=role, effect=effect, **scope_of(context)
    )
    if as_json:
        print_json(finding.to_json())
    else:
        print_finding(finding)
    leave(finding, gate)


@app.command(epilog="Example: filmroom report --policy starter")
def report(
    context: typer.Context,
    policy: Annotated[
        str | None,
        typer.Option(help="The one to explain. Default: the champion, or the one most tested."),
    ] = None,
    batch: Batch = None,
    source: SourceOption = None,
    since: Since = None,
    where: Where = None,
    pool: Pool = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write one self-contained HTML report, and FINDINGS.md."""
    path = open_lab(context, lab).report(policy=policy, **scope_of(context))
    if as_json:
        print_json({"report": str(path)})
    else:
        say(path)
