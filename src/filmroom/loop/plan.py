"""What a test of a given size can detect, and how long it takes."""

from dataclasses import dataclass

from filmroom.loop.credit_forecast import CreditForecast
from filmroom.stats.planning import Cost


@dataclass(frozen=True)
class Forecast:
    """What a test in one role, or over all (None), is likely to take.

    Attributes:
        variance: Per block. None if there is no history, and nothing that could be assumed.
        basis: `history`, or `assumed`.
        correlation: Between the arms of a block. None until measured, and then taken as 0.
        resolvable: The smallest effect that the budget can detect.
        cost: The episodes, over both arms, to find the effect that was asked for.
    """

    role: str | None
    variance: float | None
    basis: str
    correlation: float | None
    resolvable: float | None
    cost: Cost | None


@dataclass(frozen=True)
class Plan:
    """An eval set's power. `episodes` is per arm.

    Attributes:
        seconds: About how long both arms would take on this machine. None if that is not known.
        time_basis: Whether that is `measured`, or `assumed` until a game has been played.
        credits: In a hosted lab, what both arms would cost.
    """

    metric: str
    unit: str
    policy: str
    episodes: int
    effect: float
    alpha: float
    roles: list[Forecast]
    warnings: list[str]
    seconds: float | None = None
    time_basis: str | None = None
    credits: CreditForecast | None = None
