"""A view of a few of a warehouse's episodes, for analysis that must be quick in any lab."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from filmroom.warehouse.parts import Entry
from filmroom.warehouse.store import Tables, Warehouse


def latest_episodes(warehouse: Warehouse, policy: str) -> list[list[str]]:
    """Returns a policy's valid episodes for each role, the most recently imported first."""
    with warehouse.open() as tables:
        played = tables.rows(
            """
            SELECT DISTINCT episode_id, role, subject IS false AS filler
            FROM seats JOIN episodes USING (episode_id) WHERE valid AND policy = $1
            QUALIFY filler = min(filler) OVER () ORDER BY role
            """,
            [policy],
        )
    by_role = defaultdict(list)
    for row in played:
        by_role[row["role"]].append(row["episode_id"])
    return [_latest_first(warehouse, ids) for ids in by_role.values()]


def latest_traced(warehouse: Warehouse, policy: str) -> list[str]:
    """Returns the episodes in which a policy logged events, the most recently imported first."""
    with warehouse.open() as tables:
        traced = tables.query(
            """
            SELECT episode_id FROM traces JOIN seats USING (episode_id, slot)
            WHERE policy = $1 AND source != 'summary'
            """,
            [policy],
        )
    return _latest_first(warehouse, traced["episode_id"].to_pylist())


def _latest_first(warehouse: Warehouse, episode_ids: Collection[str]) -> list[str]:
    wanted = set(episode_ids)
    return [episode_id for episode_id in reversed(warehouse.entries()) if episode_id in wanted]


class Excerpt(Warehouse):
    """A read-only warehouse that holds only some episodes of another."""

    def __init__(self, whole: Warehouse, episode_ids: Collection[str]) -> None:
        super().__init__(whole.root, whole.game)
        self._whole, self._ids = whole, set(episode_ids)

    def entries(self) -> dict[str, Entry]:
        """See `Warehouse.entries`."""
        return {key: entry for key, entry in self._whole.entries().items() if key in self._ids}

    @contextmanager
    def open(self, episode_ids: Collection[str] | None = None) -> Iterator[Tables]:
        """See `Warehouse.open`."""
        ids = self._ids if episode_ids is None else self._ids.intersection(episode_ids)
        with self._whole.open(ids) as tables:
            yield tables
