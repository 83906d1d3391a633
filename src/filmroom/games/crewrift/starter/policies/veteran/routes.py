"""Where to walk: the shortest round of tasks, and the stations that nobody has checked lately."""

import math
from collections.abc import Sequence
from functools import cache

from filmroom.games.crewrift.policy import GoTo, Point, Ship, View

_MOST_STOPS = 9  # beyond this many, trying every order takes too long for one tick
_FORGOTTEN_TICKS = 500


def shortest_route(ship: Ship, view: View) -> list[int]:
    """The unfinished tasks, in the order that makes the whole walk shortest."""

    @cache
    def gap(start: Point, task: int) -> float:
        goal = ship.tasks[task]
        if view.alive:
            return ship.distance(start, goal)
        # A ghost flies, and has the same top speed on each axis.
        return max(abs(start[0] - goal[0]), abs(start[1] - goal[1]))

    @cache
    def best(start: Point, left: frozenset[int]) -> tuple[float, tuple[int, ...]]:
        options = []
        for task in left:
            length, rest = best(ship.tasks[task], left - {task})
            options.append((gap(start, task) + length, (task, *rest)))
        return min(options, default=(0, ()))

    nearest = sorted(view.tasks, key=lambda task: gap(view.position, task))[:_MOST_STOPS]
    return list(best(view.position, frozenset(nearest))[1])


class Search:
    """Looks for players where they are likeliest to stand: at task stations."""

    def __init__(self, ship: Ship) -> None:
        self._ship = ship
        self._seen_at = dict.fromkeys(ship.tasks or (ship.button,), -_FORGOTTEN_TICKS)
        self._goal: Point | None = None

    def look(self, view: View) -> None:
        for spot in self._seen_at:
            if math.dist(spot, view.position) < 90 and view.can_see(spot):
                self._seen_at[spot] = view.tick

    def go(self, view: View, away_from: Sequence[Point] = ()) -> GoTo:
        """Walks toward the station that has the most unseen time for the length of the walk."""

        def promise(spot: Point) -> float:
            unseen = min(view.tick - self._seen_at[spot], _FORGOTTEN_TICKS)
            is_shunned = any(math.dist(spot, other) < 130 for other in away_from)
            return unseen / (self._ship.distance(view.position, spot) + 100) / (1 + 9 * is_shunned)

        if self._goal is None or view.idle or self._seen_at[self._goal] == view.tick:
            self._goal = max(self._seen_at, key=promise)
        return GoTo(self._goal)
