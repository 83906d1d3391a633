"""Taking episodes from the work queue, having a runner play them, and storing each result once."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event, Lock

import sqlalchemy as sa

from filmroom.executors.protocol import ExecutorError
from filmroom.platform.errors import PlatformError
from filmroom.platform.local.episode import StoredEpisode
from filmroom.platform.local.leases import Leases
from filmroom.platform.local.objects import Objects, Published
from filmroom.platform.local.queue import UNFINISHED
from filmroom.platform.local.records import Condition, Records
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import batches, episodes
from filmroom.runners.protocol import Runner
from filmroom.wire.jobs import EpisodeOutcome

# Cores idle at the end of each turn, and other workers idle if a turn takes all that is left.
_TURN_SECONDS = 4
_LEAST_PER_CORE = 8
_MOST_PER_CORE = 256
_INTERRUPT_SECONDS = 0.5
_WAIT_SECONDS = 0.1

_PENDING = episodes.c.status == "pending"
_RUNNING = episodes.c.status == "running"
_FINISH = episodes.update().where(
    episodes.c.number == sa.bindparam("which"), episodes.c.lease == sa.bindparam("holder"), _RUNNING
)
_NOT_FINITE = EpisodeOutcome(error_type="results_malformed", error="A score is not a number.")

Finished = Generator[StoredEpisode, None, None]


class Dispatcher:
    """Plays the queue in turns. A turn is a few seconds' worth of episodes, under one lease.

    Any number of dispatchers may share a store. One thread at a time uses this one's runner.
    """

    def __init__(
        self,
        store: Store,
        records: Records,
        objects: Objects,
        leases: Leases,
        game: str,
        runner: Runner,
        width: Callable[[], int],
    ) -> None:
        self._store, self._records, self._objects, self._leases = store, records, objects, leases
        self._game, self._runner, self._width = game, runner, width
        self._playing = Lock()
        self._stoppable: dict[Event, str] = {}
        self._episodes_per_second = 0.0

    def work(self, scope: Condition) -> Finished:
        """Plays until nothing in scope is unfinished, yielding each episode once it is stored.

        On any error the rest go back to the queue.
        """
        while self._any(UNFINISHED, scope):
            if not self._has_waiting(scope):
                time.sleep(_WAIT_SECONDS)  # other workers hold the rest, and may yet lose them
                continue
            with self._playing, self._leases.holding() as lease:
                yield from self._play(lease, self._claim(lease, scope))

    def work_a_turn(self, scope: Condition, stopping: Event) -> Finished:
        """Plays the next few episodes in scope, unless another thread has the runner.

        This runs unattended, so a runner that raises would get the same episodes for ever. They
        are therefore failed, unless the fault is this machine's or came while `stopping`.
        """
        if not self._has_waiting(scope) or not self._playing.acquire(blocking=False):
            return
        try:
            with self._leases.holding() as lease, self._abandonable(lease, stopping):
                unfinished = self._claim(lease, scope)
                try:
                    yield from self._play(lease, unfinished)
                except (PlatformError, ExecutorError, OSError):
                    raise
                except Exception as error:
                    # Ctrl-C may reach a runner's processes a moment before it reaches the caller.
                    if not stopping.wait(_INTERRUPT_SECONDS):
                        outcome = EpisodeOutcome(error_type="worker_error", error=str(error))
                        for episode in unfinished.values():
                            self._finish(episode, outcome, Published({}))
                    raise
        finally:
            self._playing.release()

    def abandon_turn(self, stopping: Event) -> None:
        """From another thread, puts back the episodes of a turn whose runner is slow to return."""
        if lease := self._stoppable.get(stopping):
            self._leases.end(lease)

    @contextmanager
    def _abandonable(self, lease: str, stopping: Event) -> Iterator[None]:
        self._stoppable[stopping] = lease
        try:
            yield
        finally:
            del self._stoppable[stopping]

    def _any(self, *conditions: Condition) -> bool:
        return bool(self._store.read(sa.select(episodes.c.number).where(*conditions).limit(1)))

    def _has_waiting(self, scope: Condition) -> bool:
        self._leases.reclaim()
        return self._any(_PENDING, scope)

    def _turn_size(self) -> int:
        width, by_pace = self._width(), round(self._episodes_per_second * _TURN_SECONDS)
        return min(max(by_pace, _LEAST_PER_CORE * width), _MOST_PER_CORE * width)

    def _claim(self, lease: str, scope: Condition) -> dict[int, StoredEpisode]:
        """Marks the next episodes as running, and returns them by job index."""
        waiting = sa.select(episodes.c.number).where(_PENDING, scope).order_by(episodes.c.number)
        waiting = waiting.limit(self._turn_size())
        held = episodes.c.lease == lease
        with self._store.writing() as (connection, revision):
            connection.execute(
                episodes.update()
                .where(episodes.c.number.in_(waiting), self._leases.is_live(lease))
                .values(status="running", lease=lease, revision=revision)
            )
            connection.execute(
                batches.update()
                .where(batches.c.id.in_(sa.select(episodes.c.batch_id).where(held)))
                .where(batches.c.started_at.is_(None))
                .values(started_at=time.time())
            )
        return dict(enumerate(self._records.episodes(held)))

    def _play(self, lease: str, unfinished: dict[int, StoredEpisode]) -> Finished:
        if not (count := len(unfinished)):
            return
        began = time.monotonic()
        outcomes = self._runner.run(
            [
                (episode.job(self._game), self._objects.workspace(episode.folder))
                for episode in unfinished.values()
            ]
        )
        try:
            for index, outcome in outcomes:
                episode = unfinished[index]
                finished = self._finish(episode, outcome, self._objects.publish(episode.folder))
                del unfinished[index]
                if finished:
                    yield finished
                elif not self._any(_RUNNING, episodes.c.lease == lease):
                    return  # All the rest were cancelled or taken back too.
        finally:
            if isinstance(outcomes, Generator):
                outcomes.close()
        self._episodes_per_second = count / max(time.monotonic() - began, 1e-3)

    def _finish(
        self, episode: StoredEpisode, outcome: EpisodeOutcome, files: Published
    ) -> StoredEpisode | None:
        if not all(map(math.isfinite, outcome.scores or ())):
            outcome = _NOT_FINITE
        with self._store.writing() as (connection, revision):
            ending = {
                "status": "failed" if outcome.error_type or outcome.scores is None else "completed",
                "revision": revision,
                "outcome": outcome.model_dump(),
                "files": files.sizes,
                "digests": files.digests or {},
                "ended_at": time.time(),
            }
            holder = {"which": episode.number, "holder": episode.lease}
            counted = connection.execute(_FINISH, ending | holder).rowcount
        return replace(episode, **ending) if counted else None  # type: ignore[arg-type]
