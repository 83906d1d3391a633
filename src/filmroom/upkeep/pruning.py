"""Removing old episodes. A verdict keeps its inputs in the record, and needs none of them."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filmroom.loop.record import Record
from filmroom.warehouse.store import Warehouse


@dataclass(frozen=True)
class Pruning:
    """What was removed, or would be.

    Attributes:
        evidence_bytes: The size of their files.
        still_needed: Old episodes that stay, because the loop will read them again.
    """

    episodes: int
    evidence_bytes: int
    still_needed: int
    removed: bool


def prune(
    warehouse: Warehouse,
    evidence: Path,
    record: Record,
    before: datetime,
    forget: Callable[[Sequence[str]], None] | None,
) -> Pruning:
    """Finds the episodes played before a time. With `forget`, which tells the store, they go."""
    needed = _purposes_in_use(record)
    with warehouse.writing():
        with warehouse.open() as tables:
            rows = tables.rows("SELECT episode_id, created_at, purpose FROM episodes")
        old = [
            row
            for row in rows
            if (folder := evidence / row["episode_id"]).is_dir()
            and _played_at(row["created_at"], folder) < before
        ]
        going = [row["episode_id"] for row in old if row["purpose"] not in needed]
        size = sum(
            p.stat().st_size for key in going for p in (evidence / key).rglob("*") if p.is_file()
        )
        if forget and going:
            forget(going)
            warehouse.commit([], going)
            for key in going:
                shutil.rmtree(evidence / key)
    return Pruning(len(going), size, len(old) - len(going), forget is not None)


def _played_at(created_at: str | None, folder: Path) -> datetime:
    """Where an episode does not say, when it was imported."""
    with suppress(ValueError):
        stated = datetime.fromisoformat(created_at or "")
        return stated if stated.tzinfo else stated.replace(tzinfo=UTC)
    return datetime.fromtimestamp(folder.stat().st_mtime, UTC)


def _purposes_in_use(record: Record) -> set[str]:
    """Those of undecided tests, and of the present campaign's screens and unfinished baselines."""
    undecided = (d for d in record.dockets() if not d.outcome or d.outcome.wants_more)
    purposes = {f"{kind} {d.registration.number}" for d in undecided for kind in ("test", "smoke")}
    for campaign in record.campaigns()[-1:]:
        purposes |= {f"{s.kind} {s.number}" for s in record.studies(campaign) if not s.results}
    return purposes
