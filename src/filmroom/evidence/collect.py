"""Evidence as it becomes ready: watching, downloading and unpacking in one go."""

import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from filmroom._util.files import parse_json
from filmroom.errors import FilmroomError, InputError
from filmroom.evidence.download import MAX_CONCURRENCY, Download, DownloadedFile, Downloader
from filmroom.evidence.selection import episode_pages, in_groups, select
from filmroom.evidence.unpack import unpack
from filmroom.evidence.watch import watch
from filmroom.platform.errors import DeadlineError, ForbiddenError, NotFoundError, RejectedError
from filmroom.platform.protocol import Platform
from filmroom.platform.refs import BATCH_PREFIX
from filmroom.wire.artifacts import CATEGORIES, Category
from filmroom.wire.base import FINAL_STATUSES, MAX_WAIT_SECONDS
from filmroom.wire.episodes import BulkEntry, ChangePage, EpisodeRow

UNPACKED_NAME = "episodes"

_FEWEST_FOR_A_BATCH_READ = 10
_EPISODES_AT_ONCE = 200
_REPLICA_LAG_SECONDS = 2
_SHORT_POLL_SECONDS = 5
_UNKNOWN = "it is unknown or private"


@dataclass
class Collected:
    """The episodes that were unpacked, and why each other selected id was not."""

    folders: list[Path] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)


def collect(
    platform: Platform,
    ids: Iterable[str],
    directory: Path,
    on_episodes: Callable[[list[Path]], None] = lambda folders: None,
    *,
    include: Sequence[Category] = CATEGORIES,
    skip: Container[str] = (),
    concurrency: int = MAX_CONCURRENCY,
    timeout: float | None = None,
    on_progress: Callable[[int, int], None] = lambda done, known: None,
    on_notice: Callable[[str], None] = lambda notice: None,
    on_wait: Callable[[], None] | None = None,
) -> Collected:
    """Turns batches or episodes into one folder per episode, like `LocalPlatform.export`.

    Batches are followed to their end, with a new snapshot whenever the feed needs one. Episodes
    named by their own ids are not waited for. Failed episodes are collected too. Calling
    again with the same directory fetches only what is missing.

    Args:
        platform: Where they play. A local one needs a worker meanwhile: see `working`.
        ids: Any number of batch ids, or of episode ids.
        directory: The download folder. Episodes appear in its `episodes/<episode id>`.
        on_episodes: Is called with the folders of newly finished episodes, in the calling thread.
        include: The categories to fetch.
        skip: Episodes that the caller already has.
        concurrency: How many files to download at once.
        timeout: The most seconds to wait for batches.
        on_progress: Is called with the number of files done, and the number known so far.
        on_notice: Is called with a sentence about each problem that is recovered from.
        on_wait: Is called every few seconds while episodes are still to come. It may raise.

    Returns:
        The episodes' folders, and the reason for each selected id that has none.

    Raises:
        DeadlineError: The time ran out. `on_episodes` has had the episodes that ended before.
    """
    collected = Collected()
    selected = select(ids)
    rows = _Rows(platform)
    tried: dict[str, BulkEntry] = {}
    with Downloader(
        platform, directory, include, concurrency=concurrency, on_progress=on_progress
    ) as downloader:

        def take(entries: list[BulkEntry]) -> None:
            wanted = [entry for entry in entries if entry.id not in skip]
            played = [entry for entry in wanted if entry.status in ("completed", "failed")]
            collected.missing |= {entry.id: f"it is {entry.status}" for entry in wanted}
            tried.update((entry.id, entry) for entry in played)
            for start in range(0, len(played), _EPISODES_AT_ONCE):
                group = played[start : start + _EPISODES_AT_ONCE]
                download = downloader.fetch([entry.id for entry in group])
                if folders := _unpack_episodes(group, download, rows, directory, collected):
                    on_episodes(folders)

        if not selected[0].startswith(BATCH_PREFIX):
            for page in episode_pages(platform, selected):
                collected.missing |= dict.fromkeys(page.unavailable_ids, _UNKNOWN)
                take(page.entries)
            return collected
        collected.missing |= dict.fromkeys(_unknown_batches(platform, selected), _UNKNOWN)
        if batch_ids := [each for each in selected if each not in collected.missing]:
            _follow(platform, batch_ids, include, take, timeout, on_notice, on_wait)
            # A file may still have been on its way when its episode was sealed.
            take([entry for entry in tried.values() if entry.id in collected.missing])
    return collected


def fetch_as_played(
    downloader: Downloader,
    batch_ids: Sequence[str],
    *,
    timeout: float | None = None,
    on_notice: Callable[[str], None] = lambda notice: None,
) -> bool:
    """Fetches each episode's files as it ends. Returns whether all ended before the time-out.

    Unknown batches are skipped. A `fetch` of the batches afterwards tells what is missing.
    """

    def fetch(entries: list[BulkEntry]) -> None:
        downloader.fetch([entry.id for entry in entries])

    platform = downloader.platform
    if known := set(batch_ids) - set(_unknown_batches(platform, batch_ids)):
        try:
            _follow(platform, known, downloader.include, fetch, timeout, on_notice)
        except DeadlineError:
            return False
    return True


