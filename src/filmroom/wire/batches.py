"""Batches, which Coworld calls experience requests."""

from datetime import datetime

from filmroom.wire.base import Shape
from filmroom.wire.episodes import EpisodeRow


class BatchRow(Shape):
    """A batch without its episodes. Cancelled episodes are in none of the five counts."""

    id: str
    requester_user_id: str
    requester: str | None = None
    coworld_id: str
    coworld_name: str
    coworld_version: str
    variant_id: str | None = None
    title: str | None = None
    description: str | None = None
    status: str
    episode_count: int
    pending_count: int
    submitted_count: int
    running_count: int
    completed_count: int
    failed_count: int
    error: str | None = None
    created_at: datetime
    started_at: datetime | None = None
    completed_at: datetime | None = None


class BatchDetail(BatchRow):
    """A batch with its episodes."""

    episodes: list[EpisodeRow]

    @property
    def estimated_credits(self) -> float | None:
        """Its cost by the platform's estimate, which comes only in the answer that creates it."""
        match (self.model_extra or {}).get("cost_preview"):
            case {"estimated_cost_credits": int(credits) | float(credits)} if credits >= 0:
                return float(credits)
        return None


class BatchPage(Shape):
    """One page of batches."""

    entries: list[BatchRow]
    next_cursor: str | None
