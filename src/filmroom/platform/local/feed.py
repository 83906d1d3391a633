"""The change feed.

Every write stamps its episodes with a rising revision, so the feed is simply the episodes in
order of revision, and a snapshot is the feed from its start. No log is kept.
"""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from filmroom.platform.errors import (
    ConflictError,
    CursorExpiredError,
    NotFoundError,
    RejectedError,
)
from filmroom.platform.local.episode import Link
from filmroom.platform.local.paging import check_selection, read_cursor, write_cursor
from filmroom.platform.local.records import Records, visible_to
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import batches, episodes
from filmroom.platform.refs import BATCH_PREFIX
from filmroom.wire.base import FINAL_STATUSES, MAX_IDS, MAX_PAGE
from filmroom.wire.episodes import BatchProgress, ChangePage, EpisodeChange, EpisodeView

CURSOR_SECONDS = 24 * 3600
CHECK_SECONDS = 0.05
"""How often a waiting poll looks for writes, which may come from another process."""


def has_news(page: ChangePage) -> bool:
    """Whether a long poll should answer with this page rather than wait."""
    return bool(page.entries) or page.phase == "snapshot"


class Feed:
    """Pages of changes to the batches that one user selects."""

    def __init__(self, store: Store, records: Records) -> None:
        self._store = store
        self._records = records

    def page(
        self, user: str, batch_ids: Sequence[str], view: EpisodeView, cursor: str | None, link: Link
    ) -> ChangePage:
        """What follows the cursor, without waiting."""
        if check_selection(batch_ids, MAX_IDS) != BATCH_PREFIX:
            raise RejectedError("Only batches (xreq_...) can be watched.")
        selected = sorted(set(batch_ids))
        # Batches are read first, so that one never reads as ended before its episodes do.
        found = self._records.batches(batches.c.id.in_(selected), visible_to(user))
        if missing := set(selected) - {batch.id for batch in found}:
            raise NotFoundError(f"There is no batch {min(missing)}, or it is private.")
        rows = self._records.batch_rows(found)

        scope = self._scope(user, selected, view)
        in_snapshot, revision, number = _position(cursor, scope) if cursor else (True, 0, 0)
        order = (episodes.c.revision, episodes.c.number)
        changed = self._records.episodes(
            episodes.c.batch_id.in_(selected),
            sa.tuple_(*order) > (revision, number),
            order=order,
            limit=MAX_PAGE + 1,
        )
        has_more, changed = len(changed) > MAX_PAGE, changed[:MAX_PAGE]
        if changed:
            revision, number = changed[-1].revision, changed[-1].number
        expires = int(time.time()) + CURSOR_SECONDS
        ended = all(row.status in FINAL_STATUSES for row in rows)
        return ChangePage(
            batches=[
                BatchProgress(id=row.id, status=row.status, episode_count=row.episode_count)
                for row in rows
            ],
            phase="snapshot" if in_snapshot else "changes",
            entries=[
                EpisodeChange(
                    id=episode.id,
                    experience_request_id=episode.batch.id,
                    revision=episode.revision,
                    removed=False,
                    episode=episode.bulk_entry(view, link),
                )
                for episode in changed
            ],
            next_cursor=write_cursor(
                scope, expires, int(in_snapshot and has_more), revision, number
            ),
            has_more=has_more,
            poll_after_seconds=0 if has_more or ended else 1,
            expires_at=datetime.fromtimestamp(expires, UTC),
        )

    def _scope(self, user: str, selected: Sequence[str], view: EpisodeView) -> int:
        """A number that differs between stores, users and selections."""
        return int.from_bytes(self._store.sign("feed", user, view, *selected)[:6])


def _position(cursor: str, scope: int) -> tuple[bool, int, int]:
    try:
        its_scope, expires, in_snapshot, revision, number = read_cursor(cursor, 5)
    except RejectedError:
        its_scope = None
    if its_scope != scope:
        raise ConflictError("The cursor is from another selection, user or store.")
    if expires < time.time():
        raise CursorExpiredError("The cursor has expired.")
    return bool(in_snapshot), revision, number
