"""What some hosted episodes would cost, beside what there is to pay with."""

from dataclasses import dataclass
from datetime import UTC, datetime

from filmroom._util.units import counted

_BASES = {
    "previews": "by the server's estimates for this lab's batches",
    "recent": "by your account's latest batches",
    "assumed": "an assumption until the server has priced a batch",
}


def as_credits(amount: float) -> str:
    """Returns an amount with its unit, such as "12.5 credits"."""
    number = f"{amount:,.2f}".rstrip("0").removesuffix(".")
    return f"{number} credit{'' if number == '1' else 's'}"


def as_time(moment: datetime) -> str:
    """Returns a time in ISO 8601. One without a zone is taken to be in UTC."""
    return f"{moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


@dataclass(frozen=True)
class CreditForecast:
    """The cost of a number of episodes. On a server that counts no credits, it is None.

    Attributes:
        basis: Where the price is from: `previews` of this lab's batches, the account's `recent`
            ones, or `assumed`.
        balance: The account's. None if the server does not tell it, or does not enforce it.
        spent: By the campaign so far, out of its `cap`.
    """

    episodes: int
    cost: float | None = None
    per_episode: float | None = None
    basis: str | None = None
    balance: float | None = None
    refill: float | None = None
    next_refill_at: str | None = None
    spent: float = 0
    cap: float | None = None

    def lines(self) -> list[str]:
        if self.cost is None or self.per_episode is None:
            unused = ", so the cap in credits has no effect" if self.cap else ""
            return [f"This server reports no credits{unused}."]
        lines = [
            f"All {counted(self.episodes, 'episode')} would cost about {as_credits(self.cost)}, "
            f"at {self.per_episode:.3g} each ({_BASES[self.basis or 'assumed']})."
        ]
        if self.balance is not None:
            short = " The work will pause when they run out." if self.cost > self.balance else ""
            lines.append(
                f"You have {as_credits(self.balance)}. The next refill, of "
                f"{as_credits(self.refill or 0)}, is at {self.next_refill_at}.{short}"
            )
        if self.cap:
            used = f"has spent {as_credits(self.spent)} of its cap of {self.cap:,g}"
            lines.append(f"The campaign {used}, and stops there.")
        elif self.balance is not None and self.cost > self.balance:
            lines.append("To spend less, set budget.credits, or give `optimize` --credits.")
        return lines
