"""Clipping an unbounded metric to a range that is fixed before the test."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import Floats, column, require_limits


@dataclass(frozen=True)
class Clipped:
    """Clipped values, their mean before clipping, and the share that were clipped."""

    values: Floats
    raw_mean: float | None
    clipped_share: float | None


def clip_limits(
    history: ArrayLike,
    *,
    natural: tuple[float | None, float | None] = (None, None),
    percentiles: tuple[float, float] = (1.0, 99.0),
) -> tuple[float, float]:
    """Returns the range to clip a metric to, chosen from its earlier values.

    Args:
        history: The baseline's values in earlier episodes, never those of the test itself.
        natural: Limits that the metric has by definition, such as 0 for a count. They are kept.
        percentiles: Where to cut the history on a side that has no natural limit.

    Raises:
        InputError: If the history is empty or too uniform to give a range.
    """
    if not 0 <= percentiles[0] < percentiles[1] <= 100:
        raise InputError(f"The percentiles must rise within 0 to 100, not {percentiles}.")
    low, high = natural
    if low is None or high is None:
        values = column(history, "The history")
        if not values.size:
            raise InputError("There is no history to take a range from. State the metric's range.")
        cut_low, cut_high = np.percentile(values, percentiles)
        low = float(cut_low) if low is None else low
        high = float(cut_high) if high is None else high
    if not low < high:
        raise InputError(f"The range would be {low:g} to {high:g}. State the metric's range.")
    return low, high


def clip(values: ArrayLike, limits: tuple[float, float]) -> Clipped:
    """Clips one value per unit of the denominator. A verdict then concerns the clipped mean."""
    require_limits(limits)
    raw = column(values, "The values")
    if not raw.size:
        return Clipped(raw, None, None)
    clipped = raw.clip(*limits)
    return Clipped(clipped, float(raw.mean()), float((clipped != raw).mean()))
