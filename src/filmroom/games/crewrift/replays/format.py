"""The `.bitreplay` format: a config, what the players did, and one state hash per tick."""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from filmroom._util.files import parse_json
from filmroom.errors import InputError
from filmroom.games.crewrift.chat import clean_chat
from filmroom.games.crewrift.config import GameConfig
from filmroom.games.crewrift.kernel import records
from filmroom.games.crewrift.kernel.actions import ACTION, INPUT
from filmroom.games.crewrift.kernel.playback import HASH
from filmroom.games.crewrift.kernel.state import TICKS_PER_SECOND, Array
from filmroom.games.crewrift.replays.container import MAGIC, inflate

MAX_TICKS = 500_000
MAX_RECORDS = 2_000_000
MAX_RARE_RECORDS = 200_000
_RARE = (records.JOIN_RECORD, records.LEAVE_RECORD, records.CHAT_RECORD)
_FORMAT, _GAME, _GAME_VERSION = 3, b"crewrift", b"1"


class Join(NamedTuple):
    """A player's arrival. `slot` is the one asked for, or -1. The seat's token is not kept."""

    tick: int
    place: int
    name: str
    slot: int


class Leave(NamedTuple):
    """The departure of the player at that `place` in the player list."""

    tick: int
    place: int


class Chat(NamedTuple):
    """An attempt to speak, which the rules may reject. The text is cleaned as the game does."""

    tick: int
    place: int
    text: str


class Drawing(NamedTuple):
    """A player's debug drawing: sprite messages, which the game shows back to it."""

    tick: int
    place: int
    messages: bytes


@dataclass(frozen=True)
class Replay:
    """The first game in a replay file. A record's `tick` is the counter when it is applied.

    Attributes:
        inputs: Key changes, as `ACTION` records.
        hashes: `HASH` records.
        cut: Whether the file ended inside a record, or inside its compressed stream.
        drawings: Empty unless they were asked for. They can be most of a file.
    """

    config: GameConfig
    joins: Sequence[Join]
    leaves: Sequence[Leave]
    chats: Sequence[Chat]
    inputs: Array
    hashes: Array
    cut: bool = False
    drawings: Sequence[Drawing] = ()


def _text_at(data: bytes, at: int) -> tuple[bytes, int]:
    (size,) = struct.unpack_from("<H", data, at)
    return struct.unpack_from(f"{size}s", data, at + 2)[0], at + 2 + size


def _header(data: bytes) -> tuple[GameConfig, int]:
    try:
        (version,) = struct.unpack_from("<H", data, len(MAGIC))
        if version != _FORMAT:
            raise InputError(f"The replay has format {version}; filmroom reads format {_FORMAT}.")
        game, at = _text_at(data, len(MAGIC) + 2)
        game_version, at = _text_at(data, at)
        keys, at = _text_at(data, at + 8)
    except struct.error:
        raise InputError("The replay ends inside its header.") from None
    if (game, game_version) != (_GAME, _GAME_VERSION):
        raise InputError(f"The replay is of {game[:40]!r} version {game_version[:40]!r}.")
    config = parse_json(_lenient(keys) or "{}", "The replay's config")
    return GameConfig.parse(config, recorded=True), at


def _lenient(text: bytes) -> str:
    """Decodes a name, which the game never checks to be UTF-8."""
    return text.decode(errors="replace")


def _numbers(raw: Array, starts: Array, dtype: str) -> Array:
    """The little-endian number at each of these offsets."""
    size = np.dtype(dtype).itemsize
    numbers: Array = np.ndarray((len(raw) - size + 1,), dtype, raw, strides=(1,))[starts]
    return numbers


