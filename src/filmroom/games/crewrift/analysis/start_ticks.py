"""Where to watch a seat, for a metric whose query gives no tick of its own."""

from collections.abc import Collection

from filmroom.analysis.metrics import Metric
from filmroom.warehouse.store import Tables

# A word in a metric's query, and the kinds of event that the metric is then about, the best first.
# Where the seat has none, `voting_opened` and `ready` are its first chance to have had one.
_SUBJECTS = {
    "win": ("end",),
    "score": ("end",),
    "failure": ("disconnect", "end"),
    "vote_timeout": ("missed_vote", "vote"),
    "accusations": ("chat", "voting_opened"),
    "chat": ("chat", "voting_opened"),
    "ballots": ("vote", "voting_opened"),
    "meetings": ("meeting_called",),
    "kills": ("kill", "ready"),
    "kill_scenes": ("kill", "ready"),
    "tasks": ("task_completed",),
}


class FirstEvents:
    """The first event of each kind in some episodes."""

    def __init__(self, tables: Tables, episode_ids: Collection[str]) -> None:
        rows = tables.tuples(
            """
            SELECT episode_id, slot, kind, min(tick) FROM (
                SELECT episode_id, if(kind IN ('meeting_called', 'voting_opened'), NULL, slot) slot,
                    kind, tick
                FROM events WHERE list_contains($kinds, kind)
                UNION ALL SELECT episode_id, NULL, 'play', tick_start FROM rounds
                UNION ALL SELECT episode_id, slot, 'ready', tick_start FROM ready_windows
                UNION ALL
                SELECT episode_id, NULL, 'end', tick FROM events
                WHERE kind = 'phase' AND text = 'GameOver'
                UNION ALL
                SELECT episode_id, slot, 'missed_vote', tally_tick
                FROM ballots JOIN meetings USING (episode_id, meeting) WHERE choice = 'none'
            ) WHERE episode_id IN (SELECT unnest($ids::VARCHAR[])) GROUP BY ALL
            """,
            {"kinds": [k for each in _SUBJECTS.values() for k in each], "ids": [*episode_ids]},
        )
        self._first = {(key, slot, kind): tick for key, slot, kind, tick in rows}
        self._kinds: dict[str, list[str]] = {}

    def tick(self, metric: Metric, episode_id: str, slot: int) -> int | None:
        """Returns the tick of the seat's first relevant event, or else the start of play."""
        if metric.name not in self._kinds:
            words = metric.words | set(metric.name.split("_"))
            kinds = (kind for word, each in _SUBJECTS.items() if word in words for kind in each)
            self._kinds[metric.name] = [*kinds, "play"]
        keys = ((episode_id, s, kind) for kind in self._kinds[metric.name] for s in (slot, None))
        return next((self._first[key] for key in keys if key in self._first), None)
