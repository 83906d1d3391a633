"""The lab's copies of seat tables, and what was decided when each was imported."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from filmroom._util.files import read_json, write_atomically
from filmroom.warehouse.import_report import OnConflict

TABLES_FOLDER = "tables"


class TableRecord(NamedTuple):
    """How a table was imported, so that reading it again gives the same episodes.

    Attributes:
        series: As in `Entry`: that of its new games, and then any others that it spans.
        place: A hash of the path that it came from, or nothing if that is unknown.
        metrics: Its other columns.
    """

    series: list[str]
    on_conflict: OnConflict
    place: str
    metrics: list[str]


class TableCopies:
    """The folder of those copies. `records` is by file name, in the order of their import."""

    def __init__(self, evidence: Path) -> None:
        self.folder = evidence / TABLES_FOLDER
        self._file = self.folder / ".imports.json"
        stored = read_json(self._file) if self._file.exists() else {}
        self.records = {name: TableRecord(*record) for name, record in stored.items()}

    def paths(self) -> list[Path]:
        """Every copy, in the order of import. An earlier filmroom kept no record of its own."""
        unrecorded = (path for path in self.folder.glob("[!.]*") if path.name not in self.records)
        recorded = (path for name in self.records if (path := self.folder / name).exists())
        return [*sorted(unrecorded, key=lambda path: path.stat().st_mtime_ns), *recorded]

    def metrics(self) -> list[str]:
        """The other columns of all the tables."""
        return sorted({name for record in self.records.values() for name in record.metrics})

    def name_for(self, path: Path, mark: str = "") -> str:
        """What a copy of this file is called. A `mark` sets apart two that are equal."""
        if path.parent == self.folder:
            return path.name
        return "-".join(filter(None, (_digest(path)[:16], mark, path.name)))

    def is_unchanged(self, copy: Path) -> bool:
        return _digest(copy).startswith(copy.name.partition("-")[0])

    def store(self, path: Path, name: str, record: TableRecord) -> None:
        copy = self.folder / name
        if path != copy and not (copy.exists() and self.is_unchanged(copy)):
            with path.open("rb") as file:
                write_atomically(copy, file)
        if self.records.get(name) != record or (path != copy and record.on_conflict == "replace"):
            self.records.pop(name, None)
            self.records[name] = record
            write_atomically(self._file, json.dumps(self.records))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
