"""Measuring any metric over the play before the first meeting."""

from filmroom.analysis.metrics import Metric

# In a game with no meeting, the first round holds the outcome as well.
EPISODES = "SELECT episode_id FROM meetings WHERE meeting = 1"


def _until_the_call(table: str, tick: str) -> str:
    return f"""
        SELECT t.* FROM main.{table} t JOIN main.rounds r USING (episode_id)
        WHERE r.round = 1 AND t.{tick} <= r.tick_end
    """


_BY_ROUND = ("rounds", "stints", "spells", "ready_windows", "kill_scenes")
_UNTIMED = {
    *("meetings", "ballots", "accusations", "vote_players", "vote_skip", "vote_timeout"),
    *("traces", "trace_counts", "trace_metrics"),
}
_STAND_INS = {
    **{table: f"FROM main.{table} WHERE round = 1" for table in _BY_ROUND},
    "events": _until_the_call("events", "tick") + " AND meeting IS NULL",
    "positions": _until_the_call("positions", "tick"),
    "sightings": _until_the_call("sightings", "tick_start"),
    "trace_events": _until_the_call("trace_events", "server_tick"),
    "trace_positions": _until_the_call("trace_positions", "server_tick"),
    "episodes": """
        SELECT e.* REPLACE (r.tick_end AS ticks, r.tick_end - r.tick_start AS play_ticks)
        FROM main.episodes e JOIN main.rounds r USING (episode_id) WHERE r.round = 1
    """,
}
_RUNNING_TOTALS = {"tasks", "kills", "fate"}
_SEATS = """
    SELECT s.* REPLACE (
        coalesce(early.tasks, 0) AS tasks, coalesce(early.kills, 0) AS kills,
        if(early.died, 'killed', 'survived') AS fate
    )
    FROM main.seats s LEFT JOIN (
        SELECT episode_id, slot, count_if(kind = 'task_completed') AS tasks,
            count_if(kind = 'kill') AS kills, bool_or(kind = 'death') AS died
        FROM (
            SELECT episode_id, slot, kind
            FROM main.events e JOIN main.rounds r USING (episode_id)
            WHERE kind IN ('kill', 'task_completed') AND r.round = 1 AND e.tick <= r.tick_end
            UNION ALL
            SELECT episode_id, target_slot, 'death' FROM main.kill_scenes WHERE round = 1
        ) GROUP BY ALL
    ) early USING (episode_id, slot)
"""


def before_first_meeting(metric: Metric) -> Metric | None:
    """The metric over the first round alone. None if it is about meetings or the whole game."""
    if metric.words & _UNTIMED:
        return None
    return metric.over(_STAND_INS | ({"seats": _SEATS} if metric.words & _RUNNING_TOTALS else {}))
