"""A policy's record of what it believed, written as crewborg's SQLite artifact is."""

import io
import json
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing, suppress
from typing import Any

from filmroom.games.crewrift.kernel.state import TICKS_PER_SECOND

_MOST_ROWS, _DEEPEST = 200_000, 6
_TABLES = {
    "traces": "wall_time REAL, tick INTEGER, event TEXT, data TEXT",
    "metrics": "wall_time REAL, kind TEXT, name TEXT, value REAL, tags TEXT",
    "positions": (
        "tick INTEGER, server_tick INTEGER, self_x INTEGER, self_y INTEGER, room_id INTEGER, "
        "mode TEXT, intent_kind TEXT, held_mask INTEGER, phase TEXT, visible TEXT"
    ),
}


class Tracer:
    """What a policy logs through. Events are counted in every episode, and kept in traced ones.

    Attributes:
        enabled: Whether this episode is traced. Check it before working out costly data.
    """

    def __init__(self, journal: "Journal") -> None:
        self._journal = journal
        self.enabled = journal.traced

    def event(self, name: str, /, **data: Any) -> None:
        """Logs an event, which the warehouse shows as `domain.<name>`. Any data will do."""
        self._journal.event(f"domain.{name}", data)

    def metric(self, name: str, value: float = 1.0, kind: str = "counter") -> None:
        """Logs a number: a `counter`, a `gauge` or a `histogram` sample."""
        self._journal.metric(str(kind), str(name), float(value))


class Journal:
    """Stores what a `Tracer` logs. It uses game time, so the same game gives the same bytes."""

    def __init__(self, traced: bool) -> None:
        self.traced = traced
        self.episode: dict[str, Any] = {}
        self._rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _TABLES}
        self._dropped: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._tick = self._server_tick = 0

    def begin(self, server_tick: int) -> None:
        """Moves on to a tick of the server. The journal's own clock counts such moves."""
        if server_tick != self._server_tick:
            self._tick += 1
            self._server_tick = server_tick

    def event(self, name: str, data: dict[str, Any]) -> None:
        self._counts[name] += 1
        if self.traced:
            self._add("traces", self._seconds, self._tick, name, _as_json(data))

    def metric(self, kind: str, name: str, value: float) -> None:
        if self.traced:
            self._add("metrics", self._seconds, kind, name, value, "{}")

    def position(
        self, place: tuple[int | None, ...], mode: str, intent: str, phase: str, visible: object
    ) -> None:
        """Writes the one row of this tick. `place` is x, y and the room's id."""
        if (rows := self._rows["positions"]) and rows[-1][0] == self._tick:
            rows.pop()
        row = (*place, mode, intent, None, phase, json.dumps(visible))
        self._add("positions", self._tick, self._server_tick, *row)

    @property
    def _seconds(self) -> float:
        return self._server_tick / TICKS_PER_SECOND

    def _add(self, table: str, *row: Any) -> None:
        if len(self._rows[table]) < _MOST_ROWS:
            self._rows[table].append(row)
        else:
            self._dropped[table] += 1

    def summary(self) -> str:
        """The content of `summary.json`, on one line."""
        summary: dict[str, Any] = {"schema_version": 2}
        for table, rows in self._rows.items():
            summary[f"{table[:-1]}_rows"] = len(rows)
            summary[f"dropped_{table[:-1]}_rows"] = self._dropped[table]
        summary |= {"first_tick": 0, "last_tick": self._tick}
        return json.dumps(summary | {"event_counts": self._counts, "episode": self.episode})

    def _storable(self, table: str) -> list[tuple[Any, ...]]:
        """The rows, without the halves of surrogate pairs that SQLite refuses."""
        return [
            tuple(v.encode(errors="replace").decode() if type(v) is str else v for v in row)
            if table != "positions" or not row[5].isascii()
            else row
            for row in self._rows[table]
        ]

    def artifact(self) -> bytes:
        """The zip of `trace.db` and `summary.json`."""
        with closing(sqlite3.connect(":memory:")) as database:
            for table, columns in _TABLES.items():
                database.execute(f"CREATE TABLE {table} (seq INTEGER PRIMARY KEY, {columns})")
                marks = ", ?" * (columns.count(",") + 1)
                database.executemany(
                    f"INSERT INTO {table} VALUES (NULL{marks})", self._storable(table)
                )
            database.commit()
            members = {"trace.db": database.serialize(), "summary.json": self.summary().encode()}
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as zipped:
            for name, content in members.items():
                zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 3)
        return archive.getvalue()


def summary_line(summary: str) -> str:
    """The line that carries a policy's summary in its log, as crewborg's does."""
    return f"filmroom artifact: summary.json {summary}\n"


def _as_json(data: Any, depth: int = 0) -> str:
    """Tracing must not fault a seat that plays well untraced, so anything becomes JSON."""
    with suppress(Exception):
        return json.dumps(data, default=_plain)
    with suppress(Exception):  # a key that is no text, say, or something that holds itself
        if depth < _DEEPEST and isinstance(data, dict):
            items = (f"{json.dumps(str(k))}: {_as_json(v, depth + 1)}" for k, v in data.items())
            return f"{{{', '.join(items)}}}"
        if depth < _DEEPEST and isinstance(data, list | tuple):
            return f"[{', '.join(_as_json(item, depth + 1) for item in data)}]"
    return json.dumps(type(data).__name__)


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else type(value).__name__
