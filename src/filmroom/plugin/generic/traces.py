"""What a process policy logged: JSON lines in its artifact's telemetry, or else in its log."""

import json
from collections import Counter, defaultdict

from filmroom._util.files import read_bytes
from filmroom._util.files.archives import open_archive, read_member
from filmroom._util.files.lines import Malformed, json_objects, lines_of
from filmroom.errors import InputError
from filmroom.plugin.protocol import EpisodeEvidence
from filmroom.plugin.streams import EventRecord, as_number, as_text, as_whole
from filmroom.wire.logs import as_log

_TELEMETRY = "telemetry.jsonl"


def trace_rows(evidence: EpisodeEvidence, warnings: list[str]) -> dict[str, list[EventRecord]]:
    """The rows of the trace tables. A seat with a log and no event in it has logged none."""
    rows: defaultdict[str, list[EventRecord]] = defaultdict(list)
    for slot in sorted({*evidence.artifacts, *evidence.logs}):
        files = {"jsonl": evidence.artifacts, "log": evidence.logs}
        for source in (source for source in files if slot in files[source]):
            malformed = Malformed(log=source == "log")
            try:
                if (records := _records(evidence, slot, source, malformed)) is None:
                    continue
            except InputError as error:
                warnings.append(f"A trace of seat {slot} was left out. {error}")
                continue
            warnings += malformed.warnings(f"The trace of seat {slot}")
            rows["traces"].append({"slot": slot, "source": source})
            _add_records(rows, slot, records)
            break
    return rows


def _records(
    evidence: EpisodeEvidence, slot: int, source: str, malformed: Malformed
) -> list[EventRecord] | None:
    """None for an artifact that holds no telemetry."""
    if source == "log":
        return list(
            json_objects(lines_of(as_log(read_bytes(evidence.logs[slot])), "Its log"), malformed)
        )
    with open_archive(evidence.artifacts[slot]) as archive:
        if _TELEMETRY not in archive.namelist():
            return None
        return list(json_objects(lines_of(read_member(archive, _TELEMETRY), _TELEMETRY), malformed))


def _add_records(
    rows: defaultdict[str, list[EventRecord]], slot: int, records: list[EventRecord]
) -> None:
    counts = Counter[str]()
    for record in records:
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
