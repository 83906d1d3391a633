"""Who sat where, and which phase it was, at any tick of a filmed game."""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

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
        self.events = [KernelEvent._make(event) for event in events.tolist()]
        self.phases = [(0, LOBBY)]
        self._seats: defaultdict[int, list[tuple[int, Occupant | None]]]
        self._seats = defaultdict(lambda: [(0, None)])
        for arrival, event in enumerate(self.events):
            if event.kind == EventKind.PHASE:
                self.phases.append((event.tick, event.value))
            elif event.kind == EventKind.JOIN:
                newcomer = Occupant(setup.names[event.value], CREW, arrival)
                self._seats[event.slot].append((event.tick, newcomer))
            elif event.kind == EventKind.LEAVE:
                self._seats[event.slot].append((event.tick, None))
            elif event.kind == EventKind.ROLE_DEALT and (seated := self._seats[event.slot][-1][1]):
                self._seats[event.slot].append((event.tick, seated._replace(role=event.value)))

    def phase(self, tick: int) -> int:
        return self.phases[bisect_right(self.phases, tick, key=lambda at: at[0]) - 1][1]

    def occupant(self, slot: int, tick: int) -> Occupant | None:
        changes = self._seats[slot]
        return changes[bisect_right(changes, tick, key=lambda at: at[0]) - 1][1]

    def of_kind(self, *kinds: EventKind) -> list[KernelEvent]:
        return [event for event in self.events if event.kind in kinds]
