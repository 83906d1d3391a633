"""A filmed game as dense arrays, from which the space-and-time tables are read."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.kernel.camera import ABSENT
from filmroom.games.crewrift.kernel.state import IMPOSTER, Array, EventKind
from filmroom.games.crewrift.replays.film import Film
from filmroom.games.crewrift.tables.schemas import SCHEMAS


class Stage:
    """Everyone's place on each tick of play. Arrays go by slot, and their last axis is the frame.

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

    def __init__(self, footage: Film) -> None:
        frames = footage.frames
        self.events = footage.events
        after = np.append(np.flatnonzero(np.diff(frames["tick"]) > 1) + 1, len(frames))
        source = np.insert(np.arange(len(frames)), after, after - 1)
        self.ends = after + np.arange(len(after))
        self.starts = np.append(0, self.ends[:-1] + 1)
        self.round = np.repeat(np.arange(len(after)), self.ends + 1 - self.starts)
        self.tick, self.play_tick = frames["tick"][source], frames["play_tick"][source]
        self.tick[self.ends] += 1
        self.play_tick[self.ends] += 1

        slots = int(np.flatnonzero((frames["alive"] != ABSENT).any(axis=0)).max(initial=0)) + 1
        x, y, alive = (
            frames[name][:, :slots].T.take(source, axis=1) for name in ("x", "y", "alive")
        )
        # The frames hold no position for an empty seat, only what the memory held before.
        self.x, self.y = (np.where(alive == ABSENT, 0, axis) for axis in (x, y))
        self.alive: Array = alive == 1
        self.alive[:, self.ends] = False
        dealt = self.of_kind(EventKind.ROLE_DEALT)
        self.imposter = np.isin(np.arange(slots), dealt["slot"][dealt["value"] == IMPOSTER])

        x, y = (np.where(self.alive, axis, np.float32("nan")) for axis in (self.x, self.y))
        self.place: Array = x + y * np.complex64(1j)
        self.squared_gap: Array = np.square(x[:, None] - x) + np.square(y[:, None] - y)
        self.squared_gap[np.diag_indices(slots)] = np.nan
        self.sees = self._sight(footage.sightings[footage.sightings["is_body"] == 0])

    def _sight(self, sightings: Array) -> Array:
        sees = np.zeros(self.squared_gap.shape, np.bool_)
        spans = (self.frame_at(sightings[end]) for end in ("tick_start", "tick_end"))
        columns = (sightings["observer"], sightings["target"], *spans)
        for observer, target, start, end in np.column_stack(columns).tolist():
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
        return np.asarray(self.events[self.events["kind"] == kind])

    def frame_at(self, ticks: Array) -> Array:
        """The frame of each of these ticks of play."""
        return np.searchsorted(self.tick, ticks)

    def in_play(self, frames: Array) -> Array:
        """The same frames, but for a closing frame the one before it."""
        return np.asarray(np.minimum(frames, self.ends[self.round[frames]] - 1))

    def shifted(self, values: Array, slots: Array, frames: Array, ticks: int) -> Array:
        """Those slots' values so many ticks after those frames. NaN outside the same round."""
        to = np.clip(frames + ticks, 0, len(self.tick) - 1)
        same_round = (to == frames + ticks) & (self.round[to] == self.round[frames])
        return np.where(same_round, values[slots, to], np.nan)

    def within(self, pixels: int) -> Array:
        """By pair: whether both are alive and no further apart than this."""
        return self.squared_gap <= pixels**2

    def per_round(self, values: Array) -> Array:
        """Sums frames into rounds."""
        return np.add.reduceat(values, self.starts, axis=-1, dtype=np.int32)


def runs(mask: Array) -> tuple[Array, ...]:
    """Each unbroken run along the last axis: its other indices, its first frame and its end."""
    edges = np.diff(mask, axis=-1, prepend=np.False_, append=np.False_)
    *others, frames = np.unravel_index(np.flatnonzero(edges), edges.shape)
    return *(index[::2] for index in others), frames[::2], frames[1::2]


def fitted(name: str, columns: Mapping[str, Array]) -> pa.Table:
    """Arrays as one of the game's tables. NaN becomes null."""
    schema = SCHEMAS[name]
    arrays = [pa.array(columns[field.name], field.type, from_pandas=True) for field in schema]
    return pa.Table.from_arrays(arrays, schema=schema)