def decode(data: bytes, *, with_drawings: bool = False) -> Replay:
    """Reads a raw, gzip or zlib replay, keeping every whole record of a file that was cut.

    Raises:
        InputError: The game's own reader would reject the file for another reason.
    """
    data, cut = inflate(data)
    config, at = _header(data)
    raw = np.frombuffer(data, np.uint8)
    starts = np.empty(len(data) // 6, np.int32)
    count, stopped, second_game = records.scan(raw, at, starts)
    if stopped < len(data) and not records.HASH_RECORD <= data[stopped] <= records.SPRITES_RECORD:
        raise InputError(f"The replay has an unknown record type at byte {stopped}.")
    if count > MAX_RECORDS:
        raise InputError(f"The replay has more than the limit of {MAX_RECORDS:,} records.")
    starts, kinds = starts[:count], raw[starts[:count]]
    if sum(np.count_nonzero(kinds == kind) for kind in _RARE) > MAX_RARE_RECORDS:
        raise InputError(
            f"The replay has more than the limit of {MAX_RARE_RECORDS:,} joins, leaves and chats."
        )

    def timed(kind: int) -> tuple[Array, Array]:
        found = starts[kinds == kind]
        times = _numbers(raw, found + 1, "<u4").astype(np.int64)
        if (back := np.flatnonzero(np.diff(times) < 0)).size:
            raise InputError(f"The replay's clock runs backwards at byte {found[back[0] + 1]}.")
        return found, -(-times * TICKS_PER_SECOND // 1000)

    def each(kind: int) -> "zip[tuple[int, int]]":
        found, ticks = timed(kind)
        return zip(found.tolist(), ticks.tolist(), strict=True)

    found = starts[kinds == records.HASH_RECORD]
    hashes = np.empty(len(found), HASH)
    hashes["tick"], hashes["hash"] = (
        _numbers(raw, found + 1, "<u4"),
        _numbers(raw, found + 5, "<u8"),
    )
    if len(hashes) and hashes["tick"][-1] > MAX_TICKS:
        raise InputError(f"The replay is longer than the limit of {MAX_TICKS:,} ticks.")

    found, ticks = timed(records.INPUT_RECORD)
    inputs = np.zeros(len(found), ACTION)
    inputs["tick"], inputs["kind"] = ticks, INPUT
    inputs["index"], inputs["value"] = raw[found + 5], raw[found + 6]
    drawn = each(records.SPRITES_RECORD)
    return Replay(
        config,
        joins=[_join(data, at, tick) for at, tick in each(records.JOIN_RECORD)],
        leaves=[Leave(tick, data[at + 5]) for at, tick in each(records.LEAVE_RECORD)],
        chats=[
            Chat(tick, data[at + 5], clean_chat(_text_at(data, at + 6)[0]))
            for at, tick in each(records.CHAT_RECORD)
        ],
        inputs=inputs,
        hashes=hashes[hashes["tick"] > 0],
        cut=not second_game and (cut or stopped < len(data)),
        drawings=[_drawing(data, at, tick) for at, tick in drawn] if with_drawings else (),
    )


def _drawing(data: bytes, at: int, tick: int) -> Drawing:
    (size,) = struct.unpack_from("<I", data, at + 6)
    return Drawing(tick, data[at + 5], data[at + 10 : at + 10 + size])


def _join(data: bytes, at: int, tick: int) -> Join:
    name, after = _text_at(data, at + 6)
    return Join(tick, data[at + 5], _lenient(name), struct.unpack_from("<h", data, after)[0])


def _text(value: bytes) -> bytes:
    return struct.pack("<H", len(value)) + value


def encode(replay: Replay) -> bytes:
    """Writes a replay that has a hash for every tick. Equal replays give equal bytes."""
    header = [
        MAGIC + struct.pack("<H", _FORMAT) + _text(_GAME) + _text(_GAME_VERSION),
        bytes(8),  # no start time
        _text(json.dumps(replay.config.keys(), separators=(",", ":")).encode()),
    ]
    ticks = len(replay.hashes)
    body = np.empty(ticks * records.HASH_BYTES + len(replay.inputs) * records.INPUT_BYTES, np.uint8)
    tick_starts = np.empty(ticks, np.int64)
    records.write_ticks(replay.inputs, replay.hashes["hash"].astype(np.int64), body, tick_starts)

    rare: list[tuple[Leave | Join | Chat | Drawing, int, bytes]] = [
        *((leave, records.LEAVE_RECORD, b"") for leave in replay.leaves),
        *(
            (
                j,
                records.JOIN_RECORD,
                _text(j.name.encode()) + struct.pack("<h", j.slot) + _text(b""),
            )
            for j in replay.joins
        ),
        *((chat, records.CHAT_RECORD, _text(chat.text.encode())) for chat in replay.chats),
        *(
            (drawn, records.SPRITES_RECORD, struct.pack("<I", len(drawn.messages)) + drawn.messages)
            for drawn in replay.drawings
        ),
    ]
    parts, written = header, 0
    for record, kind, payload in sorted(rare, key=lambda item: item[0].tick):
        tick, place = record.tick, record.place
        start = int(tick_starts[tick]) if tick < ticks else len(body)
        stamp = struct.pack("<BIB", kind, tick * 1000 // TICKS_PER_SECOND, place)
        parts += [body[written:start].tobytes(), stamp, payload]
        written = start
    return b"".join([*parts, body[written:].tobytes()])
