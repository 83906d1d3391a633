"""The gap between two sets of seats, with an error that small samples cannot shrink by luck."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from filmroom.stats.clustered import ClusteredEstimate, clustered_difference
from filmroom.stats.estimator import FLOOR_BLOCKS

Floats = NDArray[np.float64]


def guarded_gap(
    y: Floats,
    m: Floats,
    cluster: NDArray[np.int64],
    ours: NDArray[np.bool_],
    strata: NDArray[np.bool_] | None = None,
    weights: Mapping[str, float] | None = None,
) -> ClusteredEstimate | None:
    """`clustered_difference` of the ratio `y / m`, which must vary, with a floor under its error.

    A small side that happens to have none of a rare event shows no spread, and so looks certain
    to have none. Either of two floors prevents that. The pooled one gives up what pairing gains,
    and the other is harsh on a few dozen games, so the lower is used.
    """
    from scipy.special import stdtr, stdtrit

    gap = clustered_difference(y, cluster, ours, denominators=m, strata=strata, weights=weights)
    if gap is None or gap.se is None:
        return None
    size = cluster.max() + 1
    sums, volumes = (
        np.array([np.bincount(cluster[side], values[side], size) for side in (ours, ~ours)], float)
        for values in (y, m)
    )
    leverage = (volumes.max(axis=1) / volumes.sum(axis=1)).max()
    floor = min(_pooled_error(sums, volumes), FLOOR_BLOCKS * _span(y, m) * leverage)
    if not (se := float(max(gap.se, floor))) > 0:
        return None
    freedom = np.count_nonzero(volumes, axis=1).min() - 1
    reach = se * float(stdtrit(freedom, 0.975))
    p_value = 2 * float(stdtr(freedom, -abs(gap.estimate) / se))
    return replace(gap, se=se, low=gap.estimate - reach, high=gap.estimate + reach, p_value=p_value)


def _pooled_error(sums: Floats, volumes: Floats) -> float:
    """The gap's error if both sides were one population. The arrays go by side and cluster."""
    residuals = sums - volumes * sums.sum() / volumes.sum()
    return float(np.sqrt(np.square(residuals).sum() / volumes.sum(axis=1).prod()))


def _span(y: Floats, m: Floats) -> float:
    """The distance between the values of a two-valued metric with this spread."""
    deviations = y / m - y.sum() / m.sum()
    return float(2 * (m * deviations**2).sum() / (m * abs(deviations)).sum())
