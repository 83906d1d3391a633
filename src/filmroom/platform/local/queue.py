"""The work queue: batches go in, a runner plays their episodes, and each result counts once."""

import json
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from threading import Event, Lock

import sqlalchemy as sa
from filelock import FileLock, Timeout

from filmroom.errors import InputError
from filmroom.platform.local.episode import StoredEpisode
from filmroom.platform.local.game import HostedGame
from filmroom.platform.local.ids import derive_id
from filmroom.platform.local.objects import DiskObjects
from filmroom.platform.local.policies import PolicyRegister
from filmroom.platform.local.records import Condition, Records
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import appearances, batches, episodes
from filmroom.platform.refs import EPISODE_PREFIX
from filmroom.runners.protocol import Runner
from filmroom.wire.jobs import EpisodeOutcome, EpisodePlan

_EPISODES_PER_TURN = 64
_INTERRUPT_SECONDS = 0.5

_PENDING = episodes.c.status == "pending"
_RUNNING = episodes.c.status == "running"
_FINISH = episodes.update().where(episodes.c.number == sa.bindparam("which"), _RUNNING)


@dataclass(frozen=True)
class NewBatch:
    """Everything about a batch but its episodes."""

    id: str
    requester: str
    variant: str
    private: bool = False
    title: str | None = None
    description: str | None = None
    notes: str | None = None
    round_id: str | None = None


