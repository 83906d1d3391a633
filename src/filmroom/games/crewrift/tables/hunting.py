"""When each imposter could kill, and what surrounded each kill."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.config import GameConfig
from filmroom.games.crewrift.kernel.state import NOBODY, Array, EventKind
from filmroom.games.crewrift.replays.timeline import KernelEvent, Timeline
from filmroom.games.crewrift.tables.columns import table_from
from filmroom.games.crewrift.tables.trajectories import Trajectories, true_at

_LOOK_BACKS = (50, 200, 800)
_LOOK_AHEADS = (10, 60, 200)
_PARKED_PIXELS, _PARKED_TICKS = 40, 120


class _Window(NamedTuple):
    slot: int
    start: int
    end: int
    ended_by: str
    carried_over: bool


class KillReadiness:
    """The windows in which each imposter's kill was ready, and masks by slot and frame.

    Attributes:
        ready: Alive and off cooldown, and not killing on this tick.
        blind: Ready, with no crew in view.
        parked: Blind, and under 40 px from where it stood 120 ticks earlier.
        opportunity: Ready with crew in view, or killing.
    """

    def __init__(self, paths: Trajectories, timeline: Timeline, config: GameConfig) -> None:
        self._paths = paths
        self._windows = [
            window
            for slot in np.flatnonzero(paths.imposter).tolist()
            for window in _ready_windows(paths, timeline, config, slot)
        ]
        self.ready = np.zeros_like(paths.alive)
        for window in self._windows:
            self.ready[window.slot, window.start : window.end] = True
        self.blind = self.ready & ~paths.sees_crew
        slots, frames = true_at(self.blind)
        earlier = paths.shifted(paths.place, slots, frames, -_PARKED_TICKS)
        self.parked = np.zeros_like(self.blind)
        self.parked[slots, frames] = abs(paths.place[slots, frames] - earlier) < _PARKED_PIXELS
        self.opportunity = self.ready & paths.sees_crew
        kills = paths.of_kind(EventKind.KILL)
        self.opportunity[kills["slot"], paths.frame_at(kills["tick"])] = True

    def ready_windows(self) -> pa.Table:
        """One row per window, with how things stood as it opened."""
        paths = self._paths
        numbers = np.array([window[:3] for window in self._windows], np.intp)
        slots, starts, ends = numbers.reshape(-1, 3).T
        # A kill on the first ready tick has already taken its victim out of that frame.
        opening = np.where(starts == ends, np.maximum(starts - 1, 0), starts)
        look_backs = {
            f"nearest_crew_{ticks}_before": paths.shifted(paths.nearest_crew, slots, starts, -ticks)
            for ticks in _LOOK_BACKS
        }
        return table_from(
            "ready_windows",
            {
                "slot": slots,
                "round": paths.round[starts] + 1,
                "tick_start": paths.tick[starts],
                "tick_end": paths.tick[ends],
                "ended_by": pa.array([window.ended_by for window in self._windows], pa.string()),
                "carried_over": np.array([w.carried_over for w in self._windows], np.bool_),
                "crew_in_view": paths.sees_crew[slots, opening],
                "nearest_crew": paths.nearest_crew[slots, opening],
                **look_backs,
            },
        )


def _ready_windows(
    paths: Trajectories, timeline: Timeline, config: GameConfig, slot: int
) -> list[_Window]:
    """Works out one imposter's cooldown, which the history lacks, from the events that set it."""
    kills = paths.of_kind(EventKind.KILL)
    kill_frames = paths.frame_at(kills["tick"][kills["slot"] == slot]).tolist()
    calls = timeline.of_kind(EventKind.MEETING_CALLED)
    windows, cooldown = [], config.kill_cooldown_ticks
    left = cooldown
    for number, (start, end) in enumerate(zip(paths.starts, paths.ends, strict=True)):
        gone = start + int(paths.alive[slot, start:end].sum())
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
    """Whether a meeting call ended the tick before this player's cooldown could count down."""
    player, caller = (timeline.occupant(seat, call.tick) for seat in (slot, call.slot))
    return player is not None and caller is not None and player.arrival > caller.arrival


def kills_table(paths: Trajectories) -> pa.Table:
    """One row per kill: who saw it, and where the killer was afterwards while play went on."""
    kills = paths.of_kind(EventKind.KILL)
    killers, frames = kills["slot"], paths.frame_at(kills["tick"])
    # A kill that ends the game is never drawn, so its onlookers are those of the tick before.
    onlookers = paths.sees[:, killers, paths.in_play(frames)] & ~paths.imposter[:, None]
    onlookers[kills["target"], np.arange(len(kills))] = False
    scene = kills["x"] + 1j * kills["y"]
    afterwards: dict[str, Array] = {}
    for ticks in _LOOK_AHEADS:
        place = paths.shifted(paths.place, killers, frames, ticks)
        afterwards[f"moved_{ticks}"] = abs(place - scene)
        afterwards[f"nearest_crew_{ticks}"] = paths.shifted(
            paths.nearest_crew, killers, frames, ticks
        )
    return table_from(
        "kill_scenes",
        {
            "slot": killers,
            "target_slot": kills["target"],
            "round": paths.round[frames] + 1,
            "tick": kills["tick"],
            "play_tick": kills["play_tick"],
            "witnesses": onlookers.sum(axis=0),
            **afterwards,
        },
    )
