"""What a policy is shown: only what a real player could see, or work out from it."""

import struct
from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from filmroom.games.crewrift.kernel import senses
from filmroom.games.crewrift.kernel.state import MAX_PLAYERS
from filmroom.games.crewrift.policy.ship import Point

# Views are made from the bytes of a `SENSES` record, which is the quickest way to copy one.
_OTHERS_AT: int = senses.SENSES.fields["others"][1]  # type: ignore[index]
_OTHER_BYTES = senses.OTHER.itemsize
_read_own = struct.Struct(f"{_OTHERS_AT // 8}q").unpack_from
_read_other = struct.Struct(f"{_OTHER_BYTES // 8}q").unpack_from


class Rules(NamedTuple):
    """The public settings of a game."""

    players: int
    imposters: int
    tasks_per_player: int
    task_ticks: int
    kill_cooldown_ticks: int
    kill_range: int
    vote_timer_ticks: int
    max_ticks: int


class Sighting(NamedTuple):
    """Where and when a living player was last seen.

    Attributes:
        still_ticks: How long it had then been seen standing still.
        ticks_in_view: How long it has been in view over the whole game.
    """

    slot: int
    position: Point
    tick: int
    still_ticks: int
    ticks_in_view: int


class Body(NamedTuple):
    """A body in view."""

    slot: int
    position: Point


class Screen(NamedTuple):
    """What a view needs beside the kernel's record: the names, and the test of `can_see`."""

    names: Mapping[int, str]
    shows: Callable[["View", int, int], bool]


@lru_cache(maxsize=2**16)
def slots_in(bits: int) -> tuple[int, ...]:
    """The slots whose bits are set, in rising order."""
    return tuple(slot for slot in range(bits.bit_length()) if bits >> slot & 1)


