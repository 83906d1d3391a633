"""Path-finding over a coarse grid of waypoints. Only the autopilot and policies use it."""

from typing import NamedTuple

import numpy as np

from filmroom.games.crewrift.kernel.basics import is_all_set, part_of, slope, walkable, within
from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.state import (
    HEIGHT,
    PIXEL_COUNTS,
    WIDTH,
    Array,
    Board,
    KernelRecord,
    layout,
)

CELL = 8
MAX_NODES = (HEIGHT // CELL + 1) * (WIDTH // CELL + 1)
NO_ROUTE = 0xFFFF
# Each axis has its own top speed, so a diagonal takes no longer. One more keeps paths straight.
_DIAGONAL = CELL + 1
_LOOK_AHEAD = 4
_ON_NODE = 3
_QUEUE_SIZE = 1 << MAX_NODES.bit_length()  # a power of two, which makes its `%` quick

NODE = layout("x y", ("links", np.int16, 8))  # four straight links, then four diagonal
GRAPH = layout(
    "node_count",
    ("nodes", NODE, MAX_NODES),
    ("routed", np.uint8, MAX_NODES),  # whether the distances to that node have been worked out
    ("nearest", np.int16, (HEIGHT, WIDTH)),
    ("walkable", PIXEL_COUNTS),
)


class Navigation(NamedTuple):
    """A map's `BOARD` and `GRAPH`, as arrays of one record, and the distances between its nodes."""

    boards: Array
    graphs: Array
    distances: Array


@inner
def straight_walk(board: Board, graph: KernelRecord, x: int, y: int, to_x: int, to_y: int) -> bool:
    """Whether every pixel after the first is walkable, on a line between two pixels of the map."""
    if is_all_set(graph.walkable, x, y, to_x, to_y):
        return True
    steps = max(abs(to_x - x), abs(to_y - y))
    slope_x, slope_y = slope(to_x - x, steps), slope(to_y - y, steps)
    for step in range(1, steps + 1):
        if not walkable(board, x + part_of(slope_x, step), y + part_of(slope_y, step)):
            return False
    return True


@entry
def cut_blocked_links(graphs: Array, boards: Array) -> None:
    """Removes the links between neighbouring nodes that a wall separates."""
    graph, nodes = graphs[0], graphs[0].nodes
    for one in range(graph.node_count):
        for link in range(8):
            other = nodes[one].links[link]
            low, high = nodes[min(one, other)], nodes[max(one, other)]
            if other >= 0 and not straight_walk(boards[0], graph, low.x, low.y, high.x, high.y):
                nodes[one].links[link] = -1


@inner
def _fill_distances(graph: KernelRecord, row: Array, goal: int) -> None:
    nodes, count = graph.nodes, graph.node_count
    graph.routed[goal] = 1
    queue, queued = np.empty(_QUEUE_SIZE, np.uint16), np.zeros(count, np.uint8)
    for node in range(count):
        row[node] = NO_ROUTE
    row[goal], queue[0], head, tail = 0, goal, 0, 1
    while head != tail:
        node, head = queue[head], (head + 1) % _QUEUE_SIZE
        queued[node] = 0
        links, so_far = nodes[node].links, row[node]
        for link in range(8):
            other, distance = links[link], so_far + (CELL if link < 4 else _DIAGONAL)
            if other >= 0 and distance < row[other]:
                row[other] = distance
                if not queued[other]:
                    queued[other], queue[tail], tail = 1, other, (tail + 1) % _QUEUE_SIZE


@entry
def route_to(graphs: Array, distances: Array, goal: int) -> None:
    """Fills row `goal` of `distances` with every node's walking distance to it."""
    _fill_distances(graphs[0], distances[goal], goal)


@inner
def waypoint(
    board: Board, graph: KernelRecord, distances: Array, at: KernelRecord, x: int, y: int
) -> KernelRecord:
    """The furthest of the next few nodes toward (x, y) that can be walked to in a line."""
    nodes, nearest = graph.nodes, graph.nearest
    goal, node = int(np.int64(nearest[y, x])), int(np.int64(nearest[at.y, at.x]))
    row = distances[goal]
    if not graph.routed[goal]:
        _fill_distances(graph, row, goal)
    chosen, least = node, row[node]
    # From a node the next is reachable, even where rounding makes the line graze a corner.
    on_node = within(at, nodes[node], _ON_NODE)
    for step in range(_LOOK_AHEAD):
        links = nodes[node].links
        for link in range(8):
            other = links[link]
            if other >= 0 and row[other] < least:
                node, least = other, row[other]
        linked = on_node and step == 0
        if not (linked or straight_walk(board, graph, at.x, at.y, nodes[node].x, nodes[node].y)):
            break
        chosen = node
    return nodes[chosen]
