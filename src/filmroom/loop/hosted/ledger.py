"""What a lab's hosted batches cost, and who asked for them."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from filmroom._util.files import read_json, write_atomically
from filmroom._util.files.spelling import folded
from filmroom.errors import FilmroomError
from filmroom.loop.credit_forecast import CreditForecast, as_credits, as_time
from filmroom.loop.hosted.versions import HostedRegistry
from filmroom.loop.hosting import CreditsError
from filmroom.loop.record.charges import Charge, charges_in
from filmroom.platform.errors import OutOfCreditsError
from filmroom.platform.remote.credentials import player_command
from filmroom.wire.batches import BatchDetail
from filmroom.wire.credits import Credits

_ASSUMED_CREDITS = 1.0  # for an episode. The platform prices a batch only as it creates it.
_ROUNDING = 1e-9


class _Price(NamedTuple):
    """The credits for an episode: on average, and in the dearest batch."""

    mean: float
    highest: float
    basis: str


class Ledger:
    """See `Spending`. The charges are in `folder`, in one file for each step that was played.

    Attributes:
        cap: The most credits for a campaign.
    """

    def __init__(
        self,
        registry: HostedRegistry,
        folder: Path,
        game: str,
        campaign: Callable[[], int],
        cap: float | None,
    ) -> None:
        self._registry, self._folder, self._game = registry, folder, game
        self._campaign, self.cap = campaign, cap

    def charge(self, step: str, batch: BatchDetail) -> None:
        """Notes a new batch. One that was found again by its key is not charged twice."""
        path = self._folder / f"{step}.json"
        noted = read_json(path) if path.exists() else {}
        charge = Charge(
            campaign=self._campaign(),
            player=self._registry.platform.login.player,
            episodes=batch.episode_count,
            credits=batch.estimated_credits,
        )
        noted.setdefault(batch.id, charge.model_dump())
        write_atomically(path, json.dumps(noted, indent=1) + "\n")

    def require_credits_for(self, episodes: int) -> None:
        """Raises `CreditsError` if a batch of that size would pass the cap."""
        if self.cap is None or (price := self._price()) is None:
            return
        if (spent := self._spent(price)) + episodes * price.highest > self.cap + _ROUNDING:
            raise CreditsError(
                f"the next batch would pass the cap of {as_credits(self.cap)}, of which "
                f"{round(spent, 2):,g} are spent. To go on, raise budget.credits or --credits"
            )

    def out_of_credits(self, refusal: OutOfCreditsError) -> CreditsError:
        """The pause that follows the platform's refusal of a batch."""
        reason = f"the credits have run out: {refusal}."
        if (account := self._registry.platform.credits()) is None:
            return CreditsError(f"{reason} Run this again when there are more, and it resumes")
        at, refill = as_time(account.status.next_refill_at), account.status.refill_credits
        return CreditsError(
            f"{reason} The next refill, of {as_credits(refill)}, is at {at}. "
            "Run this again then, and it resumes",
            at,
        )

    def require_same_player(self) -> None:
        """See `Spending.require_same_player`."""
        platform, number = self._registry.platform, self._campaign()
        earlier = {c.player for c in self._charges() if number and c.campaign == number}
        if earlier and (now := platform.login.player) not in earlier:
            was = earlier.pop()
            raise FilmroomError(
                f"This campaign was played as {_who(was)}, and you now act as {_who(now)}. "
                f"Run `{player_command(platform.address, was)}`, or pass --new-campaign."
            )

    def forecast(self, episodes: int, *, new_campaign: bool = False) -> CreditForecast:
        """See `Spending.forecast`."""
        if (price := self._price()) is None:
            return CreditForecast(episodes, cap=self.cap)
        account = self._registry.platform.credits()
        status = account.status if account and account.status.enforced else None
        return CreditForecast(
            episodes,
            cost=episodes * price.mean,
            per_episode=price.mean,
            basis=price.basis,
            balance=status.balance_credits if status else None,
            refill=status.refill_credits if status else None,
            next_refill_at=as_time(status.next_refill_at) if status else None,
            spent=0 if new_campaign else self._spent(price),
            cap=self.cap,
        )

    def episodes_bought(self) -> int:
        number = self._campaign()
        return sum(charge.episodes for charge in self._charges() if charge.campaign == number)

    def affordable(self, fewest: int, *, new_campaign: bool = False) -> int | None:
        """See `Spending.affordable`."""
        if self.cap is None or not (price := self._price()) or not price.highest:
            return None
        left = self.cap - (0 if new_campaign else self._spent(price))
        episodes = int(left / price.highest + _ROUNDING)
        return max(episodes, fewest if price.basis == "assumed" and left == self.cap else 0)

    def _charges(self) -> list[Charge]:
        return charges_in(self._folder)

    def _spent(self, price: _Price) -> float:
        number = self._campaign()
        ours = (charge for charge in self._charges() if charge.campaign == number)
        return sum(c.episodes * price.mean if c.credits is None else c.credits for c in ours)

    @cached_property
    def _account(self) -> Credits | None:
        return self._registry.platform.credits()

    def _price(self) -> _Price | None:
        priced = [c for c in self._charges() if c.credits is not None and c.episodes]
        latest = max((charge.campaign for charge in priced), default=0)
        costs = [(c.credits or 0, c.episodes) for c in priced if c.campaign == latest]
        basis = "previews"
        if not costs:
            if self._account is None:
                return None
            recent = self._account.recent_requests
            alike = (r for r in recent if folded(self._game) in folded(r.coworld or self._game))
            costs = [(r.compute_cost_credits, r.episodes) for r in alike]
            costs, basis = [cost for cost in costs if all(cost)], "recent"
        if not costs:
            return _Price(_ASSUMED_CREDITS, _ASSUMED_CREDITS, "assumed")
        credits, episodes = map(sum, zip(*costs, strict=True))
        return _Price(credits / episodes, max(each / count for each, count in costs), basis)


def _who(player: str | None) -> str:
    return f"the player {player}" if player else "your user"
