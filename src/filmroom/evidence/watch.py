"""Following batches through the change feed until they end."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filmroom._util.backoff import backoff, with_jitter
from filmroom.errors import InputError
from filmroom.evidence.checkpoint import Checkpoint, Until, Watched, WatchState
from filmroom.evidence.selection import in_groups, manifest_pages, select
from filmroom.platform.errors import (
    ConflictError,
    CursorExpiredError,
    DeadlineError,
    NotFoundError,
    PlatformError,
    UnreachableError,
)
from filmroom.platform.protocol import Platform
from filmroom.wire.artifacts import Category
from filmroom.wire.base import FINAL_STATUSES, MAX_WAIT_SECONDS
from filmroom.wire.episodes import ChangePage, EpisodeChange, EpisodeView

_ENDED = FINAL_STATUSES | {"removed"}
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 8
_MAX_RENEWALS = 3


class FeedRestartError(PlatformError):
    """The feed cannot go on from here: a batch is gone, access changed or the cursor expired."""


@dataclass(frozen=True)
class WatchResult:
    """How the watched batches ended.

    Attributes:
        batches: The status of each batch.
        episodes: How many episodes ended with each status. Removed ones are left out.
        evidence_unavailable: Some of the evidence that was waited for is unavailable.
    """

    batches: dict[str, str]
    episodes: dict[str, int]
    evidence_unavailable: bool

    @property
    def succeeded(self) -> bool:
        """Whether everything completed, with all the evidence that was waited for."""
        statuses = {*self.batches.values(), *self.episodes}
        return statuses <= {"completed"} and not self.evidence_unavailable


def watch(
    platform: Platform,
    batch_ids: Iterable[str],
    on_page: Callable[[ChangePage], None] = lambda page: None,
    *,
    view: EpisodeView = "progress",
    until: Until = "execution",
    include: Sequence[Category] = (),
    checkpoint: Path | None = None,
    reset: bool = False,
    renew: bool = False,
    timeout: float | None = None,
    hold_seconds: float = MAX_WAIT_SECONDS,
    on_progress: Callable[[int, int], None] = lambda ended, known: None,
    on_notice: Callable[[str], None] = lambda notice: None,
    sleep: Callable[[float], None] = time.sleep,
) -> WatchResult:
    """Follows any number of batches until they and all their episodes have ended.

    Args:
        platform: Where they play.
        batch_ids: The batches.
        on_page: Is called with every page, repeats included. A page counts as handled, and reaches
            the checkpoint, only once this has returned.
        view: `results` adds scores, seats and errors to each entry.
        until: `evidence` also waits until the files of `include` are published.
        include: The categories to wait for.
        checkpoint: A file to resume from and to keep up to date.
        reset: Ignore what that file holds.
        renew: Take a new snapshot when the feed cannot go on, rather than raise.
        timeout: The most seconds to take.
        hold_seconds: How long the server may hold a poll.
        on_progress: Is called with the number of episodes that have ended, and the number known.
        on_notice: Is called with a sentence about each problem that is recovered from.
        sleep: Is called in place of `time.sleep`.

    Returns:
        How the batches and their episodes ended.

    Raises:
        DeadlineError: The time ran out. The checkpoint is current.
        FeedRestartError: Only a new snapshot can help, and `renew` is off or did not help.
    """
    if until == "evidence" and not include:
        raise InputError("--until evidence needs --include, to say which files to wait for.")
    state = WatchState(
        server=platform.address,
        ids=select(batch_ids, batches_only=True),
        view=view,
        until=until,
        include=list(include),
    )
    file = Checkpoint(checkpoint) if checkpoint else None
    if file and not reset:
        if (saved := file.load(state)) is None:
            on_notice(f"{checkpoint} is damaged; starting from a new snapshot.")
        state = saved or state
    deadline = None if timeout is None else time.monotonic() + timeout
    return _Watch(
        platform, state, file, on_page, on_progress, on_notice, sleep, deadline, renew, hold_seconds
    ).run()


@dataclass
class _Watch:
    platform: Platform
    state: WatchState
    file: Checkpoint | None
    on_page: Callable[[ChangePage], None]
    on_progress: Callable[[int, int], None]
    on_notice: Callable[[str], None]
    sleep: Callable[[float], None]
    deadline: float | None
    renew: bool
    hold_seconds: float

    def __post_init__(self) -> None:
        self._groups = in_groups(self.state.ids)
        self._batches: dict[str, str] = {}
        self._changes = 0
        self._renewals = 0
        self._pauses = backoff(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
        self._start_from(self.state)

    def run(self) -> WatchResult:
        try:
            return self._poll_until_done()
        finally:
            if self.file and self._batches:
                self.file.save(self.state)

    def _start_from(self, state: WatchState) -> None:
        self.state = state
        # Kept beside the state, so that asking "are we done?" does not grow with the batch.
        self._playing: set[str] = set()
        self._unsealed: set[str] = set()
        for episode_id, episode in state.episodes.items():
            self._track(episode_id, episode)

    def _poll_until_done(self) -> WatchResult:
        long_poll = False
        while True:
            changes, began = self._changes, time.monotonic()
            try:
                advised = max(self._drain(group, long_poll) for group in range(len(self._groups)))
                if result := self._result():
                    return result
            except FeedRestartError as error:
                self._renew(error)
                self._pause(next(self._pauses))
                continue
            except UnreachableError as error:
                if not self._batches:
                    raise  # It has never answered, so the address is the likelier cause.
                self.on_notice(f"{error} Still watching.")
                self._pause(next(self._pauses))
                continue
            if self._changes > changes:
                self._pauses = backoff(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
                least = 0.0 if len(self._groups) == 1 else 1.0
            else:
                # The time for which the server held the poll counts towards the pause.
                least = next(self._pauses) - (time.monotonic() - began)
            if long_poll:
                self._pause(max(with_jitter(advised), least))
            long_poll = True

    def _drain(self, group: int, long_poll: bool) -> int:
        """Reads a group's pages until no more wait. Returns the seconds that it asks to pause."""
        # A long poll for one group would delay the changes of the others.
        wait = self.hold_seconds if long_poll and len(self._groups) == 1 else 0
        while True:
            cursor = self.state.cursor_of(group)
            page = self._ask(group, cursor, min(wait, self._time_left()))
            self.on_page(page)
            changes = sum(map(self._apply, page.entries))
            self._changes += changes
            self._batches.update((batch.id, batch.status) for batch in page.batches)
            self.state.advance(group, page.next_cursor)
            if self.file:
                self.file.note(self.state, changes)
            known = len(self.state.episodes)
            self.on_progress(known - len(self._playing), known)
            if not page.has_more:
                return page.poll_after_seconds
            if page.next_cursor == cursor and not changes:
                self._pause(next(self._pauses))
            wait = 0

    def _ask(self, group: int, cursor: str | None, wait: float) -> ChangePage:
        try:
            page = self.platform.changes(
                self._groups[group],
                view=self.state.view,
                cursor=cursor,
                wait_seconds=wait,
                deadline=self.deadline,
            )
        except (NotFoundError, ConflictError, CursorExpiredError) as error:
            raise FeedRestartError(str(error)) from None
        if cursor and page.phase == "changes":
            self._renewals = 0
        return page

    def _apply(self, change: EpisodeChange) -> bool:
        """Records one entry, and returns whether it changed anything."""
        known = self.state.episodes.get(change.id)
        if known and change.revision < known.revision:
            return False
        episode = None if change.removed else change.episode
        now = Watched(
            revision=change.revision,
            status=episode.status if episode else "removed",
            evidence_state=episode.evidence_state if episode else "sealed",
        )
        self.state.episodes[change.id] = now
        self._track(change.id, now)
        return now != known

    def _track(self, episode_id: str, episode: Watched) -> None:
        for ids, belongs in (
            (self._playing, episode.status not in _ENDED),
            (self._unsealed, episode.evidence_state != "sealed"),
        ):
            (ids.add if belongs else ids.discard)(episode_id)

    def _result(self) -> WatchResult | None:
        if self._playing or any(self._batches.get(id) not in _ENDED for id in self.state.ids):
            return None
        unavailable = False
        if self.state.until == "evidence":
            # One early reading of the manifest may be what makes the hosted service seal.
            if self._unsealed and self.state.inventory_requested:
                return None
            states = self._manifest_states()
            if self._unsealed or "pending" in states:
                return None
            unavailable = "unavailable" in states
        counts = Counter(episode.status for episode in self.state.episodes.values())
        del counts["removed"]
        return WatchResult(dict(self._batches), dict(counts), unavailable)

    def _manifest_states(self) -> set[str]:
        states: set[str] = set()
        ids, include = self.state.ids, self.state.include
        for page in manifest_pages(self.platform, ids, include, deadline=self.deadline):
            self._time_left()
            states.update(entry.state for entry in page.entries)
            states.update("unavailable" for _ in page.unavailable_ids)
        self.state.inventory_requested = True
        return states

    def _renew(self, error: FeedRestartError) -> None:
        self._renewals += 1
        if not self.renew or self._renewals > _MAX_RENEWALS:
            raise error
        if self.state.cursor:
            self.on_notice(f"Taking a new snapshot: {error}")
        self._start_from(self.state.blank())

    def _pause(self, seconds: float) -> None:
        if seconds <= 0:
            return
        if seconds >= self._time_left():
            raise DeadlineError("The next poll would come after the deadline.")
        self.sleep(seconds)

    def _time_left(self) -> float:
        left = math.inf if self.deadline is None else self.deadline - time.monotonic()
        if left <= 0:
            raise DeadlineError("The deadline came before the batches ended.")
        return left
