"""Who sat where, and which phase it was, at any tick of a re-simulated game."""

from bisect import bisect_right
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from filmroom.games.crewrift.kernel.state import CREW, LOBBY, Array, EventKind
from filmroom.games.crewrift.setup import Setup


class KernelEvent(NamedTuple):
    """One `EVENT` record of the kernel. -1 stands for nothing."""

    tick: int
    play_tick: int
    kind: int
    slot: int
    alive: int
    x: int
    y: int
    target: int
    target_x: int
    target_y: int
    value: int


class Occupant(NamedTuple):
    """The player in a slot. `arrival` sorts players in the order of the game's list."""

    name: str
    role: int
    arrival: int


class Timeline:
    """A game's events, with look-ups of how things stood after a tick."""

    def __init__(self, events: Array, setup: Setup) -> None:
        self._records = events
        self.phases = [(0, LOBBY), *((e.tick, e.value) for e in self.of_kind(EventKind.PHASE))]
        self._seats: defaultdict[int, list[tuple[int, Occupant | None]]]
        self._seats = defaultdict(lambda: [(0, None)])
        changes = self.of_kind(EventKind.JOIN, EventKind.LEAVE, EventKind.ROLE_DEALT)
        for arrival, event in enumerate(changes):
            if event.kind == EventKind.JOIN:
                newcomer = Occupant(setup.names[event.value], CREW, arrival)
                self._seats[event.slot].append((event.tick, newcomer))
            elif event.kind == EventKind.LEAVE:
                self._seats[event.slot].append((event.tick, None))
            elif seated := self._seats[event.slot][-1][1]:
                self._seats[event.slot].append((event.tick, seated._replace(role=event.value)))

    def phase(self, tick: int) -> int:
        return self.phases[bisect_right(self.phases, tick, key=lambda at: at[0]) - 1][1]

    def occupant(self, slot: int, tick: int) -> Occupant | None:
        changes = self._seats[slot]
        return changes[bisect_right(changes, tick, key=lambda at: at[0]) - 1][1]

    def of_kind(self, *kinds: EventKind) -> list[KernelEvent]:
        """Returns the events of these kinds, in order."""
        return [*map(KernelEvent._make, records_of_kind(self._records, *kinds).tolist())]


def is_of_kind(events: Array, *kinds: EventKind) -> Array:
    """Returns, for each `EVENT` record, whether it is of one of these kinds."""
    return _lookup(kinds).take(events["kind"])


def records_of_kind(events: Array, *kinds: EventKind) -> Array:
    """Returns the `EVENT` records of these kinds."""
    return events.compress(is_of_kind(events, *kinds))  # far quicker than indexing by a mask


@cache
def _lookup(kinds: tuple[EventKind, ...]) -> Array:
    return np.array([kind in kinds for kind in EventKind])
