"""One seat's trace, in the same shape whichever kind of artifact it came from."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from filmroom._util.files.lines import Malformed

MAX_ROWS = 3_000_000  # twice the most that crewborg writes to SQLite
MAX_VALUE_BYTES = 16 * 2**20

EVENTS = pa.schema([("tick", pa.int64()), ("event", pa.string()), ("data", pa.string())])
METRICS = pa.schema(
    [("name", pa.string()), ("kind", pa.string()), ("value", pa.float64()), ("tags", pa.string())]
)
POSITIONS = pa.schema(
    [
        *((name, pa.int64()) for name in ("tick", "server_tick", "x", "y", "room_id")),
        *((name, pa.string()) for name in ("mode", "intent", "phase", "visible")),
    ]
)


_EMPTY = {id(schema): schema.empty_table() for schema in (EVENTS, METRICS, POSITIONS)}


def table_of(rows: list[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    """Returns a table of one of those schemas. Each value must be of its column's type, or None."""
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else _EMPTY[id(schema)]


@dataclass
class Trace:
    """A seat's rows, on the policy's own `tick`.

    Attributes:
        source: `sqlite` or `jsonl` for an artifact, `log` or `summary` for the fallbacks.
        own_clock: Whether `tick` is the policy's count of messages, not the server's tick.
    """

    source: str
    own_clock: bool
    summary: dict[str, Any] | None = None
    events: pa.Table = field(default_factory=EVENTS.empty_table)
    metrics: pa.Table = field(default_factory=METRICS.empty_table)
    positions: pa.Table = field(default_factory=POSITIONS.empty_table)
    malformed: Malformed = field(default_factory=Malformed)
