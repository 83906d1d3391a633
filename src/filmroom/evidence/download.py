"""Downloading evidence into a folder that the official CLI can also fill and resume."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import NamedTuple, Self

from filelock import FileLock, Timeout

from filmroom.errors import FilmroomError, InputError
from filmroom.evidence.receipts import LOG_NAME, ReceiptLog
from filmroom.evidence.selection import manifest_pages
from filmroom.evidence.transfer import Transfers, folder_name, receipt_for
from filmroom.platform.errors import TransferError
from filmroom.platform.protocol import Platform
from filmroom.wire.artifacts import Category, ManifestEntry, Receipt, SelectorReceipt
from filmroom.wire.base import MAX_PAGE

MAX_CONCURRENCY = 16

_MOST_FAILED_REFRESHES = 3


class DownloadedFile(NamedTuple):
    """The outcome of one file's download. `problem` says why it failed, if it did."""

    category: Category
    seat: int | None
    receipt: Receipt
    problem: str | None = None

    @property
    def is_settled(self) -> bool:
        """Whether it is here, or is known never to have existed."""
        return self.receipt.state in ("completed", "not_produced")


@dataclass
class Download:
    """The files of a download, and which selected ids are unknown or hidden."""

    files: list[DownloadedFile] = field(default_factory=list)
    unavailable_ids: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        """Whether nothing that was asked for is missing."""
        return not self.unavailable_ids and all(file.is_settled for file in self.files)


class Downloader:
    """Locks a download folder, as a context manager, for any number of `fetch` calls.

    A file that is already there is checked against its hash and not fetched again. Each file is
    recorded as it arrives, so an error or a kill loses nothing.

    Args:
        platform: Where the files are.
        directory: The folder. One process at a time may use it.
        include: The categories to fetch.
        agents: Narrows the player categories to these seats.
        concurrency: How many files to download at once.
        on_progress: Is called with the number of files done, and the number known so far.
    """

    def __init__(
        self,
        platform: Platform,
        directory: Path,
        include: Sequence[Category],
        *,
        agents: Sequence[int] = (),
        concurrency: int = 4,
        on_progress: Callable[[int, int], None] = lambda done, known: None,
    ) -> None:
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise InputError(f"The concurrency must be from 1 to {MAX_CONCURRENCY}.")
        self.platform = platform
        self.directory = directory
        self.include = list(dict.fromkeys(include))
        self._agents = agents
        self._concurrency = concurrency
        self._on_progress = on_progress
        self._transfers = Transfers(platform, directory)
        self._resumable: set[str] = set()
        self._done = self._known = 0
        self._recording = threading.Lock()

    @property
    def receipts(self) -> Path:
        """The path of the log that records each file's outcome."""
        return self.directory / LOG_NAME

    def __enter__(self) -> Self:
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the folder {self.directory}: {error.strerror}."
            ) from None
        self._lock = FileLock(self.directory / ".lock")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise FilmroomError(
                f"Another download is filling {self.directory}. Wait for it, or use another folder."
            ) from None
        self._log = ReceiptLog(self.directory)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        try:
            self._log.close()
            if kind is None:
                self._transfers.remove_partials(self._resumable)
        finally:
            self._lock.release()

    def fetch(self, ids: Sequence[str]) -> Download:
        """Fetches the files of any number of batches, or of episodes."""
        download = Download()
        stale = self._download(self._list(ids, download), download)
        failed_refreshes = 0
        while stale and failed_refreshes < _MOST_FAILED_REFRESHES:
            before = len(stale)
            stale = self._download(self._refreshed(stale, download), download)
            failed_refreshes = 0 if len(stale) < before else failed_refreshes + 1
        for entry, error in stale.values():
            self._fail(entry, error, download)
        return download

    def _list(self, ids: Sequence[str], download: Download) -> Iterator[ManifestEntry]:
        seen: set[str] = set()
        for page in manifest_pages(self.platform, ids, self.include, agents=self._agents):
            for selector in page.unavailable_ids:
                if selector not in download.unavailable_ids:
                    download.unavailable_ids.append(selector)
                    self._log.add(SelectorReceipt(id=selector))
            entries = {each.artifact_id: each for each in page.entries}
            fresh = [entry for artifact_id, entry in entries.items() if artifact_id not in seen]
            seen.update(entries)
            self._known += len(fresh)
            yield from fresh

    def _refreshed(self, stale: "_Stale", download: Download) -> Iterator[ManifestEntry]:
        """New entries for files whose links no longer work."""
        ids = sorted({entry.episode_request_id for entry, _ in stale.values()})
        wanted = dict(stale)
        for page in manifest_pages(self.platform, ids, self.include, agents=self._agents):
            yield from (entry for entry in page.entries if wanted.pop(entry.artifact_id, None))
        for entry, error in wanted.values():
            self._fail(entry, error, download)

    def _download(self, entries: Iterable[ManifestEntry], download: Download) -> "_Stale":
        """Downloads each entry, and returns those whose link no longer works."""
        stale: _Stale = {}

        def download_one(entry: ManifestEntry) -> None:
            if entry.state != "ready":
                self._record(entry, receipt_for(entry, entry.state), download)
                return
            try:
                receipt = self._transfers.fetch(entry, self._log.current(entry.artifact_id))
            except TransferError as error:
                if error.link_is_stale:
                    stale[entry.artifact_id] = (entry, error)
                else:
                    self._fail(entry, error, download)
            else:
                self._record(entry, receipt, download)

        _in_threads(download_one, entries, self._concurrency)
        return stale

    def _fail(self, entry: ManifestEntry, error: TransferError, download: Download) -> None:
        self._resumable.add(folder_name(entry))
        self._record(entry, receipt_for(entry, "failed", error.http_status), download, str(error))

    def _record(
        self, entry: ManifestEntry, receipt: Receipt, download: Download, problem: str | None = None
    ) -> None:
        self._log.add(receipt)
        with self._recording:
            download.files.append(DownloadedFile(entry.category, entry.position, receipt, problem))
            self._done += 1
            self._on_progress(self._done, self._known)


_Stale = dict[str, tuple[ManifestEntry, TransferError]]


def _in_threads(
    download_one: Callable[[ManifestEntry], None], entries: Iterable[ManifestEntry], threads: int
) -> None:
    """Passes entries through one queue, so that a slow file holds up only its own thread.

    The queue holds one page, which keeps links from expiring while they wait. The threads are
    daemons, unlike an executor's, so that Ctrl-C does not wait for a stalled read.
    """
    waiting: queue.Queue[ManifestEntry | None] = queue.Queue(MAX_PAGE)
    errors: list[BaseException] = []

    def work() -> None:
        while (entry := waiting.get()) is not None:
            try:
                if not errors:
                    download_one(entry)
            except BaseException as error:
                errors.append(error)

    workers = [threading.Thread(target=work, daemon=True) for _ in range(threads)]
    for worker in workers:
        worker.start()
    listing_error = None
    try:
        try:
            for entry in entries:
                if errors:
                    break
                waiting.put(entry)
        except Exception as error:
            listing_error = error  # What was listed before is still worth having.
        for _ in workers:
            waiting.put(None)
        for worker in workers:
            worker.join()
    except BaseException as interrupt:
        errors.append(interrupt)
        raise
    if first := (errors[0] if errors else listing_error):
        raise first
