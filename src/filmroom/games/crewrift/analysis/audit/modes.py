"""The mode that a policy had logged just before each event in the replay."""

from collections import Counter, defaultdict

from filmroom.analysis.audit import ModeAtEvent
from filmroom.games.crewrift.analysis.audit.scope import AuditedSeats, example_of

MODE_CHANGES = """
SELECT episode_id, slot, server_tick AS tick, arg_max(try(data ->> 'mode'), t.tick) AS mode
FROM trace_events t
WHERE event = 'mode_entered' AND server_tick IS NOT NULL
GROUP BY episode_id, slot, server_tick
"""
LAST_LOGGED = """
SELECT episode_id, slot, max(server_tick) AS last_tick
FROM (
  SELECT episode_id, slot, server_tick FROM trace_events
  UNION ALL SELECT episode_id, slot, server_tick FROM trace_positions
)
GROUP BY ALL
"""
TRUE_EVENTS = """
SELECT episode_id, target_slot AS slot, tick, 'killed' AS event FROM events WHERE kind = 'kill'
UNION ALL
SELECT episode_id, slot, tick,
  if(kind = 'meeting_called', if(target_slot IS NULL, 'button', 'report'), kind)
FROM events
WHERE kind IN ('kill', 'vent', 'meeting_called', 'task_completed', 'idle_penalty', 'ejection')
"""
# A mode entered on the event's own tick is a reaction to it, so the join is strictly earlier.
_MODE_BEFORE = f"""
WITH changes AS ({MODE_CHANGES})
SELECT e.episode_id, e.slot, e.tick, e.event, c.mode
FROM ({TRUE_EVENTS}) e
ASOF LEFT JOIN changes c ON c.episode_id = e.episode_id AND c.slot = e.slot AND e.tick > c.tick
JOIN ({LAST_LOGGED}) l ON l.episode_id = e.episode_id AND l.slot = e.slot
WHERE e.tick <= l.last_tick AND e.event != 'ejection'
  AND (e.episode_id, e.slot) IN (SELECT (episode_id, slot) FROM changes)
"""


def at_true_events(scope: AuditedSeats) -> list[ModeAtEvent]:
    """Per policy and event, the modes that it was in, the commonest first."""
    found = []
    for policy, rows in scope.rows(_MODE_BEFORE).items():
        totals, groups = Counter(row["event"] for row in rows), defaultdict(list)
        for row in rows:
            groups[row["event"], row["mode"]].append(row)
        for (event, mode), cases in sorted(groups.items(), key=lambda g: (g[0][0], -len(g[1]))):
            share = len(cases) / totals[event]
            found.append(ModeAtEvent(policy, event, mode, len(cases), share, example_of(cases[0])))
    return found
