"""How much of a predicted effect is found when it is measured again."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

FEWEST_POINTS = 3


@dataclass(frozen=True)
class Slope:
    """The measured effect for each unit of the predicted one, with a 95% interval."""

    estimate: float
    low: float
    high: float


def slope_through_zero(predicted: ArrayLike, measured: ArrayLike, se: ArrayLike) -> Slope | None:
    """Fits `measured = slope * predicted`, weighting each point by its precision.

    The predictions are taken as given, and the measurements as independent, with standard errors
    `se`. The interval widens if the points scatter more than that, and does not narrow if they
    scatter less. It is approximate for measurements that stopped by a sequential rule.

    Returns:
        None with fewer than `FEWEST_POINTS`, which say too little about the scatter.
    """
    from scipy.special import stdtrit

    x, y = (np.asarray(each, float) / np.asarray(se, float) for each in (predicted, measured))
    if len(x) < FEWEST_POINTS or not x.any():
        return None
    slope, freedom = float(x @ y / (x @ x)), len(x) - 1
    scatter = math.sqrt(((y - slope * x) ** 2).sum() / freedom)
    reach = max(1.96, float(stdtrit(freedom, 0.975)) * scatter) / math.sqrt(x @ x)
    return Slope(slope, slope - reach, slope + reach)
