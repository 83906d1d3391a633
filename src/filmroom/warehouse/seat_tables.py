"""Seat tables: one row per seat, as competitors keep a league's results."""

import marshal
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from filmroom._util.files.spelling import folded
from filmroom.errors import InputError
from filmroom.plugin.protocol import Game, Reconstruction
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.sources import platform_id
from filmroom.warehouse.tabular import (
    NotThatTableError,
    OpenedTable,
    TableRow,
    is_blank,
    open_table,
)
from filmroom.warehouse.version_labels import Labels, is_numbered

TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".csv.gz", ".tsv.gz")
ALIASES = {
    "episode": "episode_id",
    "episode_request_id": "episode_id",
    "seat": "slot",
    "position": "slot",
    "policy_name": "policy",
    "won": "win",
}
_REQUIRED = ("episode_id", "slot", "policy")
_VERSIONS = ("version", "policy_version", "policy_version_id", "version_id")
# By column of `episodes`, the headings that fill it.
_ABOUT_THE_GAME = {
    "batch_id": ("batch_id",),
    "block": ("block",),
    "field": ("field",),
    "created_at": ("created_at",),
    "game_version": ("coworld_version", "game_version", "coworld_id"),
    "coworld_id": ("coworld_id",),
    "config_digest": ("config_digest", "config", "variant", "variant_id"),
}
_ROW_NUMBERS = ("", "index", "unnamed:0", "indexlevel0")  # as data frames save them
_MOST_SEATS = 1024
_OWN_ID = re.compile("ep_[0-9a-f]{24}")


class TableGame(NamedTuple):
    """One game of a table.

    Attributes:
        number: Sets it apart within the table: a platform's id, or else its batch and its id.
        columns: The values of the table's other columns, by slot and metric.
        request_id: Its `ereq_` id, where that has a column beside its id.
    """

    episode_id: str
    number: str
    account: Reconstruction
    columns: dict[tuple[int, str], float]
    request_id: str | None = None


def looks_like_seat_table(path: Path) -> bool:
    """Whether a file met in a folder is one. One with a fault counts, so that it is reported."""
    try:
        return bool(open_table(path, _REQUIRED, ALIASES).headings.keys() & {"win", "score"})
    except InputError as error:
        return not isinstance(error, NotThatTableError)


@contextmanager
def open_seat_table(path: Path, game: Game) -> Iterator["SeatRows"]:
    """Reads a table into a temporary database, so that a large one takes little memory.

    Raises:
        InputError: The file as a whole is no seat table.
    """
    table = open_table(path, (*_REQUIRED, *(("role", "win") if game.roles else ())), _aliases(game))
    if not table.headings.keys() & {"win", "score"}:
        raise InputError(f"{path.name} lacks the column win, and has no score to go by.")
    with closing(sqlite3.connect("")) as database:
        yield SeatRows(path.name, table, game, database)


def _aliases(game: Game) -> dict[str, str]:
    return ALIASES if game.roles else ALIASES | {"team": "role"}


