"""Counting walks between rooms, by the time since the last meeting."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from filmroom.analysis.movement import Flow, Passage, Period
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.sequences import STUDIED_SEATS
from filmroom.warehouse.store import Tables

EDGES = (240, 480, 960)


def room_flow(
    tables: Tables,
    *,
    policy: str | None = None,
    role: str | None = None,
    edges: Sequence[int] = EDGES,
    map_name: str | None = None,
) -> Flow:
    """Counts the living players' walks between rooms. Vents and meetings do not count as walks.

    Args:
        tables: The episodes. Only valid ones with a verified replay are used.
        policy: Only this version's seats.
        role: Only seats in this role.
        edges: Where one period ends and the next begins, in ticks since play began or resumed.
        map_name: The map. By default the one with the most such seats.
    """
    bounds = [0, *edges]
    if any(not start < end < 2**31 for start, end in pairwise(bounds)):
        raise InputError("The edges of the periods must be rising numbers of ticks, above 0.")
    chosen = {"policy": policy, "role": role, "map": map_name}
    seats = (
        f"FROM ({STUDIED_SEATS}) JOIN episodes USING (episode_id) WHERE map = coalesce($map, map)"
    )
    played = tables.rows(
        f"""
        SELECT map, count(DISTINCT episode_id) AS episodes, count(*) AS seats {seats}
        GROUP BY map ORDER BY seats DESC, map LIMIT 1
        """,
        chosen,
    )
    if not played:
        return Flow(policy, None, 0, 0, ())
    rows = tables.rows(
        f"""
        WITH moves AS (
            SELECT episode_id, slot, tick, kind, room,
                bool_and(kind != 'vent' AND alive AND meeting IS NULL)
                    OVER (PARTITION BY episode_id, slot, tick) AS on_foot
            FROM events SEMI JOIN (SELECT episode_id, slot {seats}) USING (episode_id, slot)
            WHERE kind IN ('room_left', 'room_entered', 'vent')
        ), walks AS (
            SELECT episode_id, slot, tick, lag(room) OVER seat AS origin, room AS destination
            FROM moves
            WINDOW seat AS (PARTITION BY episode_id, slot ORDER BY tick, kind DESC)
            QUALIFY kind = 'room_entered' AND on_foot AND origin != destination
                AND lag(kind = 'room_left' AND on_foot) OVER seat
        )
        SELECT len(list_filter($edges::INT[], lambda edge: edge <= tick - tick_start)) AS period,
            origin, destination, count(*) AS walks, count(DISTINCT w.episode_id) AS episodes,
            min(w.episode_id) AS example,
            arg_min([tick, slot], (w.episode_id, tick, slot)) AS moment
        FROM walks w ASOF JOIN rounds r ON r.episode_id = w.episode_id AND r.tick_start <= w.tick
        GROUP BY ALL ORDER BY walks DESC, origin, destination
        """,
        chosen | {"map": played[0]["map"], "edges": list(edges)},
    )
    periods = []
    for number, (start, end) in enumerate(zip(bounds, [*edges, None], strict=True)):
        found = [row for row in rows if row["period"] == number]
        leaving = Counter[str]()
        for row in found:
            leaving[row["origin"]] += row["walks"]
        passages = (
            Passage(
                row["origin"],
                row["destination"],
                row["walks"],
                row["walks"] / leaving[row["origin"]],
                row["episodes"],
                row["example"],
                *row["moment"],
            )
            for row in found
        )
        periods.append(Period(start, end, leaving.total(), tuple(passages)))
    return Flow(policy, **played[0], periods=tuple(periods))
