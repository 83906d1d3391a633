"""Re-simulating a replay file. This needs no lab."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filmroom._util.files import read_bytes, write_atomically
from filmroom.errors import InputError
from filmroom.plugin.engine import ProcessEngine
from filmroom.plugin.registry import game_of_replay, reader_of_replay
from filmroom.plugin.replay_reader import ReplayReport


def verify_replay(path: Path | str) -> ReplayReport:
    """Checks a raw, gzip or zlib replay against its own hashes, and recomputes its results.

    A file that cannot be read is a report too, with the status `unreadable`.

    Raises:
        FilmroomError: The replay's map cannot be had on this machine.
    """
    try:
        content = _content(Path(path))
        return reader_of_replay(content).verify(content)
    except InputError as error:
        return ReplayReport("unreadable", detail=str(error))


def expand_replay(
    path: Path | str, *, snapshot_every: int = 0, extra_rows: bool = False
) -> tuple[ReplayReport, Iterator[dict[str, Any]]]:
    """The rows of the game's own expander, for the ticks that verify, and how far that is.

    Args:
        path: The replay.
        snapshot_every: Adds everyone's state this often, in ticks, and who saw whom.
        extra_rows: Adds kinds of event that the game's expander lacks.
    """
    try:
        content = _content(Path(path))
        return reader_of_replay(content).expand(content, snapshot_every, extra_rows)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def save_frames(path: Path | str, slot: int, out: Path | str) -> tuple[ReplayReport, int]:
    """Writes the frames that a seat was sent, as far as the replay verifies, and counts them.

    Each is a record: a byte 0 for the direction, a byte 2 for a binary message, the frame's length
    in four bytes, little-endian, and the frame.
    """
    try:
        content = _content(Path(path))
        game = game_of_replay(content)
        if not isinstance(engine := game.engine, ProcessEngine):
            raise InputError(f"filmroom cannot build the frames of {game.name}.")
        report, frames = engine.frames(content, slot)
        records = [struct.pack("<BBI", 0, 2, len(frame)) + frame for frame in frames]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if Path(out).exists() and Path(out).samefile(_file(Path(path))):
        raise InputError(f"{out} is the replay itself. Name another file for the frames.")
    write_atomically(Path(out), b"".join(records))
    return report, len(records)


def _file(path: Path) -> Path:
    return path / "replay" if (path / "replay").is_file() else path


def _content(path: Path) -> bytes:
    return read_bytes(_file(path))
