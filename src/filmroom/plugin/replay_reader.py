"""Re-simulating replays: an optional part of a game."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Protocol

ReplayStatus = Literal["verified", "diverged", "truncated", "unreadable"]


@dataclass(frozen=True)
class ReplayReport:
    """How far re-simulation confirms a replay.

    Attributes:
        ticks: How many recorded hashes matched.
        diverged_at: The tick of the first hash that did not.
        final_hash: The last hash that matched, as 16 hex digits.
        results: The game's `results.json`, recomputed. None unless the replay is verified.
        detail: What went wrong, or what had to be recovered.
    """

    status: ReplayStatus
    ticks: int = 0
    diverged_at: int | None = None
    final_hash: str | None = None
    results: dict[str, Any] | None = None
    detail: str | None = None


class ReplayReader(Protocol):
    """Recognises a game's replay files, and re-simulates them."""

    def is_replay(self, start: bytes) -> bool:
        """Whether a file that starts with these bytes is one of this game's replays."""
        ...

    def verify(self, replay: bytes) -> ReplayReport:
        """Re-simulates a replay, and compares each tick with the hash that the replay records."""
        ...

    def expand(
        self, replay: bytes, snapshot_every: int, extra_rows: bool
    ) -> tuple[ReplayReport, Iterator[dict[str, Any]]]:
        """The rows of the game's own event stream, as far as the replay is verified."""
        ...
