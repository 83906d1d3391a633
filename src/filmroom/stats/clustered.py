"""Means and differences over seats, with cluster-robust standard errors.

They hold for a single look at a fixed set of episodes, and need a few dozen independent clusters.
They describe the data. A verdict comes from `decide`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import (
    Flags,
    Floats,
    Ints,
    column,
    encode,
    flags,
    require_level,
    require_positive,
    shares,
)
from filmroom.stats.estimator import FLOOR_BLOCKS

_ROUNDING = 1e-12


@dataclass(frozen=True)
class ClusteredEstimate:
    """An estimate with its cluster-robust uncertainty.

    Attributes:
        estimate: The mean, or the first side's mean minus the second's.
        means: Each side's mean; one entry for a plain mean.
        clusters: How many clusters contributed.
        se: None if a side has a weighted stratum in a single cluster, which shows no spread.
        low: The lower end of a t interval, on the smaller side's clusters less one. None, like
            `high` and `p_value`, if `se` is None or 0.
        high: Its upper end.
        p_value: Two-sided, against an estimate of 0.
    """

    estimate: float
    means: tuple[float, ...]
    clusters: int
    se: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


def clustered_mean(
    values: ArrayLike,
    clusters: ArrayLike,
    *,
    denominators: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    weights: Mapping[str, float] | None = None,
    span: float | None = None,
    confidence: float = 0.95,
) -> ClusteredEstimate | None:
    """Returns the summed values over the summed denominators, weighted across strata.

    Args:
        values: One per row, usually a seat.
        clusters: Each row's cluster. Rows in different clusters must be independent.
        denominators: One per row, for a ratio metric. By default 1.
        strata: Each row's stratum. It goes with `weights`.
        weights: By stratum, scaled here to sum to 1. Strata that are not named are left out.
        span: The width of the metric's range. With it the standard error gets the verdict's
            floor, which keeps rare events from looking certain.
        confidence: The interval's coverage.

    Returns:
        None if there are no rows, or a weighted stratum has none.
    """
    rows = _Rows(values, clusters, denominators, strata, weights)
    return _summarise([rows.side(np.ones(len(rows), dtype=np.bool_))], span, confidence)


def clustered_difference(
    values: ArrayLike,
    clusters: ArrayLike,
    first: ArrayLike,
    *,
    denominators: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    weights: Mapping[str, float] | None = None,
    span: float | None = None,
    confidence: float = 0.95,
) -> ClusteredEstimate | None:
    """Returns the mean of the rows where `first` is true, minus the mean of the others.

    A cluster may hold rows of both sides, which pairs them, or of one side only. The other
    arguments are those of `clustered_mean`.

    Returns:
        None if a side has no rows, or none in a weighted stratum.
    """
    rows = _Rows(values, clusters, denominators, strata, weights)
    chosen = flags(first, "The sides", len(rows))
    return _summarise([rows.side(chosen), rows.side(~chosen)], span, confidence)


def floored_difference(
    y: Floats,
    m: Floats,
    cluster: Ints,
    first: Flags,
    strata: Flags | None = None,
    weights: Mapping[str, float] | None = None,
) -> ClusteredEstimate | None:
    """Returns `clustered_difference` of the ratio `y / m`, with a floor under its standard error.

    Use it where the metric's range is unknown. The ratio must vary. A small side that happens to
    have none of a rare event shows no spread, and so looks certain to have none. Either of two
    floors prevents that. The pooled one loses the precision that pairing gains, and the other is
    too high on a few dozen games, so the lower is used.
    """
    gap = clustered_difference(y, cluster, first, denominators=m, strata=strata, weights=weights)
    if gap is None or gap.se is None:
        return None
    size = cluster.max() + 1
    sums, volumes = (
        np.array([np.bincount(cluster[side], each[side], size) for side in (first, ~first)], float)
        for each in (y, m)
    )
    leverage = (volumes.max(axis=1) / volumes.sum(axis=1)).max()
    floor = min(_pooled_error(sums, volumes), FLOOR_BLOCKS * _two_point_span(y, m) * leverage)
    if not (se := float(max(gap.se, floor))) > 0:
        return None
    return _with_t_interval(gap, se, np.count_nonzero(volumes, axis=1).min() - 1)


@dataclass(frozen=True)
class _Side:
    """One side's mean, and per cluster its share of the error and whether it has rows there."""

    mean: float
    influence: Floats
    present: Flags
    leverage: float
    has_spread: bool


