"""What can be had from a seat's log when it left no artifact."""

import re
from typing import TYPE_CHECKING

from filmroom.wire.logs import as_log

if TYPE_CHECKING:
    from filmroom.games.crewrift.artifacts.trace import Trace

_SUMMARY = re.compile(r"^\w+ artifact: summary\.json (\{.*\})\s*$", re.MULTILINE)


def summary_line(summary: str) -> str:
    """The line that carries a local policy's summary in its log, as crewborg's does."""
    return f"filmroom artifact: summary.json {summary}\n"


def read_log(content: bytes) -> "Trace | None":
    """The trace lines and the summary in a log, or None if it has neither."""
    from filmroom.games.crewrift.artifacts.telemetry import json_objects, trace_of

    text = as_log(content).decode("utf-8-sig", errors="replace")
    summary = next(json_objects(_SUMMARY.findall(text)[-1:]), None)
    records = [r for r in json_objects(text.split("\n")) if r.get("kind") in ("trace", "metric")]
    if not records and summary is None:
        return None
    # Only the JSONL lineage names its traces, and only it logs on the server's tick.
    own_clock = any(record["kind"] == "trace" and "name" not in record for record in records)
    trace = trace_of(records, "log" if records else "summary", own_clock)
    trace.summary = summary
    return trace
