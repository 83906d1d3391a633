"""Checking that an episode's stored files are still those that its rows were read from."""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from filmroom.errors import InputError
from filmroom.plugin.engine import VersionedEngine
from filmroom.plugin.protocol import Game
from filmroom.warehouse import sources
from filmroom.warehouse.parts import READER_VERSION, Entry


def checksum_of(folder: Path, names: Sequence[str]) -> int:
    checksum = 0
    for name in names:
        with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 - for speed
            checksum = zlib.crc32(file.read(), checksum)
    return checksum


def replay_digest_in(folder: Path, game: Game) -> str | None:
    with suppress(FileNotFoundError, InputError):
        return game.replay_digest((folder / sources.REPLAY).read_bytes())
    return None


def older_rows_warnings(entries: Iterable[Entry], game: Game) -> list[str]:
    """Returns a warning if some episodes would give other rows now than when they were imported."""
    older = [e for e in entries if e.reader < READER_VERSION and sources.ROW in e.files]
    if isinstance(game.engine, VersionedEngine):  # its own games read as they always did
        older = [entry for entry in older if sources.STATUS not in entry.files]
    if not older:
        return []
    return [
        f"An earlier filmroom read {len(older):,} of the episodes. It overlooked a league game's "
        "id and build, and another game's own `win`. `filmroom doctor --rebuild` reads them again."
    ]


def is_intact(evidence: Path, episode_id: str, entry: Entry, game: Game) -> bool:
    """Whether an episode's files are all there, unchanged. One from a seat table has none."""
    if not entry.files:
        return True
    folder = evidence / episode_id
    if not all((folder / name).is_file() for name in entry.files):
        return False
    if entry.checksum is None:  # imported before checksums were kept
        return replay_digest_in(folder, game) == entry.replay_digest
    return checksum_of(folder, entry.files) == entry.checksum
