"""`filmroom audit` and `filmroom plot`."""

import re
from dataclasses import asdict, astuple, replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.scope import Batch, Pool, Since, SourceOption, Where, scope_of
from filmroom.cli.text import note, say
from filmroom.errors import InputError
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.analysis.audit import Audit, Discrepancy
    from filmroom.analysis.pictures import Plot

app = typer.Typer()
_MOST_MODES = 4
EpisodeOption = Annotated[
    str | None, typer.Option(metavar="ID", help="One episode, by its id or the start of it.")
]


@app.command(epilog="Example: filmroom audit --policy starter")
def audit(
    context: typer.Context,
    policy: Annotated[list[str] | None, typer.Option(help="Only this policy. Repeatable.")] = None,
    episode: EpisodeOption = None,
    batch: Batch = None,
    source: SourceOption = None,
    since: Since = None,
    where: Where = None,
    pool: Pool = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Check what policies believed against what the replays show."""
    found = open_lab(context, lab).audit(
        policies=policy or (), episode=episode, **scope_of(context)
    )
    if as_json:
        print_json(asdict(found))
    elif any(row.traced for row in found.coverage):
        _print_audit(found)
    else:
        say(
            "Nothing was checked, as none of these seats has a trace. Play traced games with "
            "`filmroom eval run --trace 1`, or import episodes with their policy artifacts."
        )


def _print_audit(found: "Audit") -> None:
    traced = [row for row in found.coverage if row.traced]
    for policy in dict.fromkeys(row.policy for row in traced):
        findings = [finding for finding in found.findings if finding.policy == policy]
        say(f"{policy or 'Unnamed seats'}: {counted(len(findings), 'finding')}")
        for finding in findings:
            _print_finding(finding)
        say("")
    groups = dict.fromkeys(row.group for row in traced)
    if len(groups) > 1:
        say(f"The traces are in {len(groups)} groups of episodes. --pool joins their figures.", "")
    for group in groups:
        if len(groups) > 1:
            say(f"In the group {group}:")
        parts = ("coverage", "suspicion", "modes")
        _print_figures(
            replace(found, **{p: [r for r in getattr(found, p) if r.group == group] for p in parts})
        )
        say("")
    say(*(f"Warning: {warning}" for warning in found.warnings))


def _print_figures(found: "Audit") -> None:
    header = ("Policy", "Seats", "Traced", "Matched to a replay", "With positions")
    say(*table(header, (astuple(row)[: len(header)] for row in found.coverage)))
    if found.suspicion:
        columns = ("Suspicion of", "Ratings", "Brier", "Constant guess", "Log loss", "AUC")
        scores = (
            (
                q.policy,
                q.ratings,
                *(wording.level(v, "") for v in (q.brier, q.base_rate_brier, q.log_loss, q.auc)),
            )
            for q in found.suspicion
        )
        say("", *table(columns, scores))
    if found.modes:
        lines = []
        for (policy, event), alike in groupby(found.modes, lambda row: (row.policy, row.event)):
            rows = list(alike)
            shares = (f"{row.mode or 'unknown'} {row.share:.0%}" for row in rows[:_MOST_MODES])
            lines.append((policy, event, sum(row.count for row in rows), ", ".join(shares)))
        say("", *table(("Policy", "True event", "Times", "Mode just before"), lines))


def _print_finding(finding: "Discrepancy") -> None:
    say(f"  {finding.kind}: {finding.detail}", f"    {finding.advice}")
    for example in finding.examples[:1]:
        moment = "" if example.tick is None else f", tick {example.tick}"
        metric = f" Metric: {finding.metric}." if finding.metric else ""
        say(
            f"    In {counted(finding.episode_count, 'episode')}; see {example.episode_id}, "
            f"slot {example.slot}{moment}.{metric}"
        )


@app.command(epilog="Example: filmroom plot kills --policy starter:v1")
def plot(
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Argument(metavar="[PICTURE]", help="Which picture. Leave it out to list them."),
    ] = None,
    policy: Annotated[str | None, typer.Option(help="Only this policy. Default: all.")] = None,
    episode: EpisodeOption = None,
    tick: Annotated[int | None, typer.Option(min=0, help="A moment in that episode.")] = None,
    slot: Annotated[
        int | None, typer.Option(min=0, max=255, help="A seat in that episode.")
    ] = None,
    role: Annotated[str | None, typer.Option(help="Only seats in this role.")] = None,
    map_name: Annotated[
        str | None, typer.Option("--map", help="Only games on this map. Default: the most played.")
    ] = None,
    event: Annotated[
        str | None,
        typer.Option(help="The event at the centre of the `windows` picture. Default: kill."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Default: a PNG in the lab's reports/."
        ),
    ] = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Draw a picture from the imported episodes, and print the PNG's path.

    With no PICTURE, list the pictures and the options that each takes.
    """
    from filmroom._util.files import write_atomically

    opened = open_lab(context, lab)
    if name is None:
        _list_pictures(opened.pictures(), as_json)
        return
    if output and (output.is_dir() or output.suffix.lower() != ".png"):
        raise InputError(f"Pictures are PNG files, and {output} is not one. End the name in .png.")
    picture = opened.plot(
        name,
        policy=policy,
        episode=episode,
        tick=tick,
        slot=slot,
        role=role,
        map_name=map_name,
        event=event,
    )
    # A policy's name comes from strangers, so only its plain letters reach the file's.
    stem = re.sub(r"\W+", "-", "-".join(filter(None, (picture.name, policy, role))), flags=re.ASCII)
    path = output or opened.root / "reports" / f"{stem[:120]}.png"
    write_atomically(path, picture.png)
    if as_json:
        print_json({"picture": name, "path": str(path), "caption": picture.caption})
    else:
        say(path)
        note(picture.caption)


def _list_pictures(plots: "dict[str, Plot]", as_json: bool) -> None:
    if as_json:
        print_json([{"picture": n, "about": p.about, "takes": p.takes} for n, p in plots.items()])
    else:
        rows = ((n, p.about, " ".join(f"--{one}" for one in p.takes)) for n, p in plots.items())
        say(*table(("Picture", "Shows", "Takes, besides --policy and --episode"), rows))
