"""filmroom's own map format: rooms, corridors, tasks and vents in a short TOML file."""

import tomllib
from itertools import pairwise

import numpy as np

from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH
from filmroom.games.crewrift.maps.model import Area, GameMap

_STATION_SIZE = 14


def parse_blueprint(name: str, text: str) -> GameMap:
    """Builds a map whose floor is its rooms and corridors, less its pillars. The rest is wall."""
    plan = tomllib.loads(text)
    rooms = tuple(Area(room, *spec["rect"]) for room, spec in plan["rooms"].items())
    walk = np.zeros((HEIGHT, WIDTH), bool)
    for room in rooms:
        walk[room.pixels] = True
    half = plan["corridor_width"] // 2
    for corridor in plan["corridors"]:
        for start, end in pairwise(corridor):
            (left, right), (top, bottom) = map(sorted, zip(start, end, strict=True))
            walk[top - half : bottom + half, left - half : right + half] = True
    for rect in plan["pillars"]:
        walk[Area("pillar", *rect).pixels] = False
    tasks = [_station("task", *at) for spec in plan["rooms"].values() for at in spec["tasks"]]
    vents = [_station(f"vent{n}", *at) for n, ring in enumerate(plan["vents"], 1) for at in ring]
    return GameMap(name, rooms, tuple(tasks), tuple(vents), walk, ~walk)


def _station(name: str, x: int, y: int) -> Area:
    return Area(name, x - _STATION_SIZE // 2, y - _STATION_SIZE // 2, _STATION_SIZE, _STATION_SIZE)
