"""The games that a team has played on a server, read into a warehouse for the pages.

They are kept out of the lab's own warehouse, whose every command would otherwise read other
owners' traces and private batches. Nothing is read until somebody has signed in.
"""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from filelock import FileLock

from filmroom.errors import FilmroomError
from filmroom.executors.pool import ProcessPool
from filmroom.lab.parts import LabParts
from filmroom.platform.local import LocalPlatform
from filmroom.policies.version import HOUSE
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.snapshot import Follower
from filmroom.warehouse.store import Warehouse
from filmroom.web.site import OWNER
from filmroom.wire.base import FINAL_STATUSES

_LOG = logging.getLogger(__name__)
_PATIENCE_SECONDS = 5


class _Batch(NamedTuple):
    id: str
    requester: str
    private: bool
    round_id: str | None
    created_at: datetime


class TeamGames:
    """Follows a platform's batches. Any number of threads may use it."""

    def __init__(self, lab: LabParts, platform: LocalPlatform) -> None:
        self._folder, self._game, self._platform = lab.state / "team", lab.game, platform
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._thread, self._worker = ThreadPoolExecutor(1), ProcessPool(1)
        self._reading: Future[None] | None = None
        self._listed_at = self._read_at = -1  # revisions of the store
        self._known: set[str] = set()
        self._unread: dict[str, _Batch] = {}
        self._private: dict[str, set[str]] = {}  # episodes, by who asked for them
        self._owners: dict[str, str] = {}

    def close(self) -> None:
        self._closing.set()
        self._thread.shutdown()
        self._worker.close()

    @cached_property
    def _warehouse(self) -> Warehouse:
        return Warehouse(self._folder / "warehouse", self._game)

    @cached_property
    def follower(self) -> Follower:
        return Follower(self._warehouse)

    def hidden_from(self, user: str) -> set[str]:
        """The ids of the episodes in other users' private batches."""
        with self._lock:
            self._list()
            return {key for who, ids in self._private.items() if who != user for key in ids}

    def owners(self) -> dict[str, str]:
        """The owner of each policy, by its name."""
        with self._lock:
            self._list()
            return self._owners

    def catch_up(self, user: str) -> bool:
        """Starts to read what has been played. Returns whether this user must wait for more."""
        with self._lock:
            self._list()
            unread = list(self._unread.values())
            is_idle = self._reading is None or self._reading.done()
            if unread and is_idle and self._read_at != self._listed_at:
                self._read_at, self._reading = self._listed_at, self._thread.submit(self._read)
            reading = self._reading
        is_wanted = any(not each.private or each.requester == user for each in unread)
        return bool(reading and is_wanted and wait([reading], _PATIENCE_SECONDS).not_done)

    def _list(self) -> None:
        if (revision := self._platform.revision()) == self._listed_at:
            return
        for user in {OWNER, *(token.user for token in self._platform.tokens.all())}:
            # The oldest first, so that a failure leaves no gap behind a batch that is known.
            for batch in reversed(self._new_batches(user)):
                if batch.private:
                    its = self._platform.as_user(user).batch(batch.id).episodes
                    self._private.setdefault(user, set()).update(each.id for each in its)
                self._known.add(batch.id)
                self._unread[batch.id] = batch
        self._owners = {each.name: each.owner for each in self._platform.policies()}
        self._listed_at = revision

    def _new_batches(self, user: str) -> list[_Batch]:
        found, cursor = list[_Batch](), None
        while True:
            page = self._platform.as_user(user).batches(mine=True, cursor=cursor)
            new = [dict(each) for each in page.entries if each.id not in self._known]
            found += (_Batch(*(each[name] for name in _Batch._fields)) for each in new)
            if len(new) < len(page.entries) or not (cursor := page.next_cursor):
                return found

    def _read(self) -> None:
        with self._lock:
            unread = sorted(self._unread.values(), key=lambda batch: batch.created_at, reverse=True)
        for batch in unread:
            if self._closing.is_set():
                return
            try:
                is_finished = self._import(batch)
            except (FilmroomError, OSError) as error:
                _LOG.error("The pages lack some games of %s: %s", batch.id, error)
                continue
            if is_finished:
                with self._lock:
                    del self._unread[batch.id]

    def _import(self, batch: _Batch) -> bool:
        """Reads the episodes that have ended, and returns whether that is all of them."""
        requester = batch.requester
        # The loop imports its own batches, each of which is a round, but only with its own traces.
        is_the_labs = requester == OWNER and batch.round_id
        if is_the_labs and {OWNER, HOUSE}.issuperset(self._owners.values()):
            return True
        now = self._platform.as_user(requester).batch(batch.id)
        labels = {seat.label for each in now.episodes for seat in each.participants}
        owners = {self._platform.policy(label).owner for label in labels} - {HOUSE, requester}
        if is_the_labs and not owners:
            return True
        importer = Importer(self._warehouse, self._folder / "evidence", self._worker)
        with FileLock(self._folder / "export.lock"):  # against another server of this lab
            known = importer.known_ids()
            # Each user's export adds their own seats' files. Later ones can only have more games.
            folders, *_ = (
                self._platform.as_user(user).export(batch.id, importer.evidence, known)
                for user in (requester, *(() if batch.private else owners))
            )
            report = importer.add_played((each.name for each in folders), lambda *_: None)
        for skipped in report.skipped:
            _LOG.error("The pages lack %s: %s", skipped.path, skipped.reason)
        return now.status in FINAL_STATUSES
