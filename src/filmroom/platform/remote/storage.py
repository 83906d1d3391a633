"""Reading files straight from storage, by signed URLs."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import httpx2

from filmroom.platform.errors import TransferError
from filmroom.platform.remote.retry import (
    Attempts,
    RetryPolicy,
    TransientError,
    describe_network_error,
    is_transient,
    retry_after,
)

_TIMEOUT_SECONDS = 60
_OUTAGE_AFTER_FILES = 4


class Storage:
    """Streams stored files, and resumes a broken stream where it stopped. It sends no token."""

    def __init__(self, client: httpx2.Client, retry: RetryPolicy) -> None:
        self._client = client
        self._retry = retry
        self._failed_in_a_row = 0

    def read(self, url: str, etag: str | None, start: int) -> Generator[bytes, None, None]:
        """Yields the stored bytes from offset `start`, never decoded."""
        # In an outage, retrying each of a thousand files would take hours.
        outage = self._failed_in_a_row >= _OUTAGE_AFTER_FILES
        attempts = Attempts(replace(self._retry, attempts=1) if outage else self._retry)
        while True:
            before = start
            try:
                for chunk in self._stream(url, etag, start):
                    start += len(chunk)
                    yield chunk
                self._failed_in_a_row = 0
                return
            except TransientError as fault:
                if start > before:
                    attempts = Attempts(self._retry)
                if not attempts.pause_after(fault):
                    self._failed_in_a_row += 1
                    raise TransferError(f"Gave up on storage: {fault}.", fault.status) from None

    def _stream(self, url: str, etag: str | None, start: int) -> Iterator[bytes]:
        headers = {"If-Match": etag} if etag else {}
        if start:
            headers["Range"] = f"bytes={start}-"
        try:
            with self._client.stream(
                "GET", url, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True
            ) as response:
                unwanted = _bytes_to_skip(response, start)
                for chunk in response.iter_raw():
                    if len(chunk) > unwanted:
                        yield chunk[unwanted:]
                    unwanted = max(0, unwanted - len(chunk))
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, ValueError):
            raise TransferError("The file's address is not a usable HTTP address.") from None
        except httpx2.RequestError as error:
            raise TransientError(describe_network_error(error)) from None


def _bytes_to_skip(response: httpx2.Response, start: int) -> int:
    """Checks an answer. A store that ignores `Range` sends the file from its beginning."""
    status = response.status_code
    if status == 200:
        return start
    if status == 206 and response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
        return 0
    if is_transient(status):
        raise TransientError(f"HTTP {status}", status, retry_after(response))
    raise TransferError(f"Storage answered HTTP {status}.", status)
