"""Parts: batches of episodes, as one Parquet file a table. A listed part never changes."""

import json
import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from filmroom.games.protocol import Reconstruction

_INDEX = "index.json"
_FLUSH_BYTES = 16 * 2**20
# Neighbouring rows differ little in these, and storing the differences is a tenth of the size.
_RISING = {"tick", "play_tick", "server_tick", "x", "y", "tick_start", "tick_end"}


class Entry(NamedTuple):
    """What an import needs to know about an episode that is already in."""

    replay_digest: str | None
    files: list[str]
    seated: bool
    table_digest: str | None = None  # of its rows, if all that is known comes from a seat table


def read_index(part: Path) -> dict[str, Entry]:
    """A part's episodes, by id."""
    return {key: Entry(*entry) for key, entry in json.loads((part / _INDEX).read_bytes()).items()}


class PartWriter:
    """Writes one new part, holding only a bounded amount of it in memory."""

    def __init__(self, parts: Path, schemas: Mapping[str, pa.Schema]) -> None:
        self.folder = parts / uuid.uuid4().hex
        self.folder.mkdir(parents=True)
        self.index: dict[str, Entry] = {}
        self._schemas = schemas
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._waiting: defaultdict[str, list[pa.Table]] = defaultdict(list)
        self._bytes = 0

    def add(self, episode_id: str, entry: Entry, account: Reconstruction) -> None:
        """Adds an episode, whole or not at all."""
        episode = account.episode | {
            "valid": account.episode.get("invalid_reason") is None,
            "replay_digest": entry.replay_digest,
            "warnings": " ".join(account.warnings) or None,
        }
        seats = [{"slot": slot} | seat for slot, seat in enumerate(account.seats)]
        tables = {
            "episodes": self._of_rows("episodes", [episode], episode_id),
            "seats": self._of_rows("seats", seats, episode_id),
            **{name: self._fitted(name, t, episode_id) for name, t in account.tables.items()},
        }
        self.index[episode_id] = entry
        for name, table in tables.items():
            self._append(name, table)

    def copy(self, part: Path, without: Collection[str]) -> None:
        """Adds the episodes of another part, but for some."""
        self.index |= {key: entry for key, entry in read_index(part).items() if key not in without}
        dropped = pa.array(list(without), pa.string())
        for path in part.glob("*.parquet"):
            for batch in pq.ParquetFile(path).iter_batches():
                kept = batch.filter(pc.invert(pc.is_in(batch["episode_id"], dropped)))
                self._append(path.stem, pa.Table.from_batches([kept]))

    def close(self) -> None:
        self._flush()
        for writer in self._writers.values():
            writer.close()
        (self.folder / _INDEX).write_text(json.dumps(self.index))

    def _of_rows(self, name: str, rows: list[dict[str, Any]], episode_id: str) -> pa.Table:
        return pa.Table.from_pylist(
            [row | {"episode_id": episode_id} for row in rows], self._schemas[name]
        )

    def _fitted(self, name: str, table: pa.Table, episode_id: str) -> pa.Table:
        schema = self._schemas[name]
        columns = [
            pa.repeat(episode_id, len(table)),
            *(table[column] for column in schema.names[1:]),
        ]
        return pa.Table.from_arrays(columns, schema=schema)

    def _append(self, name: str, table: pa.Table) -> None:
        if len(table):
            self._waiting[name].append(table)
            self._bytes += table.get_total_buffer_size()
        if self._bytes > _FLUSH_BYTES:
            self._flush()

    def _flush(self) -> None:
        for name, tables in self._waiting.items():
            if name not in self._writers:
                self._writers[name] = self._open(name)
            self._writers[name].write_table(pa.concat_tables(tables))
        self._waiting.clear()
        self._bytes = 0

    def _open(self, name: str) -> pq.ParquetWriter:
        schema = self._schemas[name]
        rising = [f.name for f in schema if f.name in _RISING and pa.types.is_integer(f.type)]
        return pq.ParquetWriter(
            self.folder / f"{name}.parquet",
            schema,
            compression="zstd",
            use_dictionary=[column for column in schema.names if column not in rising],
            column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED") or None,
            write_statistics=["episode_id"],
        )
