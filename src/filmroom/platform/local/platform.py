"""The local platform, which queues, plays and stores episodes for a lab and its server."""

import copy
from collections.abc import Callable, Container, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any, Self
from uuid import uuid4

import sqlalchemy as sa
from pydantic import ValidationError

from filmroom.errors import InputError
from filmroom.executors.pool import usable_cores
from filmroom.platform.errors import ConflictError, ForbiddenError, RejectedError
from filmroom.platform.local.allowance import Allowance
from filmroom.platform.local.bucket import BucketObjects
from filmroom.platform.local.databases import Postgres, Sqlite
from filmroom.platform.local.dispatch import Dispatcher
from filmroom.platform.local.episode import FileRef, Link
from filmroom.platform.local.exporting import export_episodes
from filmroom.platform.local.game import HostedGame
from filmroom.platform.local.leases import LEASE_SECONDS, Leases
from filmroom.platform.local.objects import DiskObjects, Objects
from filmroom.platform.local.pairing import check_pairing
from filmroom.platform.local.planning import plan_episodes, requested_variant
from filmroom.platform.local.queue import NewBatch, WorkQueue
from filmroom.platform.local.reader import Reader
from filmroom.platform.local.records import Condition
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import episodes
from filmroom.platform.local.tokens import Tokens
from filmroom.platform.refs import BATCH_PREFIX
from filmroom.policies.version import PolicyVersion
from filmroom.runners.protocol import Runner
from filmroom.wire.base import first_problem
from filmroom.wire.batches import BatchDetail, BatchRow
from filmroom.wire.credits import Credits
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.ids import derive_id
from filmroom.wire.jobs import EpisodePlan, PolicyBuild
from filmroom.wire.requests import BatchRequest

_IDS_PER_QUERY = 500


@dataclass(frozen=True)
class Deployment:
    """Where a platform keeps things, and how its process takes work.

    Attributes:
        store: A PostgreSQL address. The default is SQLite, in the platform's folder.
        objects: An S3 address or a folder. The default is in the platform's folder.
        width: Tells how many episodes the runner plays at once.
        lease_seconds: How long a worker that has stopped responding keeps its episodes.
        lab: The folder of the lab that the platform belongs to.
    """

    store: str | None = None
    objects: str | Path | None = None
    width: Callable[[], int] = usable_cores
    lease_seconds: float = LEASE_SECONDS
    lab: Path | None = None


