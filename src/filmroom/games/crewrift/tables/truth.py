"""The tables of what really happened, from the history of a verified replay."""

from typing import Any

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.kernel.history import ABSENT, ENDINGS
from filmroom.games.crewrift.kernel.state import (
    MEETING_CALL,
    NOBODY,
    PHASE_NAMES,
    VOTE_RESULT,
    VOTING,
    WIDTH,
    Array,
    Ballot,
    EventKind,
)
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.replays.history import History
from filmroom.games.crewrift.replays.timeline import Timeline, is_of_kind
from filmroom.games.crewrift.replays.verification import Verification
from filmroom.games.crewrift.tables.accusations import accusations
from filmroom.games.crewrift.tables.columns import names_of, null_if_negative, table_from
from filmroom.games.crewrift.tables.hunting import KillReadiness, kills_table
from filmroom.games.crewrift.tables.schemas import SCHEMAS
from filmroom.games.crewrift.tables.spells import spells_table
from filmroom.games.crewrift.tables.stints import rounds_table, stints_table
from filmroom.games.crewrift.tables.trajectories import Trajectories

_KIND_NAMES = [kind.name.lower() for kind in EventKind]
_IN_OTHER_TABLES = [EventKind.BALLOT, EventKind.ROLE_DEALT, EventKind.WIN]
_MEETING_PHASES = (MEETING_CALL, VOTING, VOTE_RESULT)
_MEETING_EVENTS = (
    EventKind.MEETING_CALLED,
    EventKind.VOTING_OPENED,
    EventKind.VOTE,
    EventKind.BALLOT,
    EventKind.TALLY,
    EventKind.EJECTION,
    EventKind.PHASE,
)
_CHOICES = {
    Ballot.PLAYER: "player",
    Ballot.SKIP: "skip",
    Ballot.MISSED: "none",
    Ballot.UNCAST: "none",
    Ballot.VOID: "void",
}


def truth_tables(
    verified: Verification, history: History, timeline: Timeline
) -> dict[str, pa.Table]:
    """Returns every table that comes from a replay, up to its last verified tick."""
    meetings, ballots = _meetings_and_ballots(timeline)
    return {
        "events": _events(history.events, verified, meetings),
        "positions": _positions(history.frames, verified.setup.map),
        "sightings": _sightings(history.sightings),
        "meetings": pa.Table.from_pylist(meetings, SCHEMAS["meetings"]),
        "ballots": pa.Table.from_pylist(ballots, SCHEMAS["ballots"]),
        "accusations": pa.Table.from_pylist(
            accusations(verified, timeline), SCHEMAS["accusations"]
        ),
        **(_movement_tables(verified, history, timeline) if len(history.frames) else {}),
    }


def _movement_tables(
    verified: Verification, history: History, timeline: Timeline
) -> dict[str, pa.Table]:
    """These are worked out once, here, so that no metric has to go through every position."""
    paths, config, game_map = Trajectories(history), verified.setup.config, verified.setup.map
    readiness = KillReadiness(paths, timeline, config)
    return {
        "rounds": rounds_table(paths),
        "stints": stints_table(paths, readiness, game_map),
        "spells": spells_table(paths, readiness, game_map, config.task_complete_ticks),
        "ready_windows": readiness.ready_windows(),
        "kill_scenes": kills_table(paths),
    }


def _rooms(ids: Array, game_map: GameMap) -> pa.Array:
    return names_of(ids, [room.name for room in game_map.rooms])


def _events(events: Array, verified: Verification, meetings: list[dict[str, Any]]) -> pa.Table:
    events, game_map = events.compress(~is_of_kind(events, *_IN_OTHER_TABLES)), verified.setup.map
    tick, value = events["tick"], events["value"]

    def value_for(*kinds: EventKind, values: Array = value, others: Array | int = NOBODY) -> Array:
        return np.where(is_of_kind(events, *kinds), values, others)

    room = np.where(events["x"] < 0, NOBODY, game_map.room_ids[events["y"], events["x"]])
    meeting = np.full(len(events), NOBODY)
    for held in meetings:
        during = (tick >= held["tick"]) & (tick <= (held.get("end_tick") or verified.last_tick))
        meeting[during] = held["meeting"]
    texts = [*PHASE_NAMES, *(chat.text for chat in verified.replay.chats)]
    line = value_for(EventKind.CHAT, EventKind.CHAT_REJECTED, values=value + len(PHASE_NAMES))
    optional = ("slot", "x", "y", "target_x", "target_y")
    return table_from(
        "events",
        {
            "tick": tick,
            "play_tick": events["play_tick"],
            **{name: null_if_negative(events[name]) for name in optional},
            "kind": names_of(events["kind"], _KIND_NAMES),
            "target_slot": null_if_negative(events["target"]),
            "room": _rooms(value_for(EventKind.ROOM_LEFT, others=room), game_map),
            "alive": pa.array(events["alive"] > 0, mask=events["alive"] < 0),
            "meeting": null_if_negative(meeting),
            "task": null_if_negative(value_for(EventKind.TASK_STARTED, EventKind.TASK_COMPLETED)),
            "text": names_of(value_for(EventKind.PHASE, others=line), texts),
        },
    )


def _positions(frames: Array, game_map: GameMap) -> pa.Table:
    """By slot and then tick, in which order neighbouring rows differ least and compress best."""
    alive = frames["alive"].T.copy()
    present = alive != ABSENT
    x, y = (frames[axis].T[present].astype(np.int32) for axis in "xy")
    ticks = {
        name: np.broadcast_to(frames[name].astype(np.int32), present.shape)[present]
        for name in ("tick", "play_tick")
    }
    return table_from(
        "positions",
        {
            **ticks,
            "slot": np.arange(len(present), dtype=np.int32).repeat(present.sum(axis=1)),
            "x": x,
            "y": y,
            "room": _rooms(game_map.room_ids.take(y * WIDTH + x), game_map),
            "alive": alive[present] == 1,
        },
    )


def _sightings(runs: Array) -> pa.Table:
    runs = runs.take(np.lexsort((runs["tick_start"], runs["target"], runs["observer"])))
    return table_from(
        "sightings",
        {
            "observer_slot": runs["observer"],
            "target_slot": runs["target"],
            "target_kind": names_of(runs["is_body"], ("player", "body")),
            **{name: runs[name] for name in ("tick_start", "tick_end", "x", "y")},
            "ended_by": names_of(runs["ended_by"], ENDINGS),
        },
    )


def _meetings_and_ballots(timeline: Timeline) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """One row per call, and one per living player at each tally."""
    meetings: list[dict[str, Any]] = []
    ballots, cast_at = [], dict[int, int]()
    for event in timeline.of_kind(*_MEETING_EVENTS):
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