class WorkQueue:
    """Moves episodes from `pending` through `running` to their end.

    One worker at a time plays, since its runner uses the whole machine. It holds a file lock,
    which the system frees when a process dies. So whatever is `running` when the lock is taken
    was left by a dead worker, and goes back to the queue.
    """

    def __init__(
        self,
        store: Store,
        records: Records,
        policies: PolicyRegister,
        objects: DiskObjects,
        game: HostedGame,
        lock: Path,
    ) -> None:
        self._store = store
        self._records = records
        self._policies = policies
        self._objects = objects
        self._game = game
        self._lock = lock
        self._turn_of: Event | None = None
        self._turn_changing = Lock()

    def add(self, batch: NewBatch, plans: Sequence[EpisodePlan]) -> None:
        """Queues a batch whole or not at all. If its id is taken, nothing happens."""
        config = self._game.variants[batch.variant]
        plans = self._checked(plans, config)
        with self._store.writing() as (connection, revision):
            if connection.scalar(sa.select(batches.c.id).where(batches.c.id == batch.id)):
                return
            facts = {
                "config": config,
                "game_version": self._game.version,
                "created_at": time.time(),
            }
            connection.execute(batches.insert(), asdict(batch) | facts)
            first = (connection.scalar(sa.select(sa.func.max(episodes.c.number))) or 0) + 1
            connection.execute(
                episodes.insert().values(batch_id=batch.id, status="pending", revision=revision),
                [
                    {
                        "number": first + index,
                        "id": f"{EPISODE_PREFIX}{derive_id(batch.id, index)}",
                        "plan": plan.model_dump(),
                    }
                    for index, plan in enumerate(plans)
                ],
            )
            connection.execute(
                appearances.insert(),
                [
                    {"policy_version_id": str(self._policies.find(label).id), "episode_number": at}
                    for at, plan in enumerate(plans, first)
                    for label in set(plan.roster)
                ],
            )

    def cancel(self, batch_id: str) -> None:
        """Ends a batch's unfinished episodes. Results that still come in for them are dropped."""
        with self._store.writing() as (connection, revision):
            connection.execute(
                episodes.update()
                .where(episodes.c.batch_id == batch_id, _PENDING | _RUNNING)
                .values(status="cancelled", revision=revision, ended_at=time.time())
            )

    def work(self, runner: Runner, scope: Condition) -> Generator[StoredEpisode, None, None]:
        """Plays all waiting episodes in scope in one call of the runner, once it is free.

        Each is yielded when its result is stored. On any error the rest go back to the queue.
        """
        if self._has_work(scope):
            with FileLock(self._lock), self._claimed(scope, None) as unfinished:
                yield from self._play(runner, unfinished)

    def work_a_turn(
        self, runner: Runner, scope: Condition, stopping: Event
    ) -> Generator[StoredEpisode, None, None]:
        """Plays the next few episodes in scope, unless another worker is playing.

        Nobody stands by to mend a runner that raises, and it would get the same episodes for
        ever. So they fail, unless the error came while `stopping`.
        """
        if not self._has_work(scope):
            return
        try:
            turn = FileLock(self._lock).acquire(blocking=False)
        except Timeout:
            return
        with (
            turn,
            self._abandonable(stopping),
            self._claimed(scope, _EPISODES_PER_TURN) as unfinished,
        ):
            try:
                yield from self._play(runner, unfinished)
            except Exception as error:
                # Ctrl-C may reach a runner's processes a moment before it reaches the caller.
                if not stopping.wait(_INTERRUPT_SECONDS):
                    outcome = EpisodeOutcome(error_type="worker_error", error=str(error))
                    for episode in unfinished.values():
                        self._objects.discard(episode.id)
                        self._finish(episode, outcome)
                raise

    def abandon_turn(self, stopping: Event) -> None:
        """From another thread, puts back the episodes of a turn whose runner is slow to return."""
        with self._turn_changing:
            if self._turn_of is stopping:
                self._requeue()

    @contextmanager
    def _abandonable(self, stopping: Event) -> Iterator[None]:
        self._turn_of = stopping
        try:
            yield
        finally:
            # The file lock must not pass to another worker while `abandon_turn` acts under it.
            with self._turn_changing:
                self._turn_of = None

    def _has_work(self, scope: Condition) -> bool:
        unfinished = episodes.c.status.in_(("pending", "running"))
        query = sa.select(episodes.c.number).where(unfinished, scope).limit(1)
        return bool(self._store.read(query))

    @contextmanager
    def _claimed(self, scope: Condition, limit: int | None) -> Iterator[dict[int, StoredEpisode]]:
        """Marks episodes as running, and gives them by job index. The lock must be held."""
        self._requeue()
        try:
            yield dict(enumerate(self._claim(scope, limit)))
        finally:
            self._requeue()

    def _play(
        self, runner: Runner, unfinished: dict[int, StoredEpisode]
    ) -> Generator[StoredEpisode, None, None]:
        if not unfinished:
            return
        outcomes = runner.run(
            [
                (episode.job(self._game.name), self._objects.workspace(episode.id))
                for episode in unfinished.values()
            ]
        )
        try:
            for index, outcome in outcomes:
                finished = self._finish(unfinished[index], outcome)
                del unfinished[index]
                if finished:
                    yield finished
                elif not self._records.episodes(_RUNNING, limit=1):
                    return  # All the rest were cancelled too.
        finally:
            if isinstance(outcomes, Generator):
                outcomes.close()

    def _claim(self, scope: Condition, limit: int | None) -> list[StoredEpisode]:
        waiting = sa.select(episodes.c.number).where(_PENDING, scope).order_by(episodes.c.number)
        with self._store.writing() as (connection, revision):
            connection.execute(
                episodes.update()
                .where(episodes.c.number.in_(waiting.limit(limit)))
                .values(status="running", revision=revision)
            )
            connection.execute(
                batches.update()
                .where(batches.c.id.in_(sa.select(episodes.c.batch_id).where(_RUNNING)))
                .where(batches.c.started_at.is_(None))
                .values(started_at=time.time())
            )
        claimed = self._records.episodes(_RUNNING)
        for episode in claimed:
            self._objects.discard(episode.id)  # An abandoned runner may have written late.
        return claimed

    def _finish(self, episode: StoredEpisode, outcome: EpisodeOutcome) -> StoredEpisode | None:
        with self._store.writing() as (connection, revision):
            ending = {
                "status": "failed" if outcome.error_type or outcome.scores is None else "completed",
                "revision": revision,
                "outcome": outcome.model_dump(),
                "files": self._objects.publish(episode.id),
                "ended_at": time.time(),
            }
            counted = connection.execute(_FINISH, ending | {"which": episode.number}).rowcount
        if not counted:
            self._objects.discard(episode.id)
            return None
        return replace(episode, **ending)  # type: ignore[arg-type]

    def _requeue(self) -> None:
        if not (abandoned := self._records.episode_ids(_RUNNING)):
            return
        for episode_id in abandoned:
            self._objects.discard(episode_id)
        with self._store.writing() as (connection, revision):
            connection.execute(
                episodes.update().where(_RUNNING).values(status="pending", revision=revision)
            )

    def _checked(
        self, plans: Sequence[EpisodePlan], config: dict[str, object]
    ) -> list[EpisodePlan]:
        """The plans with every policy pinned to a version, once they are known to be playable."""
        if not plans:
            raise InputError("A batch needs at least one episode.")
        refs = dict.fromkeys(ref for plan in plans for ref in plan.roster)
        labels = {ref: self._policies.find(ref).label for ref in refs}
        seat_counts: dict[str, int] = {}
        for plan in plans:
            key = json.dumps(plan.config)
            if key not in seat_counts:
                seat_counts[key] = self._game.seat_count(config | plan.config)
            _check_seats(plan, seat_counts[key])
        return [
            plan.model_copy(update={"roster": [labels[ref] for ref in plan.roster]})
            for plan in plans
        ]


def _check_seats(plan: EpisodePlan, seats: int) -> None:
    if len(plan.roster) != seats:
        raise InputError(
            f"The game has {seats} seats and the roster has {len(plan.roster)}. "
            "Give one entry per seat."
        )
    if len(plan.salts) not in (0, seats):
        raise InputError(f"Give one salt for each of the {seats} seats, or none.")
    if not all(0 <= seat < seats for seat in plan.traced):
        raise InputError(f"Traced seats must be from 0 to {seats - 1}, not {plan.traced}.")
