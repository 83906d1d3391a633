"""The map as a policy knows it, with walking distances."""

from functools import cache

import numpy as np

from filmroom.games.crewrift.kernel import routes
from filmroom.games.crewrift.kernel.routes import CELL, Navigation
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH, Array, pixel_counts
from filmroom.games.crewrift.maps.model import GameMap

Point = tuple[int, int]
Points = tuple[Point, ...]
_NEIGHBOURS = ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))
_ENOUGH_CLEARANCE = 4


class Ship:
    """The public facts of a map. Points are `(x, y)` pixels; ids index these tuples.

    Attributes:
        rooms: A walkable point in the middle of each room, by name.
        tasks: Where each task station is.
        vents: Where each vent is.
        vent_exits: The vent that each vent leads to.
        button: Where to stand to call a meeting.
        task_areas: Each task station's rectangle, as `(x, y, width, height)`.
        room_areas: Each room's, by name.
    """

    def __init__(self, game_map: GameMap) -> None:
        self._map, self._navigation = game_map, navigation_of(game_map)
        self._nearest, self._routed, self._distances = _lookups(game_map)
        self.rooms, self.tasks, self.vents, self.button = _landmarks(game_map)
        self.rooms = dict(self.rooms)
        self.vent_exits = game_map.vent_exits
        self.task_areas = tuple(task[1:] for task in game_map.tasks)
        self.room_areas = {room.name: room[1:] for room in game_map.rooms}

    def distance(self, start: Point, goal: Point) -> int:
        """Returns about how many pixels the walk is. At full speed a player covers 2.75 a tick."""
        node = self._nearest[goal[1]][goal[0]]
        if not self._routed[node]:
            routes.route_to(self._navigation.graphs, self._navigation.distances, node)
        return self._distances[node][self._nearest[start[1]][start[0]]]

    def room_at(self, point: Point) -> str | None:
        """Returns the name of the room that contains a point, or None in a corridor."""
        return self._map.room_at(*point)

    def on_floor(self, point: tuple[float, float]) -> Point:
        """Returns the point if it is walkable, or else the nearest one that is."""
        x, y = min(max(int(point[0]), 0), WIDTH - 1), min(max(int(point[1]), 0), HEIGHT - 1)
        if _main_floor(self._map)[y, x]:
            return x, y
        node = self._navigation.graphs[0]["nodes"][self._nearest[y][x]]
        return int(node["x"]), int(node["y"])


@cache
def _landmarks(game_map: GameMap) -> tuple[dict[str, Point], Points, Points, Point]:
    rooms = {room.name: game_map.snap(*room.centre) for room in game_map.rooms}
    tasks = tuple(game_map.snap(*task.centre) for task in game_map.tasks)
    return (
        rooms,
        tasks,
        tuple(vent.centre for vent in game_map.vents),
        game_map.snap(*game_map.home),
    )


@cache
def _lookups(game_map: GameMap) -> tuple[list[memoryview], memoryview, list[memoryview]]:
    """The arrays that `Ship.distance` reads, row by row, as Python reads them most quickly."""
    _, [graph], distances = navigation_of(game_map)
    nearest = [row.data for row in graph["nearest"]]
    return nearest, graph["routed"].data, [row.data for row in distances]


@cache
def _main_floor(game_map: GameMap) -> Array:
    """The floor that can be reached from the meeting table. A drawn mask can have stray specks."""
    from scipy.ndimage import label

    islands, (x, y) = label(game_map.walk)[0], game_map.snap(*game_map.home)
    return np.asarray(islands == islands[y, x])


@cache
def navigation_of(game_map: GameMap) -> Navigation:
    """Returns a map's graph for path-finding, which has a node in each grid cell with floor."""
    from scipy.ndimage import distance_transform_edt

    xs, ys = _best_spots(distance_transform_edt(_main_floor(game_map)))
    ids = np.full((HEIGHT // CELL + 3, WIDTH // CELL + 3), -1)
    rows, columns = ys // CELL + 1, xs // CELL + 1
    ids[rows, columns] = np.arange(len(xs))

    graphs = np.zeros(1, routes.GRAPH)
    graphs["node_count"], nodes = len(xs), graphs[0]["nodes"][: len(xs)]
    nodes["x"], nodes["y"] = xs, ys
    nodes["links"] = np.stack([ids[rows + dy, columns + dx] for dy, dx in _NEIGHBOURS], axis=1)
    no_node = np.ones((HEIGHT, WIDTH), bool)
    no_node[ys, xs] = False
    near_y, near_x = distance_transform_edt(no_node, return_distances=False, return_indices=True)
    graphs[0]["nearest"] = ids[near_y // CELL + 1, near_x // CELL + 1]
    graphs[0]["walkable"] = pixel_counts(game_map.walk)
    routes.cut_blocked_links(graphs, game_map.board)
    return Navigation(game_map.board, graphs, np.empty((len(xs), len(xs)), np.uint16))


def _best_spots(clearance: Array) -> tuple[Array, Array]:
    """In each cell with floor, the pixel nearest its middle among those best clear of walls."""
    ys, xs = np.nonzero(clearance)
    cells = ys // CELL * WIDTH + xs // CELL
    off_centre = abs(xs % CELL - CELL // 2) + abs(ys % CELL - CELL // 2)
    order = np.lexsort((off_centre, -np.minimum(clearance[ys, xs], _ENOUGH_CLEARANCE), cells))
    best = order[np.unique(cells[order], return_index=True)[1]]
    return xs[best], ys[best]
