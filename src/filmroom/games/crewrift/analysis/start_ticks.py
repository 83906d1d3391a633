"""Where to start watching a seat, for a metric whose query gives no tick of its own."""

from collections.abc import Collection

from filmroom.analysis.metrics import Metric
from filmroom.warehouse.store import Tables

# A word in a metric's query, and the kind of event that the metric is then about.
_SUBJECTS = {
    "accusations": "chat",
    "ballots": "vote",
    "meetings": "meeting_called",
    "kills": "kill",
    "tasks": "task_completed",
}


class FirstEvents:
    """The first event of each kind in some episodes."""

    def __init__(self, tables: Tables, episode_ids: Collection[str]) -> None:
        rows = tables.rows(
            """
            SELECT * FROM (
                SELECT episode_id, if(kind = 'meeting_called', NULL, slot) AS slot, kind,
                    min(tick) AS tick
                FROM events WHERE list_contains($kinds, kind) GROUP BY ALL
                UNION ALL
                SELECT episode_id, NULL, 'play', tick_start FROM rounds WHERE round = 1
            ) WHERE episode_id IN (SELECT unnest($ids::VARCHAR[]))
            """,
            {"kinds": [*_SUBJECTS.values()], "ids": [*episode_ids]},
        )
        self._first = {(row["episode_id"], row["slot"], row["kind"]): row["tick"] for row in rows}

    def tick(self, metric: Metric, episode_id: str, slot: int) -> int | None:
        """Returns the tick of the seat's first relevant event, or else the start of play."""
        kinds = [kind for word, kind in _SUBJECTS.items() if word in metric.words]
        keys = ((episode_id, whose, kind) for kind in (*kinds, "play") for whose in (slot, None))
        return next((self._first[key] for key in keys if key in self._first), None)
