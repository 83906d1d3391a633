"""Evidence without chance in it, so that a test can say which verdict must follow."""

import numpy as np

from filmroom.stats.estimator import Arm, Comparison


def steady(rate, blocks):
    """Wins spread as evenly as they can be."""
    return np.diff(np.floor(rate * np.arange(blocks + 1) + 1e-9))


def versus(candidate, baseline=0.35, blocks=1000):
    """Two arms that win at the given rates, out of step with each other."""
    return Comparison(Arm(steady(candidate, blocks)), Arm(np.roll(steady(baseline, blocks), 1)))
