"""The table `spells`: unbroken runs of one behaviour, such as following or faking a task."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.kernel.state import HEIGHT, NOBODY, WIDTH, Array, EventKind
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.tables.columns import names_of, null_if_negative, table_from
from filmroom.games.crewrift.tables.hunting import KillReadiness
from filmroom.games.crewrift.tables.trajectories import Trajectories, differs_from_previous, runs

_NEAR_PIXELS, _NEAR_TICKS = 32, 24
_ALONE_PIXELS, _ALONE_SHARE = 44, 0.8
# A step is several ticks, since in one nobody moves far enough to tell follower from leader.
_STEP_TICKS, _FEWEST_STEPS, _SLACK_PIXELS = 6, 3, 4
_ALIGNED_SHARE, _TRAILING_SHARE = 0.6, 0.35
_CHASE_PIXELS = 8
_APPROACH_PIXELS, _APPROACH_TICKS, _HEADWAY_PIXELS = 48, 12, 8
_FLIGHT_PIXELS, _FLIGHT_TICKS = 32, 24


class _Runs(NamedTuple):
    """Runs of frames, each with its player and the other one, who may be NOBODY."""

    slot: Array
    target: Array
    start: Array
    end: Array

    @classmethod
    def solo(cls, mask: Array) -> "_Runs":
        slot, start, end = runs(mask)
        return cls(slot, np.full(len(slot), NOBODY), start, end)

    def where(self, kept: Array) -> "_Runs":
        return _Runs(*(column[kept] for column in self))

    def samples(self, counts: Array, every: int = 1) -> tuple[Array, Array, Array, Array]:
        """That many frames from the start of each run: the run, its two players and the frame."""
        run = np.repeat(np.arange(len(counts)), counts)
        steps = np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
        return run, self.slot[run], self.target[run], self.start[run] + every * steps


def spells_table(
    paths: Trajectories, readiness: KillReadiness, game_map: GameMap, task_ticks: int
) -> pa.Table:
    """Every spell. `near` and `alone` have a row for each of their two players."""
    found = {
        **_closeness(paths),
        **_approaches(paths),
        "fake_task": _faked_tasks(paths, game_map, task_ticks),
        "opportunity": _Runs.solo(readiness.opportunity),
        "parked": _Runs.solo(readiness.parked),
    }
    slot, target, start, end = map(np.concatenate, zip(*found.values(), strict=True))
    kinds = np.arange(len(found)).repeat([len(each.slot) for each in found.values()])
    return table_from(
        "spells",
        {
            "kind": names_of(kinds, list(found)),
            "slot": slot,
            "target_slot": null_if_negative(target),
            "round": paths.round[start] + 1,
            "tick_start": paths.tick[start],
            "tick_end": paths.tick[start] + end - start,
        },
    )


def _along(step: Array, direction: Array) -> Array:
    """How far a step goes in a direction. Both are complex."""
    return np.asarray((step * direction.conj()).real / np.maximum(abs(direction), 1))


def _closeness(paths: Trajectories) -> dict[str, _Runs]:
    near = _Runs(*runs(paths.within(_NEAR_PIXELS)))
    near = near.where(near.end - near.start >= _NEAR_TICKS)
    lengths = near.end - near.start
    run, one, other, frames = near.samples(lengths)

    has_one_neighbour = paths.within(_ALONE_PIXELS).sum(axis=1, dtype=np.uint8) == 1
    private = has_one_neighbour[one, frames] & has_one_neighbour[other, frames]
    alone = np.bincount(run, private, len(lengths)) >= _ALONE_SHARE * lengths

    gaps, firsts = np.sqrt(paths.squared_gap[one, other, frames]), np.cumsum(lengths) - lengths
    closes = gaps[firsts] - np.minimum.reduceat(gaps, firsts) >= _CHASE_PIXELS
    follows = _is_following(paths, near)
    return {
        "near": near,
        "alone": near.where(alone),
        "follow": near.where(follows),
        "chase": near.where(follows & closes),
    }


def _is_following(paths: Trajectories, near: _Runs) -> Array:
    steps = (near.end - near.start - 1) // _STEP_TICKS
    run, follower, leader, frames = near.samples(steps, _STEP_TICKS)
    was, led_from = paths.place[follower, frames], paths.place[leader, frames]
    now, led_to = (paths.place[slots, frames + _STEP_TICKS] for slots in (follower, leader))
    both_move = (now != was) & (led_to != led_from)
    aligned = _along(now - was, led_to - led_from) >= 0
    trailing = abs(now - led_from) <= abs(was - led_from) + _SLACK_PIXELS
    moves, alike, behind = (
        np.bincount(run, both_move & test, len(steps)) for test in (both_move, aligned, trailing)
    )
    return np.asarray(
        (moves >= _FEWEST_STEPS)
        & (alike >= _ALIGNED_SHARE * moves)
        & (behind >= _TRAILING_SHARE * moves)
    )


def _approaches(paths: Trajectories) -> dict[str, _Runs]:
    """Finds each player who walks up to another in plain view, and each who then moves away."""
    close = _Runs(*runs(paths.within(_APPROACH_PIXELS)))
    visitor, other, frames = close.slot, close.target, close.start
    here, there = paths.place[visitor, frames], paths.place[other, frames]

    def advance(slots: Array, ticks: int) -> Array:
        """How far they are, so many ticks on, along the line from the visitor to the other."""
        moved = paths.shifted(paths.place, slots, frames, ticks) - paths.place[slots, frames]
        return _along(moved, there - here)

    came = -advance(visitor, -_APPROACH_TICKS) >= _HEADWAY_PIXELS
    came &= paths.sees[other, visitor, frames]
    was_not_leaving = -advance(other, -_APPROACH_TICKS) < _HEADWAY_PIXELS
    fled = came & was_not_leaving & (advance(other, _FLIGHT_TICKS) >= _FLIGHT_PIXELS)
    flights = _Runs(other, visitor, frames, frames + _FLIGHT_TICKS)
    return {"approach": close.where(came), "flee": flights.where(fled)}


@cache
def _stations(game_map: GameMap) -> Array:
    mask = np.zeros((HEIGHT, WIDTH), np.bool_)
    for task in game_map.tasks:
        mask[task.pixels] = True
    return mask


def _faked_tasks(paths: Trajectories, game_map: GameMap, task_ticks: int) -> _Runs:
    """Standing at a station for at least half of a task's time, and finishing nothing."""
    still = ~differs_from_previous(paths.place, np.nan)
    stops = _Runs.solo(still & paths.looked_up(_stations(game_map)))
    lengths, done = stops.end - stops.start, paths.of_kind(EventKind.TASK_COMPLETED)
    done_at = paths.frame_at(done["tick"])
    finished = (
        (done["slot"] == stops.slot[:, None])
        & (stops.start[:, None] <= done_at)
        & (done_at <= stops.end[:, None])
    ).any(axis=1)
    # A meeting or a kill can cut a real task short, so only an uninterrupted stop counts.
    had_time = paths.alive[stops.slot, stops.end] | (lengths >= task_ticks)
    return stops.where((2 * lengths >= task_ticks) & had_time & ~finished)
