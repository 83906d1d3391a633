"""The tables of what really happened, from a filmed replay."""

from typing import Any

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.kernel.camera import ABSENT, ENDINGS
from filmroom.games.crewrift.kernel.state import (
    MEETING_CALL,
    NOBODY,
    PHASE_NAMES,
    VOTE_RESULT,
    VOTING,
    Array,
    Ballot,
    EventKind,
)
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.replays.film import Film
from filmroom.games.crewrift.replays.timeline import Timeline
from filmroom.games.crewrift.replays.verification import Verification
from filmroom.games.crewrift.tables.accusations import accusations
from filmroom.games.crewrift.tables.hunting import Hunt, kills_table
from filmroom.games.crewrift.tables.schemas import SCHEMAS
from filmroom.games.crewrift.tables.spells import spells_table
from filmroom.games.crewrift.tables.stage import Stage
from filmroom.games.crewrift.tables.stints import rounds_table, stints_table

_KIND_NAMES = [kind.name.lower() for kind in EventKind]
_IN_OTHER_TABLES = [EventKind.BALLOT, EventKind.ROLE_DEALT, EventKind.WIN]
_MEETING_PHASES = (MEETING_CALL, VOTING, VOTE_RESULT)
_CHOICES = {
    Ballot.PLAYER: "player",
    Ballot.SKIP: "skip",
    Ballot.MISSED: "none",
    Ballot.UNCAST: "none",
    Ballot.VOID: "void",
}


def truth_tables(verified: Verification, footage: Film, timeline: Timeline) -> dict[str, pa.Table]:
    """What happened, and what it adds up to in space and time, to the last confirmed tick."""
    meetings, ballots = _meetings_and_ballots(timeline)
    return {
        "events": _events(footage.events, verified, meetings),
        "positions": _positions(footage.frames, verified.setup.map),
        "sightings": _sightings(footage.sightings),
        "meetings": pa.Table.from_pylist(meetings, SCHEMAS["meetings"]),
        "ballots": pa.Table.from_pylist(ballots, SCHEMAS["ballots"]),
        "accusations": pa.Table.from_pylist(
            accusations(verified, timeline), SCHEMAS["accusations"]
        ),
        **(_space_and_time(verified, footage, timeline) if len(footage.frames) else {}),
    }


def _space_and_time(
    verified: Verification, footage: Film, timeline: Timeline
) -> dict[str, pa.Table]:
    """Read off the film once, here, so that no metric has to go through every position."""
    stage, config, game_map = Stage(footage), verified.setup.config, verified.setup.map
    hunt = Hunt(stage, timeline, config)
    return {
        "rounds": rounds_table(stage),
        "stints": stints_table(stage, hunt, game_map),
        "spells": spells_table(stage, hunt, game_map, config.task_complete_ticks),
        "ready_windows": hunt.ready_windows(),
        "kill_scenes": kills_table(stage),
    }


def _optional(values: Array, present: Array | None = None) -> pa.Array:
    return pa.array(values.astype(np.int32), mask=values < 0 if present is None else ~present)


def _named(ids: Array, names: list[str] | tuple[str, ...]) -> pa.Array:
    """Text for each id, and null for a negative one."""
    return pa.array(names, pa.string()).take(_optional(ids))


def _rooms(ids: Array, game_map: GameMap) -> pa.Array:
    return _named(ids, [room.name for room in game_map.rooms])


