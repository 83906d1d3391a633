"""Downloading and verifying one file, into the official CLI's folder layout."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from pydantic import ValidationError

from filmroom.platform.errors import TransferError
from filmroom.platform.protocol import Platform
from filmroom.wire.artifacts import ManifestEntry, Receipt, ReceiptState

_RECEIPT_NAME = "download.json"
_PARTIAL_FOLDER = ".partial"
_OFFICIAL_DRAFT = re.compile(r"tmp[a-z0-9_]{8}")
_MD5_ETAG = re.compile(r'"?([0-9a-f]{32})"?')
_ATTEMPTS = 3


def is_plain_name(name: str) -> bool:
    """Whether a name from a server is safe to use as one component of a path."""
    plain = name.isprintable() and not {"/", "\\"} & set(name)
    return plain and name not in ("", ".", "..") and len(name.encode()) <= 200


def receipt_for(entry: ManifestEntry, state: ReceiptState, status: int | None = None) -> Receipt:
    """Returns a receipt for an entry's file. It leaves out the URL, which may be signed."""
    return Receipt(
        episode_request_id=entry.episode_request_id,
        artifact_id=entry.artifact_id,
        version=entry.version,
        filename=entry.filename,
        encoding=entry.encoding,
        state=state,
        http_status=status,
    )


def folder_name(entry: ManifestEntry) -> str:
    """Returns the folder name for one version of one file."""
    return hashlib.sha256(f"{entry.artifact_id}:{entry.version}".encode()).hexdigest()


class Transfers:
    """Fetches ready entries. Threads may fetch different entries at once.

    A file grows in `.partial/` under a name that pins its version, so a later run can resume
    after a kill. Nothing is synced to disk: each run checks every file against its hash.
    """

    def __init__(self, platform: Platform, directory: Path) -> None:
        self._platform = platform
        self._directory = directory
        self._partials = directory / _PARTIAL_FOLDER
        self._etags_are_hashes = True

    def fetch(self, entry: ManifestEntry, logged: Receipt | None) -> Receipt:
        """Fetches a ready entry's file, unless an intact copy is here, and returns its receipt.

        Args:
            entry: The file.
            logged: Its last receipt in the log, used if the receipt beside the file is damaged.

        Raises:
            TransferError: The file could not be downloaded.
        """
        if not is_plain_name(entry.filename) or entry.filename.lower() == _RECEIPT_NAME:
            raise TransferError(f"The server names a file {entry.filename!r}, which is not safe.")
        if entry.version is None or (entry.inline_json is None and entry.size is None):
            raise TransferError(f"The manifest lacks the version or size of {entry.filename}.")
        folder = self._directory / folder_name(entry)
        if folder.exists() and (intact := self._verified(entry, folder, logged)):
            return intact
        self._partials.mkdir(exist_ok=True)
        partial = self._partials / folder.name
        receipt = _completed(entry, *self._fetch_checked(entry, partial))
        folder.mkdir(exist_ok=True)
        partial.replace(folder / entry.filename)
        self._write_receipt(folder, receipt)
        return receipt

    def remove_partials(self, keep: Collection[str]) -> None:
        """Removes the partial files, except those that are named in `keep` and are not empty."""
        if self._partials.is_dir():
            for partial in self._partials.iterdir():
                if partial.name not in keep or not partial.stat().st_size:
                    partial.unlink()
            with suppress(OSError):
                self._partials.rmdir()

    def _verified(
        self, entry: ManifestEntry, folder: Path, logged: Receipt | None
    ) -> Receipt | None:
        for path in folder.iterdir():
            if path.name != entry.filename and _OFFICIAL_DRAFT.fullmatch(path.name):
                path.unlink()
        file = folder / entry.filename
        if not file.is_file():
            return None
        found = _completed(entry, file.stat().st_size, _hash_of(file, "sha256"))
        if entry.sha256 not in (None, found.sha256):
            return None
        with suppress(OSError, ValidationError):
            if Receipt.model_validate_json((folder / _RECEIPT_NAME).read_bytes()) == found:
                return found
        if found != logged and entry.sha256 is None:
            return None
        self._write_receipt(folder, found)
        return found

    def _fetch_checked(self, entry: ManifestEntry, partial: Path) -> tuple[int, str]:
        """Fills the partial file with bytes that pass every check the manifest allows."""
        earlier = None
        for _ in range(_ATTEMPTS):
            size, sha256 = self._fill(entry, partial)
            if entry.inline_json is not None:
                return size, sha256
            if size == entry.size and entry.sha256 in (None, sha256):
                if entry.sha256 or self._fits_etag(entry, partial):
                    return size, sha256
                if sha256 == earlier:
                    # Two downloads agree, so this store's ETags only look like hashes.
                    self._etags_are_hashes = False
                    return size, sha256
            earlier = sha256
            partial.unlink()
        raise TransferError(f"{entry.filename} keeps arriving with the wrong size or hash.")

    def _fits_etag(self, entry: ManifestEntry, partial: Path) -> bool:
        # S3 tags an object with its MD5, unless it came in parts or is encrypted with KMS.
        tag = _MD5_ETAG.fullmatch(entry.etag or "") if self._etags_are_hashes else None
        return tag is None or tag[1] == _hash_of(partial, "md5")

    def _fill(self, entry: ManifestEntry, partial: Path) -> tuple[int, str]:
        with open(partial, "a+b", opener=_private) as file:
            if entry.inline_json is not None:
                file.truncate(0)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256") if file.peek(1) else hashlib.sha256()
            for chunk in self._rest(entry, file.tell()):
                file.write(chunk)
                digest.update(chunk)
            return file.tell(), digest.hexdigest()

    def _rest(self, entry: ManifestEntry, have: int) -> Iterator[bytes]:
        if entry.inline_json is not None:
            yield json.dumps(entry.inline_json, sort_keys=True).encode()
        elif have < (size := entry.size or 0):
            with closing(self._platform.read(entry, have)) as chunks:
                for chunk in chunks:
                    yield chunk
                    if (have := have + len(chunk)) > size:
                        return  # More than was promised must not fill the disk.

    def _write_receipt(self, folder: Path, receipt: Receipt) -> None:
        self._partials.mkdir(exist_ok=True)
        draft = self._partials / f"{folder.name}.json"
        with open(draft, "wb", opener=_private) as file:
            file.write(receipt.model_dump_json().encode())
        draft.replace(folder / _RECEIPT_NAME)


def _completed(entry: ManifestEntry, size: int, sha256: str) -> Receipt:
    place = {"path": f"{folder_name(entry)}/{entry.filename}", "size": size, "sha256": sha256}
    return receipt_for(entry, "completed").model_copy(update=place)


def _hash_of(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return digest.hexdigest()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
