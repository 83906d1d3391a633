"""The warehouse on disk: a catalog of parts, and read-only SQL over them."""

import json
import os
import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from filelock import FileLock

from filmroom._util.files import read_json, remove, write_atomically
from filmroom.errors import FilmroomError, InputError
from filmroom.plugin.protocol import Game
from filmroom.warehouse.parts import (
    Entry,
    PartWriter,
    is_undamaged,
    mark_replaced,
    read_index,
    surviving_parts,
    table_files,
)
from filmroom.warehouse.schemas import LATER_COLUMNS, table_schemas

FORMAT_VERSION = 1
_FEW_EPISODES = 200
_BATCH_ROWS = 1000
_ORPHAN_SECONDS = 3600  # a query that began before a part was replaced may still be reading it


class _DamagedError(FilmroomError):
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
                raise _DamagedError("one of its files") from None
            lines = [line for line in str(error).splitlines() if line.strip(" ^")]
            raise InputError(
                " ".join(line for line in lines[:2] if not line.startswith("LINE"))
            ) from None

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


class Warehouse:
    """A lab's tables, as Parquet parts. Each change replaces the catalog file in one step."""

    def __init__(self, root: Path, game: Game, evidence: Path | None = None) -> None:
        """Opens or creates it. If `evidence` holds episodes, a missing catalog counts as damage."""
        self.root, self.game = root.resolve(), game
        self.parts_folder, self._catalog = self.root / "parts", self.root / "catalog.json"
        self._indexes: dict[str, dict[str, Entry]] = {}
        if not self._catalog.exists():
            with self.writing():
                kept = (self.parts_folder, evidence or self.parts_folder)
                if not (self._catalog.exists() or any(any(each.glob("[!.]*")) for each in kept)):
                    self._list([], repairing=False)

    def writing(self) -> FileLock:
        """The lock that one import at a time holds."""
        self.parts_folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "write.lock")

    def entries(self) -> dict[str, Entry]:
        """Every episode, by id."""
        return {key: entry for part in self._parts() for key, entry in self._index(part).items()}

    def commit(self, new_parts: Sequence[str], replaced: Collection[str] = ()) -> None:
        """Lists new parts, and drops older rows of the episodes in them and of those `replaced`."""
        gone = {key for part in new_parts for key in self._index(part)} | set(replaced)
        kept, dropped = [], []
        for part in self._parts():
            if not gone.isdisjoint(self._index(part)):
                dropped.append(self.parts_folder / part)
                if gone.issuperset(self._index(part)):
                    continue
                with PartWriter(self.parts_folder, table_schemas(self.game)) as writer:
                    self._copy(writer, part, lambda key: key not in gone)
                part = writer.folder.name
            kept.append(part)
        for folder in dropped:
            with suppress(FileNotFoundError):
                os.utime(folder)  # a query that has begun gets its time from now
        listed = [part for part in (*kept, *new_parts) if self._index(part)]
        self._list(listed, self._is_being_repaired())
        for folder in dropped:
            with suppress(FileNotFoundError):
                mark_replaced(folder)

    def copy_into(self, writer: PartWriter, episode_ids: Collection[str]) -> None:
        """Adds every row of these episodes to a new part."""
        for part in self._parts():
            if not self._index(part).keys().isdisjoint(episode_ids):
                self._copy(writer, part, episode_ids.__contains__)

    def _copy(self, writer: PartWriter, part: str, is_wanted: Callable[[str], bool]) -> None:
        if not is_undamaged(self.parts_folder / part):  # a copy would hide the damage
            raise _DamagedError("one of its parts")
        writer.copy(self.parts_folder / part, is_wanted)

    def begin_repair(self) -> tuple[int, set[str]]:
        """Unlists damaged parts. If there were any, queries are refused until `end_repair`.

        The caller holds `writing`. Returns the number of damaged parts, and their episodes' ids.
        """
        try:
            listed = self._parts()
        except _DamagedError:
            self._list(surviving_parts(self.parts_folder), repairing=True)
            return 1, set()
        damaged = [part for part in listed if not is_undamaged(self.parts_folder / part)]
        episodes: set[str] = set()
        for part in damaged:
            with suppress(_DamagedError):
                episodes.update(self._index(part))
        if damaged:
            self._list([part for part in listed if part not in damaged], repairing=True)
        return len(damaged) or self._is_being_repaired(), episodes

    def end_repair(self) -> None:
        """Allows queries again. The caller holds `writing`."""
        if self._is_being_repaired():
            self._list(self._parts(), repairing=False)

    def _list(self, parts: list[str], repairing: bool) -> None:
        catalog = {"format": FORMAT_VERSION, "parts": parts, "repairing": repairing}
        write_atomically(self._catalog, json.dumps(catalog))
        unlisted = {folder.name for folder in self.parts_folder.iterdir()}.difference(parts)
        for name in () if repairing else unlisted:
            if time.time() - (self.parts_folder / name).stat().st_mtime > _ORPHAN_SECONDS:
                remove(self.parts_folder / name, inside=self.parts_folder)

    def open(self, episode_ids: Collection[str] | None = None) -> AbstractContextManager[Tables]:
        """Opens the tables for queries. Naming the episodes is much quicker in a large lab."""
        self._parts()  # first, since it knows a damaged catalog
        if self._is_being_repaired():
            raise FilmroomError(
                "A repair of the warehouse was stopped. `filmroom doctor` finishes it."
            )
        return self.open_for_import(episode_ids)

    @contextmanager
    def open_for_import(self, episode_ids: Collection[str] | None = None) -> Iterator[Tables]:
        """Like `open`, but it also works during a repair."""
        wanted = None if episode_ids is None else set(episode_ids)
        parts = [
            p for p in self._parts() if wanted is None or not wanted.isdisjoint(self._index(p))
        ]
        found = [table_files(self.parts_folder / part) for part in parts]
        if None in found:
            raise _DamagedError("one of its files")
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            # By default DuckDB keeps hundreds of megabytes that it has freed.
            "allocator_flush_threshold": "16MB",
            "allocator_bulk_deallocation_flush_threshold": "16MB",
            "temp_directory": str(self.root / "spill"),
        }
        if wanted is not None and len(wanted) <= _FEW_EPISODES:
            settings["threads"] = 1  # more would spin for longer than they work
        with duckdb.connect(config=settings) as connection:
            narrowed = wanted is not None and any(
                not wanted.issuperset(self._index(p)) for p in parts
            )
            if narrowed:
                connection.register(
                    "_wanted", pa.table({"episode_id": pa.array(sorted(wanted or ()), pa.string())})
                )
            for name, schema in table_schemas(self.game).items():
                files = [
                    _literal(_no_pattern(each[name])) for each in found if each and name in each
                ]
                if not files:
                    connection.register(name, schema.empty_table())
                    continue
                rows = _rows_of(name, schema, files)
                only = " WHERE episode_id IN (FROM _wanted)" if narrowed else ""
                try:
                    connection.execute(f"CREATE VIEW {name} AS {rows}{only}")
                except duckdb.Error:
                    raise _DamagedError(f"its table {name}") from None
            allowed = {_literal(str(self.root)), _literal(_no_pattern(self.root))}
            connection.execute(
                f"SET allowed_directories = [{', '.join(allowed)}]; "
                "SET enable_progress_bar = false; "
                "SET enable_external_access = false; SET lock_configuration = true"
            )
            yield Tables(connection)

    def _is_being_repaired(self) -> bool:
        return bool(read_json(self._catalog).get("repairing"))

    def _parts(self) -> list[str]:
        try:
            catalog = read_json(self._catalog)
            if catalog["format"] > FORMAT_VERSION:
                raise FilmroomError(
                    f"The warehouse has format {catalog['format']}, and this filmroom reads "
                    f"{FORMAT_VERSION}. Upgrade filmroom."
                )
            if not all(re.fullmatch("[0-9a-f]{32}", part) for part in catalog["parts"]):
                raise _DamagedError("its catalog")
            return list(catalog["parts"])
        except (InputError, KeyError, TypeError):
            raise _DamagedError("its catalog") from None

    def _index(self, part: str) -> dict[str, Entry]:
        if part not in self._indexes:
            try:
                self._indexes[part] = read_index(self.parts_folder / part)
            except (FileNotFoundError, ValueError):
                raise _DamagedError("one of its parts") from None
        return self._indexes[part]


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
    return "".join(f"[{c}]" if c in "[*?" else c for c in str(path))