def _events(events: Array, verified: Verification, meetings: list[dict[str, Any]]) -> pa.Table:
    events = events[~np.isin(events["kind"], _IN_OTHER_TABLES)]
    kind, tick, value, game_map = (
        events["kind"],
        events["tick"],
        events["value"],
        verified.setup.map,
    )

    def among(*kinds: EventKind) -> Array:
        return np.isin(kind, kinds)

    room = np.where(events["x"] < 0, NOBODY, game_map.room_ids[events["y"], events["x"]])
    room = np.where(among(EventKind.ROOM_LEFT), value, room)
    meeting = np.full(len(events), NOBODY)
    for held in meetings:
        during = (tick >= held["tick"]) & (tick <= (held.get("end_tick") or verified.last_tick))
        meeting[during] = held["meeting"]
    texts = [*PHASE_NAMES, *(chat.text for chat in verified.replay.chats)]
    text = np.select(
        [among(EventKind.PHASE), among(EventKind.CHAT, EventKind.CHAT_REJECTED)],
        [value, value + len(PHASE_NAMES)],
        NOBODY,
    )
    return pa.table(
        {
            **{name: _optional(events[name]) for name in ("tick", "play_tick", "slot", "x", "y")},
            **{name: _optional(events[name]) for name in ("target_x", "target_y")},
            "kind": _named(kind, _KIND_NAMES),
            "target_slot": _optional(events["target"]),
            "room": _rooms(room, game_map),
            "alive": _optional(events["alive"]).cast(pa.bool_()),
            "meeting": _optional(meeting),
            "task": _optional(value, among(EventKind.TASK_STARTED, EventKind.TASK_COMPLETED)),
            "text": _named(text, texts),
        }
    )


def _positions(frames: Array, game_map: GameMap) -> pa.Table:
    """By slot and then tick, in which order neighbouring rows differ least and pack best."""
    present = frames["alive"].T != ABSENT
    slot, frame = np.nonzero(present)
    x, y = (frames[axis].T[present].astype(np.int32) for axis in "xy")
    return pa.table(
        {
            "tick": frames["tick"].astype(np.int32)[frame],
            "play_tick": frames["play_tick"].astype(np.int32)[frame],
            "slot": slot.astype(np.int32),
            "x": x,
            "y": y,
            "room": _rooms(game_map.room_ids[y, x], game_map),
            "alive": frames["alive"].T[present] == 1,
        }
    )


def _sightings(runs: Array) -> pa.Table:
    runs = runs.take(np.lexsort((runs["tick_start"], runs["target"], runs["observer"])))
    return pa.table(
        {
            "observer_slot": _optional(runs["observer"]),
            "target_slot": _optional(runs["target"]),
            "target_kind": _named(runs["is_body"], ("player", "body")),
            **{name: _optional(runs[name]) for name in ("tick_start", "tick_end", "x", "y")},
            "ended_by": _named(runs["ended_by"], ENDINGS),
        }
    )


def _meetings_and_ballots(timeline: Timeline) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """One row per call, and one per living player at each tally."""
    meetings: list[dict[str, Any]] = []
    ballots, cast_at = [], dict[int, int]()
    for event in timeline.events:
        target = None if event.target == NOBODY else event.target
        if event.kind == EventKind.MEETING_CALLED:
            cast_at = {}
            meetings.append(
                {
                    "meeting": len(meetings) + 1,
                    "tick": event.tick,
                    "play_tick": event.play_tick,
                    "kind": "button" if target is None else "report",
                    "caller_slot": event.slot,
                    "body_slot": target,
                }
            )
        elif event.kind == EventKind.VOTING_OPENED:
            meetings[-1]["voting_tick"] = event.tick
        elif event.kind == EventKind.VOTE:
            cast_at[event.slot] = event.tick
        elif event.kind == EventKind.BALLOT:
            choice = {"choice": _CHOICES[Ballot(event.value)], "target_slot": target}
            voter = {"meeting": len(meetings), "slot": event.slot, "tick": cast_at.get(event.slot)}
            ballots.append(voter | choice)
        elif event.kind == EventKind.TALLY:
            meetings[-1]["tally_tick"] = event.tick
        elif event.kind == EventKind.EJECTION:
            meetings[-1]["ejected_slot"] = event.slot
        elif event.kind == EventKind.PHASE and meetings and event.value not in _MEETING_PHASES:
            meetings[-1].setdefault("end_tick", event.tick)
    return meetings, ballots
