"""When each imposter could kill, and what surrounded each kill."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.config import GameConfig
from filmroom.games.crewrift.kernel.state import NOBODY, Array, EventKind
from filmroom.games.crewrift.replays.timeline import KernelEvent, Timeline
from filmroom.games.crewrift.tables.stage import Stage, fitted

_LOOK_BACKS = (50, 200, 800)
_LOOK_AHEADS = (10, 60, 200)
_PARKED_PIXELS, _PARKED_TICKS = 40, 120


class _Window(NamedTuple):
    slot: int
    start: int
    end: int
    ended_by: str
    carried_over: bool


class Hunt:
    """The imposters' ready windows, and masks over a stage's slots and frames.

    Attributes:
        ready: Alive and off cooldown, and not killing on this tick.
        blind: Ready, with no crew in view.
        parked: Blind, and under 40 px from where it stood 120 ticks earlier.
        opportunity: Ready with crew in view, or killing.
    """

    def __init__(self, stage: Stage, timeline: Timeline, config: GameConfig) -> None:
        self._stage = stage
        self._windows = [
            window
            for slot in np.flatnonzero(stage.imposter).tolist()
            for window in _ready_windows(stage, timeline, config, slot)
        ]
        self.ready = np.zeros_like(stage.alive)
        for window in self._windows:
            self.ready[window.slot, window.start : window.end] = True
        self.blind = self.ready & ~stage.sees_crew
        slots, frames = np.nonzero(self.blind)
        earlier = stage.shifted(stage.place, slots, frames, -_PARKED_TICKS)
        self.parked = np.zeros_like(self.blind)
        self.parked[slots, frames] = abs(stage.place[slots, frames] - earlier) < _PARKED_PIXELS
        self.opportunity = self.ready & stage.sees_crew
        kills = stage.of_kind(EventKind.KILL)
        self.opportunity[kills["slot"], stage.frame_at(kills["tick"])] = True

    def ready_windows(self) -> pa.Table:
        """One row per window, with how things stood as it opened."""
        stage = self._stage
        numbers = np.array([window[:3] for window in self._windows], np.intp)
        slots, starts, ends = numbers.reshape(-1, 3).T
        # A kill on the first ready tick has already taken its victim out of that frame.
        opening = np.where(starts == ends, np.maximum(starts - 1, 0), starts)
        look_backs = {
            f"nearest_crew_{ticks}_before": stage.shifted(stage.nearest_crew, slots, starts, -ticks)
            for ticks in _LOOK_BACKS
        }
        return fitted(
            "ready_windows",
            {
                "slot": slots,
                "round": stage.round[starts] + 1,
                "tick_start": stage.tick[starts],
                "tick_end": stage.tick[ends],
                "ended_by": np.array([window.ended_by for window in self._windows], np.str_),
                "carried_over": np.array([w.carried_over for w in self._windows], np.bool_),
                "crew_in_view": stage.sees_crew[slots, opening],
                "nearest_crew": stage.nearest_crew[slots, opening],
                **look_backs,
            },
        )


def _ready_windows(
    stage: Stage, timeline: Timeline, config: GameConfig, slot: int
) -> list[_Window]:
    """Works out one imposter's cooldown, which the film lacks, from the events that set it."""
    kills = stage.of_kind(EventKind.KILL)
    kill_frames = stage.frame_at(kills["tick"][kills["slot"] == slot]).tolist()
    calls = timeline.of_kind(EventKind.MEETING_CALLED)
    windows, cooldown = [], config.kill_cooldown_ticks
    left = cooldown
    for number, (start, end) in enumerate(zip(stage.starts, stage.ends, strict=True)):
        gone = start + int(stage.alive[slot, start:end].sum())
        if gone == start:
            break
        call = calls[number] if number < len(calls) else None
        due, carried_over = start + left, number > 0 and left == 0
        for frame in (frame for frame in kill_frames if start <= frame <= end):
            windows.append(_Window(slot, min(due, frame), frame, "kill", carried_over))
            due, carried_over = frame + cooldown, False
        if due < gone:
            ending = "leave" if gone < end else "meeting" if call else "game_end"
            windows.append(_Window(slot, due, gone, ending, carried_over))
        if call and call.target == NOBODY and not config.button_resets_kill_cooldowns:
            left = max(due - end + _loses_its_turn(timeline, slot, call), 0)
        else:
            left = cooldown
    return windows


def _loses_its_turn(timeline: Timeline, slot: int, call: KernelEvent) -> bool:
    """A call ends its tick on the spot, so the cooldowns of those later in the list stand."""
    player, caller = (timeline.occupant(seat, call.tick) for seat in (slot, call.slot))
    return player is not None and caller is not None and player.arrival > caller.arrival


def kills_table(stage: Stage) -> pa.Table:
    """One row per kill: who saw it, and where the killer was afterwards while play went on."""
    kills = stage.of_kind(EventKind.KILL)
    killers, frames = kills["slot"], stage.frame_at(kills["tick"])
    # A kill that ends the game is never drawn, so its onlookers are those of the tick before.
    onlookers = stage.sees[:, killers, stage.in_play(frames)] & ~stage.imposter[:, None]
    onlookers[kills["target"], np.arange(len(kills))] = False
    scene = kills["x"] + 1j * kills["y"]
    afterwards: dict[str, Array] = {}
    for ticks in _LOOK_AHEADS:
        place = stage.shifted(stage.place, killers, frames, ticks)
        afterwards[f"moved_{ticks}"] = abs(place - scene)
        afterwards[f"nearest_crew_{ticks}"] = stage.shifted(
            stage.nearest_crew, killers, frames, ticks
        )
    return fitted(
        "kill_scenes",
        {
            "slot": killers,
            "target_slot": kills["target"],
            "round": stage.round[frames] + 1,
            "tick": kills["tick"],
            "play_tick": kills["play_tick"],
            "witnesses": onlookers.sum(axis=0),
            **afterwards,
        },
    )
