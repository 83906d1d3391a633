"""Adding batches to the work queue, after checking them, and cancelling them."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from filmroom.errors import InputError
from filmroom.platform.errors import ConflictError, SelectionError
from filmroom.platform.local.allowance import Allowance
from filmroom.platform.local.game import HostedGame
from filmroom.platform.local.policies import PolicyRegistry
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import appearances, batches, episodes
from filmroom.platform.refs import EPISODE_PREFIX
from filmroom.wire.ids import derive_id
from filmroom.wire.jobs import EpisodePlan

UNFINISHED = episodes.c.status.in_(("pending", "running"))


@dataclass(frozen=True)
class NewBatch:
    """Everything about a batch but its episodes."""

    id: str
    requester: str
    variant: str
    game_version: str
    private: bool = False
    title: str | None = None
    description: str | None = None
    notes: str | None = None
    round_id: str | None = None


class WorkQueue:
    """Holds batches until a `Dispatcher` takes their episodes."""

    def __init__(self, store: Store, policies: PolicyRegistry, game: HostedGame) -> None:
        self._store = store
        self._policies = policies
        self._game = game

    def add(
        self,
        batch: NewBatch,
        plans: Sequence[EpisodePlan],
        limit: int | None,
        allowance: Allowance | None,
    ) -> None:
        """Queues a batch whole or not at all. If its id is taken, nothing happens.

        Raises:
            ConflictError: The requester would have more than `limit` unfinished episodes.
            SelectionError: The batch is private, and seats a policy that does not allow that.
            OutOfCreditsError: The requester's `allowance` does not cover it.
        """
        config = self._game.variants[batch.variant]
        plans = self._checked(plans, config)
        refusing = self._refusing(batch, plans)
        with self._store.writing() as (connection, revision):
            if connection.scalar(sa.select(batches.c.id).where(batches.c.id == batch.id)):
                return
            if refusing:
                raise SelectionError(
                    f"{', '.join(refusing)} may be seated only in batches that the owner can see. "
                    "Seat another policy, or do not make the batch private."
                )
            if allowance:
                allowance.require(connection, batch.requester, len(plans))
            if limit is not None:
                _check_room(connection, batch.requester, len(plans), limit)
            facts = {"config": config, "created_at": time.time()}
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
                .where(episodes.c.batch_id == batch_id, UNFINISHED)
                .values(status="cancelled", revision=revision, ended_at=time.time())
            )

    def _refusing(self, batch: NewBatch, plans: Sequence[EpisodePlan]) -> list[str]:
        """The seated versions whose owners could not see this batch, and have asked to."""
        names = self._policies.owner_visible() if batch.private else set()
        seated = map(self._policies.find, {label for plan in plans for label in plan.roster})
        return sorted(v.label for v in seated if v.name in names and v.owner != batch.requester)

    def _checked(
        self, plans: Sequence[EpisodePlan], config: dict[str, object]
    ) -> list[EpisodePlan]:
        """The plans with every policy pinned to a version, once they are known to be playable."""
        if not plans:
            raise InputError("A batch needs at least one episode.")
        refs = dict.fromkeys(ref for plan in plans for ref in plan.roster)
        labels = {ref: self._policies.find(ref).label for ref in refs}
        for label in sorted(set(labels.values())):
            self._game.check_policy(label, self._policies.find(label).build)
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


def _check_room(connection: sa.Connection, user: str, more: int, limit: int) -> None:
    count = sa.select(sa.func.count()).select_from(episodes.join(batches))
    queued = connection.scalar(count.where(UNFINISHED, batches.c.requester == user)) or 0
    if queued + more > limit:
        raise ConflictError(
            f"You have {queued} unfinished episodes, and {more} more would pass this server's "
            f"limit of {limit}. Ask for fewer, wait for some to finish, or cancel a batch."
        )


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
