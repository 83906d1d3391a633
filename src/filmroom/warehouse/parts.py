"""Parts: batches of episodes, as one Parquet file a table. A listed part never changes."""

import json
import uuid
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from filmroom._util.files import remove
from filmroom.plugin.protocol import Reconstruction
from filmroom.warehouse.schemas import LATER_COLUMNS

_INDEX, _CHECKSUMS, _REPLACED = "index.json", "checksums.json", "replaced"
READER_VERSION = 2  # rises when the same evidence gives other rows than it did
_FLUSH_BYTES, _FLUSH_ROWS = 16 * 2**20, 20_000
_WRITE_BATCH_ROWS = 16_384
# Neighbouring rows differ little in these, and storing the differences is a tenth of the size.
_DELTA_ENCODED = {"tick", "play_tick", "server_tick", "x", "y", "tick_start", "tick_end"}


class Entry(NamedTuple):
    """What an import needs to know about an episode that is already in.

    Attributes:
        table_digest: Set if all that is known of it comes from a seat table.
        checksum: Of its files, as they were read.
        reader: The `READER_VERSION` that wrote its rows.
        other_ids: What else the same game is known by.
        series: For a game in a seat table, a name for all the tables that number their games alike.
        number: What those tables call it.
    """

    replay_digest: str | None
    files: list[str]
    seated: bool
    table_digest: str | None = None
    checksum: int | None = None
    reader: int = 1
    other_ids: Sequence[str] = ()
    series: str | None = None
    number: str | None = None


def read_index(part: Path) -> dict[str, Entry]:
    """A part's episodes, by id."""
    index, lists = {}, dict[tuple[str, ...], list[str]]()
    for key, (digest, files, *rest) in json.loads((part / _INDEX).read_bytes()).items():
        index[key] = Entry(digest, lists.setdefault(tuple(files), files), *rest)  # most are alike
    return index


def is_undamaged(part: Path) -> bool:
    """Whether a part's files are all there, and as they were written."""
    try:
        return bool(json.loads((part / _CHECKSUMS).read_bytes()) == _checksums(part))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False


def table_files(part: Path) -> dict[str, Path] | None:
    """A part's files by table, or None if one is gone or has been changed.

    Only a file that is newer than the checksums is read. `is_undamaged` reads them all.
    """
    try:
        written = (part / _CHECKSUMS).stat().st_mtime_ns
        paths = [part / name for name in json.loads((part / _CHECKSUMS).read_bytes())]
        if max(path.stat().st_mtime_ns for path in paths) > written:
            if not is_undamaged(part):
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
    """The undamaged parts that were not replaced. Of two with the same episode, the newer."""
    undamaged = [
        part for part in parts.iterdir() if not (part / _REPLACED).exists() and is_undamaged(part)
    ]
    taken: list[str] = []
    episodes: set[str] = set()
    for part in sorted(undamaged, key=lambda part: -(part / _INDEX).stat().st_mtime_ns):
        if episodes.isdisjoint(index := read_index(part)):
            taken.insert(0, part.name)
            episodes.update(index)
    return taken


def seal(part: Path, index: Mapping[str, Entry]) -> None:
    """Writes a part's index and checksums, once its tables are written."""
    (part / _INDEX).write_text(json.dumps(index))
    (part / _CHECKSUMS).write_text(json.dumps(_checksums(part)))


def _checksums(part: Path) -> dict[str, int]:
    return {p.name: zlib.crc32(p.read_bytes()) for p in (part / _INDEX, *part.glob("*.parquet"))}


class _Rows(NamedTuple):
    """Rows of some episodes, with how many belong to each."""

    episode_ids: Sequence[str]
    counts: Sequence[int]
    table: pa.Table


def _episode_and_seats(entry: Entry, account: Reconstruction) -> dict[str, list[dict[str, Any]]]:
    episode = account.episode | {
        "valid": account.episode.get("invalid_reason") is None,
        "results_disputed": bool(account.episode.get("results_disputed")),
        "replay_digest": entry.replay_digest,
        "warnings": " ".join(account.warnings) or None,
    }
    seats = [seat | {"slot": slot} for slot, seat in enumerate(account.seats)]
    return {"episodes": [episode], "seats": seats}


