"""What can be had from a seat's log when it left no artifact."""

import re
from collections import deque
from typing import TYPE_CHECKING

from filmroom._util.files.lines import Malformed, json_objects, lines_of
from filmroom.wire.logs import as_log

if TYPE_CHECKING:
    from filmroom.games.crewrift.artifacts.trace import Trace

_SUMMARY = re.compile(r"\w+ artifact: summary\.json (\{.*\})\s*$")


def summary_line(summary: str) -> str:
    """The line that carries a local policy's summary in its log, as crewborg's does."""
    return f"filmroom artifact: summary.json {summary}\n"


def read_log(content: bytes) -> "Trace | None":
    """The trace lines and the summary in a log, or None if it has neither.

    Raises:
        InputError: It is past a limit.
    """
    from filmroom.games.crewrift.artifacts.telemetry import trace_of

    content = as_log(content)
    summaries = (found[1] for found in map(_SUMMARY.match, lines_of(content, "The log")) if found)
    summary = next(json_objects(deque(summaries, maxlen=1)), None)
    lines = json_objects(lines_of(content, "The log"), malformed := Malformed(log=True))
    records = [record for record in lines if record.get("kind") in ("trace", "metric")]
    if not records and summary is None and not malformed.lines:
        return None
    # Only the JSONL lineage names its traces, and only it logs on the server's tick.
    own_clock = any(record["kind"] == "trace" and "name" not in record for record in records)
    trace = trace_of(records, "log" if records else "summary", own_clock)
    trace.summary, trace.malformed = summary, malformed
    return trace
