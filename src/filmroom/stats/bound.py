"""The anytime-valid confidence bound, its error levels, and the shrunken estimate of a gain."""

import math
from typing import TypeVar

import numpy as np

from filmroom.errors import InputError
from filmroom.stats._inputs import Floats, require_level, require_positive

ALPHA = 0.025
"""The one-sided error level of a test that stands alone."""

FALSE_DISCOVERY_RATE = 0.10
"""The share of a campaign's promotions, or of mined patterns, that may be false."""

_MIXTURE_VARIANCE = 0.3**2  # of the effects averaged over, relative to the tuned effect squared
_HARM_TUNING = 3  # the upper bound looks for large harm, so a broken build stops early
_PRIOR_SD = 0.6  # of true effects, relative to delta
_LOND_OFFSET = 20  # spreads the error budget over the first few dozen hypotheses

Numbers = TypeVar("Numbers", float, Floats)


def radius(se: Numbers, effect: float, level: float) -> Numbers:
    """Returns the one-sided distance from the estimate to its bound, valid at all looks together.

    This is where the Gaussian likelihood ratio, averaged over effects distributed
    Normal(effect, (0.3·effect)²), reaches 1/level. By Ville's inequality it ever does so with
    probability at most `level`: exactly for a known variance, asymptotically for an estimated one.

    Args:
        se: The standard error, or one per look. NaN passes through an array.
        effect: The effect that the bound is tightest for. Fix it before seeing data.
        level: The one-sided error level.
    """
    require_positive(effect, "The effect")
    require_level(level, "The error level")
    if isinstance(se, np.ndarray):
        if (se <= 0).any():
            raise InputError("Every standard error must be above 0.")
    else:
        require_positive(se, "The standard error")
    spread = _MIXTURE_VARIANCE * (effect / se) ** 2
    evidence = _MIXTURE_VARIANCE * (np.log1p(spread) - 2 * math.log(level))
    distance: Numbers = effect * (np.sqrt((1 + spread) * (1 + evidence)) - 1) / spread
    return distance if isinstance(se, np.ndarray) else float(distance)


def interval(
    estimate: Numbers, se: Numbers, delta: float, alpha: float = ALPHA
) -> tuple[Numbers, Numbers]:
    """Returns an interval that covers the truth at all looks with probability 1 − 2·alpha."""
    return estimate - radius(se, delta, alpha), estimate + radius(se, _HARM_TUNING * delta, alpha)


def information_limit(alpha: float = ALPHA) -> float:
    """Returns the value of (delta/SE)² at which an undecided test stops."""
    require_level(alpha, "alpha")
    return 20 * math.log(alpha) / math.log(ALPHA)


def forecast(estimate: float, se: float, delta: float) -> float:
    """Shrinks an estimate towards 0, because a test that stopped on a signal overstates it.

    This is the posterior mean if true effects are distributed Normal(0, (0.6·delta)²). It is
    a forecast and carries no guarantee; the claim is the interval's lower bound.
    """
    require_positive(se, "The standard error")
    require_positive(delta, "delta")
    prior_variance = (_PRIOR_SD * delta) ** 2
    return estimate * prior_variance / (prior_variance + se**2)


def campaign_alpha(
    hypothesis: int, promotions: int, false_discovery_rate: float = FALSE_DISCOVERY_RATE
) -> float:
    """Returns the error level of a campaign's next test, by the LOND rule.

    It bounds the false discovery rate however long the campaign runs, if every test uses fresh
    episodes.

    Args:
        hypothesis: The test's number, from 1. Abandoned tests and retries count.
        promotions: How many earlier tests were promoted.
        false_discovery_rate: The share of promotions that may be false.
    """
    require_level(false_discovery_rate, "The false discovery rate")
    if not 0 <= promotions < hypothesis:
        raise InputError(
            f"Hypothesis {hypothesis} cannot follow {promotions} promotions; they count from 1."
        )
    position = hypothesis + _LOND_OFFSET
    share = _LOND_OFFSET / ((position - 1) * position)
    return min(ALPHA, false_discovery_rate * (promotions + 1) * share)
