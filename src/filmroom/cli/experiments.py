"""`filmroom diagnose`, `what-if` and `rehearse`: asking by experiment why a policy loses."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from filmroom._util.display import table
from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.narration import narrating
from filmroom.cli.text import say

app = typer.Typer()
_Seed = Annotated[
    int | None, typer.Option(help="The same seed gives the same games. Default: a new one.")
]
_MOST_ROWS = 20


def _show(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(asdict(result))
        return
    title, header, rows, notes = result.summary()
    say(*title.splitlines())
    if rows:
        say("", *table(header, rows[:_MOST_ROWS]))
    if len(rows) > _MOST_ROWS:
        say(f"... and {len(rows) - _MOST_ROWS:,} more, which --json lists.")
    say(*["", *notes] if notes else [])


@app.command(epilog="Example: filmroom diagnose starter --with sleuth --role crew")
def diagnose(
    context: typer.Context,
    policy: Annotated[str, typer.Argument(help="A version or a file.")] = "champion",
    reference: Annotated[
        str | None, typer.Option("--with", help="Default: the field's best in each role.")
    ] = None,
    role: Annotated[str | None, typer.Option(help="Only this role.")] = None,
    episodes: Annotated[int, typer.Option(min=1, help="The most episodes to play.")] = 2000,
    seed: _Seed = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure what a policy would gain with another's play, chat or votes."""
    opened = open_lab(context, lab)
    with narrating() as listener:
        found = opened.diagnose(
            policy, reference=reference, role=role, episodes=episodes, seed=seed, listener=listener
        )
    _show(found, as_json)


@app.command(
    "what-if", epilog='Example: filmroom what-if ereq_1a2b --seat 3 --tick 900 --do "vote 5"'
)
def what_if(
    context: typer.Context,
    episode: Annotated[str, typer.Argument(help="An imported episode's id, or its start.")],
    seat: Annotated[int, typer.Option(min=0, help="Whose decision it is.")],
    tick: Annotated[int | None, typer.Option(help="Where to fork the game.")] = None,
    actions: Annotated[
        list[str] | None,
        typer.Option(
            "--do",
            metavar="ACTION",
            help='"vote 3", "vote skip", "say TEXT", "kill 3", hold, report, button or "go ROOM". '
            "Repeat it for several.",
        ),
    ] = None,
    rollouts: Annotated[
        int | None,
        typer.Option(help="Continuations of each action. Default: 200, or 100 in a review."),
    ] = None,
    seed: _Seed = None,
    stand_ins: Annotated[
        bool, typer.Option("--stand-ins", help="Seat house policies even in a local game.")
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Play a game on from one tick with other actions. With no --do, review a seat's decisions."""
    opened = open_lab(context, lab)
    with narrating() as listener:
        found = opened.what_if(
            episode,
            seat=seat,
            tick=tick,
            actions=actions or (),
            rollouts=rollouts,
            seed=seed,
            stand_ins=stand_ins,
            listener=listener,
        )
    _show(found, as_json)


@app.command(epilog="Example: filmroom rehearse policies/starter.py")
def rehearse(
    context: typer.Context,
    policy: Annotated[str, typer.Argument(help="The changed policy: a version or a file.")],
    against: Annotated[str, typer.Option(help="The baseline.")] = "champion",
    games_of: Annotated[
        str | None, typer.Option(help="Whose recorded seats to use. Default: the baseline's.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="Use this many of the newest games.")] = 200,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List where a changed policy would first have acted otherwise in recorded games."""
    opened = open_lab(context, lab)
    with narrating() as listener:
        found = opened.rehearse(
            policy, against=against, games_of=games_of, episodes=episodes, listener=listener
        )
    _show(found, as_json)
