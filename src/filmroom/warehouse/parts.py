"""Parts: batches of episodes, as one Parquet file a table. A listed part never changes."""

import json
import uuid
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from filmroom.files import remove
from filmroom.games.protocol import Reconstruction

_INDEX, _CHECKSUMS, _REPLACED = "index.json", "checksums.json", "replaced"
_FLUSH_BYTES = 16 * 2**20
# Neighbouring rows differ little in these, and storing the differences is a tenth of the size.
_RISING = {"tick", "play_tick", "server_tick", "x", "y", "tick_start", "tick_end"}


class Entry(NamedTuple):
    """What an import needs to know about an episode that is already in."""

    replay_digest: str | None
    files: list[str]
    seated: bool
    table_digest: str | None = None  # of its rows, if all that is known comes from a seat table
    checksum: int | None = None  # of its files, as they were read


def read_index(part: Path) -> dict[str, Entry]:
    """A part's episodes, by id."""
    return {key: Entry(*entry) for key, entry in json.loads((part / _INDEX).read_bytes()).items()}


def is_sound(part: Path) -> bool:
    """Whether a part's files are all there, and as they were written."""
    try:
        return bool(json.loads((part / _CHECKSUMS).read_bytes()) == _checksums(part))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False


def table_files(part: Path) -> dict[str, Path] | None:
    """A part's files by table, or None if one is gone or has been changed.

    Only a file that is newer than the checksums is read. `is_sound` reads them all.
    """
    try:
        written = (part / _CHECKSUMS).stat().st_mtime_ns
        paths = [part / name for name in json.loads((part / _CHECKSUMS).read_bytes())]
        if max(path.stat().st_mtime_ns for path in paths) > written:
            if not is_sound(part):
                return None
            with suppress(OSError):  # the lab was only copied, and need not be read again
                (part / _CHECKSUMS).touch()
    except (FileNotFoundError, ValueError):
        return None
    return {path.stem: path for path in paths if path.suffix == ".parquet"}


def mark_replaced(part: Path) -> None:
    """Notes that a part is no longer listed, for a repair that has to do without the list."""
    (part / _REPLACED).touch()


def surviving_parts(parts: Path) -> list[str]:
    """The sound parts that were not replaced. Of two with the same episode, the newer."""
    sound = [part for part in parts.iterdir() if not (part / _REPLACED).exists() and is_sound(part)]
    taken: list[str] = []
    episodes: set[str] = set()
    for part in sorted(sound, key=lambda part: -(part / _INDEX).stat().st_mtime_ns):
        if episodes.isdisjoint(index := read_index(part)):
            taken.insert(0, part.name)
            episodes.update(index)
    return taken


def _checksums(part: Path) -> dict[str, int]:
    return {p.name: zlib.crc32(p.read_bytes()) for p in (part / _INDEX, *part.glob("*.parquet"))}


class PartWriter:
    """Writes one new part, holding only a bounded amount of it in memory."""

    def __init__(self, parts: Path, schemas: Mapping[str, pa.Schema]) -> None:
        self.folder = parts / uuid.uuid4().hex
        self.folder.mkdir(parents=True)
        self.index: dict[str, Entry] = {}
        # Rows wait without their first column, the id, which is far cheaper to add in bulk.
        self._schemas = {name: schema.remove(0) for name, schema in schemas.items()}
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._waiting: defaultdict[str, list[tuple[str, pa.Table]]] = defaultdict(list)
        self._bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Closes the part. If it cannot be finished, the space that it took is given back."""
        try:
            if kind is None:
                self.close()
                return
        except OSError:
            self._discard()
            raise
        self._discard()

    def add(self, episode_id: str, entry: Entry, account: Reconstruction) -> None:
        """Adds an episode, whole or not at all."""
        episode = account.episode | {
            "valid": account.episode.get("invalid_reason") is None,
            "replay_digest": entry.replay_digest,
            "warnings": " ".join(account.warnings) or None,
        }
        seats = [{"slot": slot} | seat for slot, seat in enumerate(account.seats)]
        tables = {
            "episodes": pa.Table.from_pylist([episode], self._schemas["episodes"]),
            "seats": pa.Table.from_pylist(seats, self._schemas["seats"]),
            **{name: self._fitted(name, table) for name, table in account.tables.items()},
        }
        self.index[episode_id] = entry
        for name, table in tables.items():
            self._append(name, episode_id, table)

    def copy(self, part: Path, without: Collection[str]) -> None:
        """Adds the episodes of another part, but for some."""
        self.index |= {key: entry for key, entry in read_index(part).items() if key not in without}
        for path in part.glob("*.parquet"):
            for batch in pq.ParquetFile(path).iter_batches():
                runs, start = pc.run_end_encode(batch["episode_id"]), 0
                for key, end in zip(
                    runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True
                ):
                    if key not in without:
                        rows = pa.Table.from_batches([batch.slice(start, end - start)])
                        self._append(path.stem, key, self._fitted(path.stem, rows))
                    start = end

    def close(self) -> None:
        self._flush()
        for writer in self._writers.values():
            writer.close()
        (self.folder / _INDEX).write_text(json.dumps(self.index))
        (self.folder / _CHECKSUMS).write_text(json.dumps(_checksums(self.folder)))

    def _discard(self) -> None:
        for writer in self._writers.values():
            with suppress(OSError):
                writer.close()
        remove(self.folder, inside=self.folder.parent)

    def _fitted(self, name: str, table: pa.Table) -> pa.Table:
        schema = self._schemas[name]
        if table.schema.equals(schema):
            return table
        return pa.Table.from_arrays(table.select(schema.names).columns, schema=schema)

    def _append(self, name: str, episode_id: str, table: pa.Table) -> None:
        if len(table):
            self._waiting[name].append((episode_id, table))
            self._bytes += table.get_total_buffer_size()
        if self._bytes > _FLUSH_BYTES:
            self._flush()

    def _flush(self) -> None:
        for name, waiting in self._waiting.items():
            keys, tables = zip(*waiting, strict=True)
            ids = pa.array(keys).dictionary_encode()
            ids = ids.take(np.repeat(np.arange(len(keys)), [len(table) for table in tables]))
            rows = pa.concat_tables(tables).add_column(0, "episode_id", ids)
            if name not in self._writers:
                self._writers[name] = self._open(name, rows.schema)
            self._writers[name].write_table(rows)
        self._waiting.clear()
        self._bytes = 0

    def _open(self, name: str, schema: pa.Schema) -> pq.ParquetWriter:
        rising = [f.name for f in schema if f.name in _RISING and pa.types.is_integer(f.type)]
        return pq.ParquetWriter(
            self.folder / f"{name}.parquet",
            schema,
            compression="zstd",
            use_dictionary=[column for column in schema.names if column not in rising],
            column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED") or None,
            write_statistics=["episode_id"],
            store_schema=False,  # so that ids read back as plain text
        )
