"""Turning a download's hash-named folders into one plain folder per episode."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from filmroom._util.files.compression import inflate_stream
from filmroom.errors import FilmroomError, InputError
from filmroom.evidence.download import DownloadedFile
from filmroom.evidence.transfer import is_plain_name
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.layout import EPISODE_FILE, PLAYER_STATUS, file_name

MAX_DECODED_BYTES = 1 << 30

_COMPRESSED = ("gzip", "x-gzip", "deflate", "zlib")


def unpack(
    row: EpisodeRow,
    files: Iterable[DownloadedFile],
    directory: Path,
    into: Path,
    player_status: bytes | None = None,
) -> Path:
    """Makes `into/<episode id>` from the completed files of the download folder `directory`.

    It gets the runner's layout and `episode.json`, like an exported episode. Stored compression
    is undone; other files are hard links where the disk allows. `episode.json` comes last.
    """
    if not is_plain_name(row.id):
        raise FilmroomError(f"The server names an episode {row.id!r}, which is not safe.")
    folder = into / row.id
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        if file.receipt.path is not None:
            target = folder / file_name(file.category, file.seat)
            target.parent.mkdir(exist_ok=True)
            _place(directory / file.receipt.path, file.receipt.encoding, target)
    if player_status:
        (folder / PLAYER_STATUS).write_bytes(player_status)
    # These addresses may be signed, and folders get shared.
    unsigned = row.model_copy(update={"replay_url": None, "live_url": None})
    (folder / EPISODE_FILE).write_bytes(unsigned.model_dump_json().encode())
    return folder


def decode(source: Path, encoding: str, target: Path) -> None:
    """Writes a stored file's uncompressed bytes. On an error nothing is left at `target`."""
    if encoding == "identity":
        shutil.copyfile(source, target)
        return
    if encoding not in _COMPRESSED:
        raise FilmroomError(f"{source} is stored as {encoding!r}, which filmroom cannot decode.")
    try:
        with source.open("rb") as packed, target.open("wb") as plain:
            plain.writelines(inflate_stream(packed, source, MAX_DECODED_BYTES))
    except InputError as error:
        target.unlink()
        raise FilmroomError(str(error)) from None  # the server's fault, and not the user's input


def _place(source: Path, encoding: str, target: Path) -> None:
    target.unlink(missing_ok=True)
    if encoding == "identity":
        try:
            return os.link(source, target)
        except OSError:
            pass
    return decode(source, encoding, target)
