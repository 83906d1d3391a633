"""The report's heat maps of a policy's play."""

from collections.abc import Iterator

from filmroom.analysis.pictures import Picture, Subject
from filmroom.games.crewrift.analysis.plots.heatmap import heatmap
from filmroom.games.crewrift.analysis.plots.selection import episodes_by_map
from filmroom.warehouse.store import Warehouse

_MOST_MAPS = 2


def map_pictures(warehouse: Warehouse, policy: str | None) -> Iterator[Picture]:
    """For the maps most played on: where the policy spends its living time, and its kills."""
    for name in list(episodes_by_map(warehouse, Subject(policy)))[:_MOST_MAPS]:
        yield heatmap(warehouse, Subject(policy, map=name))
