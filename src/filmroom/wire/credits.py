"""An account's credits, with which it pays for hosted episodes."""

from datetime import datetime

from filmroom.wire.base import Shape


class CreditStatus(Shape):
    """The balance and its refills. Unless it is `enforced`, no batch is refused for lack of it."""

    balance_credits: float
    max_balance_credits: float
    refill_credits: float
    refill_cadence: str
    next_refill_at: datetime
    credits_per_usd: float
    spent_this_period_credits: float
    enforced: bool


class BatchCost(Shape):
    """What a batch's compute has cost so far. Calls to a model are not in it."""

    experience_request_id: str
    coworld: str | None
    episodes: int
    compute_cost_credits: float
    last_activity_at: datetime


class Credits(Shape):
    """An account's balance, and the cost of its latest batches."""

    status: CreditStatus
    recent_requests: list[BatchCost]
