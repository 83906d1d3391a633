"""Reading batches and episodes out of the store."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from filmroom.platform.local.episode import StoredEpisode, as_time
from filmroom.platform.local.game import HostedGame
from filmroom.platform.local.policies import PolicyRegistry
from filmroom.platform.local.store import Store, StoreRow
from filmroom.platform.local.tables import batches, episodes
from filmroom.wire.base import FINAL_STATUSES
from filmroom.wire.batches import BatchRow

Condition = sa.ColumnElement[bool]

_STATUSES = ("pending", "running", *sorted(FINAL_STATUSES))


def visible_to(user: str) -> Condition:
    """The batches that exist for this user."""
    return sa.or_(~batches.c.private, batches.c.requester == user)


class Records:
    """Queries that give whole batches and episodes. Callers say who may see them."""

    def __init__(self, store: Store, policies: PolicyRegistry, game: HostedGame) -> None:
        self._store = store
        self._policies = policies
        self._game = game

    def batches(self, *conditions: Condition, limit: int | None = None) -> list[StoreRow]:
        """The matching batches, the newest first."""
        query = sa.select(batches).where(*conditions).order_by(batches.c.number.desc())
        return self._store.read(query.limit(limit))

    def episodes(
        self,
        *conditions: Condition,
        order: Sequence[sa.ColumnElement[Any]] = (episodes.c.number,),
        limit: int | None = None,
        among: sa.FromClause | None = None,
    ) -> list[StoredEpisode]:
        """The matching episodes, by default in launch order. Conditions may name their batch."""
        joined = (episodes if among is None else among).join(batches)
        query = sa.select(episodes).select_from(joined).where(*conditions)
        records = self._store.read(query.order_by(*order).limit(limit))
        if not records:
            return []
        batch_ids = {record.batch_id for record in records}
        by_id = {batch.id: batch for batch in self.batches(batches.c.id.in_(batch_ids))}
        return [
            StoredEpisode(
                id=record.id,
                number=record.number,
                revision=record.revision,
                status=record.status,
                plan=record.plan,
                outcome=record.outcome or {},
                files=record.files or {},
                digests=record.digests or {},
                lease=record.lease,
                ended_at=record.ended_at,
                batch=by_id[record.batch_id],
                seats=[self._policies.find(label) for label in record.plan["roster"]],
            )
            for record in records
        ]

    def episode_ids(self, *conditions: Condition) -> set[str]:
        """The ids of the matching episodes."""
        query = sa.select(episodes.c.id).join(batches).where(*conditions)
        return {record.id for record in self._store.read(query)}

    def batch_rows(self, records: Collection[StoreRow]) -> list[BatchRow]:
        """Returns batches as the API shows them. Status and counts follow from the episodes."""
        columns = episodes.c
        query = (
            sa.select(
                columns.batch_id, columns.status, sa.func.count(), sa.func.max(columns.ended_at)
            )
            # Naming every status lets the index answer alone.
            .where(columns.status.in_(_STATUSES))
            .where(columns.batch_id.in_([record.id for record in records]))
            .group_by(columns.status, columns.batch_id)
        )
        counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(_STATUSES, 0))
        last_end: dict[str, float] = defaultdict(float)
        for batch_id, status, count, ended_at in self._store.read(query):
            counts[batch_id][status] = count
            last_end[batch_id] = max(last_end[batch_id], ended_at or 0)
        return [self._batch_row(batch, counts[batch.id], last_end[batch.id]) for batch in records]

    def _batch_row(self, batch: StoreRow, counts: dict[str, int], last_end: float) -> BatchRow:
        status = _batch_status(counts)
        return BatchRow.model_validate(
            {
                "id": batch.id,
                "requester_user_id": batch.requester,
                "requester": batch.requester,
                "coworld_id": self._game.coworld_id,
                "coworld_name": self._game.name,
                "coworld_version": batch.game_version,
                "variant_id": batch.variant,
                "title": batch.title,
                "description": batch.description,
                "status": status,
                "episode_count": sum(counts.values()),
                "pending_count": counts["pending"],
                "submitted_count": 0,
                "running_count": counts["running"],
                "completed_count": counts["completed"],
                "failed_count": counts["failed"],
                "created_at": as_time(batch.created_at),
                "started_at": as_time(batch.started_at),
                "completed_at": as_time(last_end) if status in FINAL_STATUSES else None,
                "notes": batch.notes,
                "private": batch.private,
                "round_id": batch.round_id,
            }
        )


def _batch_status(counts: dict[str, int]) -> str:
    if counts["pending"] == sum(counts.values()):
        return "pending"
    if counts["pending"] or counts["running"]:
        return "running"
    return next(status for status in ("cancelled", "failed", "completed") if counts[status])
