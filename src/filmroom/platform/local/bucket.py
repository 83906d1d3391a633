"""Objects in an S3 bucket."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from filmroom._util.extras import require_extra
from filmroom._util.files import remove
from filmroom.errors import InputError
from filmroom.platform.errors import NotFoundError, PlatformError
from filmroom.platform.local.objects import CHUNK_BYTES, DiskObjects, Published

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")

_ADDRESS = re.compile(r"s3://([a-z0-9][a-z0-9._-]*)((?:/[\w-][\w.=-]*)*)/?", re.ASCII)
_TRANSFERS = 16
_LONGEST_SIGNATURE_SECONDS = 7 * 24 * 3600


class BucketObjects:
    """`Objects` at `s3://BUCKET/PREFIX`. Workspaces are in `scratch` until they are published.

    The keys must be in the environment: without them the client would ask a metadata address.
    """

    def __init__(self, address: str, scratch: Path) -> None:
        if not (parts := _ADDRESS.fullmatch(address)):
            # The message leaves the address out, since someone may have put a key in it.
            raise InputError(
                'Write the setting `objects` as "s3://BUCKET/PREFIX". Keys belong in '
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL."
            )
        self.address = address.rstrip("/")
        self._scratch = DiskObjects(scratch)
        self._obstore = require_extra("obstore", "s3")
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        if endpoint and not re.fullmatch(r"https?://[\w.:\[\]/-]+", endpoint, re.ASCII):
            raise InputError("Write AWS_ENDPOINT_URL as http://HOST:PORT or https://HOST.")
        keys = _keys(self.address)
        with self._plain_errors():
            self._bucket = self._obstore.store.S3Store(
                parts[1],
                prefix=parts[2].strip("/") or None,
                config=keys | ({"endpoint": endpoint} if endpoint else {}),
                client_options={"allow_http": bool(endpoint), "timeout": timedelta(minutes=10)},
                retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=30)},
            )

    def workspace(self, folder: str) -> Path:
        return self._scratch.workspace(folder)

    def publish(self, folder: str) -> Published:
        def upload(name: str) -> tuple[str, str]:
            with (self.workspace(folder) / name).open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
                file.seek(0)
                with self._plain_errors():
                    return self._bucket.put(f"{folder}/{name}", file)["e_tag"], sha256

        sizes = self._scratch.publish(folder).sizes
        digests = dict(zip(sizes, _in_parallel(upload, sizes), strict=True))
        remove(self.workspace(folder), inside=self.workspace(""))
        return Published(sizes, digests)

    def sweep(self, lease: str, keep: Collection[str]) -> None:
        self._scratch.sweep(lease, ())
        with self._plain_errors():
            for folder in self._bucket.list_with_delimiter(lease)["common_prefixes"]:
                if folder.rstrip("/").rpartition("/")[2] not in keep:
                    self._bucket.delete([f["path"] for f in self._bucket.list(folder).collect()])

    def signed_url(self, key: str, seconds: float) -> str:
        lasting = timedelta(seconds=min(seconds, _LONGEST_SIGNATURE_SECONDS))
        with self._plain_errors():
            return str(self._obstore.sign(self._bucket, "GET", key, lasting))

    def read(self, key: str, start: int = 0) -> Generator[bytes, None, None]:
        with self._plain_errors(key):
            if start and start >= self._bucket.head(key)["size"]:
                return
            answer = self._bucket.get(key, options={"range": {"offset": start}} if start else {})
            yield from map(bytes, answer.stream(CHUNK_BYTES))

    def sha256(self, key: str) -> None:
        return None

    def export(self, copies: Sequence[tuple[str, str]]) -> None:
        def download(copy: tuple[str, str]) -> None:
            with Path(copy[1]).open("wb") as file:
                file.writelines(self.read(copy[0]))

        _in_parallel(download, copies)

    @contextmanager
    def _plain_errors(self, key: str | None = None) -> Iterator[None]:
        """The client's own messages can quote a signed request, so only codes are passed on."""
        try:
            yield
        except (self._obstore.exceptions.BaseError, FileNotFoundError) as error:
            found = re.search(r"<Code>(\w+)<", str(error)) or re.search(
                r"status code: (\d{3})", str(error)
            )
            reason = found[1] if found else "no answer"
            if key and isinstance(error, FileNotFoundError) and reason != "NoSuchBucket":
                raise NotFoundError(f"{key} is gone from {self.address}.") from None
            raise PlatformError(
                f"Cannot use {self.address}: {reason}. "
                "Check the bucket, the keys, AWS_REGION and AWS_ENDPOINT_URL."
            ) from None


def _keys(address: str) -> dict[str, str]:
    names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    if missing := [name for name in names if not os.environ.get(name)]:
        raise InputError(f"To use {address}, set {' and '.join(missing)} in the environment.")
    keys = {name: os.environ[name] for name in (*names, "AWS_SESSION_TOKEN") if os.getenv(name)}
    for name, value in keys.items():
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"{name} holds a line break or a character that no key has.")
    return {name.removeprefix("AWS_").lower(): value for name, value in keys.items()}


def _in_parallel(transfer: Callable[[_Item], _Answer], items: Iterable[_Item]) -> list[_Answer]:
    with ThreadPoolExecutor(_TRANSFERS) as threads:
        return list(threads.map(transfer, items))
