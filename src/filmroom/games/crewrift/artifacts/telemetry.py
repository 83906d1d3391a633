"""Reading an artifact's telemetry records, from JSONL, JSON, CSV or Parquet."""

import csv
import json
from collections.abc import Iterable, Iterator
from typing import Any

from filmroom._util.files import parse_json
from filmroom._util.files.lines import Malformed, json_objects, lines_of
from filmroom.errors import InputError
from filmroom.games.crewrift.artifacts.trace import (
    EVENTS,
    MAX_ROWS,
    MAX_VALUE_BYTES,
    METRICS,
    POSITIONS,
    Trace,
    table_of,
)

SUFFIXES = (".jsonl", ".json", ".csv", ".parquet")
TelemetryRecord = dict[str, Any]
_FLAT_KEYS = {
    key: key
    for key in ("kind", "tick", "event", "name", "metric_kind", "value", "data_json", "tags_json")
}


def records_in(
    name: str, content: bytes, malformed: Malformed | None = None
) -> Iterator[TelemetryRecord]:
    """The records in one member of an artifact."""
    if name.endswith(".json"):
        document = parse_json(content, name)
        records = document.get("records") if isinstance(document, dict) else None
        if not isinstance(records, list):
            raise InputError(f"{name} has no list of records.")
        return (record for record in records if isinstance(record, dict))
    if name.endswith(".parquet"):
        from filmroom._util.files.parquet import parquet_rows

        return map(_unflatten, parquet_rows(content, name, MAX_ROWS, lambda _: _FLAT_KEYS))
    if name.endswith(".csv"):
        return map(_unflatten, _csv_rows(content, name))
    return json_objects(lines_of(content, name), malformed)


def _csv_rows(content: bytes, name: str) -> Iterator[TelemetryRecord]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_VALUE_BYTES))
    try:
        reader = csv.reader(lines_of(content, name))
        header = next(reader, [])
        yield from (dict(zip(header, cells, strict=False)) for cells in reader)
    except csv.Error as error:
        raise InputError(f"{name} cannot be read: {error}.") from None


def _unflatten(row: TelemetryRecord) -> TelemetryRecord:
    nested = {
        key: next(json_objects([str(row.get(f"{key}_json"))]), {}) for key in ("data", "tags")
    }
    return row | nested


def trace_of(records: Iterable[TelemetryRecord], source: str, own_clock: bool = False) -> Trace:
    """Sorts records into events and metrics. Per-tick snapshots also give a track of positions."""
    events, metrics, positions = [], [], []
    for count, record in enumerate(records, 1):
        if count > MAX_ROWS:
            raise InputError(f"The telemetry has more than the limit of {MAX_ROWS:,} records.")
        if record.get("kind") == "metric":
            kind, tags = _text(record.get("metric_kind")), json.dumps(record.get("tags") or {})
            metrics.append((_text(record.get("name")), kind, _number(record.get("value")), tags))
        elif record.get("kind", "trace") == "trace" and "tick" in record:
            tick, data = _whole(record["tick"]), record.get("data") or {}
            if name := _text(record.get("event") or record.get("name")):
                events.append((tick, name, json.dumps(data)))
            if name == "domain.decision_snapshot" and isinstance(data, dict):
                positions.append((tick, None if own_clock else tick, *_believed_place(data)))
    tables = table_of(events, EVENTS), table_of(metrics, METRICS), table_of(positions, POSITIONS)
    return Trace(source, own_clock, None, *tables)


def _believed_place(snapshot: TelemetryRecord) -> tuple[Any, ...]:
    own, intent, seen = (
        snapshot.get("self"),
        snapshot.get("intent"),
        snapshot.get("visible_players"),
    )
    x, y = (_whole(own.get(axis)) if isinstance(own, dict) else None for axis in "xy")
    kind = intent.get("kind") if isinstance(intent, dict) else intent
    visible = None if seen is None else json.dumps(seen)
    return (
        x,
        y,
        None,
        _text(snapshot.get("mode")),
        _text(kind),
        _text(snapshot.get("phase")),
        visible,
    )


def _text(value: object) -> str | None:
    return None if value is None else str(value).encode(errors="replace").decode()


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _whole(value: object) -> int | None:
    number = _number(value)
    return round(number) if number is not None and abs(number) < 2**31 else None
