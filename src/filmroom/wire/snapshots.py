"""A folder's files as a value that can be hashed, stored and sent to a worker."""

import base64
import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import digest_of, read_bytes
from filmroom.errors import InputError
from filmroom.wire.programs import Snapshot, SourceFile

MOST_BYTES = 32 * 2**20
MOST_FILES = 5000
_LARGE_CHARACTERS = 2**18
_GENERATED = ("__pycache__", "node_modules", "*.pyc", "*.egg-info")


def take_snapshot(
    folder: Path,
    patterns: Sequence[str],
    excluded: Sequence[str] = (),
    *,
    most_bytes: int | None = None,
    remedy: str = "Narrow it with `files` or `exclude`.",
) -> Snapshot:
    """Returns the files that match a pattern, or lie in a folder that does. `*` also matches `/`.

    A hidden name, which may hold secrets, must be spelled out. Caches, virtual environments and
    labs are left out.
    """
    patterns, excluded = ([str(PurePosixPath(p)) for p in given] for given in (patterns, excluded))
    spelled = {part for pattern in patterns for part in PurePosixPath(pattern).parts}
    explicit = [pattern for pattern in patterns if must_be_spelled(pattern)]
    snapshot: Snapshot = {}
    size, most_bytes = 0, most_bytes or MOST_BYTES
    for path in _walk(folder, spelled):
        name = path.relative_to(folder).as_posix()
        if _matches(name, explicit if must_be_spelled(name) else patterns) and not _matches(
            name, excluded
        ):
            size += path.stat().st_size
            if size > most_bytes or len(snapshot) == MOST_FILES:
                raise InputError(
                    f"{folder} has over {most_bytes >> 20} MiB or {MOST_FILES:,} files of source "
                    f"(reached at {name}). {remedy}"
                )
            snapshot[name] = _source_file(path)
    for pattern in patterns:
        if not any(_matches(name, [pattern]) for name in snapshot):
            raise InputError(f"No file in {folder} matches {pattern!r}.")
    return dict(sorted(snapshot.items()))


def source_paths(folder: Path) -> list[Path]:
    """Returns every file that the pattern `*` matches."""
    return [*_walk(folder, set())]


def must_be_spelled(path: str) -> bool:
    """Whether a path is hidden or generated, so that no wildcard matches it."""
    return any(fnmatchcase(part, name) for part in path.split("/") for name in (".*", *_GENERATED))


def files_under(snapshot: Snapshot, place: str) -> Snapshot:
    """The file at that path, or those in that folder, by their paths from there."""
    return {
        str(PurePosixPath(name).relative_to(place)): file
        for name, file in snapshot.items()
        if PurePosixPath(name).is_relative_to(place)
    }


def content_of(file: SourceFile) -> bytes:
    """Returns a file's bytes."""
    return base64.b64decode(file.content) if file.binary else file.content.encode()


def restore_snapshot(snapshot: Snapshot, folder: Path) -> None:
    """Writes the files into a folder, which is made if needed."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in snapshot.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content_of(file))
        (folder / name).chmod(0o755 if file.executable else 0o644)


def snapshot_digest(snapshot: Snapshot) -> str:
    """Returns the hash of the files, with their paths."""
    return digest_of({name: file.model_dump() for name, file in snapshot.items()})


def split_large_files(snapshot: Snapshot) -> tuple[dict[str, Any], dict[str, SourceFile]]:
    """Returns a snapshot as JSON in which each large file is only a hash, and those files by hash.

    So weights that many versions share can be stored once.
    """
    listing, large = {}, {}
    for name, file in snapshot.items():
        listing[name] = file.model_dump()
        if len(file.content) > _LARGE_CHARACTERS:
            large[digest := hashlib.sha256(content_of(file)).hexdigest()] = file
            listing[name] = {"sha256": digest, "executable": file.executable}
    return listing, large


def join_large_files(listing: Mapping[str, Any], find: Callable[[str], SourceFile]) -> Snapshot:
    """Undoes `split_large_files`. `find` gives the file that has a hash."""
    return {
        name: find(keys["sha256"]).model_copy(update={"executable": keys["executable"]})
        if "sha256" in keys
        else SourceFile.checked(keys, name)
        for name, keys in listing.items()
    }


def _matches(name: str, patterns: Sequence[str]) -> bool:
    places = (name, *map(str, PurePosixPath(name).parents))
    # `**/` also stands for no folder at all.
    forms = {form for pattern in patterns for form in (pattern, pattern.replace("**/", ""))}
    return any(place in forms or fnmatchcase(place, form) for place in places for form in forms)


def _walk(folder: Path, spelled: set[str], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back to a parent
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    for path in entries:
        if must_be_spelled(path.name) and path.name not in spelled:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not any(
            os.path.lexists(path / mark) for mark in ("pyvenv.cfg", SETTINGS_FILE)
        ):
            yield from _walk(path, spelled, (*above, real))


def _source_file(path: Path) -> SourceFile:
    return file_with(read_bytes(path), bool(path.stat().st_mode & 0o100))


def file_with(data: bytes, executable: bool) -> SourceFile:
    """Returns a file with these bytes."""
    try:
        if b"\0" not in data:  # PostgreSQL's text cannot hold one
            return SourceFile(content=data.decode(), executable=executable)
    except UnicodeDecodeError:
        pass
    return SourceFile(content=base64.b64encode(data).decode(), binary=True, executable=executable)
