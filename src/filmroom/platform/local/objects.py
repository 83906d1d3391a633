"""The object store: where each episode's files are kept."""

import hashlib
import os
import shutil
from collections.abc import Generator, Iterable
from functools import lru_cache
from pathlib import Path

from filmroom.platform.errors import NotFoundError

_CHUNK_BYTES = 1 << 18


class DiskObjects:
    """Episode files on this machine's disk. Nothing else in the platform knows where they are.

    A runner fills an episode's workspace and `publish` closes it. From then on its files never
    change. A name is a relative path with forward slashes, as `publish` gave it.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._uri = root.as_uri()

    def workspace(self, episode_id: str) -> Path:
        """The folder for a runner to fill. Here it is the final place, so nothing is copied."""
        return self._root / episode_id

    def publish(self, episode_id: str) -> dict[str, int]:
        """Keeps what the runner left, and returns each file's size by name."""
        try:
            return _sizes(f"{self._root}/{episode_id}", "")
        except FileNotFoundError:
            return {}

    def discard(self, episode_id: str) -> None:
        """Removes what an attempt left that will not count."""
        shutil.rmtree(self.workspace(episode_id), ignore_errors=True)

    def link(self, episode_id: str, name: str) -> str:
        """An address for a file, good on this machine."""
        return f"{self._uri}/{episode_id}/{name}"

    def read(self, episode_id: str, name: str, start: int = 0) -> Generator[bytes, None, None]:
        """A file's bytes from offset `start`."""
        try:
            with (self._root / episode_id / name).open("rb") as file:
                file.seek(start)
                while chunk := file.read(_CHUNK_BYTES):
                    yield chunk
        except FileNotFoundError:
            raise NotFoundError(f"{name} of {episode_id} is gone from the disk.") from None

    def sha256(self, episode_id: str, name: str, version: str) -> str | None:
        """The hash of one version of a file, or None if it is gone."""
        return _sha256(self._root / episode_id / name, version)

    def export(self, episode_id: str, names: Iterable[str], folder: Path) -> None:
        """Puts the named files in a new folder, as hard links where the disk allows."""
        made = {""}
        for name in names:
            # Paths are joined as text: this runs for every file of every episode.
            source, target = f"{self._root}/{episode_id}/{name}", f"{folder}/{name}"
            parent = name.rpartition("/")[0]
            if parent not in made:
                (folder / parent).mkdir(parents=True, exist_ok=True)
                made.add(parent)
            try:
                os.link(source, target)
            except OSError:
                shutil.copyfile(source, target)


@lru_cache(maxsize=20_000)
def _sha256(path: Path, _version: str) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None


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
