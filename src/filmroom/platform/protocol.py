"""What may be asked of any platform."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, Protocol
from uuid import UUID

from filmroom.wire.artifacts import (
    ArtifactKind,
    Category,
    ManifestEntry,
    ManifestPage,
    SeatEvidence,
)
from filmroom.wire.base import MAX_PAGE
from filmroom.wire.batches import BatchDetail, BatchPage
from filmroom.wire.catalog import Coworld
from filmroom.wire.episodes import BulkPage, ChangePage, EpisodeRow, EpisodeView, SummaryPage


class Platform(Protocol):
    """A place that plays batches of episodes and keeps their evidence, as one user sees it.

    Access: a private batch and its episodes exist only for the user who made it. A seat's log
    and artifact go only to the owner of the policy in that seat.

    Errors: every refusal is a `PlatformError`, of the same kind on every platform. Faults that
    may pass are retried inside each call, a bounded number of times.

    Concurrency: any thread may call any method at any time.

    Selections: `ids` holds 1 to 50 ids, all of batches or all of episodes. A cursor is opaque,
    and belongs to the call and selection that gave it. A `deadline` is a reading of
    `time.monotonic()`; a call that would outlast it raises `DeadlineError`.
    """

    @property
    def address(self) -> str:
        """What tells this platform from others, in messages and checkpoints."""
        ...

    def create_batch(self, body: Mapping[str, Any]) -> BatchDetail:
        """Queues the batch that a Coworld create body describes, once however often it is retried.

        A body with an `idempotency_key` that this user has sent before returns the earlier batch.
        """
        ...

    def batches(
        self, *, mine: bool = False, limit: int = 50, cursor: str | None = None
    ) -> BatchPage:
        """One page of the visible batches, the newest first."""
        ...

    def batch(self, batch_id: str) -> BatchDetail:
        """A batch with its episodes."""
        ...

    def cancel(self, batch_id: str) -> BatchDetail:
        """Stops an own batch and keeps its finished episodes. Cancelling again changes nothing.

        Raises:
            ConflictError: The batch has already completed or failed.
        """
        ...

    def episodes(
        self,
        ids: Sequence[str],
        *,
        view: EpisodeView = "progress",
        statuses: Sequence[str] = (),
        limit: int = MAX_PAGE,
        cursor: str | None = None,
    ) -> BulkPage:
        """One page of the selected episodes. Unknown ids are listed in it, and raise nothing."""
        ...

    def changes(
        self,
        batch_ids: Sequence[str],
        *,
        view: EpisodeView = "progress",
        cursor: str | None = None,
        wait_seconds: float = 0,
        deadline: float | None = None,
    ) -> ChangePage:
        """The next page of the feed: without a cursor a snapshot, and from then on what changed.

        The latest state of every episode arrives at least once; states in between may be left
        out. With nothing to tell, the call waits up to `wait_seconds` (at most 25) for news.

        Raises:
            NotFoundError: A batch is unknown or hidden.
            ConflictError: The cursor is from another selection, user or store.
            CursorExpiredError: The cursor is too old.
        """
        ...

    def manifest(
        self,
        ids: Sequence[str],
        include: Sequence[Category],
        *,
        agents: Sequence[int] = (),
        cursor: str | None = None,
        deadline: float | None = None,
    ) -> ManifestPage:
        """One page of the selected episodes' files. One `version` of a file never changes.

        `agents` narrows the two player categories to those seats.
        """
        ...

    def read(self, entry: ManifestEntry, start: int = 0) -> Generator[bytes, None, None]:
        """The stored bytes of a ready entry from offset `start`, compressed if stored so.

        Raises:
            TransferError: The file could not be read to its end. What came before is good.
        """
        ...

    def episode(self, episode_id: str) -> EpisodeRow:
        """One episode."""
        ...

    def artifact(self, episode_id: str, kind: ArtifactKind) -> bytes:
        """One of the files that belong to the whole episode."""
        ...

    def readable_seats(self, episode_id: str) -> list[SeatEvidence]:
        """The seats whose log and artifact this user may read."""
        ...

    def player_log(self, episode_id: str, seat: int) -> bytes:
        """What the policy in an own seat printed."""
        ...

    def player_artifact(self, episode_id: str, seat: int) -> bytes:
        """The zip that the policy in an own seat left."""
        ...

    def policy_version_id(self, ref: str) -> UUID:
        """The id of an own `name`, `name:vN` or `name:N`. A UUID, anyone's, stands for itself."""
        ...

    def policy_episodes(
        self, version_id: UUID, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        """One page of the visible episodes in which a policy version sat, the newest first."""
        ...

    def round_episodes(
        self, round_id: str, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        """One page of a round's visible episodes, the newest first."""
        ...

    def coworld(self, coworld_id: str) -> Coworld:
        """A game and its manifest."""
        ...

    def close(self) -> None:
        """Lets go of connections and files."""
        ...
