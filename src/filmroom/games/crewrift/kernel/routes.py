"""Path-finding over a coarse grid of waypoints. It is no part of the rules."""

import numpy as np

from filmroom.games.crewrift.kernel.basics import div, walkable, within
from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH, Array, Board, KernelRecord, layout

CELL = 8
MAX_NODES = (HEIGHT // CELL + 1) * (WIDTH // CELL + 1)
NO_ROUTE = 0xFFFF
# Each axis has its own top speed, so a diagonal takes no longer. One more keeps paths straight.
_DIAGONAL = CELL + 1
_LOOK_AHEAD = 4
_ON_NODE = 3

NODE = layout("x y routed", ("links", np.int64, 8))  # four straight links, then four diagonal
CHART = layout("node_count", ("nodes", NODE, MAX_NODES), ("nearest", np.int16, (HEIGHT, WIDTH)))


@inner
def straight_walk(board: Board, x: int, y: int, to_x: int, to_y: int) -> bool:
    steps = max(abs(to_x - x), abs(to_y - y))
    for step in range(1, steps + 1):
        if not walkable(
            board, x + div((to_x - x) * step, steps), y + div((to_y - y) * step, steps)
        ):
            return False
    return True


@entry
def cut_blocked_links(charts: Array, boards: Array) -> None:
    """Removes the links between neighbouring nodes that a wall separates."""
    nodes = charts[0].nodes
    for one in range(charts[0].node_count):
        for link in range(8):
            other = nodes[one].links[link]
            low, high = nodes[min(one, other)], nodes[max(one, other)]
            if other >= 0 and not straight_walk(boards[0], low.x, low.y, high.x, high.y):
                nodes[one].links[link] = -1


@entry
def route_to(charts: Array, distances: Array, goal: int) -> None:
    """Fills row `goal` of `distances` with every node's walking distance to it, once."""
    nodes, count, row = charts[0].nodes, charts[0].node_count, distances[goal]
    if nodes[goal].routed:
        return
    nodes[goal].routed = 1
    queue, queued = np.empty(count + 1, np.int64), np.zeros(count, np.int64)
    for node in range(count):
        row[node] = NO_ROUTE
    row[goal], queue[0], head, tail = 0, goal, 0, 1
    while head != tail:
        node, head = queue[head], (head + 1) % len(queue)
        queued[node] = 0
        for link in range(8):
            other, distance = nodes[node].links[link], row[node] + (CELL if link < 4 else _DIAGONAL)
            if other >= 0 and distance < row[other]:
                row[other] = distance
                if not queued[other]:
                    queued[other], queue[tail], tail = 1, other, (tail + 1) % len(queue)


@inner
def waypoint(
    board: Board, charts: Array, distances: Array, at: KernelRecord, x: int, y: int
) -> KernelRecord:
    """The furthest of the next few nodes toward (x, y) that can be walked to in a line."""
    nodes, nearest = charts[0].nodes, charts[0].nearest
    goal, node = int(np.int64(nearest[y, x])), int(np.int64(nearest[at.y, at.x]))
    if not nodes[goal].routed:
        route_to(charts, distances, goal)
    chosen = node
    # From a node the next is reachable, even where rounding makes the line graze a corner.
    on_node = within(at, nodes[node], _ON_NODE)
    for step in range(_LOOK_AHEAD):
        links = nodes[node].links
        for link in range(8):
            if links[link] >= 0 and distances[goal, links[link]] < distances[goal, node]:
                node = links[link]
        linked = on_node and step == 0
        if not (linked or straight_walk(board, at.x, at.y, nodes[node].x, nodes[node].y)):
            break
        chosen = node
    return nodes[chosen]
