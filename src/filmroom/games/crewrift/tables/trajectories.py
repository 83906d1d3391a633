"""Every player's path through a game, as the arrays behind the movement tables."""

from functools import cached_property

import numpy as np

from filmroom.games.crewrift.kernel.history import ABSENT
from filmroom.games.crewrift.kernel.state import IMPOSTER, MAX_PLAYERS, WIDTH, Array, EventKind
from filmroom.games.crewrift.replays.history import History
from filmroom.games.crewrift.replays.timeline import records_of_kind


class Trajectories:
    """Every position on each tick of play. Arrays go by slot, and their last axis is the frame.

    A round is the play between two meetings. After each comes one closing frame, for the tick
    that ended it, on which nobody is alive: so no run of frames can reach across a meeting.

    Attributes:
        starts: The first frame of each round.
        ends: Its closing frame.
        round: Each frame's round, from 0.
        place: Positions as `x + iy`, NaN for the dead, so that every comparison with them fails.
        squared_gap: Between two living players, and NaN otherwise.
        sees: By observer and target: within the window, with a clear line.
    """

    def __init__(self, history: History) -> None:
        frames, self._events = history.frames, history.events
        ticks = frames["tick"]
        after = np.append(np.flatnonzero(ticks[1:] - ticks[:-1] > 1) + 1, len(frames))
        self.ends = after + np.arange(len(after))
        self.starts = np.append(0, self.ends[:-1] + 1)
        self.round = np.repeat(np.arange(len(after)), self.ends + 1 - self.starts)
        source = np.arange(len(self.round)) - self.round
        source[self.ends] -= 1
        frames = frames.take(source)
        self.tick, self.play_tick = frames["tick"].copy(), frames["play_tick"].copy()
        self.tick[self.ends] += 1
        self.play_tick[self.ends] += 1

        alive = frames["alive"].T.copy()
        slots = int(np.flatnonzero((alive != ABSENT).any(axis=1)).max(initial=0)) + 1
        # The frames hold no position for an empty seat, only what the memory held before.
        present = alive[:slots] != ABSENT
        self.x, self.y = (frames[axis][:, :slots].T.copy() * present for axis in "xy")
        self._pixels = self.y.astype(np.intp) * WIDTH + self.x
        self.alive: Array = alive[:slots] == 1
        self.alive[:, self.ends] = False
        roles = self.of_kind(EventKind.ROLE_DEALT)
        self.imposter = np.zeros(MAX_PLAYERS, np.bool_)
        self.imposter[roles["slot"][roles["value"] == IMPOSTER]] = True
        self.imposter = self.imposter[:slots]

        x, y = (np.where(self.alive, axis, np.float32("nan")) for axis in (self.x, self.y))
        self.place = np.empty(x.shape, np.complex64)
        self.place.real, self.place.imag = x, y
        across, down = x[:, None] - x, y[:, None] - y
        self.squared_gap: Array = np.square(across, out=across)
        self.squared_gap += np.square(down, out=down)
        self.squared_gap.reshape(slots * slots, -1)[:: slots + 1] = np.nan
        self.sees = self._sight(history.sightings.compress(history.sightings["is_body"] == 0))

    def _sight(self, sightings: Array) -> Array:
        sees = np.zeros(self.squared_gap.shape, np.bool_)
        spans = (self.frame_at(sightings[end]) for end in ("tick_start", "tick_end"))
        columns = (sightings["observer"], sightings["target"], *spans)
        for observer, target, start, end in zip(*(c.tolist() for c in columns), strict=True):
            sees[observer, target, start:end] = True
        return sees

    @cached_property
    def nearest_crew(self) -> Array:
        """Each living player's distance to the nearest other living crewmate."""
        crew = self.squared_gap[:, ~self.imposter]
        return np.asarray(np.sqrt(np.fmin.reduce(crew, axis=1, initial=np.nan)))

    @cached_property
    def sees_crew(self) -> Array:
        """Whether each player has a living crewmate in view."""
        return np.asarray(self.sees[:, ~self.imposter].any(axis=1))

    def of_kind(self, kind: EventKind) -> Array:
        """The `EVENT` records of one kind."""
        return records_of_kind(self._events, kind)

    def frame_at(self, ticks: Array) -> Array:
        """The frame of each of these ticks of play."""
        return self.tick.searchsorted(ticks)

    def in_play(self, frames: Array) -> Array:
        """The same frames, but for a closing frame the one before it."""
        return np.asarray(np.minimum(frames, self.ends[self.round[frames]] - 1))

    def shifted(self, values: Array, slots: Array, frames: Array, ticks: int) -> Array:
        """Those slots' values so many ticks after those frames. NaN outside the same round."""
        to, rounds = frames + ticks, self.round[frames]
        same_round = to <= self.ends[rounds] if ticks > 0 else to >= self.starts[rounds]
        return np.where(same_round, values[slots, to * same_round], np.nan)

    def looked_up(self, by_pixel: Array) -> Array:
        """The value at each player's position, in an array that has one for each map pixel."""
        return np.asarray(by_pixel.take(self._pixels))

    def within(self, pixels: int) -> Array:
        """By pair: whether both are alive and no further apart than this."""
        return self.squared_gap <= pixels**2

    def per_round(self, values: Array) -> Array:
        """Sums frames into rounds."""
        return np.add.reduceat(values, self.starts, axis=-1, dtype=np.int32)


def runs(mask: Array) -> tuple[Array, ...]:
    """Each unbroken run along the last axis: its other indices, its first frame and its end."""
    padded = np.zeros((*mask.shape[:-1], mask.shape[-1] + 1), np.bool_)
    padded[..., :-1] = mask
    (edges,) = differs_from_previous(padded.ravel(), False).nonzero()
    *others, starts = np.unravel_index(edges[::2], padded.shape)
    return *others, starts, starts + edges[1::2] - edges[::2]


def true_at(mask: Array) -> tuple[Array, ...]:
    """The same as `np.nonzero`, which is slow on more than one axis."""
    return np.unravel_index(np.flatnonzero(mask), mask.shape)


def differs_from_previous(values: Array, before_first: float) -> Array:
    """Whether each value differs from the one before it along the last axis."""
    differs = np.empty(values.shape, np.bool_)
    differs[..., 0] = values[..., 0] != before_first
    np.not_equal(values[..., 1:], values[..., :-1], out=differs[..., 1:])
    return differs