class LocalPlatform(Reader):
    """A `Platform` on a store of its own, which any number of processes may open at once.

    Beyond the protocol it registers policies, takes batches that are spelled out episode by
    episode, and plays them. Nothing is played until someone calls `work`.

    Args:
        root: The folder for all that `deployment` does not put elsewhere. It is made if needed.
        game: The one game that is played here.
        runner: Plays the episodes. Its owner closes it.
        user: Whose view this is.
        deployment: What to use beyond that folder.

    Attributes:
        tokens: The access tokens of the HTTP server.
        lab: The folder of its lab, if it has one.
    """

    def __init__(
        self,
        root: Path,
        game: HostedGame,
        runner: Runner,
        user: str = "me",
        deployment: Deployment | None = None,
    ) -> None:
        self._root = root = root.resolve()
        chosen = deployment or Deployment()
        objects = _open_objects(chosen.objects or root / "objects", root)
        store = Store(Postgres(chosen.store) if chosen.store else Sqlite(root / "store.db"))
        if chosen.store or chosen.objects:
            check_pairing(store, objects, game.name)
        super().__init__(store, objects, game, user)
        self.tokens, self.lab = Tokens(store), chosen.lab
        self._queue = WorkQueue(store, self._policies, game)
        self._queue_limit: int | None = None
        self._allowance: Allowance | None = None
        leases = Leases(store, objects, root / "leases", chosen.lease_seconds)
        self._dispatcher = Dispatcher(
            store, self._records, objects, leases, game.name, runner, chosen.width
        )

    @property
    def address(self) -> str:
        return self._root.as_uri()

    def as_user(
        self,
        user: str,
        link: Link | None = None,
        queue_limit: int | None = None,
        allowance: Allowance | None = None,
    ) -> Self:
        """The same platform as another user sees it.

        `link` makes the addresses of files. `queue_limit` caps the user's unfinished episodes,
        and `allowance` those of a week.
        """
        view = copy.copy(self)
        view.user = user
        view._link = link or self._link
        view._queue_limit, view._allowance = queue_limit, allowance
        return view

    def credits(self) -> Credits | None:
        """The user's credits, or None if their episodes cost none."""
        if self._allowance is None:
            return None
        return self._allowance.credits(self._store, self.user, self.game.name)

    def signed_url(self, file: FileRef, seconds: float) -> str | None:
        """An expiring address straight to a file, if it is in a bucket."""
        return self._objects.signed_url(file.key, seconds)

    def signature(self, *facts: str | int) -> str:
        """Returns a signature of these facts, which only this store's secret key can make."""
        return self._store.sign(*facts).hex()

    def close(self) -> None:
        self._store.close()

    def add_policy(self, name: str, build: PolicyBuild, owner: str = "me") -> PolicyVersion:
        """Registers the next version of `name`, unless one of its versions has an equal build.

        Raises:
            InputError: The name is not allowed, or belongs to another owner.
        """
        return self._policies.add(name, build, owner)

    def restore_policy(self, name: str, version: int, build: PolicyBuild, owner: str) -> None:
        """Makes `name:vN` mean this build, as a lab's record says it does.

        Raises:
            InputError: It means another here and has played, or the build has another number.
        """
        self._policies.restore(name, version, build, owner)

    def policy(self, ref: str) -> PolicyVersion:
        """Anyone's `name`, `name:vN`, `name:N` or version UUID. A bare name is the newest.

        Raises:
            InputError: There is no such version. The message offers the nearest.
        """
        return self._policies.find(ref)

    def policies(self) -> list[PolicyVersion]:
        """Every owner's versions, by name and then by number."""
        return self._policies.all()

    def is_owner_visible(self, name: str) -> bool:
        """Whether other users' private batches may not seat this policy."""
        return name in self._policies.owner_visible()

    def set_owner_visible(self, name: str, is_on: bool) -> None:
        """Sets what `is_owner_visible` says of one of the user's policies."""
        if (owner := self.policy(name).owner) != self.user:
            raise ForbiddenError(f"Only {owner}, who owns {name}, may say who can seat it.")
        self._policies.set_owner_visible(name, is_on)

    def submit(
        self,
        plans: Sequence[EpisodePlan],
        *,
        title: str | None = None,
        idempotency_key: str | None = None,
        variant: str | None = None,
        round_id: str | None = None,
        private: bool = False,
        version: str | None = None,
    ) -> BatchRow:
        """Queues a batch of any size, whole or not at all.

        With an `idempotency_key`, the ids of the batch and its episodes follow from the user and
        the key, and a repeat returns the earlier batch as it now stands. `version` is of
        the game, in place of the platform's own.

        Raises:
            InputError: A policy, the variant, a config or the length of a roster is wrong.
        """
        batch = NewBatch(
            id=self._batch_id(idempotency_key),
            requester=self.user,
            variant=self.game.variant(variant),
            game_version=version or self.game.version,
            private=private,
            title=title,
            round_id=round_id,
        )
        self._queue.add(batch, plans, self._queue_limit, self._allowance)
        return self._records.batch_rows([self._batch(batch.id)])[0]

    def create_batch(self, body: Mapping[str, Any]) -> BatchDetail:
        try:
            request = BatchRequest.model_validate(dict(body))
            batch = NewBatch(
                id=self._batch_id(request.idempotency_key),
                requester=self.user,
                variant=requested_variant(request, self.game),
                game_version=self.game.version,
                private=request.private,
                title=request.title,
                description=request.description,
                notes=request.notes,
            )
            plans = plan_episodes(request, batch.id, self.policy)
            self._queue.add(batch, plans, self._queue_limit, self._allowance)
        except ValidationError as error:
            raise RejectedError(f"The request body is wrong: {first_problem(error)}") from None
        except InputError as error:
            raise RejectedError(str(error)) from None
        return self.batch(batch.id)

    def cancel(self, batch_id: str) -> BatchDetail:
        [batch] = self._records.batch_rows([self._batch(batch_id)])
        if batch.requester_user_id != self.user:
            raise ForbiddenError(f"Only {batch.requester_user_id}, who made it, may cancel it.")
        if batch.status in ("completed", "failed"):
            raise ConflictError(
                f"{batch_id} has already {batch.status}; nothing is left to cancel."
            )
        self._queue.cancel(batch_id)
        return self.batch(batch_id)

    def work(
        self,
        batch_ids: Sequence[str] | None = None,
        on_episode: Callable[[EpisodeRow], None] | None = None,
    ) -> None:
        """Plays the waiting episodes of these batches, or of all, in the calling thread.

        They go to the runner in launch order, and each is stored as it ends. If this call is
        interrupted or its process killed, the rest wait for the next call. Other workers may
        play some: this call waits for those too, but calls `on_episode` only for its own.
        """
        with closing(self._dispatcher.work(_scope(batch_ids))) as finished:
            for episode in finished:
                if on_episode:
                    on_episode(self._row(episode))

    def work_a_turn(
        self, batch_ids: Sequence[str] | None, stopping: Event
    ) -> Generator[object, None, None]:
        """Plays a few episodes for `working`, yielding after each. It never waits for a turn."""
        return self._dispatcher.work_a_turn(_scope(batch_ids), stopping)

    def abandon_turn(self, stopping: Event) -> None:
        """Puts back the episodes of the turn that was begun with this event, if it is not over."""
        self._dispatcher.abandon_turn(stopping)

    def export(self, batch_id: str, into: Path, skip: Container[str] = ()) -> list[Path]:
        """Makes a folder `into/<episode id>` for each completed or failed episode of a batch.

        Each holds `episode.json` and the files that this user may read, in the runner's layout.
        The files are hard links where the disk allows: remove them freely, but do not edit them.
        A folder that is already there is completed. Episodes in `skip` are left as they are, and
        pruned ones are left out.

        Returns:
            The folders, in launch order.

        Raises:
            LostFilesError: The store has lost files that no folder has.
        """
        ended = self._records.episodes(
            episodes.c.batch_id == self._batch(batch_id).id,
            episodes.c.status.in_(("completed", "failed")),
        )
        played = [each for each in ended if each.files or each.status == "failed"]
        into.mkdir(parents=True, exist_ok=True)
        wanted = [episode for episode in played if episode.id not in skip]
        export_episodes(wanted, self._objects, into, self.user, self._row)
        return [into / episode.id for episode in played]

    def play_again(self, episode_ids: Sequence[str]) -> None:
        """Puts episodes whose files are lost back into the queue."""
        waiting = dict.fromkeys(("outcome", "files", "digests", "ended_at", "lease"), sa.null())
        with self._store.writing() as (connection, revision):
            for episode_id in episode_ids:
                again = episodes.update().where(episodes.c.id == episode_id)
                connection.execute(again.values(status="pending", revision=revision, **waiting))

    def drop_files(self, episode_ids: Sequence[str]) -> None:
        """Deletes the files of these episodes, if they have ended here. Their rows stay."""
        leases = set()
        with self._store.writing() as (connection, revision):
            for start in range(0, len(episode_ids), _IDS_PER_QUERY):
                chosen = episodes.c.id.in_(episode_ids[start : start + _IDS_PER_QUERY])
                dropping = episodes.update().where(chosen, episodes.c.ended_at.is_not(None))
                dropping = dropping.values(files={}, digests=None, revision=revision)
                leases |= set(connection.scalars(dropping.returning(episodes.c.lease)))
        for lease in filter(None, leases):
            held = sa.select(episodes.c.id, episodes.c.files).where(episodes.c.lease == lease)
            self._objects.sweep(lease, {r.id for r in self._store.read(held) if r.files != {}})

    def _batch_id(self, key: str | None) -> str:
        return f"{BATCH_PREFIX}{uuid4() if key is None else derive_id('batch', self.user, key)}"


def _open_objects(place: str | Path, root: Path) -> Objects:
    if isinstance(place, Path):
        return DiskObjects(place.resolve())
    return BucketObjects(place, root / "workspaces")


def _scope(batch_ids: Sequence[str] | None) -> Condition:
    return sa.true() if batch_ids is None else episodes.c.batch_id.in_(batch_ids)
