"""`filmroom eval`: sizing and running eval sets."""

from dataclasses import asdict
from typing import Annotated

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.narration import narrating
from filmroom.cli.text import say
from filmroom.report import wording

app = typer.Typer(no_args_is_help=True, help="Plan an evaluation, or play one.")


@app.command(epilog="Example: filmroom eval plan --episodes 100")
def plan(
    context: typer.Context,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="Episodes per arm. Default: half of a test's budget.")
    ] = None,
    policy: Annotated[str, typer.Option(help="The baseline, whose history is used.")] = "champion",
    metric: Annotated[str | None, typer.Option(help="Default: the goal's.")] = None,
    effect: Annotated[
        float | None, typer.Option(help="The effect worth finding. Default: the goal's.")
    ] = None,
    hours: Annotated[
        float | None, typer.Option(help="In place of --episodes: as many as fit into this time.")
    ] = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Say how small an effect a budget can detect in each role, and how long a test should take."""
    found = open_lab(context, lab).plan_eval(
        policy=policy, episodes=episodes, metric=metric, effect=effect, hours=hours
    )
    if as_json:
        print_json(asdict(found))
        return
    sought = wording.size(found.effect, found.unit)
    say(
        f"{wording.subject(found.metric, None)} of {found.policy}, at {found.episodes:,} episodes "
        f"per arm and a significance level of {found.alpha:.2g}."
    )
    if found.seconds is not None:
        say(f"Both arms take {wording.time_needed(found.seconds, found.time_basis)}.")
    if found.credits:
        say(*found.credits.lines())
    say(
        f"The last three columns count the episodes, in both arms, that a test for {sought} needs.",
        "",
    )
    rows = (
        (
            f.role or "overall",
            wording.size(f.resolvable, found.unit),
            f.basis,
            wording.level(f.correlation, ""),
            *(asdict(f.cost).values() if f.cost else [None] * 3),
        )
        for f in found.roles
    )
    say(
        *table(
            (
                "Role",
                "Detects",
                "Variance from",
                "Pair correlation",
                "If no effect",
                "If it is real",
                "At most",
            ),
            rows,
        )
    )
    say(*(f"Warning: {warning}" for warning in found.warnings))


@app.command(
    epilog="Example: filmroom eval run --policy starter:v1 --policy starter:v2 --episodes 200"
)
def run(
    context: typer.Context,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            help="A version or a file. Repeat it for matched arms. Default: the champion."
        ),
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="Episodes for each policy.")] = 100,
    seed: Annotated[
        int | None, typer.Option(help="The same seed gives the same games. Default: a new one.")
    ] = None,
    trace: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="The share of episodes in which the policy's trace is kept."
        ),
    ] = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Play matched episodes on the lab's platform, and import them."""
    opened = open_lab(context, lab)
    with narrating(warns=False) as listener:
        done = opened.run_eval(
            *policy or (), episodes=episodes, seed=seed, trace=trace, listener=listener
        )
    if as_json:
        print_json(asdict(done))
        return
    say(
        f"Played {counted(done.episodes, 'episode')} with seed {done.seed}, "
        f"in {', '.join(done.batch_ids)}.",
        "",
    )
    shown = done.summary()
    say(*table(shown.header, shown.rows), *map(str, done.head_to_head))
    say(*(f"Warning: {warning}" for warning in done.warnings))
