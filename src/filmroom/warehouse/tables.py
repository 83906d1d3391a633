"""Read-only SQL over the files of some parts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from filmroom.errors import FilmroomError, InputError
from filmroom.warehouse.parts import table_files
from filmroom.warehouse.schemas import LATER_COLUMNS

_FEW_EPISODES = 200
_BATCH_ROWS = 1000
# With one of these words, a query may list tables that it does not name.
_LISTS_TABLES = re.compile(r"show|describe|pragma|information_schema|(duckdb|pragma|sqlite|pg)_\w+")


class DamagedError(FilmroomError):
    def __init__(self, what: str) -> None:
        super().__init__(f"The warehouse is damaged, in {what}. `filmroom doctor` rebuilds it.")


class Tables:
    """SQL over the warehouse as it stood when this was opened. It can reach no other file."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def query(self, sql: str, parameters: Sequence[Any] | dict[str, Any] | None = None) -> pa.Table:
        """Runs one SELECT statement, and returns its result.

        Raises:
            InputError: It does anything else, or DuckDB rejects it.
        """
        try:
            statements = self._connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise InputError("The warehouse is read-only: give exactly one SELECT statement.")
            return self._connection.sql(sql, params=parameters).to_arrow_table()
        except duckdb.Error as error:
            if re.search(r"/parts/[0-9a-f]{32}/\w+\.parquet", str(error)):
                raise DamagedError("one of its files") from None
            lines = [line for line in str(error).splitlines() if line.strip(" ^")]
            raise InputError(
                " ".join(line for line in lines[:2] if not line.startswith("LINE"))
            ) from None

    def add(self, name: str, rows: pa.Table) -> None:
        """Lets later queries read these rows as a table. Nothing is stored."""
        self._connection.register(name, rows)

    def rows(
        self, sql: str, parameters: Sequence[Any] | dict[str, Any] | None = None
    ) -> list[dict[str, Any]]:
        """Like `query`, but returns a dictionary for each row."""
        rows: list[dict[str, Any]] = self.query(sql, parameters).to_pylist()
        return rows

    def tuples(
        self, sql: str, parameters: Sequence[Any] | dict[str, Any] | None = None
    ) -> Iterator[tuple[Any, ...]]:
        """Like `query`, but yields a tuple for each row, a few at a time to spare memory."""
        for batch in self.query(sql, parameters).to_batches(_BATCH_ROWS):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


class StoredRows(NamedTuple):
    """Some of the rows in one warehouse.

    Attributes:
        files: For each part, its files by table.
        episode_ids: Only these episodes. None is all.
        held: Tables in memory that stand in for their files. They hold only those episodes.
        traced: The `episode_id` and `slot` of the only seats whose traces are read. None is all.
    """

    root: Path
    files: Sequence[Mapping[str, Path]]
    episode_ids: set[str] | None = None
    held: Mapping[str, pa.Table] = {}
    traced: pa.Table | None = None


def checked_files(part: Path) -> dict[str, Path]:
    """A part's files by table, which must be as they were written."""
    if (files := table_files(part)) is None:
        raise DamagedError("one of its files")
    return files


