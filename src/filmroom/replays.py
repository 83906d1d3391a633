"""Re-simulating a replay file. This needs no lab."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filmroom.errors import InputError
from filmroom.files import read_bytes
from filmroom.games.protocol import ReplayReport
from filmroom.games.registry import game_of_replay


def verify_replay(path: Path | str) -> ReplayReport:
    """Checks a raw, gzip or zlib replay against its own hashes, and recomputes its results.

    A file that cannot be read is a report too, with the status `unreadable`.

    Raises:
        FilmroomError: The replay's map cannot be had on this machine.
    """
    try:
        content = _content(Path(path))
        return game_of_replay(content).verify(content)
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
        return game_of_replay(content).expand(content, snapshot_every, extra_rows)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _content(path: Path) -> bytes:
    return read_bytes(path / "replay" if (path / "replay").is_file() else path)
