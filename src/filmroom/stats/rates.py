"""Confidence intervals for a rate. They hold for a single look, and not for repeated looks."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import column, encode, require_level


@dataclass(frozen=True)
class Rate:
    """A rate, its interval, and the number of independent trials that its data are worth."""

    rate: float
    low: float
    high: float
    effective_trials: float


def wilson(successes: float, trials: float, *, confidence: float = 0.95) -> Rate | None:
    """Returns Wilson's score interval for independent trials, or None without trials.

    The counts may be fractional, as effective sample sizes are. SciPy's `binomtest` refuses those.
    """
    require_level(confidence, "The confidence")
    if not 0 <= successes <= trials < math.inf:
        raise InputError(f"There cannot be {successes} successes in {trials} trials.")
    if trials == 0:
        return None
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    rate = successes / trials
    centre = (successes + z**2 / 2) / (trials + z**2)
    reach = z * math.sqrt(successes * (1 - rate) + z**2 / 4) / (trials + z**2)
    # At the ends the exact bounds are 0 and 1, which rounding would miss.
    low = centre - reach if successes > 0 else 0.0
    high = centre + reach if successes < trials else 1.0
    return Rate(float(rate), float(low), float(high), float(trials))


def clustered_rate(
    successes: ArrayLike,
    clusters: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Rate | None:
    """Returns Wilson's interval on the effective sample size, for trials that share clusters.

    The effective size is the number of independent trials that would give the clustered
    variance, and never more than there are trials. With one trial per cluster this is `wilson`.
    A rate of 0 or 1 shows nothing of the correlation, so it is then taken to be complete.

    Args:
        successes: Per row, such as whether a seat won.
        clusters: Each row's cluster. Rows in different clusters must be independent.
        trials: Per row. By default 1.
        confidence: The interval's coverage.

    Returns:
        None without trials.
    """
    y = column(successes, "The successes")
    m = np.ones_like(y) if trials is None else column(trials, "The trials", len(y))
    if ((y < 0) | (y > m)).any():
        raise InputError("Each row's successes must lie between 0 and its trials.")
    _, cluster = encode(clusters, "The clusters", len(y))
    total = float(m.sum())
    if total == 0:
        return None
    rate = float(y.sum()) / total
    sizes = np.bincount(cluster, m)
    if 0 < rate < 1 and np.count_nonzero(sizes) > 1:
        squares = float((np.bincount(cluster, y - rate * m) ** 2).sum())
        design_effect = max(squares / (total * rate * (1 - rate)), 1.0)
    else:
        design_effect = float((sizes**2).sum()) / total
    effective = total / design_effect
    return wilson(rate * effective, effective, confidence=confidence)
