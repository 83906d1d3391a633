"""Playing a game again in the caller's own process, to debug a policy."""

import io
import random
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any, TypeVar

from filmroom.errors import InputError
from filmroom.plugin.experiments import ExperimentEngine
from filmroom.plugin.protocol import Game, engine_of
from filmroom.wire.experiments import ExperimentJob
from filmroom.wire.jobs import EpisodeJob

_T = TypeVar("_T")


@dataclass(frozen=True)
class Replayed:
    """A game that was played again.

    Attributes:
        faults: The last line of each exception, by slot.
        repeats: Whether it gave the recorded replay. None if there is none.
    """

    faults: dict[int, str]
    repeats: bool | None


class _Foreground:
    """A `PolicyCaller` with no time limit, which hides the output of all but the chosen seat."""

    def __init__(self, seat: int | None) -> None:
        self.faults: dict[int, str] = {}
        self._seat = seat

    def call(self, slot: int, action: Callable[..., _T], *arguments: Any) -> _T | None:
        if slot in self.faults:
            return None
        with ExitStack() as stack:
            if self._seat not in (None, slot):
                stack.enter_context(redirect_stdout(io.StringIO()))
                stack.enter_context(redirect_stderr(io.StringIO()))
                stack.callback(setattr, sys, "breakpointhook", sys.breakpointhook)
                sys.breakpointhook = lambda *_, **__: None
            try:
                return action(*arguments)
            except (Exception, SystemExit) as error:
                traceback.print_exception(error)
                self.faults[slot] = traceback.format_exception_only(error)[-1].strip()
                return None


def play_in_foreground(
    game: Game, job: EpisodeJob, recorded: bytes | None, seat: int | None, tick: int | None
) -> Replayed:
    """Plays a job of built-in policies. Output and breakpoints are those of `seat`, or of all."""
    if seat is not None and not 0 <= seat < len(job.seats):
        raise InputError(f"There is no seat {seat}. The last is {len(job.seats) - 1}.")
    if process := next((each.policy for each in job.seats if each.build.program), None):
        raise InputError(
            f"{process} runs as a process of its own. `filmroom policy check {process}` plays it, "
            "and keeps its whole log."
        )
    caller = _Foreground(seat)
    random.seed(str(job.seed))  # as the runner does
    if tick is not None:
        return _play_to(game, job, recorded, caller, (tick, seat))
    replay = engine_of(game).play(job, caller).replay
    return Replayed(caller.faults, None if recorded is None else replay == recorded)


def _play_to(
    game: Game,
    job: EpisodeJob,
    recorded: bytes | None,
    caller: _Foreground,
    stop: tuple[int, int | None],
) -> Replayed:
    if not isinstance(engine := game.engine, ExperimentEngine):
        raise InputError(f"The engine of {game.name} cannot stop at a tick.")
    original = engine.recorded_game(recorded) if recorded else None
    if original:
        original.checked_actions(stop[0], stop[1] or 0, ())
    replay = engine_of(game).play(ExperimentJob(**dict(job), stop=stop), caller).replay
    return Replayed(caller.faults, original and original.agrees_with(replay, stop[0]))
