"""The commands that make a lab, run its loop, and promote or roll back a champion."""

import os
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from filmroom._util.display import table
from filmroom.cli.common import (
    JsonFlag,
    LabOption,
    named_lab,
    open_lab,
    open_or_init_lab,
    print_json,
)
from filmroom.cli.confirm import print_confirmation, print_submission
from filmroom.cli.dry_run import CreditsOption, print_dry_run
from filmroom.cli.narration import narrating, resumable
from filmroom.cli.text import say
from filmroom.errors import FilmroomError
from filmroom.loop.credit_forecast import as_credits
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.loop.optimize import Optimization

app = typer.Typer()


@app.command(epilog="Example: filmroom init my-lab")
def init(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Default: --lab, else here.")
    ] = None,
    game: Annotated[
        str | None,
        typer.Option(
            help="An installed game, as `filmroom doctor` lists them. Default: the built-in one."
        ),
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In place of --game: any Coworld manifest.")
    ] = None,
    hosted: Annotated[
        bool, typer.Option("--hosted", help="Make a lab whose games are played on Softmax.")
    ] = False,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Like --hosted, on this server.")
    ] = None,
    confirm: Annotated[
        bool,
        typer.Option("--confirm", help="Search here, and confirm gains on Softmax or --server."),
    ] = False,
    league: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A hosted lab's league, if the game has several."),
    ] = None,
    player: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A league player's checkout, to use as the policy."),
    ] = None,
    python: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="That player's Python. Default: the checkout's .venv."),
    ] = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a working starter lab, with skills for a coding agent."""
    from filmroom.lab import Lab
    from filmroom.platform.remote import DEFAULT_SERVER

    server = server or (DEFAULT_SERVER if hosted or confirm else None)
    place = folder or named_lab(context, lab) or os.environ.get("FILMROOM_LAB") or "."
    notes: list[str] = []
    with Lab.init(
        place,
        game=game,
        manifest=manifest,
        server=server,
        player=player,
        python=python,
        league=league,
        confirm=confirm,
        tell=notes.append,
    ) as made:
        if as_json:
            about = {"policy": made.goal().policy, "notes": notes} if player else {}
            print_json({"lab": str(made.root)} | about)
        elif player and (confirm or not server):
            next_step = f"Next, in the lab: `filmroom policy check {made.goal().policy}`."
            say(f"Made a lab in {made.root}.", *notes, next_step)
        else:
            next_step = "In it, try `filmroom optimize`, or `filmroom import PATH`."
            if server:
                next_step = "In it, run `filmroom doctor --hosted`, which says what else is needed."
            say(f"Made a lab in {made.root}.", *notes, next_step)


@app.command(epilog="Example: filmroom optimize --lab my-lab --budget 2000 --seed 7")
def optimize(
    context: typer.Context,
    iterations: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many hypotheses in the campaign.")
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="EPISODES", help="Stop after this many episodes in the campaign."
        ),
    ] = None,
    hours: Annotated[
        float | None,
        typer.Option(help="Stop after this long. Without --budget, episodes are not limited."),
    ] = None,
    credits: CreditsOption = None,
    seed: Annotated[
        int | None, typer.Option(help="The same seed gives the same campaign. Default: 0.")
    ] = None,
    proposer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="knobs, command, or a plug-in. Default: the lab's, else knobs."
        ),
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Print the next hosted requests and the cost. Send none."),
    ] = False,
    new_campaign: Annotated[
        bool,
        typer.Option(
            "--new-campaign",
            help="Start a new campaign with the current goal, on the newest engine.",
        ),
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Propose, test and promote changes, until the budget is spent or gains stop.

    In a new or empty folder it makes a lab first. Stop it at any time; it resumes.
    """
    if dry_run:
        options = {"budget": budget, "seed": seed, "new_campaign": new_campaign, "credits": credits}
        print_dry_run(open_lab(context, lab), **options)
        return
    opened = open_or_init_lab(context, lab)
    with resumable(), narrating(story=True) as listener:
        done = opened.optimize(
            iterations=iterations,
            budget=budget,
            seed=seed,
            proposer=proposer,
            new_campaign=new_campaign,
            hours=hours,
            credits=credits,
            listener=listener,
        )
    if as_json:
        print_json(asdict(done))
    else:
        _print_campaign(done, is_hosted=opened.server_url is not None)


