"""Making a policy's `View` from the kernel's record of its seat."""

from functools import lru_cache

import numpy as np

from filmroom.games.crewrift.kernel.autopilot import STAND
from filmroom.games.crewrift.kernel.frame import TASKS_A_WORD
from filmroom.games.crewrift.kernel.state import Array
from filmroom.games.crewrift.policy.views import Screen, View, slots_in


def as_integers(records: Array) -> Array:
    """Returns the same memory as one row of integers for each record."""
    return records[:, None].view(np.int64)


@lru_cache(maxsize=1024)
def _tasks_in(words: bytes) -> tuple[int, ...]:
    numbered = enumerate(memoryview(words).cast("q"))
    return tuple(at * TASKS_A_WORD + bit for at, word in numbered for bit in slots_in(word))


class SeatViews:
    """Reads an array of `SEAT` records, through memoryviews, which are far quicker than arrays."""

    def __init__(self, seats: Array) -> None:
        self._senses = [row.data for row in as_integers(seats["senses"])]
        self._tasks = [row.data for row in seats["senses"]["details"]["tasks"]]
        self._intents = seats["order"]["intent"].data
        self._button_calls = seats["rules"]["button_calls"].data

    def view(self, place: int, tick: int, screen: Screen) -> View:
        senses, tasks = self._senses[place].tobytes(), _tasks_in(self._tasks[place].tobytes())
        idle = self._intents[place] == STAND
        return View(tick, senses, tasks, self._button_calls[place], idle, screen)
