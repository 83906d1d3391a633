"""Reading an artifact's `trace.db`. It is untrusted, so it is opened in memory and read-only."""

import sqlite3
from collections.abc import Callable
from contextlib import closing

import pyarrow as pa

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
_LONGEST_DEFINITION, _LONGEST_DEFAULT, _MOST_SCHEMA_STEPS = 20_000, 100, 10_000
_SAFE_MODE = """
    PRAGMA trusted_schema = OFF; PRAGMA query_only = ON;
    PRAGMA ignore_check_constraints = ON; PRAGMA cell_size_check = ON
"""


def read_database(read: Callable[[], bytes]) -> Trace:
    """Returns the trace in a database. Those of the oldest format have no `positions`.

    It takes a function, so that no caller holds a second copy of a large file meanwhile.
    """
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.deserialize(_for_memory(read()))
            present = _plain_tables(database)
            tables = [_read(database, table, table in present) for table in _COLUMNS]
        except sqlite3.DataError:
            limit = MAX_VALUE_BYTES // 2**20
            raise InputError(f"trace.db has a value past the limit of {limit} MiB.") from None
        except (sqlite3.Error, UnicodeError) as error:
            cause = repr(str(error)[:200])[1:-1]  # it may quote the file's own bytes
            raise InputError(f"trace.db cannot be read: {cause}.") from None
    return Trace("sqlite", True, None, *tables)


def _plain_tables(database: sqlite3.Connection) -> list[str]:
    """Which tables are there. None may run the file's own SQL, or give more than the file holds."""
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    database.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, _LONGEST_DEFINITION)
    database.set_progress_handler(lambda: True, _MOST_SCHEMA_STEPS)
    database.executescript(_SAFE_MODE)
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
    try:
        present = [name for (name,) in database.execute(listing) if name in _COLUMNS]
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            raise
        raise InputError("trace.db defines more than the limit of some 1,000 tables.") from None
    database.set_progress_handler(None, 0)
    if "traces" not in present:
        raise InputError("trace.db has no table of traces.")
    for table in present:
        for _, _, _, _, default, _, computed in database.execute(f"PRAGMA table_xinfo({table})"):
            if computed or len(default or "") > _LONGEST_DEFAULT:
                raise InputError(f"In trace.db, {table} has a computed column or a long default.")
        # A damaged file can use one page many times over, and so give rows without end.
        if database.execute(f"PRAGMA quick_check({table})").fetchone() != ("ok",):
            raise InputError(f"In trace.db, the table {table} is damaged.")
        if database.execute(f"SELECT count(*) FROM {table} NOT INDEXED").fetchone()[0] > MAX_ROWS:
            raise InputError(f"In trace.db, {table} has more than the limit of {MAX_ROWS:,} rows.")
    return present


def _for_memory(content: bytes) -> bytes:
    if not content.startswith(b"SQLite format 3\0"):
        raise InputError("trace.db is not a SQLite database.")
    # Bytes 18 and 19 may say "write-ahead log", which a database in memory cannot have.
    return content[:18] + b"\1\1" + content[20:] if content[18:19] == b"\2" else content


def _read(database: sqlite3.Connection, table: str, present: bool) -> pa.Table:
    schema = _COLUMNS[table][0]
    chunks, cursor = [table_of([], schema)], database.execute(_query(table)) if present else None
    while cursor and (rows := cursor.fetchmany(_ROWS_AT_ONCE)):
        chunks.append(table_of(rows, schema))
    return pa.concat_tables(chunks)


def _query(table: str) -> str:
    schema, names = _COLUMNS[table]
    types = (_SQL_TYPES[str(column.type)] for column in schema)
    columns = ", ".join(f"CAST({n} AS {t})" for n, t in zip(names.split(), types, strict=True))
    return f"SELECT {columns} FROM {table} NOT INDEXED"
