"""The commands that start a lab, run its loop, and keep its gate."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from filmroom.cli.common import (
    JsonFlag,
    LabOption,
    named_lab,
    open_lab,
    open_or_init_lab,
    print_json,
)
from filmroom.cli.narration import narrating
from filmroom.cli.text import say, table
from filmroom.report import wording

app = typer.Typer()


@app.command(epilog="Example: filmroom init my-lab")
def init(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Default: --lab, else here.")
    ] = None,
    game: Annotated[
        str | None, typer.Option(help="crewrift (the default), paintarena, or a plug-in's name.")
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In place of --game: any Coworld manifest.")
    ] = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a working starter lab."""
    from filmroom.lab import Lab

    place = folder or named_lab(context, lab) or os.environ.get("FILMROOM_LAB") or "."
    with Lab.init(place, game=game, manifest=manifest) as made:
        if as_json:
            print_json({"lab": str(made.root)})
        else:
            say(
                f"Made a lab in {made.root}.",
                "In it, try `filmroom optimize`, or `filmroom import PATH`.",
            )


@app.command(epilog="Example: filmroom optimize --lab my-lab --budget 2000 --seed 7")
def optimize(
    context: typer.Context,
    iterations: Annotated[
        int | None, typer.Option(min=1, help="The most hypotheses, over the whole campaign.")
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(min=1, metavar="EPISODES", help="The most episodes, over the whole campaign."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The same seed gives the same campaign. Default: 0.")
    ] = None,
    proposer: Annotated[
        Literal["knobs"], typer.Option(help="What suggests the hypotheses.")
    ] = "knobs",
    new_campaign: Annotated[
        bool,
        typer.Option("--new-campaign", help="Start a campaign with the goal as it now stands."),
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Run the whole loop, until the budget or a plateau.

    In a new or empty folder it makes a lab first. Stop it at any time; it resumes.
    """
    opened = open_or_init_lab(context, lab)
    with narrating(story=True) as listener:
        done = opened.optimize(
            iterations=iterations,
            budget=budget,
            seed=seed,
            new_campaign=new_campaign,
            listener=listener,
        )
    if as_json:
        print_json(asdict(done))
        return
    rows = [
        (
            wording.effect(turn.estimate, turn.low, turn.high, turn.unit),
            wording.subject(turn.metric, turn.role),
            "promoted" if turn.promoted else wording.verdict(turn.verdict),
            turn.candidate,
            turn.change,
        )
        for turn in done.iterations
    ]
    say(
        f"Goal: {done.goal}",
        "",
        *table(("Effect [interval]", "In", "Verdict", "Candidate", "Change"), rows),
        "",
    )
    say(f"Champion: {done.champion}" + f", from {done.start}" * (done.champion != done.start))
    say(f"Stopped after {done.episodes:,} episodes, because {done.stopped}.")
    say("Games against house policies are a screen, not a league result.", f"Report: {done.report}")


@app.command(epilog="Example: filmroom promote stalk-early")
def promote(
    context: typer.Context,
    hypothesis: Annotated[
        str | None, typer.Argument(help="A hypothesis, or its candidate. Default: the latest.")
    ] = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a test's winner the champion. It takes a signal with every guardrail cleared."""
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
