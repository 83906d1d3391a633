"""How many episodes a test is likely to need, and what effect a budget can detect.

Everything follows from the variance per block, v = blocks × SE². The figures are averages for
a primary metric alone: a guardrail that is slow to clear makes a test longer.
"""

import math
from dataclasses import dataclass

from filmroom.errors import InputError
from filmroom.stats._inputs import require_level, require_positive
from filmroom.stats.bound import ALPHA, information_limit
from filmroom.stats.estimator import Comparison, estimate
from filmroom.stats.evidence import MIN_BLOCKS

WIN_RATE_VARIANCE = 0.47
"""The variance per block to assume for unpaired win rates when there is no history."""

# Mean (delta/SE)² at stopping: at the default alpha, and its rise when alpha falls by a factor e.
# Futility ends most runs without an effect, so alpha hardly matters to them. At delta, the 80%
# that signal must earn the extra unit of log-likelihood, which costs 2 units of information.
_WITHOUT_EFFECT = (3.1, 0.07)
_AT_DELTA = (5.7, 1.6)


@dataclass(frozen=True)
class Cost:
    """Episodes over all arms: the mean with no effect, the mean at delta, and about the most."""

    without_effect: int
    at_delta: int
    at_most: int


def block_variance(history: Comparison) -> float | None:
    """Returns the variance per block of earlier blocks, or None if they give no estimate."""
    found = estimate(history)
    return None if found is None else found.blocks * found.se**2


def rate_variance(rate: float, *, share: float = 1.0, correlation: float = 0.0) -> float:
    """Returns the variance per block of a yes-or-no outcome.

    Args:
        rate: The baseline's rate.
        share: The share of episodes that count, such as those played in one role.
        correlation: Between the arms of a block. Leave it at 0 until it has been measured.
    """
    require_level(rate, "The rate")
    if not 0 < share <= 1:
        raise InputError(f"The share of episodes must be above 0 and at most 1, not {share}.")
    if not -1 <= correlation < 1:
        raise InputError(f"The correlation must be at least -1 and below 1, not {correlation}.")
    return 2 * rate * (1 - rate) * (1 - correlation) / share


def expected_episodes(
    variance: float, delta: float, *, alpha: float = ALPHA, episodes_per_block: int = 2
) -> Cost:
    """Returns how many episodes a test for an effect of `delta` is likely to need.

    Args:
        variance: The variance per block.
        delta: The effect worth finding.
        alpha: The test's error level. The means are approximate away from the default.
        episodes_per_block: 2 for two arms, 1 for one lobby, K + 1 for K variants.
    """
    require_positive(variance, "The variance per block")
    require_positive(delta, "delta")
    require_positive(episodes_per_block, "The number of episodes per block")

    def episodes(information: float) -> int:
        return episodes_per_block * max(round(information * variance / delta**2), MIN_BLOCKS)

    return Cost(
        without_effect=episodes(_information(_WITHOUT_EFFECT, alpha)),
        at_delta=episodes(_information(_AT_DELTA, alpha)),
        at_most=episodes(information_limit(alpha)),
    )


def resolvable_effect(variance: float, blocks: int, *, alpha: float = ALPHA) -> float:
    """Returns the effect that a test detects in `blocks` blocks on average.

    It is a mean, not a cap: a test that is cut off at `blocks` has well under 80% power.
    """
    require_positive(variance, "The variance per block")
    require_positive(blocks, "The number of blocks")
    return math.sqrt(_information(_AT_DELTA, alpha) * variance / blocks)


def _information(line: tuple[float, float], alpha: float) -> float:
    require_level(alpha, "alpha")
    at_default, rise = line
    return at_default + rise * math.log(ALPHA / alpha)
