"""`moments`."""

from dataclasses import asdict
from typing import Annotated

import typer

from filmroom._util.display import table
from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.scope import Batch, Pool, Since, SourceOption, Where, scope_of
from filmroom.cli.sequence.common import PolicyOption
from filmroom.cli.text import note, say

app = typer.Typer()

_MOST_PRINTED = 20


@app.command(epilog="Example: filmroom moments kill_latency --policy starter")
def moments(
    context: typer.Context,
    metric: Annotated[str, typer.Argument(help="Any metric. `filmroom metrics` lists them.")],
    policy: PolicyOption = None,
    role: Annotated[str | None, typer.Option(help="Only seats in this role.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, help="How many cases to list. Default: 20, or all with --json."),
    ] = None,
    best_first: Annotated[bool, typer.Option("--best-first", help="Reverse the order.")] = False,
    batch: Batch = None,
    source: SourceOption = None,
    since: Since = None,
    where: Where = None,
    pool: Pool = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List the games and ticks that make up a metric, the worst first, and show its spread."""
    found = open_lab(context, lab).moments(
        metric,
        policy=policy,
        role=role,
        limit=_MOST_PRINTED if limit is None and not as_json else limit,
        best_first=best_first,
        **scope_of(context),
    )
    if as_json:
        print_json(asdict(found))
        return
    shown = found.summary()
    say(*shown.title.split("\n"))
    if shown.rows:
        say("", *table(shown.header, shown.rows))
    if (more := found.total - len(shown.rows)) > 0:
        say(f"... and {more:,} more. --limit lists them.")
    if first := next((c for c in found.moments if c.has_replay and c.tick is not None), None):
        where_to = f"{first.episode_id} --tick {first.tick} --seat {first.slot}"
        say("", f"Watch the first: filmroom replay-open {where_to}")
    note(*(f"Warning: {warning}" for warning in found.warnings))
