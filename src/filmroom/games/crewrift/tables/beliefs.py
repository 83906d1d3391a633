"""The tables of what policies logged, with their ticks converted to the server's."""

import json
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from filmroom._util.files import read_bytes
from filmroom._util.files.text import MAX_TEXT_BYTES
from filmroom.errors import InputError
from filmroom.games.crewrift.artifacts.archive import read_artifact
from filmroom.games.crewrift.artifacts.clock import Clock
from filmroom.games.crewrift.artifacts.logs import read_log
from filmroom.games.crewrift.artifacts.trace import Trace
from filmroom.games.crewrift.tables.schemas import SCHEMAS
from filmroom.plugin.protocol import EpisodeEvidence

_LARGEST = 2**31 - 1


def belief_tables(
    evidence: EpisodeEvidence,
    true_phases: Sequence[tuple[int, str]],
    speed: int,
    warnings: list[str],
) -> dict[str, pa.Table]:
    """Returns the trace tables, from each seat's artifact or else its log. Damage is warned of."""
    rows: defaultdict[str, list[dict[str, object]]] = defaultdict(list)
    parts: defaultdict[str, list[pa.Table]] = defaultdict(list)
    for slot in sorted({*evidence.artifacts, *evidence.logs}):
        if (trace := _trace(evidence, slot, warnings)) is None:
            continue
        warnings += trace.malformed.warnings(f"The trace of seat {slot}")
        if trace.source == "summary" and trace.summary is None:
            continue
        basis = None
        if trace.source != "summary":
            clock = Clock(trace, true_phases, speed)
            basis = clock.basis
            for name, table in _on_server_clock(trace, clock).items():
                parts[name].append(_in_warehouse_types(table, name, slot))
        summary = json.dumps(trace.summary) if trace.summary else None
        rows["traces"].append(
            {"slot": slot, "source": trace.source, "clock": basis, "summary": summary}
        )
        counts = _event_counts(trace)
        rows["trace_counts"] += [{"slot": slot, "event": e, "count": n} for e, n in counts.items()]
    tables = {name: pa.Table.from_pylist(found, SCHEMAS[name]) for name, found in rows.items()}
    return tables | {name: pa.concat_tables(found) for name, found in parts.items()}


def _trace(evidence: EpisodeEvidence, slot: int, warnings: list[str]) -> Trace | None:
    if slot in evidence.artifacts:
        try:
            return read_artifact(evidence.artifacts[slot])
        except InputError as error:
            warnings.append(f"The artifact of seat {slot} was left out. {error}")
    if slot in evidence.logs:
        try:
            return read_log(read_bytes(evidence.logs[slot], MAX_TEXT_BYTES))
        except InputError as error:
            warnings.append(f"The log of seat {slot} was left out. {error}")
    return None


def _on_server_clock(trace: Trace, clock: Clock) -> dict[str, pa.Table]:
    events, positions = trace.events, trace.positions.drop_columns("server_tick")
    return {
        "trace_events": events.append_column("server_tick", clock.server_ticks(events["tick"])),
        "trace_positions": positions.append_column(
            "server_tick", clock.server_ticks(positions["tick"])
        ),
        "trace_metrics": trace.metrics,
    }


def _in_warehouse_types(table: pa.Table, name: str, slot: int) -> pa.Table:
    """The table with its slot, in the warehouse's types. A number too large for them is null."""
    columns = {"slot": pa.repeat(pa.scalar(slot, pa.int32()), len(table))}
    for column in SCHEMAS[name]:
        if column.name != "slot":
            values = table[column.name]
            if column.type == pa.int32():
                fits = pc.and_(pc.less_equal(values, _LARGEST), pc.greater(values, -_LARGEST))
                values = pc.if_else(fits, values, None).cast(pa.int32())
            columns[column.name] = values
    return pa.table(columns, SCHEMAS[name])


def _event_counts(trace: Trace) -> dict[str, int]:
    """The summary's counts, which include rows that were dropped; else a count of the rows."""
    counts = (trace.summary or {}).get("event_counts")
    if isinstance(counts, dict):
        return {
            name.encode(errors="replace").decode(): count
            for name, count in counts.items()
            if type(count) is int and 0 <= count <= _LARGEST
        }
    found = trace.events["event"].drop_null().value_counts().to_pylist()
    return {entry["values"]: entry["counts"] for entry in found}
