"""Everyone's positions around chosen moments, cut off at meetings."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filmroom.analysis.clusters import clusters_of
from filmroom.analysis.movement import GameEvent
from filmroom.errors import InputError, did_you_mean
from filmroom.games.crewrift.analysis.sequences import STUDIED_SEATS, checked_query, matches_sql
from filmroom.games.crewrift.kernel.state import EventKind
from filmroom.warehouse.store import Tables

Array = NDArray[Any]
_MOST_MOMENTS = 5000
_EVENTS_WITHOUT_ACTOR = (
    EventKind.PHASE,
    EventKind.TALLY,
    EventKind.JOIN,
    EventKind.BALLOT,
    EventKind.ROLE_DEALT,
    EventKind.WIN,
)
_EVENT_KINDS = [kind.name.lower() for kind in EventKind if kind not in _EVENTS_WITHOUT_ACTOR]


@dataclass(frozen=True)
class Tracks:
    """Arrays whose first axis is the moment and whose last is the slot.

    Attributes:
        total: How many moments there were. Beyond 5,000, a fixed sample of episodes is taken.
        place: By moment, offset and slot: `x + iy`, NaN if dead or outside the moment's round.
        origin: Where each player was at the moment itself.
        scene: Where the target then was, or its body; with no target, the actor.
    """

    moments: list[GameEvent]
    total: int
    clusters: Array
    place: Array
    origin: Array
    scene: Array
    imposter: Array
    is_actor: Array
    is_target: Array


def tracks_around(
    tables: Tables, event: str, offsets: Array, policy: str | None, role: str | None
) -> Tracks:
    """Positions at these offsets from each such event whose actor has this policy and role.

    `event` is a kind in the `events` table, or a sequence query. For a query the moment is its
    last step, the actor is its first player and the target its second.
    """
    found = tables.rows(
        f"""
        SELECT m.*, r.tick_start, r.tick_end, slots, coalesce(imposters, []) AS imposters,
            body.target_x, body.target_y, count(*) OVER () AS total
        FROM (
            FROM ({_moments_sql(tables, event)}) JOIN ({STUDIED_SEATS}) USING (episode_id, slot)
        ) m
        ASOF JOIN rounds r ON r.episode_id = m.episode_id AND r.tick_start <= m.tick
        LEFT JOIN (FROM events WHERE kind = 'kill') body ON body.episode_id = m.episode_id
            AND body.target_slot = m.target_slot AND body.tick <= m.tick
        JOIN (
            SELECT episode_id, count(*) AS slots, list(slot) FILTER (role = 'imposter') AS imposters
            FROM seats GROUP BY ALL
        ) roster ON roster.episode_id = m.episode_id
        ORDER BY md5(m.episode_id), m.tick, m.slot, m.target_slot LIMIT {_MOST_MOMENTS}
        """,
        {"policy": policy, "role": role},
    )
    slots = max((row["slots"] for row in found), default=1)
    sampled = np.union1d(offsets, [0])
    place, alive = _positions(tables, found, sampled, slots)
    origin = place[:, np.searchsorted(sampled, 0)]
    is_actor, is_target, imposter = np.zeros((3, len(found), slots), np.bool_)
    scene = np.empty(len(found), np.complex64)
    for number, row in enumerate(found):
        is_actor[number, row["slot"]] = imposter[number, row["imposters"]] = True
        scene[number] = origin[number, row["slot"]]
        if row["target_slot"] is not None:
            is_target[number, row["target_slot"]] = True
            scene[number] = origin[number, row["target_slot"]]
        if row["target_x"] is not None:
            scene[number] = complex(row["target_x"], row["target_y"])
            # After a kill that ends its round, the tick that stands in still has the victim alive.
            alive[number, sampled >= 0, row["target_slot"]] = False
    clusters = clusters_of(tables)
    return Tracks(
        moments=[GameEvent(r["episode_id"], r["tick"], r["slot"], r["target_slot"]) for r in found],
        total=found[0]["total"] if found else 0,
        clusters=np.unique([clusters[row["episode_id"]] for row in found], return_inverse=True)[1],
        place=np.where(alive, place, np.nan)[:, np.searchsorted(sampled, offsets)],
        origin=origin,
        scene=scene,
        imposter=imposter,
        is_actor=is_actor,
        is_target=is_target,
    )


def _moments_sql(tables: Tables, event: str) -> str:
    if re.fullmatch(r"\w+", event):
        if event not in _EVENT_KINDS:
            raise InputError(f"There is no event {event!r}. {did_you_mean(event, _EVENT_KINDS)}")
        # A meeting ends by sending everyone to the table, which is nobody's own move.
        on_foot = "AND alive AND meeting IS NULL" if event.startswith("room_") else ""
        return f"""
            SELECT episode_id, tick, slot, target_slot
            FROM events WHERE kind = '{event}' {on_foot}
        """
    query = checked_query(tables, event)
    actor, target, *_ = *(f"{letter}_slot" for letter in query.players), "NULL::INT"
    return f"""
        SELECT episode_id, at_{len(query.steps) - 1} AS tick, {actor} AS slot,
            {target} AS target_slot
        FROM ({matches_sql(query)})
    """


def _positions(
    tables: Tables, moments: list[dict[str, Any]], offsets: Array, slots: int
) -> tuple[Array, Array]:
    """The place of each slot at each offset from each moment, and whether it was alive."""
    place = np.full((len(moments), len(offsets), slots), np.nan, np.complex64)
    alive = np.zeros(place.shape, np.bool_)
    if not moments:
        return place, alive
    keys = ("episode_id", "tick", "tick_start", "tick_end")
    # The play clock stands still in a meeting, so what happens there is put at its call. No
    # position is recorded on the tick that ends a round, and the one before stands in for it.
    rows = tables.query(
        """
        WITH moments AS (
            SELECT unnest(range(len($tick))) AS moment, unnest($episode_id) AS episode_id,
                unnest($tick) AS tick, unnest($tick_start) AS first, unnest($tick_end) AS closing
        ), samples AS (
            SELECT moment, sample, episode_id, least(unclipped, closing - 1)::INT AS tick
            FROM (
                SELECT *, least(tick, closing) + shift AS unclipped FROM moments,
                    (SELECT unnest(range(len($offsets))) AS sample, unnest($offsets) AS shift)
            )
            WHERE unclipped >= first AND (unclipped < closing OR shift = 0)
        )
        SELECT moment, sample, slot, x, y, alive
        FROM positions JOIN samples USING (episode_id, tick)
        """,
        {"offsets": offsets.tolist(), **{key: [row[key] for row in moments] for key in keys}},
    )
    moment, sample, slot, x, y, living = (column.to_numpy() for column in rows.columns)
    place[moment, sample, slot], alive[moment, sample, slot] = x + 1j * y, living
    return place, alive