@contextmanager
def connect(
    schemas: Mapping[str, pa.Schema], sources: Sequence[StoredRows], episodes: int | None
) -> Iterator[Tables]:
    """Opens the rows of all the sources as one set of tables. `episodes` is how many, if known."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        # By default DuckDB keeps hundreds of megabytes that it has freed.
        "allocator_flush_threshold": "16MB",
        "allocator_bulk_deallocation_flush_threshold": "16MB",
        "temp_directory": str(sources[0].root / "spill"),
    }
    if episodes is not None and episodes <= _FEW_EPISODES:
        settings["threads"] = 1  # more would spin for longer than they work
    with duckdb.connect(config=settings) as connection:
        roots = {form(source.root) for source in sources for form in (str, _no_pattern)}
        connection.execute(
            f"SET allowed_directories = [{', '.join(map(_literal, roots))}]; "
            "SET enable_progress_bar = false; "
            "SET enable_external_access = false; SET lock_configuration = true"
        )
        yield _Views(connection, schemas, sources)


class _Views(Tables):
    """Makes each table's view when a query first names it. In a large lab, each takes a while."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        schemas: Mapping[str, pa.Schema],
        sources: Sequence[StoredRows],
    ) -> None:
        super().__init__(connection)
        self._unmade, self._sources = dict(schemas), sources
        for number, source in enumerate(sources):
            if source.episode_ids is not None:
                ids = pa.array(list(source.episode_ids), pa.string())
                connection.register(f"_wanted_{number}", pa.table({"episode_id": ids}))

    def query(self, sql: str, parameters: Sequence[Any] | dict[str, Any] | None = None) -> pa.Table:
        words = set(re.findall(r"\w+", sql.lower()))
        needs_all = any(map(_LISTS_TABLES.fullmatch, words))
        self._make([name for name in self._unmade if needs_all or name.lower() in words])
        try:
            return super().query(sql, parameters)
        except InputError:
            if not self._unmade:
                raise
        # It may have put a table's name together, or misspelt one and be owed a suggestion.
        self._make(list(self._unmade))
        return super().query(sql, parameters)

    def _make(self, names: list[str]) -> None:
        for name in names:
            selects = [self._select(name, number) for number in range(len(self._sources))]
            if any(selects):
                rows = " UNION ALL BY NAME ".join(f"({each})" for each in selects if each)
                try:
                    self._connection.execute(f"CREATE VIEW {name} AS {rows}")
                except duckdb.Error:
                    raise DamagedError(f"its table {name}") from None
            else:
                self._connection.register(name, self._unmade[name].empty_table())
            del self._unmade[name]

    def _select(self, name: str, number: int) -> str | None:
        source, tests = self._sources[number], []
        if name in source.held:
            self._connection.register(f"_{name}_{number}", source.held[name])
            rows = f"FROM _{name}_{number}"
        elif files := [_literal(_no_pattern(each[name])) for each in source.files if name in each]:
            rows = _rows_of(name, self._unmade[name], files)
        else:
            return None
        if source.episode_ids is not None and name not in source.held:
            tests.append(f"episode_id IN (FROM _wanted_{number})")
        if source.traced is not None and name.startswith("trace"):
            self._connection.register(seats := f"_{name}_seats_{number}", source.traced)
            tests.append(f"(episode_id, slot) IN (SELECT (episode_id, slot) FROM {seats})")
        return f"{rows} WHERE {' AND '.join(tests)}" if tests else rows


def _rows_of(name: str, schema: pa.Schema, files: list[str]) -> str:
    """A query for a table's rows, in which a column that an older file lacks is null."""
    arguments = f"[{', '.join(files)}], hive_partitioning = false"
    if not (later := LATER_COLUMNS.get(name)):
        return f"FROM read_parquet({arguments})"
    columns = ", ".join(
        f'{later.get(column) or _quoted(column)} AS "{column}"' for column in schema.names
    )
    types = {pa.string(): "VARCHAR", pa.bool_(): "BOOLEAN"}
    nulls = ", ".join(f"NULL::{types[schema.field(column).type]} AS {column}" for column in later)
    return (
        f"SELECT {columns} FROM (FROM read_parquet({arguments}, union_by_name = true) "
        f"UNION ALL BY NAME (SELECT {nulls} WHERE false))"
    )


def _quoted(column: str) -> str:
    return f'"{column}"'


def _literal(text: str) -> str:
    """A view's definition takes no parameters, so its paths are quoted."""
    return "'" + text.replace("'", "''") + "'"


def _no_pattern(path: Path) -> str:
    """DuckDB reads a path as a pattern, and a lab's folder may be named with brackets."""
    return re.sub(r"[\[*?]", r"[\g<0>]", str(path))
