"""Distances over the walkable pixels of a map, as the assignment of tasks measures them."""

import numpy as np

from filmroom.games.crewrift.kernel.jit import entry
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH, Array


@entry
def flood(walk: Array, start_x: int, start_y: int, steps: Array) -> None:
    """Fills `steps`, all -1 at first, with the four-neighbour distance from a pixel."""
    queue = np.empty(WIDTH * HEIGHT, np.int64)
    queue[0], steps[start_y, start_x] = start_y * WIDTH + start_x, 0
    head, tail = 0, 1
    while head < tail:
        y, x = queue[head] // WIDTH, queue[head] % WIDTH
        head += 1
        for to_x, to_y in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
            inside = 0 <= to_x < WIDTH and 0 <= to_y < HEIGHT
            if inside and walk[to_y, to_x] and steps[to_y, to_x] < 0:
                steps[to_y, to_x] = steps[y, x] + 1
                queue[tail] = to_y * WIDTH + to_x
                tail += 1
