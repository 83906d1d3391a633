"""Leases: a worker's claim on the episodes that it plays, which expires if the worker dies."""

import fcntl
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from filmroom.platform.errors import PlatformError
from filmroom.platform.local.objects import Objects
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import episodes, leases

LEASE_SECONDS = 60.0

_RENEWALS_PER_TERM = 4


class Leases:
    """A lease lasts for `seconds`, and its holder renews it from a thread.

    The holder also locks a file in `locks`, which the system unlocks when a process dies. So a
    worker with the same folder sees a death at once, and any other when the lease runs out.
    """

    def __init__(self, store: Store, objects: Objects, locks: Path, seconds: float) -> None:
        self._store, self._objects = store, objects
        self._locks, self._seconds = locks, seconds

    @contextmanager
    def holding(self) -> Iterator[str]:
        """A new lease. Whatever still runs under it afterwards goes back to the queue."""
        lease, over = secrets.token_hex(8), threading.Event()
        self._locks.mkdir(parents=True, exist_ok=True)
        with (self._locks / lease).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                self._store.note(leases.insert().values(id=lease, expires_at=self._expiry()))
                threading.Thread(target=self._renew, args=(lease, over), daemon=True).start()
                yield lease
            finally:
                over.set()
                self.end(lease)

    def reclaim(self) -> None:
        """Ends the leases of workers that have died or stopped renewing them."""
        query = sa.select(leases.c.id, leases.c.expires_at < self._store.now())
        for lease, expired in self._store.read(query):
            if expired or self._holder_is_dead(lease):
                self.end(lease)

    def end(self, lease: str) -> None:
        """Requeues a lease's running episodes, and removes the files of those it did not finish.

        Anyone may do this at any time, and again: a result counts only while its lease holds it.
        """
        held = episodes.c.lease == lease
        with self._store.writing() as (connection, revision):
            connection.execute(
                episodes.update()
                .where(held, episodes.c.status == "running")
                .values(status="pending", lease=None, revision=revision)
            )
            # Without this, a holder that has yet to claim could do so under a lease that is gone.
            connection.execute(leases.update().where(leases.c.id == lease).values(expires_at=0))
            counted = sa.select(episodes.c.id).where(held, episodes.c.status != "cancelled")
            keep = set(connection.scalars(counted))
        self._objects.sweep(lease, keep)
        self._store.note(leases.delete().where(leases.c.id == lease))
        (self._locks / lease).unlink(missing_ok=True)

    def is_live(self, lease: str) -> sa.ColumnElement[bool]:
        """The condition that nobody has ended this lease."""
        return sa.exists().where(leases.c.id == lease, leases.c.expires_at > 0)

    def _expiry(self) -> sa.ColumnElement[float]:
        return self._store.now() + self._seconds

    def _renew(self, lease: str, over: threading.Event) -> None:
        renewal = leases.update().where(leases.c.id == lease, leases.c.expires_at > 0)
        while not over.wait(self._seconds / _RENEWALS_PER_TERM):
            with suppress(PlatformError):  # the store may be back before the lease runs out
                self._store.note(renewal.values(expires_at=self._expiry()))

    def _holder_is_dead(self, lease: str) -> bool:
        try:
            with (self._locks / lease).open("r+") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:  # it is still locked, or its holder has another folder
            return False
        return True
