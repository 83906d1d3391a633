"""Showing the progress of a long command in the terminal."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from filmroom._util.display import safe
from filmroom.cli.text import note
from filmroom.loop.credit_forecast import CreditForecast
from filmroom.loop.progress import (
    ConfirmationStarted,
    InterimResult,
    Listener,
    LoopStarted,
    PlayerWarning,
    StepProgress,
)
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.loop.record.entries import Study


@contextmanager
def narrating(story: bool = False, warns: bool = True) -> Iterator[Listener]:
    """Yields a listener that draws a progress bar on a terminal. With `story` it prints each step.

    Warnings, and the time or credits that the work will take, go to stderr in any case.
    """

    def notices(event: object) -> list[str]:
        if isinstance(event, LoopStarted) and event.seconds and event.episodes:
            needed = wording.time_needed(event.seconds, event.plan.time_basis)
            return [f"This plays up to {event.episodes:,} episodes, which take {needed}."]
        if isinstance(event, CreditForecast):
            return event.lines()
        return [f"Warning: {event.text}"] if warns and isinstance(event, PlayerWarning) else []

    if not sys.stderr.isatty():
        yield lambda event: note(*notices(event))
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    step, latest = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[latest]}")
    )
    with Progress(
        SpinnerColumn(),
        step,
        BarColumn(20),
        MofNCompleteColumn(),
        latest,
        console=console,
        transient=True,
    ) as bar:
        task = bar.add_task("Starting", total=None, latest="")

        def listen(event: object) -> None:
            if isinstance(event, StepProgress):
                # A bar that is full stops its spinner for good.
                bar.reset(
                    task,
                    description=safe(event.step)[:48],
                    completed=event.done,
                    total=event.total,
                    latest=bar.tasks[0].fields["latest"],
                )
            elif isinstance(event, InterimResult):
                d = event.decision
                so_far = wording.effect(d.estimate, d.low, d.high, event.unit)
                bar.update(task, latest=f"{so_far} at {d.blocks} blocks")
            elif lines := [*(_step_lines(event) if story else ()), *notices(event)]:
                bar.update(task, latest="")
                console.print(safe("\n".join(lines)), soft_wrap=True)

        yield listen


@contextmanager
def resumable() -> Iterator[None]:
    """Ends quietly on Ctrl-C or a request to terminate, after the usual cleaning up."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        note("Stopped. Nothing is lost: the same command resumes.")
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _step_lines(event: object) -> list[str]:
    from filmroom.loop.record.diagnoses import FacultyDiagnosis
    from filmroom.loop.record.entries import (
        FailedProposal,
        Outcome,
        Promotion,
        Registration,
        Smoke,
        Study,
    )

    match event:
        case LoopStarted(campaign, champion, spent, plan):
            sought = wording.subject(plan.metric, campaign.goal.role)
            size = wording.size(plan.effect, plan.unit)
            resumed = f", resuming after {spent:,} episodes" if spent else ""
            return [
                f"Goal: {campaign.goal.sentence}",
                f"  Looking for {size} in {sought}, from {champion}{resumed}.",
                *(f"  {w}" for w in plan.warnings),
            ]
        case ConfirmationStarted(candidate, baseline, platform):
            return ["", f"Hosted test of {candidate} against {baseline}, at {platform}:"]
        case Study():
            levers = [f"  {pattern.seen}" for pattern in event.leads if pattern.is_lever]
            return ["", f"Baseline of {event.policy}: {_standing(event)}", *levers[:3]]
        case FacultyDiagnosis():
            gains = [row.sentence for row in event.gains] or ["No one faculty stood out."]
            return ["", f"Diagnosis of {event.policy}:", *(f"  {gain}" for gain in gains)]
        case FailedProposal():
            return ["", f"Turn {event.turn} gave no test: {event.reason}"]
        case Smoke():
            return [f"  Smoke run: {result.detail}" for result in event.results]
        case Registration():
            words = event.hypothesis
            return [
                "",
                f"Hypothesis {event.name}: {words.change.summary}",
                *(f"  {w}" for w in event.warnings),
            ]
        case Outcome():
            return [f"  {wording.headline(event.lead)} ({event.episodes:,} episodes)"]
        case Promotion():
            return [f"  {event.champion} is the new champion."]
    return []


def _standing(study: "Study") -> str:
    field = {result.role: result.win_rate for result in study.results if result.policy is None}
    own = (result for result in study.results if result.policy is not None)
    return "; ".join(
        f"{wording.subject(f'wins {r.win_rate or 0:.0%}', r.role)} "
        f"(the field {field.get(r.role) or 0:.0%})"
        for r in own
    )
