"""The interface that the local platform and the remote one share."""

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

    Errors: every refusal is a `PlatformError`, of the same kind on every platform. Temporary
    faults are retried inside each call, a bounded number of times.

    Concurrency: any thread may call any method at any time.

    Selections: `ids` holds 1 to 50 ids, all of batches or all of episodes. A cursor is opaque,
    and belongs to the call and selection that gave it. A `deadline` is a reading of
    `time.monotonic()`; a call that would outlast it raises `DeadlineError`.
    """

    @property
    def address(self) -> str:
        """The URL that identifies this platform, in messages and checkpoints."""
        ...

    def create_batch(self, body: Mapping[str, Any]) -> BatchDetail:
        """Queues the batch that a Coworld create body describes, once however often it is retried.

        A body with an `idempotency_key` that this user has sent before returns the earlier batch.
        """
        ...

    def batches(
        self, *, mine: bool = False, limit: int = 50, cursor: str | None = None
    ) -> BatchPage:
        """Returns one page of the visible batches, the newest first."""
        ...

    def batch(self, batch_id: str) -> BatchDetail:
        """Returns a batch with its episodes."""
        ...

    def cancel(self, batch_id: str) -> BatchDetail:
        """Stops one of this user's batches, and keeps its finished episodes. It can be repeated.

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
        """Returns one page of the selected episodes. It lists unknown ids, which raise nothing."""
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
        """Returns the next page of the change feed: first a snapshot, and then what changed.

        The latest state of every episode arrives at least once; states in between may be left
        out. If nothing has changed, the call waits up to `wait_seconds` (at most 25) for a change.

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
        """Returns one page of the selected episodes' files. A file's `version` never changes.

        `agents` narrows the two player categories to those seats.
        """
        ...

    def read(self, entry: ManifestEntry, start: int = 0) -> Generator[bytes, None, None]:
        """Yields the bytes of a ready entry from offset `start`, compressed if stored so.

        Raises:
            TransferError: The file could not be read to its end. The bytes so far are valid.
        """
        ...

    def episode(self, episode_id: str) -> EpisodeRow:
        """Returns one episode."""
        ...

    def artifact(self, episode_id: str, kind: ArtifactKind) -> bytes:
        """Returns one of the files that belong to the whole episode."""
        ...

    def readable_seats(self, episode_id: str) -> list[SeatEvidence]:
        """Returns the seats whose log and artifact this user may read."""
        ...

    def player_log(self, episode_id: str, seat: int) -> bytes:
        """Returns what this user's policy printed in a seat."""
        ...

    def player_artifact(self, episode_id: str, seat: int) -> bytes:
        """Returns the zip that this user's policy wrote in a seat."""
        ...

    def policy_version_id(self, ref: str) -> UUID:
        """Returns the id of this user's `name`, `name:vN` or `name:N`, or any UUID as it is."""
        ...

    def policy_episodes(
        self, version_id: UUID, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        """Returns one page of the visible episodes that a policy version played, newest first."""
        ...

    def round_episodes(
        self, round_id: str, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        """Returns one page of a round's visible episodes, the newest first."""
        ...

    def coworld(self, coworld_id: str) -> Coworld:
        """Returns a game and its manifest."""
        ...

    def close(self) -> None:
        """Closes connections and files."""
        ...
