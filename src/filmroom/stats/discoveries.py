"""Controlling the false discovery rate when many patterns are tested on the same episodes."""

from collections.abc import Sequence

import numpy as np

from filmroom.errors import InputError
from filmroom.stats._inputs import column


def benjamini_hochberg(p_values: Sequence[float | None]) -> list[float]:
    """Returns the adjusted p-values, in the same order.

    Of the patterns whose adjusted value is at most q, an expected share of at most q is false,
    if the tests are independent or positively dependent. Each still needs a test on new episodes.

    Args:
        p_values: One for everything that was tried. None, for a pattern that could not be
            tested, counts as 1.
    """
    from scipy.stats import false_discovery_control

    p = column([1.0 if value is None else value for value in p_values], "The p-values")
    if ((p < 0) | (p > 1)).any():
        raise InputError("A p-value lies outside 0 to 1.")
    return [float(value) for value in np.atleast_1d(false_discovery_control(p))]
