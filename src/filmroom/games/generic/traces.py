"""What a process policy logged: JSON lines in its artifact's telemetry, or else in its log."""

import json
import zipfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from filmroom.files import read_bytes
from filmroom.games.protocol import Evidence
from filmroom.games.streams import Record, as_number, as_text, as_whole, json_objects
from filmroom.wire.logs import as_log

_TELEMETRY = "telemetry.jsonl"
_MOST_BYTES = 2**30


def trace_rows(evidence: Evidence, warnings: list[str]) -> dict[str, list[Record]]:
    """The rows of the trace tables. A seat with a log and no event in it has logged none."""
    rows: defaultdict[str, list[Record]] = defaultdict(list)
    for slot in sorted({*evidence.artifacts, *evidence.logs}):
        source, content = "jsonl", None
        if slot in evidence.artifacts:
            try:
                content = _telemetry(evidence.artifacts[slot])
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
                warnings.append(f"The artifact of seat {slot} was left out: {error}.")
        if content is None and slot in evidence.logs:
            source, content = "log", as_log(read_bytes(evidence.logs[slot]))
        if content is not None:
            rows["traces"].append({"slot": slot, "source": source})
            _add_records(rows, slot, content.decode("utf-8-sig", errors="replace"))
    return rows


def _telemetry(artifact: Path) -> bytes | None:
    with zipfile.ZipFile(artifact) as archive:
        if _TELEMETRY not in archive.namelist():
            return None
        if archive.getinfo(_TELEMETRY).file_size > _MOST_BYTES:
            raise ValueError(f"{_TELEMETRY} is larger than the limit of {_MOST_BYTES >> 20} MiB")
        return archive.read(_TELEMETRY)


def _add_records(rows: defaultdict[str, list[Record]], slot: int, text: str) -> None:
    counts = Counter[str]()
    for record in json_objects(text.split("\n")):
        if not (name := as_text(record.get("event") or record.get("name"))):
            continue
        if record.get("kind") == "metric":
            kind, value = as_text(record.get("metric_kind")), as_number(record.get("value"))
            rows["trace_metrics"].append({"slot": slot, "name": name, "kind": kind, "value": value})
        elif record.get("kind") == "trace" or "event" in record:
            tick, data = as_whole(record.get("tick")), json.dumps(record.get("data") or {})
            rows["trace_events"].append(
                {"slot": slot, "server_tick": tick, "event": name, "data": data}
            )
            counts[name] += 1
    rows["trace_counts"] += [{"slot": slot, "event": e, "count": n} for e, n in counts.items()]
