"""The shadow: the pixels of the screen to which a living viewer has no clear line.

Casting all 16,384 lines is too slow for every frame. So each screen pixel has a list of the pixels
whose line crosses it, and a frame marks the lists of those walls that a line can meet first.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner_once
from filmroom.games.crewrift.kernel.state import Array, KernelRecord
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.sprite import ids
from filmroom.games.crewrift.sprite.writer import add_pixels, begin_sprite, end_sprite

_SIZE, _CENTRE = ids.SCREEN_SIZE, ids.SCREEN_SIZE // 2
_OPEN, _WALL, _WALL_EDGE = range(3)
_BLACK = 0xFF000000


class Shading(NamedTuple):
    """What a map's shadows are cast from.

    Attributes:
        walls: The map with half a screen of wall around it. Walls beside open pixels are marked.
        behind: The lists of all screen pixels, back to back.
        starts: Where each list starts.
    """

    walls: Array
    behind: Array
    starts: Array


@cache
def shading_of(game_map: GameMap) -> Shading:
    from scipy.ndimage import binary_dilation

    wall = np.pad(np.asarray(game_map.wall, bool), _CENTRE, constant_values=True)
    edge = wall & binary_dilation(~wall, np.ones((3, 3), bool))
    return Shading(wall.astype(np.uint8) + edge, *_lists())


@cache
def _lists() -> tuple[Array, Array]:
    dy, dx = np.indices((_SIZE, _SIZE), np.int32).reshape(2, -1) - _CENTRE
    steps = np.maximum(abs(dx), abs(dy))
    targets = np.repeat(np.arange(_SIZE**2, dtype=np.uint16), steps)
    step = np.arange(1, len(targets) + 1) - np.repeat(np.cumsum(steps) - steps, steps)
    x, y = (np.sign(d[targets]) * (abs(d[targets]) * step // steps[targets]) for d in (dx, dy))
    crossed = ((y + _CENTRE) * _SIZE + x + _CENTRE).astype(np.uint16)
    order = np.argsort(crossed, kind="stable")
    return targets[order], np.searchsorted(crossed[order], np.arange(_SIZE**2 + 1))


@inner_once
def define_shadow(stream: KernelRecord, shading: Shading, x: int, y: int) -> None:
    """Defines the shadow of a viewer at that point of the map, with the present label."""
    walls, behind, starts, dark = shading.walls, shading.behind, shading.starts, stream.shadow
    for pixel in range(_SIZE**2):
        dark[pixel] = 0
    for row in range(_SIZE):
        strip, near_row = walls[y + row, x : x + _SIZE], abs(row - _CENTRE) <= 1
        for column in range(_SIZE):
            kind = strip[column]
            # A viewer can stand on a wall, and then meets the walls around it first.
            if kind == _WALL_EDGE or (near_row and kind == _WALL and abs(column - _CENTRE) <= 1):
                pixel = row * _SIZE + column
                for hidden in behind[starts[pixel] : starts[pixel + 1]]:
                    dark[hidden] = 1

    begin_sprite(stream, ids.SHADOW, _SIZE, _SIZE)
    was_dark, run_start = False, 0
    for row in range(_SIZE):
        strip, marks = walls[y + row, x : x + _SIZE], dark[row * _SIZE : (row + 1) * _SIZE]
        for column in range(_SIZE):
            if (marks[column] > strip[column]) != was_dark:  # marked, and not itself a wall
                pixel = row * _SIZE + column
                add_pixels(stream, _BLACK * was_dark, pixel - run_start)
                was_dark, run_start = not was_dark, pixel
    add_pixels(stream, _BLACK * was_dark, _SIZE**2 - run_start)
    end_sprite(stream)
