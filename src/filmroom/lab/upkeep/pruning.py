"""Removing old episodes. A verdict keeps its inputs in the record, and needs none of them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filmroom._util.files import remove
from filmroom.errors import InputError
from filmroom.lab.parts import LabParts
from filmroom.loop.record.folder import Record
from filmroom.warehouse.store import Warehouse

_MOST_DAYS = 100_000

BEING_PRUNED = ".pruned-"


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
    objects: Path,
    record: Record,
    before: datetime,
    forget: Callable[[Sequence[str]], None] | None,
) -> Pruning:
    """Finds the episodes played before a time, and deletes them if `forget` is given.

    Files are deleted first, so that it works on a full disk. Each folder stays, renamed and empty,
    until its rows are deleted too, so the next prune finishes one that was stopped.

    Args:
        warehouse: Has their rows.
        evidence: Has their files.
        objects: The folder of the lab's own store, where the same files have a second link.
        record: Says which are still needed.
        before: Episodes played before this are old.
        forget: Tells the store which episodes were deleted. With None, nothing is deleted.
    """
    needed = _purposes_in_use(record)
    with warehouse.writing():
        with warehouse.open() as tables:
            rows = tables.rows("SELECT episode_id, created_at, purpose FROM episodes")
        # Folders are listed, and not named from rows: a seat table's ids are anyone's text.
        entries, folders = warehouse.entries(), {path.name: path for path in evidence.glob("*")}
        old = [
            row
            for row in rows
            if (folder := folders.get(row["episode_id"]))
            and entries[folder.name].files
            and _played_at(row["created_at"], folder) < before
        ]
        going = [row["episode_id"] for row in old if row["purpose"] not in needed]
        begun = [n.removeprefix(BEING_PRUNED) for n in folders if n.startswith(BEING_PRUNED)]
        size = sum(
            p.stat().st_size for key in going for p in folders[key].rglob("*") if p.is_file()
        )
        # One whose folder is back has been imported again since.
        ended = [*going, *(key for key in begun if key not in folders)]
        if forget:
            for key in begun:
                if key in folders:
                    remove(folders[BEING_PRUNED + key], inside=evidence)
            for key in going:
                folders[key].rename(evidence / (BEING_PRUNED + key))
            _free_files(set(ended), evidence, objects)
            if ended:
                forget(ended)
                warehouse.commit([], ended)
            for key in ended:
                remove(evidence / (BEING_PRUNED + key), inside=evidence)
    return Pruning(len(ended), size, len(old) - len(going), forget is not None)


def _free_files(episode_ids: set[str], evidence: Path, objects: Path) -> None:
    for key in episode_ids:
        if not (folder := evidence / (BEING_PRUNED + key)).is_symlink():
            for path in [*folder.iterdir()]:
                remove(path, inside=evidence)
    for attempt in [*objects.glob("*/*")]:
        if attempt.name in episode_ids:
            remove(attempt, inside=objects)


def _played_at(created_at: str | None, folder: Path) -> datetime:
    """Where an episode does not say, when it was imported."""
    with suppress(ValueError):
        stated = datetime.fromisoformat(created_at or "")
        return stated if stated.tzinfo else stated.replace(tzinfo=UTC)
    return datetime.fromtimestamp(folder.stat().st_mtime, UTC)


def _purposes_in_use(record: Record) -> set[str]:
    """The `purpose` of episodes that the loop will read again: open tests, screens, baselines."""
    undecided = (d for d in record.tests() if not d.outcome or d.outcome.wants_more)
    purposes = {f"{kind} {d.registration.number}" for d in undecided for kind in ("test", "smoke")}
    for campaign in record.campaigns()[-1:]:
        studies = record.studies(campaign)
        probed = {study.seed for study in studies if study.deals}  # those read their baseline too
        purposes |= {f"{s.kind} {s.number}" for s in studies if not s.results or s.seed in probed}
    return purposes


def prune_lab(parts: LabParts, older_than_days: float, remove: bool) -> Pruning:
    """See `Lab.prune`."""

    def forget(episode_ids: Sequence[str]) -> None:
        # A store that is shared belongs to the team, and keeps its files.
        if not (parts.settings.store or parts.server_url):
            parts.local.drop_files(episode_ids)

    if not 0 <= older_than_days <= _MOST_DAYS:
        raise InputError(f"The age must be from 0 to {_MOST_DAYS:,} days.")
    before = datetime.now(UTC) - timedelta(days=older_than_days)
    with parts.record.exclusive():
        objects = parts.state / "store" / "objects"
        stores = parts.warehouse, parts.importer.evidence, objects, parts.record
        return prune(*stores, before, forget if remove else None)