def _follow(
    platform: Platform,
    batch_ids: Iterable[str],
    include: Sequence[Category],
    on_sealed: Callable[[list[BulkEntry]], None],
    timeout: float | None,
    on_notice: Callable[[str], None],
    on_wait: Callable[[], None] | None = None,
) -> None:
    """Watches batches until their evidence is published, renewing the snapshot as needed.

    `on_sealed` gets each episode once when it has ended and is sealed, and again only if it is
    played again.
    """
    reported: dict[str, tuple[int, str]] = {}

    def on_page(page: ChangePage) -> None:
        sealed = []
        for change in page.entries:
            entry, earlier = change.episode, reported.get(change.id)
            if entry is None or (earlier and change.revision < earlier[0]):
                continue
            if entry.status not in FINAL_STATUSES or entry.evidence_state != "sealed":
                reported.pop(change.id, None)
                continue
            reported[change.id] = (change.revision, entry.status)
            if earlier is None or earlier[1] != entry.status:
                sealed.append(entry)
        if sealed:
            on_sealed(sealed)
        if on_wait and len(reported) < sum(batch.episode_count for batch in page.batches):
            on_wait()

    watch(
        platform,
        batch_ids,
        on_page,
        until="evidence",
        include=include,
        renew=True,
        timeout=timeout,
        hold_seconds=_SHORT_POLL_SECONDS if on_wait else MAX_WAIT_SECONDS,
        on_notice=on_notice,
    )


def unpack_download(
    platform: Platform, entries: Sequence[BulkEntry], download: Download, directory: Path
) -> Collected:
    """Makes `directory/episodes/<episode id>` for each played episode whose files all came."""
    collected = Collected()
    played = [entry for entry in entries if entry.status in ("completed", "failed")]
    _unpack_episodes(played, download, _Rows(platform), directory, collected)
    return collected


def _unknown_batches(platform: Platform, batch_ids: Sequence[str]) -> list[str]:
    def unknown(ids: Sequence[str]) -> list[str]:
        pages = (platform.episodes(group, limit=1) for group in in_groups(ids))
        return [each for page in pages for each in page.unavailable_ids]

    if unlisted := unknown(batch_ids):
        time.sleep(_REPLICA_LAG_SECONDS)  # The hosted service can be slow to list a new batch.
    return unknown(unlisted)


class _Rows:
    """Gets the rows of finished episodes, from their batch where that saves requests."""

    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self._prefetched: dict[str, EpisodeRow] = {}

    def prefetch(self, entries: Iterable[BulkEntry]) -> None:
        needed: dict[str | None, int] = defaultdict(int)
        for entry in entries:
            needed[entry.experience_request_id] += entry.id not in self._prefetched
        for batch_id, count in needed.items():
            if batch_id and count >= _FEWEST_FOR_A_BATCH_READ:
                rows = self.platform.batch(batch_id).episodes
                self._prefetched |= {row.id: row for row in rows if row.status in FINAL_STATUSES}

    def take(self, entry: BulkEntry) -> EpisodeRow:
        row = self._prefetched.pop(entry.id, None)
        if row is None or row.status != entry.status:
            row = self.platform.episode(entry.id)
        return row.model_copy(update={"experience_request_id": entry.experience_request_id})


def _player_status(platform: Platform, episode_id: str) -> bytes | None:
    """How each seat's process ended. No manifest lists this file, and many episodes have none."""
    try:
        status = platform.artifact(episode_id, "player-status")
        # It only explains an episode, so one that cannot be read must not cost the episode.
        return status if isinstance(parse_json(status, episode_id), dict) else None
    except (NotFoundError, ForbiddenError, RejectedError, InputError):
        return None


def _unpack_episodes(
    entries: Sequence[BulkEntry],
    download: Download,
    rows: _Rows,
    directory: Path,
    collected: Collected,
) -> list[Path]:
    files: dict[str, list[DownloadedFile]] = defaultdict(list)
    for file in download.files:
        files[file.receipt.episode_request_id].append(file)
    rows.prefetch(entries)
    with ThreadPoolExecutor(MAX_CONCURRENCY) as threads:
        ids = [entry.id for entry in entries]
        fetched = threads.map(partial(_player_status, rows.platform), ids)
        statuses = dict(zip(ids, fetched, strict=True))
    folders = []
    for entry in entries:
        # What is `unavailable` will never come, so the episode is worth having without it.
        late = [file for file in files[entry.id] if file.receipt.state in ("pending", "failed")]
        if entry.id in download.unavailable_ids:
            collected.missing[entry.id] = _UNKNOWN
        elif late:
            receipt = late[0].receipt
            collected.missing[entry.id] = late[0].problem or f"its {receipt.filename} is pending"
        else:
            row = rows.take(entry)
            try:
                into, status = directory / UNPACKED_NAME, statuses[entry.id]
                folders.append(unpack(row, files[entry.id], directory, into, status))
                collected.missing.pop(entry.id, None)
            except FilmroomError as error:
                collected.missing[entry.id] = str(error)
    collected.folders += folders
    return folders
