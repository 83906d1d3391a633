"""Credits on a team server. They are counted from the batches, so nothing more is stored."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from filmroom.platform.errors import OutOfCreditsError
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import batches, episodes
from filmroom.wire.credits import BatchCost, Credits, CreditStatus

_MOST_RECENT = 20
_CREDITS_PER_USD = 10  # Softmax's rate. Clients need the field, and nothing is billed here.


@dataclass(frozen=True)
class Allowance:
    """The credits that each user has for a week, from Monday 00:00 UTC. None carry over."""

    weekly_credits: float
    episode_credits: float = 1.0

    def require(self, connection: sa.Connection, user: str, more: int) -> None:
        """Raises `OutOfCreditsError` unless the user can pay for that many more episodes."""
        used = sum(batch.episodes for batch in connection.execute(_this_weeks_batches(user)))
        left = self.weekly_credits - used * self.episode_credits
        if round(cost := more * self.episode_credits, 9) > round(left, 9):
            raise OutOfCreditsError(
                f"This batch costs {cost:g} credits, and you have {max(left, 0):g}."
            )

    def credits(self, store: Store, user: str, game: str) -> Credits:
        costs = [
            BatchCost(
                experience_request_id=batch.id,
                coworld=game,
                episodes=batch.episodes,
                compute_cost_credits=batch.episodes * self.episode_credits,
                last_activity_at=datetime.fromtimestamp(batch.created_at, UTC),
            )
            for batch in store.read(_this_weeks_batches(user))
        ]
        spent = round(sum(cost.compute_cost_credits for cost in costs), 9)
        status = CreditStatus(
            balance_credits=max(self.weekly_credits - spent, 0),
            max_balance_credits=self.weekly_credits,
            refill_credits=self.weekly_credits,
            refill_cadence="week",
            next_refill_at=_week_start() + timedelta(weeks=1),
            credits_per_usd=_CREDITS_PER_USD,
            spent_this_period_credits=spent,
            enforced=True,
        )
        return Credits(status=status, recent_requests=costs[:_MOST_RECENT])


def _week_start() -> datetime:
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return today - timedelta(days=today.weekday())


def _this_weeks_batches(user: str) -> sa.Executable:
    """A user's batches, the newest first, each with its episodes that were not cancelled."""
    columns = batches.c.number, batches.c.id, batches.c.created_at
    return (
        sa.select(*columns, sa.func.count().label("episodes"))
        .select_from(episodes.join(batches))
        .where(
            batches.c.requester == user,
            batches.c.created_at >= _week_start().timestamp(),
            episodes.c.status != "cancelled",
        )
        .group_by(*columns)
        .order_by(batches.c.number.desc())
    )
