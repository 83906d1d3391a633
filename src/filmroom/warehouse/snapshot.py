"""Warehouses as they stood at one moment, for a reader that asks much while others write."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from filmroom.warehouse.parts import Entry
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.store import Warehouse
from filmroom.warehouse.tables import StoredRows, Tables, checked_files, connect

_HELD = ("episodes", "seats")  # nearly every query reads them, and they are small
_files_of = lru_cache(maxsize=20_000)(checked_files)  # a listed part never changes


class Listing(NamedTuple):
    """A warehouse's parts at one moment, with their episodes and their small tables."""

    warehouse: Warehouse
    parts: tuple[str, ...]
    entries: Mapping[str, Entry]
    held: Mapping[str, pa.Table]


class Follower:
    """Keeps up with a warehouse by reading only its new parts. It takes none of its locks."""

    def __init__(self, warehouse: Warehouse) -> None:
        schemas = table_schemas(warehouse.game)
        self._empty = Listing(warehouse, (), {}, {n: schemas[n].empty_table() for n in _HELD})
        self._last, self._lock = self._empty, threading.Lock()

    def now(self) -> Listing:
        """The warehouse as it is. It is the same object for as long as nothing changes."""
        warehouse = self._empty.warehouse
        with self._lock:
            parts = tuple(warehouse.listed_parts())
            if parts != self._last.parts:
                has_grown = parts[: len(self._last.parts)] == self._last.parts
                self._last = _extended(self._last if has_grown else self._empty, parts)
            return self._last


def _extended(known: Listing, parts: tuple[str, ...]) -> Listing:
    warehouse, new = known.warehouse, parts[len(known.parts) :]
    added = {key: entry for part in new for key, entry in warehouse.index(part).items()}
    rows = warehouse.rows_in(new, None, _files_of)
    with connect(table_schemas(warehouse.game), [rows], len(added)) as tables:
        held = {
            name: pa.concat_tables([old, tables.query(f"FROM {name}").cast(old.schema)])
            for name, old in known.held.items()
        }
    held = {name: table.combine_chunks() for name, table in held.items()}  # or scans are slow
    return Listing(warehouse, parts, {**known.entries, **added}, held)


class Layer(NamedTuple):
    """What a snapshot takes from one warehouse.

    Attributes:
        hidden: The ids of the episodes to leave out.
        traced: The labels of the only policies whose traces it takes, in which None stands for
            the seats that have no label. By default it takes every trace.
    """

    listing: Listing
    hidden: Collection[str] = ()
    traced: Collection[str | None] | None = None


class Snapshot(Warehouse):
    """A read-only warehouse that never changes. Of an episode in two layers, the later counts."""

    def __init__(self, *layers: Layer) -> None:
        first = layers[0].listing.warehouse
        super().__init__(first.root, first.game)
        self._layers, self._shown = layers, list[set[str]]()
        later: set[str] = set()
        for layer in reversed(layers):
            self._shown.insert(0, layer.listing.entries.keys() - layer.hidden - later)
            later |= layer.listing.entries.keys()
        self._entries = {
            key: entry
            for layer, shown in zip(layers, self._shown, strict=True)
            for key, entry in layer.listing.entries.items()
            if key in shown
        }

    def entries(self) -> dict[str, Entry]:
        """See `Warehouse.entries`."""
        return dict(self._entries)

    def source_of(self, episode_id: str) -> Warehouse | None:
        """The warehouse that this episode is taken from, if it is here at all."""
        pairs = zip(self._layers, self._shown, strict=True)
        return next((each.listing.warehouse for each, shown in pairs if episode_id in shown), None)

    @contextmanager
    def open(self, episode_ids: Collection[str] | None = None) -> Iterator[Tables]:
        """See `Warehouse.open`."""
        sources, count = self._whole, len(self._entries)
        if episode_ids is not None:
            wanted = [shown.intersection(episode_ids) for shown in self._shown]
            sources, count = list(map(_rows_of, self._layers, wanted)), sum(map(len, wanted))
        with connect(table_schemas(self.game), sources, count) as tables:
            yield tables

    @cached_property
    def _whole(self) -> Sequence[StoredRows]:
        return list(map(_rows_of, self._layers, self._shown))


def _rows_of(layer: Layer, wanted: set[str]) -> StoredRows:
    warehouse, parts, entries, held = layer.listing
    if len(wanted) < len(entries):
        ids = pa.array(list(wanted), pa.string())
        held = {name: rows.filter(pc.is_in(rows["episode_id"], ids)) for name, rows in held.items()}
    traced = None
    if layer.traced is not None:
        labels, seats = pa.array(list(layer.traced), pa.string()), held["seats"]
        traced = seats.filter(pc.is_in(seats["policy"], labels)).select(["episode_id", "slot"])
    return warehouse.rows_in(parts, wanted, _files_of)._replace(held=held, traced=traced)
