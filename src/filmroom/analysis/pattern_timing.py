"""The protocol by which a game adds timing to patterns: where to watch, and the early game."""

from collections.abc import Callable, Collection
from typing import Protocol, runtime_checkable

import pyarrow as pa

from filmroom.analysis.metrics import Metric
from filmroom.analysis.readings import Example
from filmroom.warehouse.store import Tables, Warehouse

StartTick = Callable[[Metric, str, int], int | None]
"""For a metric, an episode and a slot: the tick at which to start watching, if it is known."""


@runtime_checkable
class PatternTiming(Protocol):
    """An optional part of a game's analysis. The opening is the play before a result is near."""

    def start_ticks(self, tables: Tables, episode_ids: Collection[str]) -> StartTick:
        """Finds where to watch the examples of a metric whose query gives no tick."""
        ...

    def episodes_with_opening(self, tables: Tables) -> pa.ChunkedArray:
        """The ids of the episodes that went on after their opening."""
        ...

    def in_opening(self, metric: Metric) -> Metric | None:
        """The metric over the opening alone, or None if it has no meaning there."""
        ...


@runtime_checkable
class ExampleTiming(Protocol):
    """An optional part of a game's analysis, for what is too slow to do for every case."""

    def example_tick(self, warehouse: Warehouse, metric: Metric, example: Example) -> int | None:
        """The tick that shows an example best."""
        ...
