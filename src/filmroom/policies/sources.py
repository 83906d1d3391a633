"""The files of policy versions, as the lab's record keeps them."""

import json
from pathlib import Path

from filmroom._util.files import read_bytes, read_json, write_atomically
from filmroom.errors import InputError
from filmroom.wire.programs import Snapshot, SourceFile
from filmroom.wire.snapshots import (
    content_of,
    file_with,
    join_large_files,
    snapshot_digest,
    split_large_files,
)


class StoredSources:
    """One JSON file for each set of files. A large file lies beside them, once, under its hash."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._large: dict[str, SourceFile] = {}

    def keep(self, digest: str, snapshot: Snapshot) -> None:
        """Stores the files, whose hash is `digest`, unless they are there."""
        if self._listing(digest).exists():
            return
        listing, large = split_large_files(snapshot)
        if large:  # git must not convert their line ends
            write_atomically(self._folder / ".gitattributes", "* -text\n")
        for name, file in large.items():
            if not (self._folder / name).exists():
                write_atomically(self._folder / name, content_of(file))
        write_atomically(self._listing(digest), json.dumps(listing, indent=1) + "\n")

    def read(self, digest: str) -> Snapshot:
        """Returns the files with this hash, or raises `InputError` if they have been altered."""
        path = self._listing(digest)
        try:
            snapshot = join_large_files(read_json(path), self._large_file)
        except (AttributeError, KeyError, TypeError):  # the JSON has another shape
            snapshot = {}
        if snapshot_digest(snapshot) != digest:
            raise InputError(
                f"{path}, or a file that it lists, is not as it was stored. Restore it from git."
            )
        return snapshot

    def _listing(self, digest: str) -> Path:
        return self._folder / f"{digest[:20]}.json"

    def _large_file(self, name: str) -> SourceFile:
        if name not in self._large:
            self._large[name] = file_with(read_bytes(self._folder / Path(name).name), False)
        return self._large[name]
