"""The object store: where each episode's files are kept."""

import hashlib
import os
import shutil
from collections.abc import Collection, Generator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from filmroom._util.files import remove
from filmroom.platform.errors import NotFoundError

CHUNK_BYTES = 1 << 18


class Published(NamedTuple):
    """Each file's size by name, and its `(etag, sha256)` where the store gives etags."""

    sizes: dict[str, int]
    digests: dict[str, tuple[str, str]] | None = None


class Objects(Protocol):
    """Files by key, such as `<lease>/<episode id>/logs/game.log`.

    A runner fills an attempt's workspace, and `publish` closes it. From then on its files never
    change. Each attempt has its own `folder`, so no attempt overwrites another.
    Any thread or process may call any method. A store that fails raises `PlatformError` or
    `OSError`.
    """

    address: str

    def workspace(self, folder: str) -> Path:
        """The place on this machine for a runner to fill."""
        ...

    def publish(self, folder: str) -> Published:
        """Keeps the plain files that are in the workspace."""
        ...

    def sweep(self, lease: str, keep: Collection[str]) -> None:
        """Removes all of a lease's folders and workspaces but the published ones named."""
        ...

    def signed_url(self, key: str, seconds: float) -> str | None:
        """An expiring address at which anyone can fetch a file, if the store serves files."""
        ...

    def read(self, key: str, start: int = 0) -> Generator[bytes, None, None]:
        """A file's bytes from offset `start`. Raises `NotFoundError` if it is gone."""
        ...

    def sha256(self, key: str) -> str | None:
        """The hash of a file published without one, or None if that would need a download."""
        ...

    def export(self, copies: Sequence[tuple[str, str]]) -> None:
        """Puts each key's file at a new path, in a folder that exists."""
        ...


class DiskObjects:
    """`Objects` in a folder. A workspace is its files' final place, so nothing is copied."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.address = root.as_uri()

    def workspace(self, folder: str) -> Path:
        return self._root / folder

    def publish(self, folder: str) -> Published:
        try:
            # Paths are joined as text: this runs for every file of every episode.
            return Published(_sizes(f"{self._root}/{folder}", ""))
        except FileNotFoundError:
            return Published({})

    def sweep(self, lease: str, keep: Collection[str]) -> None:
        with suppress(OSError):
            for attempt in (self._root / lease).iterdir():
                if attempt.name not in keep:
                    remove(attempt, inside=self._root)
            if not keep:
                (self._root / lease).rmdir()

    def signed_url(self, key: str, seconds: float) -> None:
        return None

    def read(self, key: str, start: int = 0) -> Generator[bytes, None, None]:
        try:
            with (self._root / key).open("rb") as file:
                file.seek(start)
                while chunk := file.read(CHUNK_BYTES):
                    yield chunk
        except FileNotFoundError:
            raise NotFoundError(f"{key} is gone from the disk.") from None

    def sha256(self, key: str) -> str | None:
        return _sha256(f"{self._root}/{key}")

    def export(self, copies: Sequence[tuple[str, str]]) -> None:
        for key, target in copies:
            try:
                os.link(f"{self._root}/{key}", target)
            except FileNotFoundError:
                raise NotFoundError(f"{key} is gone from the disk.") from None
            except OSError:
                shutil.copyfile(self._root / key, target)


@lru_cache(maxsize=20_000)
def _sha256(path: str) -> str | None:
    digest = hashlib.sha256()
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            while chunk := file.read(CHUNK_BYTES):
                digest.update(chunk)
    except FileNotFoundError:
        return None
    return digest.hexdigest()


def _sizes(folder: str, prefix: str) -> dict[str, int]:
    sizes: dict[str, int] = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            # A symbolic link could publish any file on this machine, so it is left out.
            if entry.is_dir(follow_symlinks=False):
                sizes |= _sizes(entry.path, f"{prefix}{entry.name}/")
            elif entry.is_file(follow_symlinks=False):
                sizes[prefix + entry.name] = entry.stat().st_size
    return sizes
