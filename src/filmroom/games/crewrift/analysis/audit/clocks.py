"""Checking each seat's trace against the server's clock."""

from collections import defaultdict
from collections.abc import Iterator

from filmroom.analysis.audit import Discrepancy
from filmroom.games.crewrift.analysis.audit.scope import AuditedSeats, Row, discrepancy

_TOLERATED_TICKS = 30
_STALLED_TICKS = 240

# A trace should go on until the game ends or the seat drops out. One with no positions should reach
# the last change of phase that all players log. One that logs neither is not checked.
_TRACE_ENDINGS = """
WITH logged AS (
  SELECT episode_id, slot, max(server_tick) AS tick, bool_or(tracked) AS tracked
  FROM (
    SELECT episode_id, slot, server_tick, true AS tracked, true AS regular FROM trace_positions
    UNION ALL
    SELECT episode_id, slot, server_tick, false, event = 'domain.phase_change' FROM trace_events
  )
  GROUP BY ALL HAVING bool_or(regular)
)
SELECT episode_id, l.slot, l.tick,
  least(
    if(l.tracked, least(ticks, min(e.tick) FILTER (text = 'GameOver')),
      coalesce(max(e.tick) FILTER (text IN ('Playing', 'Voting', 'VoteResult')), 0)),
    max(e.tick) FILTER (kind = 'disconnect' AND e.slot = l.slot AND e.tick >= l.tick - 30),
    min(e.tick) FILTER (kind = 'leave' AND e.slot = l.slot)
  )::BIGINT - l.tick AS missing
FROM logged l
JOIN episodes USING (episode_id)
JOIN traces USING (episode_id, slot)
JOIN events e USING (episode_id)
WHERE kind IN ('phase', 'disconnect', 'leave') AND l.tick IS NOT NULL
  AND coalesce(try((summary ->> 'dropped_trace_rows')::BIGINT), 0) = 0
GROUP BY episode_id, l.slot, l.tick, l.tracked, ticks
"""


def in_step(traced: AuditedSeats) -> AuditedSeats:
    """Returns the seats whose traces match a replay, tick for tick."""
    offset = {
        (row["episode_id"], row["slot"])
        for rows in traced.metric_rows("clock_offset").values()
        for row in _worst(rows, "numerator", _TOLERATED_TICKS)
    }
    return traced.keeping(
        lambda key, seat: bool(seat.clock and seat.last_true_tick) and key not in offset
    )


def findings(traced: AuditedSeats, joined: AuditedSeats) -> Iterator[Discrepancy]:
    """Yields findings of traces that have no replay, are offset, act late, or stop early."""
    yield from _unjoined(traced)
    for policy, rows in traced.metric_rows("clock_offset").items():
        if cases := _worst(rows, "numerator", _TOLERATED_TICKS):
            gap = cases[0]["gap"]
            yield discrepancy(
                "clock_offset",
                policy,
                cases,
                len(rows),
                f"In {len(cases):,} of {len(rows):,} seats it logs changes of phase over "
                f"{_TOLERATED_TICKS} ticks from the true ones; at worst {abs(gap):,.0f} ticks "
                f"{'late' if gap > 0 else 'early'}.",
                "Log the server's tick. These seats are left out of the other checks.",
                "clock_offset",
                ticks=gap,
            )
    for policy, rows in joined.metric_rows("action_lag").items():
        if cases := _worst(rows, "numerator", _TOLERATED_TICKS):
            lag = cases[0]["numerator"]
            yield discrepancy(
                "clock_offset",
                policy,
                cases,
                len(rows),
                f"In {len(cases):,} of {len(rows):,} seats it runs behind the server: its chat "
                f"and votes arrive a median of up to {lag:,.0f} ticks after it logs them.",
                "It is too slow for the game, though its own trace looks on time. Make each "
                "decision cheaper, or skip to the newest frame.",
                "action_lag",
                ticks=lag,
            )
    for policy, rows in joined.rows(_TRACE_ENDINGS).items():
        if cases := _worst(rows, "missing", _STALLED_TICKS):
            missing = cases[0]["missing"]
            yield discrepancy(
                "stalled",
                policy,
                cases,
                len(rows),
                f"In {len(cases):,} of {len(rows):,} seats it stalled: its trace stops while it "
                f"is still in the game, at worst {missing:,} ticks early.",
                "It fell behind, hung or crashed. Its log for that episode may say which.",
                ticks=missing,
            )


def _worst(rows: list[Row], column: str, limit: int) -> list[Row]:
    return sorted((row for row in rows if row[column] > limit), key=lambda row: -row[column])


def _unjoined(traced: AuditedSeats) -> Iterator[Discrepancy]:
    rows = defaultdict(list)
    for (episode_id, slot), seat in traced.seats.items():
        usable = seat.clock and seat.last_true_tick
        rows[seat.policy].append({"episode_id": episode_id, "slot": slot, "usable": usable})
    for policy, seats in rows.items():
        if cases := [row for row in seats if not row["usable"]]:
            yield discrepancy(
                "unjoined",
                policy,
                cases,
                len(seats),
                f"{len(cases):,} of {len(seats):,} traces were not checked: the episode has no "
                "readable replay, or nothing ties the trace to the server's tick.",
                "Import the replays, and have the policy log positions or changes of phase.",
            )