class SeatRows:
    """The rows of a seat table, by game.

    Attributes:
        numbers: Those of the games that have no platform's id.
        versions: Each policy that has the id of a version, with that id.
        metrics: The name of each other column that holds numbers, by its key in a row.
        left_out: For each remaining column, a cell that is no number.
        repeated: How many games were listed twice over, once `games` has run.
    """

    def __init__(
        self, name: str, table: OpenedTable, game: Game, database: sqlite3.Connection
    ) -> None:
        self._game, self._database, self._keys = game, database, list(table.headings)
        seats = table_schemas(game)["seats"]
        self._counters = [column.name for column in seats if column.type == pa.int32()]
        tags = (heading for headings in _ABOUT_THE_GAME.values() for heading in headings)
        read = {
            *map(
                folded,
                (
                    *_REQUIRED,
                    "episode_request_id",
                    "role",
                    "win",
                    "score",
                    *_VERSIONS,
                    *self._counters,
                    *tags,
                ),
            )
        }
        others = (key for key in self._keys if key not in read and key not in _ROW_NUMBERS)
        self.metrics = {key: _metric_name(table.headings[key]) for key in others}
        self._versioned = [column for column in _VERSIONS if folded(column) in self._keys]
        self.versions: set[tuple[str, str]] = set()
        self.left_out: dict[str, str] = {}
        self.repeated = 0
        self._commas = False
        self._games: dict[str, int] = {}
        database.execute("CREATE TABLE rows (game INTEGER, row BLOB)")
        database.executemany("INSERT INTO rows VALUES (?, ?)", map(self._stored_row, table.rows))
        if not self._games:
            raise InputError(f"{name} has a header and no rows.")
        self.numbers = {number for number in self._games if not global_id(number)}
        with_id = {name for name, found in self.versions if found}
        self.versions = {version for version in self.versions if version[0] in with_id}
        self._games.clear()
        database.execute("CREATE INDEX by_game ON rows (game)")
        self._sizes = Counter[int]()
        self._check_repeats(name)

    def games(self, labels: Labels) -> Iterator[TableGame | tuple[str, InputError]]:
        """Each game, or else its id and why it cannot be read."""
        usual_size = max(self._sizes)
        for rows in self._by_game():
            episode_id = _episode_id(rows[0])
            try:
                if not episode_id:
                    raise InputError(f"{rows[0].where} has no episode_id.")
                seats, columns = self._seats(rows, labels)
                account = self._game.judge_seats(seats)
            except InputError as error:
                yield episode_id, error
                continue
            if len(seats) < usual_size and not account.episode["invalid_reason"]:
                account.warnings.append(
                    f"The table has {len(seats)} of its seats, and others have {usual_size}."
                )
            for column, headings in _ABOUT_THE_GAME.items():
                texts = [text for h in headings if not is_blank(text := rows[0].text(h))]
                given = texts if column == "config_digest" else texts[:1]
                account.episode[column] = " ".join(map(str, given)) or None
            other_id = platform_id(rows[0].text("episode_request_id"))
            yield TableGame(episode_id, _number_of(rows[0]), account, columns, other_id)

    def _stored_row(self, row: TableRow) -> tuple[int, bytes]:
        """Returns a row as the database holds it, and notes its version and its text columns."""
        self._commas = row.decimal_commas
        if self._versioned and (name := policy_label(row)):
            self.versions.add((name, version_id(row) or ""))
        for key in [*self.metrics]:
            try:
                row.number(key)
            except InputError:
                self.left_out[self.metrics.pop(key)] = (row.text(key) or "")[:40]
        cells = [None if (cell := row.cells.get(key)) is None else str(cell) for key in self._keys]
        game = self._games.setdefault(_number_of(row), len(self._games))
        return game, marshal.dumps((row.where, cells))

    def _by_game(self) -> Iterator[list[TableRow]]:
        stored = self._database.execute("SELECT game, row FROM rows ORDER BY game, rowid")
        for _, group in groupby(stored, lambda pair: pair[0]):
            rows = (marshal.loads(row) for _, row in group)
            yield [
                TableRow(at, dict(zip(self._keys, cells, strict=True)), self._commas)
                for at, cells in rows
            ]

    def _check_repeats(self, name: str) -> None:
        """Refuses two runs in one file, where equal games could not be told from repeated rows."""
        reused = None
        for rows in self._by_game():
            slots = {row.cells["slot"] for row in rows}
            self._sizes[len(slots)] += 1
            if len(rows) >= 2 * len(slots):
                distinct = {
                    tuple(v for k, v in r.cells.items() if k not in _ROW_NUMBERS) for r in rows
                }
                self.repeated += len(distinct) == len(slots)
                if len(distinct) > len(slots) and not global_id(_episode_id(rows[0])):
                    reused = reused or _episode_id(rows[0])
        if reused and self.repeated:
            raise InputError(
                f"{name} gives the id {reused} to two games, so it may hold several runs. Save "
                "each run as a file of its own, or tell them apart with a column batch_id."
            )

    def _seats(
        self, rows: list[TableRow], labels: Labels
    ) -> tuple[list[dict[str, Any]], dict[tuple[int, str], float]]:
        seats: dict[int, tuple[dict[str, Any], list[float | None]]] = {}
        counters = [name for name in self._counters if folded(name) in self._keys]
        for row in rows:
            slot, win = row.whole("slot"), row.whole("win")
            if slot is None or not 0 <= slot < _MOST_SEATS or win not in (None, 0, 1):
                raise InputError(
                    f"{row.where}: slot must be a seat's number, and win true or false."
                )
            if not (policy := policy_label(row) if self._versioned else row.text("policy")):
                raise InputError(f"{row.where} has no policy.")
            version = version_id(row) if self._versioned else None
            seat = dict.fromkeys(self._counters) | {name: row.whole(name) for name in counters}
            seat |= {
                "policy": labels.get((policy, version or ""), policy),
                "version_id": version,
                "role": row.text("role"),
                "score": row.number("score"),
                "win": None if win is None else bool(win),
            }
            read = seat, [row.number(key) for key in self.metrics]
            if seats.setdefault(slot, read) != read:
                raise InputError(
                    f"{row.where}: slot {slot} of this episode is given twice, differently."
                )
        ordered = [seats[slot] for slot in sorted(seats)]
        columns = {
            (slot, name): value
            for slot, (_, values) in enumerate(ordered)
            for name, value in zip(self.metrics.values(), values, strict=True)
            if value is not None
        }
        return [seat for seat, _ in ordered], columns


def global_id(text: str) -> str | None:
    """The text as an id that means one game in any table: a platform's, or one of filmroom's."""
    return platform_id(text) or (text if _OWN_ID.fullmatch(text) else None)


def _episode_id(row: TableRow) -> str:
    text = row.text("episode_id") or ""
    return global_id(text) or text


def _number_of(row: TableRow) -> str:
    text = row.text("episode_id") or ""
    number = text.removesuffix(".0")  # as a column with gaps is saved
    return global_id(text) or (f"{batch}/{number}" if (batch := row.text("batch_id")) else number)


def _metric_name(heading: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200]))
    return "_".join(words).lower() or "column"


def _versions(row: TableRow) -> list[str]:
    """A row's version cells, with a number as its digits alone."""
    texts = (text for column in _VERSIONS if not is_blank(text := row.text(column)))
    # A column with gaps is saved as decimals.
    return [re.sub(r"^[vV]?(\d+)([.,]0+)?$", r"\1", text or "") for text in texts]


def policy_label(row: TableRow) -> str | None:
    """The policy in a row, with its version's number if that has a column of its own."""
    name = row.text("policy")
    number = next((version for version in _versions(row) if version.isdecimal()), None)
    if not (name and number) or name.endswith(f":v{int(number)}"):
        return name
    if is_numbered(name):
        raise InputError(f"{row.where}: the policy is {name}, but its version is {number}.")
    return f"{name}:v{number}"


def version_id(row: TableRow) -> str | None:
    """A row's version where that is no number, such as a UUID or a commit."""
    return next((platform_id(v) or v for v in _versions(row) if not v.isdecimal()), None)
