"""In-memory copies of the warehouse's tables, for running many queries on the same episodes."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from filmroom.warehouse.store import Tables, Warehouse

_MOST_EPISODES, _MOST_ROWS = 5000, 750_000
_MOST_TRACE_ROWS = 50_000  # each may hold kilobytes of JSON
_SEALED: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_access": False,
    "lock_configuration": True,
    "threads": 1,  # on so few rows, more threads spin for longer than they work
}


@contextmanager
def open_in_memory(
    warehouse: Warehouse, episode_ids: Collection[str] | None = None
) -> Iterator[Tables]:
    """As `Warehouse.open`, but each small table is read once, and not once for every query.

    Most of a short query's time goes on opening Parquet files. One that names a large table
    still goes to them, and so do all in a large lab, so memory stays bounded.
    """
    with warehouse.open(episode_ids) as stored, duckdb.connect(config=_SEALED) as connection:
        episodes = stored.rows("SELECT count(*) AS n FROM episodes")[0]["n"]
        yield _Copies(stored, connection) if episodes <= _MOST_EPISODES else stored


class _Copies(Tables):
    def __init__(self, stored: Tables, connection: duckdb.DuckDBPyConnection) -> None:
        super().__init__(connection)
        self._stored = stored
        self._names = set(stored.query("SHOW TABLES")["name"].to_pylist())
        self._fits: dict[str, bool] = {}
        self._copied: set[str] = set()

    def query(self, sql: str, parameters: Sequence[Any] | dict[str, Any] | None = None) -> pa.Table:
        # A word that only looks like a table costs a needless copy, and changes no answer.
        code = re.sub(r"^\s*--.*", "", sql, flags=re.MULTILINE)
        named = self._names.intersection(re.findall(r"\w+", code.lower()))
        if not named or not all(map(self._is_small, named)):
            return self._stored.query(sql, parameters)
        for name in named - self._copied:
            self._connection.from_arrow(self._stored.query(f"FROM {name}")).create(name)
            self._copied.add(name)
        return super().query(sql, parameters)

    def _is_small(self, name: str) -> bool:
        if name not in self._fits:
            most = _MOST_TRACE_ROWS if name.startswith("trace_") else _MOST_ROWS
            self._fits[name] = (
                self._stored.rows(f"SELECT count(*) AS n FROM {name}")[0]["n"] <= most
            )
        return self._fits[name]