class View:
    """One moment of play.

    Attributes:
        tick: The server's tick.
        position: Where you are.
        alive: False for a ghost, who walks through walls and can still do tasks.
        tasks: Your unfinished tasks.
        team_tasks_left: The unfinished tasks of the whole crew.
        kill_cooldown: Ticks until an imposter can kill.
        vent_cooldown: Ticks until an imposter can vent.
        button_calls: How many meetings you may still call.
        players: The living players in view, you aside.
        bodies: The bodies in view.
        vent_users: Players who have just vanished or appeared at a vent in plain view.
        idle: Whether you have no intent: the last one has ended, or play has just (re)started.
        task_finished_nearby: Whether the crew's count fell on this tick, not through you,
            while someone in view had stood still for most of the time that a task takes.
    """

    __slots__ = (
        "_screen",
        "_sensed",
        "alive",
        "bodies",
        "button_calls",
        "idle",
        "kill_cooldown",
        "players",
        "position",
        "task_finished_nearby",
        "tasks",
        "team_tasks_left",
        "tick",
        "vent_cooldown",
        "vent_users",
    )

    def __init__(
        self,
        tick: int,
        numbers: bytes | list[int],
        tasks: tuple[int, ...],
        button_calls: int,
        idle: bool,
        screen: Screen | None = None,
    ) -> None:
        """Reads `numbers`, the fields of the kernel's `SENSES` record, as bytes or as a list."""
        sensed = numbers if isinstance(numbers, bytes) else array("q", numbers).tobytes()
        reasons, x, y, alive, kill, vent, uses, _, left, seen, bodies, vents, _ = _read_own(sensed)
        self._sensed, self._screen = sensed, screen
        self.tick, self.position, self.alive = tick, (x, y), alive != 0
        self.tasks, self.team_tasks_left, self.button_calls = (
            tasks,
            left,
            max(button_calls - uses, 0),
        )
        self.kill_cooldown, self.vent_cooldown, self.idle = kill, vent, idle
        self.task_finished_nearby: bool = reasons & senses.TASK_SEEN != 0
        self.players = [*map(self._sighting, slots_in(seen))] if seen else []
        self.bodies = [*map(self._body, slots_in(bodies))] if bodies else []
        self.vent_users = [*slots_in(vents)] if vents else []

    def __repr__(self) -> str:
        names = sorted(name for name in self.__slots__ if not name.startswith("_"))
        return f"View({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def last_seen(self, slot: int) -> Sighting | None:
        """Returns the latest sighting of another player alive, or None if there was none."""
        sighting = self._sighting(slot)
        return sighting if sighting.ticks_in_view else None

    def path(self, slot: int) -> list[tuple[int, Point]]:
        """Returns each tick on which a player was in view, and where it was, the oldest first.

        It covers the last 128 ticks, but none before a meeting. Your own slot gives your own path.
        """
        first = self.tick + 1 - senses.PATH_TICKS
        places = self._details()["paths"][:, _checked(slot)].tolist()
        ticks = range(first, self.tick + 1)
        return [
            (at, senses.point_of(place))
            for at in ticks
            if (place := places[at % senses.PATH_TICKS])
        ]

    def can_see(self, point: tuple[float, float]) -> bool:
        """Whether that spot of floor is on your screen and out of the shadow of any wall."""
        return self._screen is not None and self._screen.shows(self, int(point[0]), int(point[1]))

    def faces_left(self, slot: int) -> bool | None:
        """Whether a player in view last pressed left and not right. None if it is not in view."""
        details = self._details()
        is_shown = details["paths"][self.tick % senses.PATH_TICKS, _checked(slot)]
        return bool(details["facing_left"] >> slot & 1) if is_shown else None

    def body_number(self, slot: int) -> int | None:
        """Which kill since the last meeting left a body in view, from 1. None if there is none."""
        is_shown = any(body.slot == slot for body in self.bodies)
        return int(self._details()["body_numbers"][slot]) if is_shown else None

    def name(self, slot: int) -> str | None:
        """The first 16 bytes of the name over a player's head, once you have seen it."""
        was_shown = self._details()["ever_shown"] >> _checked(slot) & 1
        return self._screen.names.get(slot) if self._screen and was_shown else None

    @property
    def ghosts(self) -> dict[int, Point]:
        """By slot, where the other ghosts in view are. Only a ghost sees any."""
        details = self._details()
        places = details["paths"][self.tick % senses.PATH_TICKS].tolist()
        return {slot: senses.point_of(places[slot]) for slot in slots_in(int(details["ghosts"]))}

    @property
    def task_progress(self) -> float:
        """How much of the task that you are working on is done, from 0 to 0.99."""
        return int(self._details()["task_percent"]) / 100

    def _details(self) -> Any:
        whole = self._sensed.ljust(senses.SENSES.itemsize, b"\0")
        return np.frombuffer(whole, senses.SENSES, 1)[0]["details"]

    def _sighting(self, slot: int) -> Sighting:
        x, y, tick, still, in_view, _, _ = _read_other(
            self._sensed, _OTHERS_AT + slot * _OTHER_BYTES
        )
        return tuple.__new__(Sighting, (slot, (x, y), tick, still, in_view))  # twice as quick

    def _body(self, slot: int) -> Body:
        *_, x, y = _read_other(self._sensed, _OTHERS_AT + slot * _OTHER_BYTES)
        return Body(slot, (x, y))


def _checked(slot: int) -> int:
    if not 0 <= slot < MAX_PLAYERS:
        raise ValueError(f"there is no slot {slot}")
    return slot


class Line(NamedTuple):
    """A line of chat. `about` is the first other player whose colour it names, if any."""

    tick: int
    speaker: int
    text: str
    about: int | None


@dataclass(frozen=True, slots=True)
class Meeting:
    """One moment of a meeting.

    Attributes:
        ticks_open: Ticks since voting opened.
        ticks_left: Ticks until those who have not voted are penalised.
        caller: Who called it.
        body: Whose body was reported, or None for the button.
        living: Who is alive.
        chat: The lines that have been on screen. Few fit, so a burst or a long line hides some.
        votes: Each vote cast so far, by voter; None is a skip.
        can_speak: Whether the game would accept a line from you now.
        order: Everyone's slot, in the order of the ballot, which is also the order of their turns.
    """

    tick: int
    ticks_open: int
    ticks_left: int
    caller: int
    body: int | None
    living: tuple[int, ...]
    chat: tuple[Line, ...]
    votes: Mapping[int, int | None]
    can_speak: bool
    order: tuple[int, ...] = ()
