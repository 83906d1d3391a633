"""Reading a trace from a seat's log, for a seat that left no artifact."""

import re
from typing import TYPE_CHECKING

from filmroom._util.files.lines import Malformed, json_objects, lines_of
from filmroom.wire.logs import as_log

if TYPE_CHECKING:
    from filmroom.games.crewrift.artifacts.trace import Trace

_KINDS = ("trace", "metric")
_SUMMARY = re.compile(r"\w+ artifact: summary\.json (\{.*\})\s*$")


def read_log(content: bytes) -> "Trace | None":
    """Returns the trace lines and the summary in a log, or None if it has neither.

    Raises:
        InputError: It is past a limit.
    """
    from filmroom.games.crewrift.artifacts.telemetry import trace_of

    content = as_log(content)
    records, summary_text, malformed = [], "", Malformed(log=True)
    for line in lines_of(content, "The log"):
        if found := _SUMMARY.match(line):
            summary_text = found[1]
        records += [r for r in json_objects([line], malformed) if r.get("kind") in _KINDS]
    summary = next(json_objects([summary_text]), None)
    if not records and summary is None and not malformed.lines:
        return None
    # Only the JSONL format names its traces, and only it logs on the server's tick.
    own_clock = any(record["kind"] == "trace" and "name" not in record for record in records)
    trace = trace_of(records, "log" if records else "summary", own_clock)
    trace.summary, trace.malformed = summary, malformed
    return trace
