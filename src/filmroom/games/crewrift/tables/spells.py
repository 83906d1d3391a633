"""Spells: unbroken runs of one behaviour, such as following or standing at a task."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH, Array, EventKind
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.tables.hunting import Hunt
from filmroom.games.crewrift.tables.stage import Stage, fitted, runs

_NEAR_PIXELS, _NEAR_TICKS = 32, 24
_ALONE_PIXELS, _ALONE_SHARE = 44, 0.8
# Nobody covers the slack in one tick, so steps of a tick could not tell follower from leader.
_STEP_TICKS, _FEWEST_STEPS, _SLACK_PIXELS = 6, 3, 4
_ALIGNED_SHARE, _TRAILING_SHARE = 0.6, 0.35
_CHASE_PIXELS = 8
_APPROACH_PIXELS, _APPROACH_TICKS, _HEADWAY_PIXELS = 48, 12, 8
_FLIGHT_PIXELS, _FLIGHT_TICKS = 32, 24


class _Runs(NamedTuple):
    """Runs of frames, each with its player and the other one, who may be NaN."""

    slot: Array
    target: Array
    start: Array
    end: Array

    @classmethod
    def solo(cls, mask: Array) -> "_Runs":
        slot, start, end = runs(mask)
        return cls(slot, np.full(len(slot), np.nan), start, end)

    def where(self, kept: Array) -> "_Runs":
        return _Runs(*(column[kept] for column in self))

    def samples(self, counts: Array, every: int = 1) -> tuple[Array, Array, Array, Array]:
        """That many frames from the start of each run: the run, its two players and the frame."""
        run = np.repeat(np.arange(len(counts)), counts)
        steps = np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
        return run, self.slot[run], self.target[run], self.start[run] + every * steps


def spells_table(stage: Stage, hunt: Hunt, game_map: GameMap, task_ticks: int) -> pa.Table:
    """Every spell. `near` and `alone` have a row for each of their two players."""
    found = {
        **_closeness(stage),
        **_approaches(stage),
        "fake_task": _faked_tasks(stage, game_map, task_ticks),
        "opportunity": _Runs.solo(hunt.opportunity),
        "parked": _Runs.solo(hunt.parked),
    }
    slot, target, start, end = map(np.concatenate, zip(*found.values(), strict=True))
    return fitted(
        "spells",
        {
            "kind": np.repeat(np.array([*found], object), [len(r.slot) for r in found.values()]),
            "slot": slot,
            "target_slot": target,
            "round": stage.round[start] + 1,
            "tick_start": stage.tick[start],
            "tick_end": stage.tick[start] + end - start,
        },
    )


def _along(step: Array, direction: Array) -> Array:
    """How far a step goes in a direction. Both are complex."""
    return np.asarray((step * direction.conj()).real / np.maximum(abs(direction), 1))


def _closeness(stage: Stage) -> dict[str, _Runs]:
    near = _Runs(*runs(stage.within(_NEAR_PIXELS)))
    near = near.where(near.end - near.start >= _NEAR_TICKS)
    lengths = near.end - near.start
    run, one, other, frames = near.samples(lengths)

    has_one_neighbour = stage.within(_ALONE_PIXELS).sum(axis=1, dtype=np.uint8) == 1
    private = has_one_neighbour[one, frames] & has_one_neighbour[other, frames]
    alone = np.bincount(run, private, len(lengths)) >= _ALONE_SHARE * lengths

    gaps, firsts = np.sqrt(stage.squared_gap[one, other, frames]), np.cumsum(lengths) - lengths
    closes = gaps[firsts] - np.minimum.reduceat(gaps, firsts) >= _CHASE_PIXELS
    follows = _is_following(stage, near)
    return {
        "near": near,
        "alone": near.where(alone),
        "follow": near.where(follows),
        "chase": near.where(follows & closes),
    }


def _is_following(stage: Stage, near: _Runs) -> Array:
    steps = (near.end - near.start - 1) // _STEP_TICKS
    run, follower, leader, frames = near.samples(steps, _STEP_TICKS)
    was, led_from = stage.place[follower, frames], stage.place[leader, frames]
    now, led_to = (stage.place[slots, frames + _STEP_TICKS] for slots in (follower, leader))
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


def _approaches(stage: Stage) -> dict[str, _Runs]:
    """Coming up to someone who sees it, and that player's turning away."""
    close = _Runs(*runs(stage.within(_APPROACH_PIXELS)))
    comer, other, frames = close.slot, close.target, close.start
    here, there = stage.place[comer, frames], stage.place[other, frames]

    def advance(slots: Array, ticks: int) -> Array:
        """How far they are, so many ticks on, along the line from the comer to the other."""
        moved = stage.shifted(stage.place, slots, frames, ticks) - stage.place[slots, frames]
        return _along(moved, there - here)

    came = -advance(comer, -_APPROACH_TICKS) >= _HEADWAY_PIXELS
    came &= stage.sees[other, comer, frames]
    was_not_leaving = -advance(other, -_APPROACH_TICKS) < _HEADWAY_PIXELS
    fled = came & was_not_leaving & (advance(other, _FLIGHT_TICKS) >= _FLIGHT_PIXELS)
    flights = _Runs(other, comer, frames, frames + _FLIGHT_TICKS)
    return {"approach": close.where(came), "flee": flights.where(fled)}


@cache
def _stations(game_map: GameMap) -> Array:
    mask = np.zeros((HEIGHT, WIDTH), np.bool_)
    for task in game_map.tasks:
        mask[task.pixels] = True
    return mask


def _faked_tasks(stage: Stage, game_map: GameMap, task_ticks: int) -> _Runs:
    """Standing at a station for at least half of a task's time, and finishing nothing."""
    still = np.diff(stage.place, prepend=np.complex64("nan")) == 0
    stands = _Runs.solo(still & _stations(game_map)[stage.y, stage.x])
    lengths, done = stands.end - stands.start, stage.of_kind(EventKind.TASK_COMPLETED)
    done_at = stage.frame_at(done["tick"])
    finished = (
        (done["slot"] == stands.slot[:, None])
        & (stands.start[:, None] <= done_at)
        & (done_at <= stands.end[:, None])
    ).any(axis=1)
    # Honest work may be cut short by a meeting or a kill. Only a stand that had time is judged.
    had_time = stage.alive[stands.slot, stands.end] | (lengths >= task_ticks)
    return stands.where((2 * lengths >= task_ticks) & had_time & ~finished)
