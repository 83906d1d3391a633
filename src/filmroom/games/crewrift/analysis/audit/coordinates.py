"""How far logged positions are from true ones."""

from collections import Counter
from collections.abc import Iterator

from filmroom.analysis.audit import Discrepancy
from filmroom.games.crewrift.analysis.audit.scope import AuditedSeats, discrepancy

_FEWEST_POSITIONS = 10

# Each gives a row per logged position: episode_id, slot, tick, the true x and y, and dx and dy.
OWN_ERRORS = """
SELECT t.episode_id, t.slot, p.tick, p.x, p.y, t.x::BIGINT - p.x AS dx, t.y::BIGINT - p.y AS dy
FROM trace_positions t
JOIN positions p ON p.episode_id = t.episode_id AND p.slot = t.slot AND p.tick = t.server_tick
WHERE t.x IS NOT NULL AND t.y IS NOT NULL
"""
SEEN_ERRORS = """
SELECT t.episode_id, t.slot, p.tick, p.x, p.y,
  coalesce(seen.x, seen.xy[1])::BIGINT - p.x AS dx, coalesce(seen.y, seen.xy[2])::BIGINT - p.y AS dy
FROM (
  SELECT episode_id, slot, server_tick, unnest(try(from_json(
    visible, '[{"c": "text", "x": "int", "y": "int", "color": "text", "xy": ["int"]}]'
  ))) AS seen
  FROM trace_positions
) t
JOIN seats s ON s.episode_id = t.episode_id AND s.color = coalesce(seen.c, seen.color)
JOIN positions p ON p.episode_id = t.episode_id AND p.slot = s.slot AND p.tick = t.server_tick
WHERE s.slot != t.slot AND dx IS NOT NULL AND dy IS NOT NULL
"""
_SUBJECTS = {"its own position": OWN_ERRORS, "other players": SEEN_ERRORS}


def findings(scope: AuditedSeats) -> Iterator[Discrepancy]:
    """A seat's bias is its median error, which a few stale rows do not move.

    Seats are not averaged: one policy can be exact on old games and biased on new ones.
    """
    for subject, errors in _SUBJECTS.items():
        per_seat = f"""
            SELECT episode_id, slot, min(tick) AS tick, count(*) AS positions,
              quantile_disc(dx, 0.5) AS dx, quantile_disc(dy, 0.5) AS dy
            FROM ({errors}) GROUP BY ALL HAVING positions >= {_FEWEST_POSITIONS}
        """
        for policy, rows in scope.rows(per_seat).items():
            if not (cases := [row for row in rows if row["dx"] or row["dy"]]):
                continue
            (dx, dy), alike = Counter((row["dx"], row["dy"]) for row in cases).most_common(1)[0]
            others = len(cases) - alike
            yield discrepancy(
                "coordinate_bias",
                policy,
                sorted(cases, key=lambda row: (row["dx"], row["dy"]) != (dx, dy)),
                len(rows),
                f"It logs {subject} at the true position plus ({dx:+}, {dy:+}) pixels in "
                f"{alike:,} of {len(rows):,} seats"
                + (f", and with other errors in {others:,} more." if others else "."),
                "Subtract the offset where it reads the screen. Rooms and distances are off too.",
                dx=dx,
                dy=dy,
                positions=sum(row["positions"] for row in cases),
            )