def _print_campaign(done: "Optimization", is_hosted: bool) -> None:
    rows = [
        (
            wording.effect(turn.estimate, turn.low, turn.high, turn.unit or ""),
            wording.subject(turn.metric or wording.MISSING, turn.role),
            "promoted" if turn.promoted else wording.verdict(turn.verdict or "not registered"),
            turn.candidate or wording.MISSING,
            turn.change or turn.reason,
        )
        for turn in done.iterations
    ]
    headings = ("Effect [interval]", "In", "Verdict", "Candidate", "Change")
    say(f"Goal: {done.goal}", "", *table(headings, rows), "")
    origin = "" if done.champion == done.start else f", from {done.start}"
    say(f"{'Local champion' if done.confirmation else 'Champion'}: {done.champion}{origin}")
    cost = "" if done.credits is None else f" and {as_credits(done.credits)}"
    ended = "Paused" if done.resume_at and not done.confirmation else "Stopped"
    say(f"{ended} after {done.episodes:,} episodes{cost}, because {done.stopped}.")
    if done.confirmation:
        say("")
        print_confirmation(done.confirmation, done.champion)
    elif not is_hosted:
        say("These games were against house policies. Confirm any gain in the league.")
    elif done.submit:
        print_submission(done.submit)
    say(f"Report: {done.report}")


@app.command(epilog="Example: filmroom status")
def status(context: typer.Context, lab: LabOption = None, as_json: JsonFlag = False) -> None:
    """Say where the lab stands, and what to do next."""
    found = open_lab(context, lab).status()
    if as_json:
        print_json(asdict(found))
    else:
        say(*found.lines())


@app.command(epilog="Example: filmroom debug 3fa9c1d2 --seat 4")
def debug(
    context: typer.Context,
    episode: Annotated[str, typer.Argument(help="A game that this lab played, by its id.")],
    seat: Annotated[
        int | None, typer.Option(min=0, help="Show only this seat's output and breakpoints.")
    ] = None,
    tick: Annotated[
        int | None, typer.Option(help="Stop here, and in a terminal open the debugger.")
    ] = None,
    lab: LabOption = None,
) -> None:
    """Play a game again in the foreground, where print and breakpoint() work."""
    if sys.flags.hash_randomization:
        # Games are played with sets of text in a fixed order, which only a new process can have.
        command = [sys.executable, "-m", "filmroom", *sys.argv[1:]]
        with subprocess.Popen(command, env=os.environ | {"PYTHONHASHSEED": "0"}) as child:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the debugger
            if (code := child.wait()) not in (0, 1, 2, 130):
                raise FilmroomError(f"A policy ended the game's process, with code {code}.")
        raise typer.Exit(code)
    found = open_lab(context, lab).debug(episode, seat=seat, tick=tick)
    say(*(f"Seat {slot} failed with {fault}" for slot, fault in found.faults.items()))
    say(
        "The game played out differently from its recording."
        if found.repeats is False
        else "The game is over."
        if tick is None
        else f"Stopped at tick {tick}."
    )


@app.command(epilog="Example: filmroom promote vote-later")
def promote(
    context: typer.Context,
    hypothesis: Annotated[
        str | None, typer.Argument(help="A hypothesis, or its candidate. Default: the latest.")
    ] = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a test's winner the champion. This needs a signal, with every guardrail cleared."""
    link = open_lab(context, lab).promote(hypothesis)
    if as_json:
        print_json(link.model_dump())
    else:
        say(
            f"{link.champion} is the champion, in place of {link.previous}.",
            "`filmroom rollback` undoes this.",
        )


@app.command(epilog='Example: filmroom rollback --reason "worse in the league"')
def rollback(
    context: typer.Context,
    reason: Annotated[str, typer.Option(help="Why, for the record.")] = "no reason given",
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Undo the latest promotion."""
    link = open_lab(context, lab).rollback(reason)
    if as_json:
        print_json(link.model_dump())
    else:
        say(f"{link.champion} is the champion again, in place of {link.previous}.")
