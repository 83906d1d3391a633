"""An episode's files: the download manifest, and the record of each file's download."""

from datetime import datetime
from typing import Any, Literal, get_args
from uuid import UUID

from filmroom.wire.base import Shape

Category = Literal[
    "results", "replay", "events", "error_info", "game_logs", "player_logs", "player_artifact"
]
CATEGORIES: tuple[Category, ...] = get_args(Category)

ArtifactKind = Literal[
    "results", "replay", "logs", "error-info", "player-status", "game-config", "spec"
]
"""The files that can be read one at a time by anyone who can see the episode."""

ReceiptState = Literal["completed", "pending", "not_produced", "unavailable", "failed"]


class ManifestEntry(Shape):
    """One file. When ready, it has a `version` and either `inline_json` or a `url`.

    `sha256`, the hash of the stored bytes, is filmroom's addition.
    """

    episode_request_id: str
    category: Category
    position: int | None
    artifact_id: str
    version: str | None
    filename: str
    state: Literal["pending", "ready", "not_produced", "unavailable"]
    media_type: str
    encoding: str = "identity"
    size: int | None = None
    etag: str | None = None
    url: str | None = None
    expires_at: datetime | None = None
    inline_json: dict[str, Any] | None = None
    sha256: str | None = None


class ManifestPage(Shape):
    """One page of the download manifest."""

    entries: list[ManifestEntry]
    unavailable_ids: list[str]
    next_cursor: str | None


class SeatEvidence(Shape):
    """A seat whose files the caller may read, and which of them exist."""

    position: int
    policy_version_id: UUID
    policy_name: str | None = None
    has_log: bool
    has_artifact: bool


class Receipt(Shape):
    """The outcome of one file's download. `path` is relative to the download folder."""

    kind: Literal["artifact"] = "artifact"
    episode_request_id: str
    artifact_id: str
    version: str | None
    filename: str
    encoding: str
    state: ReceiptState
    path: str | None = None
    size: int | None = None
    sha256: str | None = None
    http_status: int | None = None


class SelectorReceipt(Shape):
    """A selected id that is unknown, or hidden from the caller."""

    kind: Literal["selector"] = "selector"
    id: str
    state: Literal["unavailable"] = "unavailable"
