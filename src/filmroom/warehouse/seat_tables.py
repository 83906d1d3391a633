"""Seat tables: one row per seat, as competitors keep a league's results."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from filmroom.errors import InputError
from filmroom.games.protocol import Game, Reconstruction
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.tabular import NotThatTableError, Row, read_table

TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".csv.gz", ".tsv.gz")
ALIASES = {
    "episode": "episode_id",
    "episode_request_id": "episode_id",
    "seat": "slot",
    "position": "slot",
    "policy_name": "policy",
    "won": "win",
}
_REQUIRED = ("episode_id", "slot", "policy", "role", "win")
_MOST_SEATS = 1024


def looks_like_seat_table(path: Path) -> bool:
    """Whether a file met in a folder is one. One with a fault counts, so that it is reported."""
    try:
        return bool(read_table(path, _REQUIRED, ALIASES))
    except InputError as error:
        return not isinstance(error, NotThatTableError)


def read_seat_table(path: Path, game: Game) -> Iterator[tuple[str, Reconstruction | InputError]]:
    """Each episode in the table, or why it cannot be read.

    Raises:
        InputError: The file as a whole is no seat table.
    """
    episodes: defaultdict[str, list[Row]] = defaultdict(list)
    for row in read_table(path, _REQUIRED, ALIASES):
        episodes[row.text("episode_id") or ""].append(row)
    if not episodes:
        raise InputError(f"{path.name} has a header and no rows.")
    counters = [column.name for column in table_schemas(game)["seats"] if column.type == pa.int32()]
    usual_size = max(map(len, episodes.values()))
    for episode_id, rows in episodes.items():
        try:
            if not episode_id:
                raise InputError(f"{rows[0].where} has no episode_id.")
            account = game.judge_seats(_seats(rows, counters))
            if len(rows) < usual_size and not account.episode["invalid_reason"]:
                account.warnings.append(
                    f"The table has {len(rows)} of its seats, and others have {usual_size}."
                )
            tags = {"batch_id": rows[0].text("batch_id"), "block": rows[0].text("block")}
            account.episode |= tags | {"field": rows[0].text("field")}
            yield episode_id, account
        except InputError as error:
            yield episode_id, error


def _seats(rows: list[Row], counters: list[str]) -> list[dict[str, Any]]:
    seats: dict[int, dict[str, Any]] = {}
    for row in rows:
        slot, win = row.whole("slot"), row.whole("win")
        if slot is None or not 0 <= slot < _MOST_SEATS or win not in (None, 0, 1):
            raise InputError(f"{row.where}: slot must be a seat's number, and win true or false.")
        if not row.text("policy"):
            raise InputError(f"{row.where} has no policy.")
        seat = {name: row.whole(name) for name in counters} | {
            "policy": policy_label(row),
            "role": row.text("role"),
            "score": row.number("score"),
            "win": None if win is None else bool(win),
        }
        if seats.setdefault(slot, seat) != seat:
            raise InputError(
                f"{row.where}: slot {slot} of this episode is given twice, differently."
            )
    return [seats[slot] for slot in sorted(seats)]


def policy_label(row: Row) -> str | None:
    """The policy in a row, with its version if that has a column of its own."""
    name, version = row.text("policy"), (row.text("version") or "").lower().removeprefix("v")
    version = re.sub(r"[.,]0+$", "", version)  # a column with gaps is saved as decimals
    return f"{name}:v{version}" if name and version.isdecimal() and ":v" not in name else name
