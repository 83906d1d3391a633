"""The SQLite lineage's `trace.db`. It may come from anyone, so it is read in memory, as data."""

import sqlite3
from contextlib import closing

from filmroom.errors import InputError
from filmroom.games.crewrift.artifacts.trace import EVENTS, METRICS, POSITIONS, Trace, table_of

_COLUMNS = {
    "traces": (EVENTS, "tick event data"),
    "metrics": (METRICS, "name kind value tags"),
    "positions": (
        POSITIONS,
        "tick server_tick self_x self_y room_id mode intent_kind phase visible",
    ),
}
_SQL_TYPES = {"int64": "INTEGER", "double": "REAL", "string": "TEXT"}
_MOST_ROWS = 1_500_000  # where the lineage itself stops


def read_database(content: bytes) -> Trace:
    """The three tables, of which the oldest version lacks `positions`."""
    if not content.startswith(b"SQLite format 3\0"):
        raise InputError("trace.db is not a SQLite database")
    with closing(sqlite3.connect(":memory:")) as database:
        # Bytes 18 and 19 may say "write-ahead log", which a database in memory cannot have.
        database.deserialize(
            content[:18] + b"\1\1" + content[20:] if content[18:19] == b"\2" else content
        )
        try:
            database.executescript("PRAGMA trusted_schema = OFF; PRAGMA query_only = ON")
            # Plain tables only: reading a view or a virtual table would run the file's own SQL.
            listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
            present = {name for (name,) in database.execute(listing)}
            if "traces" not in present:
                raise InputError("trace.db has no table of traces")
            events, metrics, positions = (
                table_of(
                    database.execute(_query(table)).fetchall() if table in present else [], schema
                )
                for table, (schema, _) in _COLUMNS.items()
            )
        except (sqlite3.Error, UnicodeError) as error:
            raise InputError(f"trace.db cannot be read: {error}") from None
    return Trace("sqlite", True, None, events, metrics, positions)


def _query(table: str) -> str:
    schema, names = _COLUMNS[table]
    types = (_SQL_TYPES[str(column.type)] for column in schema)
    columns = ", ".join(f"CAST({n} AS {t})" for n, t in zip(names.split(), types, strict=True))
    return f"SELECT {columns} FROM {table} ORDER BY rowid LIMIT {_MOST_ROWS}"
