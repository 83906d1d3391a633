"""The SQLite lineage's `trace.db`. It may come from anyone, so it is read in memory, as data."""

import sqlite3
from collections.abc import Callable
from contextlib import closing

import pyarrow as pa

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
_ROWS_AT_ONCE = 4096
_MOST_ROWS = 1_500_000  # where the lineage itself stops


def read_database(read: Callable[[], bytes]) -> Trace:
    """The three tables, of which the oldest version lacks `positions`.

    It takes a function, so that no caller holds a second copy of a large file meanwhile.
    """
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(_for_memory(read()))
        try:
            database.executescript("PRAGMA trusted_schema = OFF; PRAGMA query_only = ON")
            # Plain tables only: reading a view or a virtual table would run the file's own SQL.
            listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
            present = {name for (name,) in database.execute(listing)}
            if "traces" not in present:
                raise InputError("trace.db has no table of traces")
            tables = [_read(database, table, table in present) for table in _COLUMNS]
        except (sqlite3.Error, UnicodeError) as error:
            raise InputError(f"trace.db cannot be read: {error}") from None
    return Trace("sqlite", True, None, *tables)


def _for_memory(content: bytes) -> bytes:
    if not content.startswith(b"SQLite format 3\0"):
        raise InputError("trace.db is not a SQLite database")
    # Bytes 18 and 19 may say "write-ahead log", which a database in memory cannot have.
    return content[:18] + b"\1\1" + content[20:] if content[18:19] == b"\2" else content


def _read(database: sqlite3.Connection, table: str, present: bool) -> pa.Table:
    schema = _COLUMNS[table][0]
    chunks, cursor = [schema.empty_table()], database.execute(_query(table)) if present else None
    while cursor and (rows := cursor.fetchmany(_ROWS_AT_ONCE)):
        chunks.append(table_of(rows, schema))
    return pa.concat_tables(chunks)


def _query(table: str) -> str:
    schema, names = _COLUMNS[table]
    types = (_SQL_TYPES[str(column.type)] for column in schema)
    columns = ", ".join(f"CAST({n} AS {t})" for n, t in zip(names.split(), types, strict=True))
    return f"SELECT {columns} FROM {table} ORDER BY rowid LIMIT {_MOST_ROWS}"
