"""The map, from the first frame on a socket."""

from functools import cached_property

import numpy as np

from filmroom.games.crewrift.client.scene import Scene
from filmroom.games.crewrift.kernel.state import Array
from filmroom.games.crewrift.maps.model import Area, GameMap
from filmroom.games.crewrift.sprite import ids


class SeenMap(GameMap):
    """A map without its walls, which are never sent. A client has the shadow in their place."""

    @cached_property
    def board(self) -> Array:
        return self.board_for_walking()


def map_of(scene: Scene) -> SeenMap:
    rooms: list[Area] = []
    tasks: list[Area] = []
    vents: list[Area] = []
    for x, y, marker in scene.row(ids.MAP_MARKERS):
        width, height, _, label = scene.sprites[marker]
        if label.startswith("Room "):
            rooms.append(Area(label.removeprefix("Room "), x, y, width, height))
        else:
            (tasks if label == "task" else vents).append(Area(label, x, y, width, height))
    walk = scene.sprites[ids.WALK_MASK].pixels()[:, :, 3] != 0
    return SeenMap("on screen", tuple(rooms), tuple(tasks), tuple(vents), walk, np.zeros_like(walk))
