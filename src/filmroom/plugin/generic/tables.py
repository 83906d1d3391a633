"""The tables of a game whose rules are unknown. They hold what the game reported, unverified."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from filmroom._util.columns import SEAT_RESULTS, schema
from filmroom._util.files import decode_text, parse_json
from filmroom._util.files.lines import Malformed, json_objects, lines_of
from filmroom.errors import InputError
from filmroom.plugin.generic.repeats import inflated
from filmroom.plugin.generic.traces import trace_rows
from filmroom.plugin.options import GameOptions
from filmroom.plugin.protocol import EpisodeEvidence, Reconstruction
from filmroom.plugin.streams import (
    Event,
    EventRecord,
    as_number,
    as_slot,
    as_text,
    events_of,
    expanded_events,
)

SCHEMAS = {
    "seat_results": SEAT_RESULTS,
    "events": schema(
        "tick play_tick kind slot target_slot x y room data", text="kind room data", real="x y"
    ),
    "positions": schema(
        "tick play_tick slot x y room alive", text="room", real="x y", boolean="alive"
    ),
    "traces": schema("slot source", text="source"),
    "trace_events": schema("slot server_tick event data", text="event data"),
    "trace_metrics": schema("slot name kind value", text="name kind", real="value"),
    "trace_counts": schema("slot event count", text="event"),
}
_POSITION_KINDS = ("position", "player_state")


def add_tables(
    reconstruction: Reconstruction,
    evidence: EpisodeEvidence,
    options: GameOptions,
    replay_events: Callable[[bytes], list[Event]],
) -> None:
    """Fills in the tables and `replay_status`. What cannot be read becomes a warning."""
    rows = trace_rows(evidence, reconstruction.warnings)
    rows["seat_results"] = list(_seat_results(evidence.results or {}, len(reconstruction.seats)))
    events: list[Event] = []
    reported = evidence.events is not None or bool(evidence.replay and options.process.expander)
    try:
        if evidence.replay and options.process.expander:
            events = expanded_events(options, inflated(evidence.replay))
        else:
            events = (
                _filed_events(evidence.events, reconstruction.warnings) if evidence.events else []
            )
            events += replay_events(inflated(evidence.replay)) if evidence.replay else []
    except InputError as error:
        reconstruction.warnings.append(f"Its events were left out. {error}")
        events, reported = [], False
    rows["events"] = [_event_row(e) for e in events if e.kind not in _POSITION_KINDS]
    rows["positions"] = [_position_row(e) for e in events if e.kind in _POSITION_KINDS]
    status = "reported" if reported or events else "opaque" if evidence.replay else None
    reconstruction.episode["replay_status"] = status
    reconstruction.tables = {name: pa.Table.from_pylist(rows[name], SCHEMAS[name]) for name in rows}


def _seat_results(results: Mapping[str, Any], seats: int) -> Iterator[EventRecord]:
    """Whatever else the results count per seat."""
    for name, values in results.items():
        if name != "scores" and isinstance(values, list) and len(values) == seats:
            for slot, value in enumerate(values):
                number = float(value) if isinstance(value, bool) else as_number(value)
                if number is not None:
                    yield {"slot": slot, "name": as_text(name), "value": number}


def _filed_events(content: bytes, warnings: list[str]) -> list[Event]:
    text = decode_text(content, "events.json").strip()
    if text.startswith("["):
        records = parse_json(content, "events.json")
    else:
        records = list(
            json_objects(lines_of(text.encode(), "events.json"), malformed := Malformed())
        )
        warnings += malformed.warnings("events.json") if records else []
    events = list(events_of(records))
    if not events and (records or (text and not text.startswith("["))):
        raise InputError("events.json holds nothing with a tick and a kind.")
    return events


def _place(event: Event) -> EventRecord:
    details = event.details
    return {
        "tick": event.tick,
        "play_tick": event.tick,
        "slot": event.slot,
        "x": as_number(details.get("x")),
        "y": as_number(details.get("y")),
        "room": as_text(details.get("room")),
    }


def _event_row(event: Event) -> EventRecord:
    target = as_slot(event.details.get("target_slot", event.details.get("target")))
    return _place(event) | {
        "kind": event.kind,
        "target_slot": target,
        "data": json.dumps(event.details),
    }


def _position_row(event: Event) -> EventRecord:
    alive = event.details.get("alive")
    return _place(event) | {"alive": alive if isinstance(alive, bool) else None}
