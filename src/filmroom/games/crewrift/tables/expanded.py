"""Tables from the game's own expander, for a replay whose rules the kernel does not know.

The expander reports no vents or missed votes, and loses chat. So these episodes are for SQL, and
no built-in metric reads them.
"""

from bisect import bisect_right

import pyarrow as pa

from filmroom.games.crewrift.replays.container import inflate, is_replay
from filmroom.games.crewrift.tables.schemas import SCHEMAS
from filmroom.plugin.options import GameOptions
from filmroom.plugin.streams import Event, EventRecord, as_slot, as_text, as_whole, expanded_events

_KINDS = {
    "phase": "phase",
    "player_joined": "join",
    "disconnected": "disconnect",
    "reconnected": "reconnect",
    "kill": "kill",
    "died": "ejection",
    "started_task": "task_started",
    "completed_task": "task_completed",
    "vote_called_body": "voting_opened",
    "vote_called_button": "voting_opened",
    "vote_cast": "vote",
    "chat": "chat",
    "left_room": "room_left",
    "entered_room": "room_entered",
}
_TARGETS = ("victim_slot", "target_slot", "body_owner_slot")
_SIGHTINGS = ("player_visible_interval", "body_visible_interval")


class _PlayTicks:
    """Counts the ticks that began in play."""

    def __init__(self, phases: list[tuple[int, str]]) -> None:
        self.phases = [(0, "Lobby"), *phases]
        self._starts = [tick for tick, _ in self.phases]
        self._played = [0]
        for (start, phase), end in zip(self.phases, self._starts[1:], strict=False):
            self._played.append(self._played[-1] + (end - start) * (phase == "Playing"))

    def at(self, tick: int) -> EventRecord:
        place = max(bisect_right(self._starts, tick) - 1, 0)
        start, phase = self.phases[place]
        played = self._played[place] + (tick - start) * (phase == "Playing")
        return {"tick": tick, "play_tick": played}


def expanded_tables(
    options: GameOptions, replay: bytes
) -> tuple[dict[str, pa.Table], list[tuple[int, str]]]:
    """`events`, `positions` and `sightings`, and the tick at which each phase began."""
    raw = inflate(replay)[0] if is_replay(replay[:4096]) else replay
    stream = sorted(expanded_events(options, raw), key=lambda event: event.tick)
    phases = [(e.tick, str(e.details.get("phase"))) for e in stream if e.kind == "phase"]
    clock = _PlayTicks(phases)
    states = [e for e in stream if e.kind == "player_state"]
    places = {(state.tick, state.slot): _place(state) for state in states}
    events = []
    for event in _with_calls(stream):
        place = places.get((event.tick, event.slot), {})
        events.append(clock.at(event.tick) | place | _event_row(event))
    rows = {
        "events": events,
        "positions": [
            clock.at(state.tick) | _place(state) | {"slot": state.slot}
            for state in states
            if state.details.get("phase") == "Playing"
        ],
        "sightings": [_sighting(event) for event in stream if event.kind in _SIGHTINGS],
    }
    return {name: pa.Table.from_pylist(rows[name], SCHEMAS[name]) for name in rows}, phases


def _with_calls(stream: list[Event]) -> list[Event]:
    """The events under our names. The expander names a meeting's caller only as voting opens."""
    events, called_at, over_at = [], None, None
    for event in stream:
        if (kind := _KINDS.get(event.kind)) == "phase":
            over_at = event.tick if event.details.get("phase") == "GameOver" else None
        # As players leave a finished game, the expander reports things that did not happen.
        if kind and (over_at is None or event.tick == over_at):
            events.append(event._replace(kind=kind))
        if kind == "phase" and event.details.get("phase") == "MeetingCall":
            called_at = event.tick
        elif kind == "voting_opened":
            events.append(event._replace(kind="meeting_called", tick=called_at or event.tick))
            called_at = None
    return sorted(events, key=lambda event: event.tick)


def _place(state: Event) -> EventRecord:
    details = state.details
    return {
        "x": as_whole(details.get("x")),
        "y": as_whole(details.get("y")),
        "room": as_text(details.get("room")) if details.get("inside_room") else None,
        "alive": bool(details.get("alive")),
    }


def _event_row(event: Event) -> EventRecord:
    details = event.details
    row = {
        "kind": event.kind,
        "slot": event.slot,
        "target_slot": next((as_slot(details[key]) for key in _TARGETS if key in details), None),
        "task": as_whole(details.get("task")),
        "text": as_text(details.get("phase" if event.kind == "phase" else "text")),
    }
    return row | ({"room": as_text(details.get("room"))} if event.kind.startswith("room") else {})


def _sighting(event: Event) -> EventRecord:
    numbers = ("observer_slot", "target_slot", "tick_start", "tick_end", "x", "y")
    return {key: as_whole(event.details.get(key)) for key in numbers} | {
        key: as_text(event.details.get(key)) for key in ("target_kind", "ended_by")
    }
