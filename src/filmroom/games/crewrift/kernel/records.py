"""The compiled parts of the replay format: finding records, and writing inputs and hashes."""

import numpy as np

from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.state import TICKS_PER_SECOND, Array

HASH_RECORD, INPUT_RECORD, JOIN_RECORD, LEAVE_RECORD, CHAT_RECORD, SPRITES_RECORD = range(1, 7)
HASH_BYTES, INPUT_BYTES = 13, 7
_TYPE_TIME_AND_PLAYER = 6


@inner
def _read(data: Array, at: int, size: int) -> int:
    """A little-endian number. Bytes past the end read as zero; the caller sees the overrun."""
    number = 0
    for byte in range(min(size, len(data) - at)):
        number |= int(np.int64(data[at + byte])) << 8 * byte
    return number


@inner
def _end_of_record(data: Array, at: int) -> int:
    """Where the record that starts here ends, or -1 for an unknown type."""
    kind, body = data[at], at + _TYPE_TIME_AND_PLAYER
    if kind == HASH_RECORD:
        return at + HASH_BYTES
    if kind == INPUT_RECORD:
        return at + INPUT_BYTES
    if kind == JOIN_RECORD:
        token = body + 2 + _read(data, body, 2) + 2
        return token + 2 + _read(data, token, 2)
    if kind == LEAVE_RECORD:
        return body
    if kind == CHAT_RECORD:
        return body + 2 + _read(data, body, 2)
    if kind == SPRITES_RECORD:
        return body + 4 + _read(data, body, 4)
    return -1


@entry
def scan(data: Array, at: int, starts: Array) -> tuple[int, int, bool]:
    """Notes where each whole record of the first game starts.

    Returns their number, where reading stopped, and whether it was because a second game began.
    """
    count, last_tick = 0, -1
    while at < len(data):
        end = _end_of_record(data, at)
        if not 0 <= end <= len(data):
            break
        if data[at] == HASH_RECORD:
            tick = _read(data, at + 1, 4)
            if tick <= last_tick:
                return count, at, True
            last_tick = tick
        starts[count] = at
        count += 1
        at = end
    return count, at, False


@inner
def _write(out: Array, at: int, number: int, size: int) -> int:
    for byte in range(size):
        out[at + byte] = number >> 8 * byte & 0xFF
    return at + size


@entry
def write_ticks(inputs: Array, hashes: Array, out: Array, tick_starts: Array) -> None:
    """Writes each tick's inputs and then its hash, noting where each tick starts.

    `hashes` holds the signed bits of one hash per tick from tick 1 on.
    """
    at = place = 0
    for tick in range(len(hashes)):
        tick_starts[tick] = at
        while place < len(inputs) and inputs[place].tick == tick:
            out[at] = INPUT_RECORD
            at = _write(out, at + 1, tick * 1000 // TICKS_PER_SECOND, 4)
            out[at], out[at + 1] = inputs[place].index, inputs[place].value
            at += 2
            place += 1
        out[at] = HASH_RECORD
        at = _write(out, _write(out, at + 1, tick + 1, 4), hashes[tick], 8)