class _Rows:
    """Checked rows, indexed by cluster and stratum."""

    def __init__(
        self,
        values: ArrayLike,
        clusters: ArrayLike,
        denominators: ArrayLike | None,
        strata: ArrayLike | None,
        weights: Mapping[str, float] | None,
    ) -> None:
        self._y = column(values, "The values")
        self._m = np.ones_like(self._y)
        if denominators is not None:
            self._m = column(denominators, "The denominators", len(self))
        if (self._m < 0).any() or self._y[self._m == 0].any():
            raise InputError("A denominator is negative, or is 0 under a value that is not.")
        names, self._cluster = encode(clusters, "The clusters", len(self))
        self._clusters = len(names)
        if strata is None and weights is None:
            self._weights = np.ones(1)
            self._members = [np.ones(len(self), dtype=np.bool_)]
        elif strata is None or weights is None:
            raise InputError("Strata and their weights must be given together.")
        else:
            seen, stratum = encode(strata, "The strata", len(self))
            labels = np.array(seen, dtype=np.str_)[stratum]
            scaled = shares(list(weights.values()))
            self._weights = scaled[scaled > 0]
            self._members = [labels == name for name, weight in weights.items() if weight > 0]

    def __len__(self) -> int:
        return len(self._y)

    def side(self, chosen: Flags) -> _Side | None:
        """Summarises the chosen rows. None if they miss a weighted stratum."""
        y, m = self._by_cluster(self._y, chosen), self._by_cluster(self._m, chosen)
        totals = m.sum(axis=0)
        if not totals.all():
            return None
        ratios = y.sum(axis=0) / totals
        return _Side(
            mean=float(ratios @ self._weights),
            influence=(y - ratios * m) @ (self._weights / totals),
            present=m.sum(axis=1) > 0,
            leverage=float((m * self._weights / totals).max()),
            has_spread=bool(np.count_nonzero(m, axis=0).min() > 1),
        )

    def _by_cluster(self, values: Floats, chosen: Flags) -> Floats:
        sums = [
            np.bincount(self._cluster, values * (chosen & members), self._clusters)
            for members in self._members
        ]
        return np.stack(sums, axis=1, dtype=np.float64)


def _summarise(
    found: list[_Side | None], span: float | None, confidence: float
) -> ClusteredEstimate | None:
    require_level(confidence, "The confidence")
    if span is not None:
        require_positive(span, "The span")
    sides = [side for side in found if side is not None]
    if len(sides) < len(found):
        return None
    signs = np.array([1.0, -1.0])[: len(sides)]
    means = tuple(side.mean for side in sides)
    value = float(signs @ means)
    present = np.array([side.present for side in sides])
    clusters = int(present.any(axis=0).sum())
    if not all(side.has_spread for side in sides):
        return ClusteredEstimate(value, means, clusters)

    influence = signs @ np.array([side.influence for side in sides])
    se = math.sqrt(clusters / (clusters - 1) * float(influence @ influence))
    if span is not None:
        se = max(se, FLOOR_BLOCKS * span * max(side.leverage for side in sides))
    if se <= _ROUNDING * max(map(abs, means)):
        return ClusteredEstimate(value, means, clusters, se=0.0)
    freedom = int(present.sum(axis=1).min()) - 1
    return _with_t_interval(ClusteredEstimate(value, means, clusters), se, freedom, confidence)


def _with_t_interval(
    found: ClusteredEstimate, se: float, freedom: int, confidence: float = 0.95
) -> ClusteredEstimate:
    from scipy.special import stdtr, stdtrit

    value, reach = found.estimate, se * float(stdtrit(freedom, (1 + confidence) / 2))
    p_value = 2 * float(stdtr(freedom, -abs(value) / se))
    return replace(found, se=se, low=value - reach, high=value + reach, p_value=p_value)


def _pooled_error(sums: Floats, volumes: Floats) -> float:
    """A difference's error if both sides were one population. The axes are side and cluster."""
    residuals = sums - volumes * sums.sum() / volumes.sum()
    return float(np.sqrt(np.square(residuals).sum() / volumes.sum(axis=1).prod()))


def _two_point_span(y: Floats, m: Floats) -> float:
    """The distance between the values of a two-valued metric that has this spread."""
    deviations = y / m - y.sum() / m.sum()
    return float(2 * (m * deviations**2).sum() / (m * abs(deviations)).sum())
