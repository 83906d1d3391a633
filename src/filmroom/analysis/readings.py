"""One metric's value at every seat, and its difference between the sides of a contrast."""

from dataclasses import dataclass

import numpy as np

from filmroom.analysis.contrasts import FEWEST_CLUSTERS, Contrast, Mask, Seats
from filmroom.analysis.metrics import Metric
from filmroom.stats.clustered import ClusteredEstimate, floored_difference
from filmroom.warehouse.store import Tables

_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Side:
    """One side's value and totals. The metric has data for `covered` of its `seats`."""

    label: str
    value: float
    numerator: float
    denominator: float
    seats: int
    covered: int
    episodes: int


@dataclass(frozen=True)
class Example:
    """A seat that shows a pattern. `tick` is None where the evidence has no ticks."""

    episode_id: str
    tick: int | None
    slot: int
    policy: str
    value: float
    has_replay: bool = True


class MetricBySeat:
    """A metric's numerators and denominators, in the order of `seats`."""

    def __init__(self, metric: Metric, tables: Tables, seats: Seats) -> None:
        self.metric, self._seats = metric, seats
        columns = ("numerator", "denominator", "low_tick", "high_tick")
        self._y, self._m, self._low_tick, self._high_tick = seats.aligned(
            metric.per_seat(tables), columns
        )
        self.measured: Mask = self._m > 0

    def is_constant(self, chosen: Mask) -> bool:
        """Whether every one of these seats that has a value has the same."""
        known = chosen & self.measured
        return bool(known.any() and np.ptp(self._y[known] / self._m[known]) == 0)

    def gap(self, contrast: Contrast, *, same_outcome: bool = False) -> ClusteredEstimate | None:
        """Ours minus theirs. None if a side has too few episodes, or nothing varies.

        With `same_outcome`, wins are compared with wins, and losses with losses.
        """
        seats = self._seats
        ours, theirs = contrast.ours & self.measured, contrast.theirs & self.measured
        weights = {}
        for name, part in {"True": seats.win, "False": ~seats.win}.items() if same_outcome else ():
            if min(seats.clusters_in(side & part) for side in (ours, theirs)) >= FEWEST_CLUSTERS:
                weights[name] = float(np.count_nonzero((ours | theirs) & part))
        enough = min(map(seats.clusters_in, (ours, theirs))) >= FEWEST_CLUSTERS
        rows = ours | theirs
        if not enough or (same_outcome and not weights) or self.is_constant(rows):
            return None
        strata = seats.win[rows] if weights else None
        y, m, cluster = self._y[rows], self._m[rows], seats.cluster[rows]
        return floored_difference(y, m, cluster, ours[rows], strata, weights or None)

    def side(self, label: str, chosen: Mask) -> Side:
        """These seats' totals. Some must have a value."""
        known = chosen & self.measured
        y, m = float(self._y[known].sum()), float(self._m[known].sum())
        covered = int(np.count_nonzero(chosen & ~np.isnan(self._m)))
        episodes = len(np.unique(self._seats.episode[known]))
        return Side(label, y / m, y, m, int(chosen.sum()), covered, episodes)

    def examples(self, contrast: Contrast, gap: ClusteredEstimate) -> tuple[Example, ...]:
        """Returns the seats that add most to the gap: ours, unless only theirs have a tick."""
        sign, (our_mean, their_mean) = np.sign(gap.estimate), gap.means
        ours = self._extremes(contrast.ours, sign, their_mean)
        theirs = self._extremes(contrast.theirs, -sign, our_mean)
        shown = (found for found in (ours, theirs) if found and found[0].tick is not None)
        return next(shown, ours)

    def _extremes(self, chosen: Mask, sign: float, level: float) -> tuple[Example, ...]:
        seats, ticks = self._seats, self._high_tick if sign > 0 else self._low_tick
        excess = sign * (self._y - level * self._m)
        rows = np.flatnonzero(chosen & (excess > 0))
        rows = rows[np.lexsort((-excess[rows], np.isnan(ticks[rows]), ~seats.has_replay[rows]))]
        one_an_episode = np.sort(np.unique(seats.episode[rows], return_index=True)[1])
        return tuple(
            Example(
                seats.episode_id(row),
                None if np.isnan(ticks[row]) else int(ticks[row]),
                int(seats.slot[row]),
                seats.policy[row],
                float(self._y[row] / self._m[row]),
                bool(seats.has_replay[row]),
            )
            for row in rows[one_an_episode[:_MOST_EXAMPLES]]
        )
