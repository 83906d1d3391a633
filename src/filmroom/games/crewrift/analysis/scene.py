"""One Crewrift episode as the plain data that the viewer draws.

Only the fields named here reach a page, so a config's tokens and a policy's logs cannot.
"""

import json
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filmroom.games.crewrift.analysis.scene_beliefs import beliefs
from filmroom.games.crewrift.analysis.win_states import WITNESSES
from filmroom.games.crewrift.kernel.state import HEIGHT, TICKS_PER_SECOND, WIDTH
from filmroom.games.crewrift.maps.library import load_map
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.plugin.viewer import EpisodeTables

# In the order in which they happen within a tick.
_SHOWN = [
    *("leave", "disconnect", "reconnect", "chat", "timed_out"),
    *("vent", "kill", "task_completed", "ejection"),
]
_ENDINGS = {
    "parity": "by matching the crew's numbers",
    "ejections": "by ejecting every imposter",
    "tasks": "by finishing the tasks",
    "time_limit": "at the time limit",
}


def scene(tables: EpisodeTables) -> dict[str, Any]:
    """The scene of the only episode in these tables, which has a readable replay."""
    [episode] = tables.rows("FROM episodes")
    [span] = tables.rows(
        """
        SELECT min(tick) FILTER (text = 'Playing') AS first,
            min(tick) FILTER (text = 'GameOver') AS last
        FROM events WHERE kind = 'phase'
        """
    )
    first = span["first"] or 0
    last = max(span["last"] or episode["ticks"], first)
    seats = _seats(tables)
    return {
        "outcome": _outcome(episode),
        "firstTick": first,
        "lastTick": last,
        "ticksPerSecond": TICKS_PER_SECOND,
        "tasksPerPlayer": json.loads(episode["config"])["tasksPerPlayer"],
        "map": _map(load_map(episode["map"])),
        "seats": seats,
        "tracks": _tracks(tables),
        "events": _events(tables, last),
        "meetings": _meetings(tables, last),
        "sightings": _sightings(tables),
        "beliefs": beliefs(tables, {seat["colour"]: seat["slot"] for seat in seats}),
    }


def _outcome(episode: dict[str, Any]) -> str:
    if episode["winner"]:
        side = "Crew won" if episode["winner"] == "crew" else "Imposters won"
        return f"{side} {_ENDINGS.get(episode['end_reason'], '')}".strip()
    return f"No result: {episode['invalid_reason'].replace('_', ' ')}"


def _seats(tables: EpisodeTables) -> list[dict[str, Any]]:
    """`absence` says why nobody ever sat in a slot, and is null for the others."""
    return tables.rows(
        """
        SELECT slot, name, policy, role, color AS colour,
            CASE WHEN role IS NOT NULL OR slot IN (SELECT slot FROM events WHERE kind = 'join')
                THEN NULL
                WHEN failure = 'no_show' THEN 'never connected'
                ELSE 'empty'
            END AS absence
        FROM seats ORDER BY slot
        """
    )


def _events(tables: EpisodeTables, last_tick: int) -> list[dict[str, Any]]:
    """Those before play are kept, but for a leave from the lobby whose slot was taken again."""
    events = tables.rows(
        """
        SELECT tick, kind, slot, target_slot AS target, x, y, room, text,
            target_x AS "targetX", target_y AS "targetY"
        FROM events e WHERE list_contains($1, kind) AND tick <= $2 AND NOT (
            kind = 'leave'
            AND EXISTS (FROM events WHERE kind = 'join' AND tick >= e.tick AND slot = e.slot)
        )
        ORDER BY tick, list_position($1, kind), slot
        """,
        [_SHOWN, last_tick],
    )
    saw = {(kill["tick"], kill["slot"]): kill["saw"] for kill in tables.rows(WITNESSES)}
    for event in events:
        if event["kind"] == "kill":
            event["witnesses"] = saw.get((event["tick"], event["slot"]), [])
    return events


def _map(game_map: GameMap) -> dict[str, Any]:
    return {
        "name": game_map.name,
        "width": WIDTH,
        "height": HEIGHT,
        "floor": _runs(game_map.walk),
        "walls": _runs(game_map.wall),
        "rooms": [area._asdict() for area in game_map.rooms],
        "tasks": [area.centre for area in game_map.tasks],
        "vents": [area.centre for area in game_map.vents],
        "button": game_map.button.centre,
    }


def _runs(mask: NDArray[Any]) -> list[int]:
    """The lengths of a mask's runs in reading order, starting with one of false."""
    flat = mask.ravel().astype(np.int8)
    edges = np.flatnonzero(np.diff(flat, prepend=0))
    return list(np.diff(edges, prepend=0, append=flat.size).tolist())


def _tracks(tables: EpisodeTables) -> list[dict[str, Any]]:
    """Each seat's unbroken stretches of play. Steps from tick to tick take a third of the room."""
    stretches = tables.rows(
        """
        SELECT slot, min(tick) AS start, list(x ORDER BY tick) AS dx, list(y ORDER BY tick) AS dy
        FROM (
            SELECT *, tick - row_number() OVER (PARTITION BY slot ORDER BY tick) AS stretch
            FROM positions
        )
        GROUP BY slot, stretch ORDER BY slot, start
        """
    )
    return [
        stretch | {axis: np.diff(stretch[axis], prepend=0).tolist() for axis in ("dx", "dy")}
        for stretch in stretches
    ]


def _meetings(tables: EpisodeTables, last_tick: int) -> list[dict[str, Any]]:
    """Each has the `votes` as they were cast, and the `ballots` as they were counted, if they were.

    The two differ when a player leaves: votes for it become void, or pass to another player. A
    leave can also make the `ejected` player another than the one `chosen` at the tally.
    """
    meetings = tables.rows(
        """
        SELECT m.meeting AS number, m.tick, coalesce(end_tick, $1) AS "end", tally_tick AS tally,
            caller_slot AS caller, body_slot AS body, ejected_slot AS ejected,
            coalesce(e.target_slot, ejected_slot) AS chosen,
            end_tick IS NOT NULL AND tally_tick IS NOT NULL AS finished
        FROM meetings m LEFT JOIN events e ON e.kind = 'tally' AND e.tick = tally_tick
        WHERE m.tick <= $1 ORDER BY number
        """,
        [last_tick],
    )

    def by_meeting(sql: str) -> defaultdict[int, list[dict[str, Any]]]:
        grouped = defaultdict(list)
        for row in tables.rows(sql):
            grouped[row.pop("meeting")].append(row)
        return grouped

    votes = by_meeting(
        "SELECT meeting, tick, slot, target_slot AS target FROM events WHERE kind = 'vote' "
        "ORDER BY tick, slot"
    )
    ballots = by_meeting(
        "SELECT meeting, slot, choice, target_slot AS target FROM ballots ORDER BY slot"
    )
    return [m | {"votes": votes[m["number"]], "ballots": ballots[m["number"]]} for m in meetings]


def _sightings(tables: EpisodeTables) -> list[list[Any]]:
    """Rows of observer, target, whether that is a body, the first tick, and the one after."""
    runs = tables.rows(
        """
        SELECT observer_slot, target_slot, (target_kind = 'body')::INT, tick_start, tick_end
        FROM sightings ORDER BY ALL
        """
    )
    return [list(run.values()) for run in runs]