class PartWriter:
    """Writes one new part, holding only a bounded amount of it in memory."""

    def __init__(self, parts: Path, schemas: Mapping[str, pa.Schema]) -> None:
        self.folder = parts / uuid.uuid4().hex
        self.folder.mkdir(parents=True)
        self.index: dict[str, Entry] = {}
        # Rows wait without their first column, the id, which is far cheaper to add in bulk.
        self._schemas = {name: schema.remove(0) for name, schema in schemas.items()}
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._waiting: defaultdict[str, list[_Rows]] = defaultdict(list)
        self._plain: defaultdict[str, list[tuple[str, list[dict[str, Any]]]]] = defaultdict(list)
        self._bytes = self._plain_rows = 0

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
        tables = {
            name: pa.Table.from_pylist(rows, self._schemas[name])
            for name, rows in _episode_and_seats(entry, account).items()
        } | {name: self._in_schema(name, table) for name, table in account.tables.items()}
        self.index[episode_id] = entry
        for name, table in tables.items():
            self._append(name, _Rows([episode_id], [len(table)], table))

    def add_checked(self, episode_id: str, entry: Entry, account: Reconstruction) -> None:
        """Adds an episode's row and seats in bulk. Their values must fit their columns."""
        self.index[episode_id] = entry
        for name, rows in _episode_and_seats(entry, account).items():
            self.add_rows(name, episode_id, rows)

    def add_rows(self, name: str, episode_id: str, rows: list[dict[str, Any]]) -> None:
        """Adds to one table of an episode that is added or copied too."""
        self._plain[name].append((episode_id, rows))
        self._plain_rows += len(rows)
        if self._plain_rows > _FLUSH_ROWS:
            self._convert()

    def copy(self, part: Path, is_wanted: Callable[[str], bool]) -> None:
        """Adds some of the episodes of another part."""
        index = {key: entry for key, entry in read_index(part).items() if is_wanted(key)}
        self.index |= index
        wanted = pa.array(list(index), pa.string())
        for path in part.glob("*.parquet"):
            for batch in pq.ParquetFile(path).iter_batches():
                rows = pa.Table.from_batches([batch.filter(pc.is_in(batch["episode_id"], wanted))])
                runs = pc.run_end_encode(rows["episode_id"].combine_chunks())
                counts = np.diff(runs.run_ends, prepend=0).tolist()
                fitted = self._in_schema(path.stem, rows)
                self._append(path.stem, _Rows(runs.values.to_pylist(), counts, fitted))

    def close(self) -> None:
        self._convert()
        self._flush()
        for writer in self._writers.values():
            writer.close()
        seal(self.folder, self.index)

    def _discard(self) -> None:
        for writer in self._writers.values():
            with suppress(OSError):
                writer.close()
        remove(self.folder, inside=self.folder.parent)

    def _in_schema(self, name: str, table: pa.Table) -> pa.Table:
        schema = self._schemas[name]
        if table.schema.equals(schema):
            return table
        for later in LATER_COLUMNS.get(name, ()):
            if later not in table.column_names:
                table = table.append_column(later, pa.nulls(len(table), schema.field(later).type))
        return pa.Table.from_arrays(table.select(schema.names).columns, schema=schema)

    def _convert(self) -> None:
        for name, episodes in self._plain.items():
            rows = [row for _, own in episodes for row in own]
            keys, counts = [key for key, _ in episodes], [len(own) for _, own in episodes]
            self._append(name, _Rows(keys, counts, pa.Table.from_pylist(rows, self._schemas[name])))
        self._plain.clear()
        self._plain_rows = 0

    def _append(self, name: str, rows: _Rows) -> None:
        if len(rows.table):
            self._waiting[name].append(rows)
            self._bytes += rows.table.get_total_buffer_size()
        if self._bytes > _FLUSH_BYTES:
            self._flush()

    def _flush(self) -> None:
        for name, waiting in self._waiting.items():
            keys = [key for each in waiting for key in each.episode_ids]
            counts = [count for each in waiting for count in each.counts]
            ids = pa.array(keys).dictionary_encode().take(np.repeat(np.arange(len(keys)), counts))
            tables = [each.table for each in waiting]
            rows = pa.concat_tables(tables).add_column(0, "episode_id", ids)
            if name not in self._writers:
                self._writers[name] = self._open(name, rows.schema)
            self._writers[name].write_table(rows)
        self._waiting.clear()
        self._bytes = 0

    def _open(self, name: str, schema: pa.Schema) -> pq.ParquetWriter:
        deltas = [
            f.name for f in schema if f.name in _DELTA_ENCODED and pa.types.is_integer(f.type)
        ]
        return pq.ParquetWriter(
            self.folder / f"{name}.parquet",
            schema,
            compression="zstd",
            use_dictionary=[column for column in schema.names if column not in deltas],
            column_encoding=dict.fromkeys(deltas, "DELTA_BINARY_PACKED") or None,
            write_batch_size=_WRITE_BATCH_ROWS,
            write_statistics=["episode_id"],
            store_schema=False,  # so that ids read back as plain text
        )
