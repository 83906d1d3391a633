"""The warehouse on disk: a catalog of parts."""

import json
import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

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
)
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.tables import DamagedError, StoredRows, Tables, checked_files, connect

__all__ = ["FORMAT_VERSION", "Tables", "Warehouse"]

FORMAT_VERSION = 1
_ORPHAN_SECONDS = 3600  # a query that began before a part was replaced may still be reading it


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
        return {key: entry for part in self._parts() for key, entry in self.index(part).items()}

    def commit(self, new_parts: Sequence[str], replaced: Collection[str] = ()) -> None:
        """Lists new parts, and drops older rows of the episodes in them and of those `replaced`."""
        gone = {key for part in new_parts for key in self.index(part)} | set(replaced)
        kept, dropped = [], []
        for part in self._parts():
            if not gone.isdisjoint(self.index(part)):
                dropped.append(self.parts_folder / part)
                if gone.issuperset(self.index(part)):
                    continue
                with PartWriter(self.parts_folder, table_schemas(self.game)) as writer:
                    self._copy(writer, part, lambda key: key not in gone)
                part = writer.folder.name
            kept.append(part)
        for folder in dropped:
            with suppress(FileNotFoundError):
                os.utime(folder)  # a query that has begun gets its time from now
        listed = [part for part in (*kept, *new_parts) if self.index(part)]
        self._list(listed, self._is_being_repaired())
        for folder in dropped:
            with suppress(FileNotFoundError):
                mark_replaced(folder)

    def copy_into(self, writer: PartWriter, episode_ids: Collection[str]) -> None:
        """Adds every row of these episodes to a new part."""
        for part in self._parts():
            if not self.index(part).keys().isdisjoint(episode_ids):
                self._copy(writer, part, episode_ids.__contains__)

    def _copy(self, writer: PartWriter, part: str, is_wanted: Callable[[str], bool]) -> None:
        if not is_undamaged(self.parts_folder / part):  # a copy would hide the damage
            raise DamagedError("one of its parts")
        writer.copy(self.parts_folder / part, is_wanted)

    def begin_repair(self) -> tuple[int, set[str]]:
        """Unlists damaged parts. If there were any, queries are refused until `end_repair`.

        The caller holds `writing`. Returns the number of damaged parts, and their episodes' ids.
        """
        try:
            listed = self._parts()
        except DamagedError:
            self._list(surviving_parts(self.parts_folder), repairing=True)
            return 1, set()
        damaged = [part for part in listed if not is_undamaged(self.parts_folder / part)]
        episodes: set[str] = set()
        for part in damaged:
            with suppress(DamagedError):
                episodes.update(self.index(part))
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
        self.listed_parts()
        return self.open_for_import(episode_ids)

    @contextmanager
    def open_for_import(self, episode_ids: Collection[str] | None = None) -> Iterator[Tables]:
        """Like `open`, but it also works during a repair."""
        wanted = None if episode_ids is None else set(episode_ids)
        rows, count = self.rows_in(self._parts(), wanted), None if wanted is None else len(wanted)
        with connect(table_schemas(self.game), [rows], count) as tables:
            yield tables

    def listed_parts(self) -> list[str]:
        """The parts that queries read now. It raises `FilmroomError` during a repair."""
        parts = self._parts()  # first, since it knows a damaged catalog
        if self._is_being_repaired():
            raise FilmroomError(
                "A repair of the warehouse was stopped. `filmroom doctor` finishes it."
            )
        return parts

    def rows_in(
        self,
        parts: Iterable[str],
        wanted: set[str] | None,
        files_of: Callable[[Path], dict[str, Path]] = checked_files,
    ) -> StoredRows:
        """Where the rows of the wanted episodes are, among those parts. None wants them all."""
        if wanted is not None:
            parts = [part for part in parts if not wanted.isdisjoint(self.index(part))]
            if all(wanted.issuperset(self.index(part)) for part in parts):
                wanted = None
        return StoredRows(self.root, [files_of(self.parts_folder / part) for part in parts], wanted)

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
                raise DamagedError("its catalog")
            return list(catalog["parts"])
        except (InputError, KeyError, TypeError):
            raise DamagedError("its catalog") from None

    def index(self, part: str) -> dict[str, Entry]:
        """The episodes in one part, by id."""
        if part not in self._indexes:
            try:
                self._indexes[part] = read_index(self.parts_folder / part)
            except (FileNotFoundError, ValueError):
                raise DamagedError("one of its parts") from None
        return self._indexes[part]
