"""A map, and the arrays that the kernel needs from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from filmroom.errors import InputError
from filmroom.games.crewrift.kernel.floor import flood
from filmroom.games.crewrift.kernel.state import (
    BOARD,
    HEIGHT,
    MAX_ROOMS,
    MAX_TASKS,
    MAX_VENTS,
    NOBODY,
    WIDTH,
    Array,
)

_BUTTON_WIDTH, _BUTTON_HEIGHT = 28, 34
_UNREACHABLE = 2**61 - 1


class Area(NamedTuple):
    """A named rectangle: a room, a task or a vent."""

    name: str
    x: int
    y: int
    w: int
    h: int

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.w // 2, self.y + self.h // 2

    @property
    def pixels(self) -> tuple[slice, slice]:
        """The index of this rectangle in a mask."""
        return slice(self.y, self.y + self.h), slice(self.x, self.x + self.w)

    def squared_gap(self, x: int, y: int) -> int:
        """The squared distance from a point to this rectangle's nearest pixel."""
        dx = max(self.x - x, 0, x - (self.x + self.w - 1))
        dy = max(self.y - y, 0, y - (self.y + self.h - 1))
        return dx * dx + dy * dy


@dataclass(frozen=True, eq=False)
class GameMap:
    """Rooms, tasks and vents, whose ids are their indices, and the masks for walking and sight."""

    name: str
    rooms: tuple[Area, ...]
    tasks: tuple[Area, ...]
    vents: tuple[Area, ...]
    walk: Array
    wall: Array

    def __post_init__(self) -> None:
        limits = {"rooms": MAX_ROOMS, "tasks": MAX_TASKS, "vents": MAX_VENTS}
        for what, limit in limits.items():
            if len(getattr(self, what)) > limit:
                raise InputError(f"Map {self.name} has more than {limit} {what}.")
        areas = (*self.rooms, *self.tasks, *self.vents)
        if not areas or not self.walk.any():
            raise InputError(f"Map {self.name} has no rooms, tasks or vents, or no floor.")
        for area in areas:
            if min(area.x, area.y, WIDTH - area.x - area.w, HEIGHT - area.y - area.h) < 0:
                raise InputError(f"In map {self.name}, {area.name!r} reaches outside the map.")

    @cached_property
    def home(self) -> tuple[int, int]:
        """Where the meeting table stands."""
        rooms = [room for room in self.rooms if room.name.lower() == "bridge"] or self.rooms
        return rooms[0].centre if rooms else (WIDTH // 2, HEIGHT // 2)

    @cached_property
    def button(self) -> Area:
        """Where a player must stand to call a meeting."""
        x = min(max(self.home[0] - _BUTTON_WIDTH // 2, 0), WIDTH - _BUTTON_WIDTH)
        y = min(max(self.home[1] - _BUTTON_HEIGHT // 2, 0), HEIGHT - _BUTTON_HEIGHT)
        return Area("button", x, y, _BUTTON_WIDTH, _BUTTON_HEIGHT)

    @cached_property
    def vent_places(self) -> tuple[tuple[str, int], ...]:
        """Each vent's group, and its number among the vents of its name."""
        names = [vent.name.lower() for vent in self.vents]
        return tuple(
            ([c for c in name if c.isascii() and c.isalnum()][-1], names[: place + 1].count(name))
            for place, name in enumerate(names)
        )

    @cached_property
    def vent_exits(self) -> tuple[int, ...]:
        """The vent that each vent leads to."""
        places = self.vent_places
        return tuple(
            places.index((group, number + 1) if (group, number + 1) in places else (group, 1))
            for group, number in places
        )

    @cached_property
    def room_ids(self) -> Array:
        """The room that contains each pixel, by row and column; -1 in corridors."""
        ids = np.full((HEIGHT, WIDTH), NOBODY, np.int8)
        for room_id, room in reversed(list(enumerate(self.rooms))):
            ids[room.pixels] = room_id
        return ids

    def room_at(self, x: int, y: int) -> str | None:
        """The name of the room that contains a point, or None in a corridor."""
        room_id = self.room_ids[y, x]
        return self.rooms[room_id].name if room_id >= 0 else None

    def nearest_room(self, x: int, y: int) -> str | None:
        """The containing room, or else the one whose centre is closest."""
        if (room := self.room_at(x, y)) or not self.rooms:
            return room
        return min(self.rooms, key=lambda room: math.dist(room.centre, (x, y))).name

    def task_name(self, task: int) -> str:
        """The name that the game shows for a task."""
        if not self.rooms:
            return f"Task {task + 1}"
        centre = self.tasks[task].centre
        return f"Task near {min(self.rooms, key=lambda room: room.squared_gap(*centre)).name}"

    def snap(self, x: int, y: int) -> tuple[int, int]:
        """The first walkable pixel in growing squares around a point of the map."""
        if self.walk[y, x]:
            return x, y
        rows, columns = self._floor
        first = np.argmin(np.maximum(abs(rows - y), abs(columns - x)))
        return int(columns[first]), int(rows[first])

    @cached_property
    def _floor(self) -> Array:
        """The rows and the columns of the walkable pixels, in reading order."""
        return np.array(np.nonzero(self.walk), np.int16)

    def board_for_walking(self) -> Array:
        """The `board`, without the distances that only the dealing of tasks needs."""
        boards = np.zeros(1, BOARD)
        board = boards[0]
        board["home_x"], board["home_y"] = self.home
        board["button"] = self.button[1:]
        board["walk"], board["wall"], board["room"] = self.walk, self.wall, self.room_ids
        board["task_count"], board["vent_count"] = len(self.tasks), len(self.vents)
        for place, vent in enumerate(self.vents):
            board["vents"][place] = (*vent.centre, self.vent_exits[place])
        for place, task in enumerate(self.tasks):
            board["tasks"][place] = task[1:]
        return boards

    @cached_property
    def board(self) -> Array:
        """The map as the kernel takes it: an array of one `BOARD` record."""
        [board] = boards = self.board_for_walking()
        steps = np.full((HEIGHT, WIDTH), -1, np.int32)
        flood(np.array(self.walk, bool, order="C"), *self.snap(*self.home), steps)
        for place, task in enumerate(self.tasks):
            x, y = board["anchors"][place] = self.snap(*task.centre)
            board["steps_from_start"][place] = steps[y, x] if steps[y, x] >= 0 else _UNREACHABLE
        distances = board["steps_from_start"][: len(self.tasks)]
        board["deck"][: len(self.tasks)] = np.argsort(-distances, kind="stable")
        return boards
