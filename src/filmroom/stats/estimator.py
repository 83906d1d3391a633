"""The difference between two arms in a stratified ratio metric, and its standard error.

The unit is the block: one episode per arm, launched together. Blocks must be independent of
each other. Inside a block anything may correlate, so paired arms, teammates and two arms in
one lobby all take the same formulas. Higher is better; negate a cost.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import Floats, Ints, finite, require_count, require_limits, shares

FLOOR_BLOCKS = 3
"""The standard error is at least what this many extreme blocks could move the estimate by."""

METHOD = 3
"""The version of the statistics. A test keeps the one that it was registered with."""

_ROUNDING = 1e-9
_BLOCKS_THAT_SHOW_A_RANGE = 20


class Arm:
    """One policy's outcomes: a row per block in launch order, a column per stratum.

    A flat list is one stratum. Where a block has nothing in a stratum, `y` and `m` are 0.

    Args:
        y: The summed outcome, such as wins or correct votes.
        m: Its denominator, such as seats or votes cast. By default 1 everywhere.
        predicted: The summed predictions of an `Adjustment` fitted before the test. They are
            subtracted from `y` in the difference; the arm's own rate stays unadjusted.
    """

    def __init__(
        self, y: ArrayLike, m: ArrayLike | None = None, predicted: ArrayLike | None = None
    ) -> None:
        self.y = _table(y, "y")
        self.m = np.ones_like(self.y) if m is None else _table(m, "m", self.y.shape)
        self.predicted = None if predicted is None else _table(predicted, "predicted", self.y.shape)
        if (self.m < 0).any():
            raise InputError("A denominator m is negative.")
        if self.predicted is not None and self.predicted[self.m == 0].any():
            raise InputError("predicted must be 0 wherever the denominator m is 0.")

    @property
    def blocks(self) -> int:
        """The number of blocks."""
        return len(self.y)


class Comparison:
    """One metric in two arms, over the same blocks and strata.

    Episodes that were not launched together are kept unpaired by giving each a block of its
    own, with `m` of 0 in the other arm.

    Args:
        candidate: The arm under test.
        baseline: The arm that it is measured against.
        limits: The lowest and highest value that y/m can take. Clip an unbounded metric first.
        weights: One per stratum, scaled here to sum to 1. A stratum of weight 0 is ignored.
    """

    def __init__(
        self,
        candidate: Arm,
        baseline: Arm,
        *,
        limits: tuple[float, float] = (0.0, 1.0),
        weights: ArrayLike = (1.0,),
    ) -> None:
        self.candidate = candidate
        self.baseline = baseline
        self.limits = limits
        self.weights = shares(weights)
        require_limits(limits)
        if (candidate.predicted is None) != (baseline.predicted is None):
            raise InputError("Only one arm is adjusted. Give predictions for both or for neither.")
        self._check(candidate, "candidate")
        self._check(baseline, "baseline")

    @property
    def blocks(self) -> int:
        """The number of blocks."""
        return self.candidate.blocks

    def _check(self, arm: Arm, name: str) -> None:
        blocks, strata = arm.y.shape
        if (blocks, strata) != (self.blocks, len(self.weights)):
            raise InputError(
                f"The {name} has {blocks} blocks and {strata} strata, but the comparison has "
                f"{self.blocks} blocks and {len(self.weights)} strata weights."
            )
        low, high = self.limits
        slack = _ROUNDING * max(abs(low), abs(high))
        outside = (arm.y < (low - slack) * arm.m) | (arm.y > (high + slack) * arm.m)
        if outside.any():
            block, stratum = np.argwhere(outside)[0]
            raise InputError(
                f"The {name} has y = {arm.y[block, stratum]:g} over m = {arm.m[block, stratum]:g} "
                f"in block {block + 1}, outside the metric's range of {low:g} to {high:g}. "
                "Correct the range, or clip the metric."
            )


@dataclass(frozen=True)
class Estimate:
    """Candidate minus baseline after `blocks` blocks, with each arm's weighted, unadjusted rate."""

    value: float
    se: float
    candidate_rate: float
    baseline_rate: float
    blocks: int


@dataclass(frozen=True)
class RunningEstimate:
    """An `Estimate` per look, as columns. NaN marks a look without one; `at` gives None there."""

    value: Floats
    se: Floats
    candidate_rate: Floats
    baseline_rate: Floats
    blocks: Ints

    def at(self, look: int) -> Estimate | None:
        """The estimate at one look, or None until every weighted stratum is in both arms."""
        if np.isnan(self.value[look]):
            return None
        return Estimate(
            float(self.value[look]),
            float(self.se[look]),
            float(self.candidate_rate[look]),
            float(self.baseline_rate[look]),
            int(self.blocks[look]),
        )


def estimate(comparison: Comparison) -> Estimate | None:
    """Returns the estimate from all blocks, or None until both arms have played every stratum."""
    return running_estimate(comparison, look_every=max(comparison.blocks, 1)).at(-1)


def running_estimate(
    comparison: Comparison, *, look_every: int, blocks: int | None = None, method: int = METHOD
) -> RunningEstimate:
    """Returns the estimate after every `look_every` blocks and after the last.

    The standard error is the delta method's, clustered by block, so it holds asymptotically.
    Its floor keeps a run that has seen no rare event yet from looking certain. Memory grows as
    looks × strata².

    Args:
        comparison: The two arms.
        look_every: Blocks between looks.
        blocks: Read only this many blocks. By default all.
        method: The version of the statistics. Version 1 has a higher floor for ratio metrics.
    """
    blocks = comparison.blocks if blocks is None else blocks
    require_count(look_every, "look_every")
    if not 0 <= blocks <= comparison.blocks:
        raise InputError(f"Cannot read {blocks} blocks out of {comparison.blocks}.")
    look_every = min(look_every, max(blocks, 1))
    looks = max(-(-blocks // look_every), 1)
    read = np.minimum(np.arange(1, looks + 1) * look_every, blocks)
    low, high = comparison.limits
    weighted = np.flatnonzero(comparison.weights)
    weights = comparison.weights[weighted, np.newaxis]
    arms = (comparison.candidate, comparison.baseline)

    # Axes: y or m, arm, stratum, block. Empty blocks pad the last look. Outcomes count from
    # the low limit, so that a large offset cannot cancel digits in the sums of squares.
    terms = np.zeros((2, 2, len(weighted), looks * look_every))
    for index, arm in enumerate(arms):
        y = arm.y if arm.predicted is None else arm.y - arm.predicted + low * arm.m
        terms[0, index, :, :blocks] = (y - low * arm.m).T[weighted, :blocks]
        terms[1, index, :, :blocks] = arm.m.T[weighted, :blocks]
    by_look = terms.reshape(*terms.shape[:-1], looks, look_every)

    sum_y, sum_m = (by_look @ np.ones(look_every)).cumsum(axis=-1)
    sum_m[sum_m == 0] = np.nan
    ratios = sum_y / sum_m
    leverage = weights / sum_m
    rates = (weights * ratios).sum(axis=1)
    value = rates[0] - rates[1]

    largest_m = np.maximum.accumulate(terms[1], axis=-1)[..., look_every - 1 :: look_every]
    extreme = (high - low) * largest_m
    if method > 1:
        extreme = np.minimum(extreme, _plausible_extreme(comparison, weighted, read))
    floor = FLOOR_BLOCKS * (leverage * extreme).max(axis=(0, 1))
    leverage[1] *= -1
    squares = _summed_squares(by_look, np.stack([leverage, -leverage * ratios]))
    se = np.sqrt(np.maximum(squares * read / np.maximum(read - 1, 1), floor**2))

    for index, arm in enumerate(arms):
        if arm.predicted is None:
            rates[index] += low
        else:
            predicted = running_total(arm.predicted, read).T[weighted]
            rates[index] += (weights * predicted / sum_m[index]).sum(axis=0)
    return RunningEstimate(value, se, rates[0], rates[1], read)


def _plausible_extreme(comparison: Comparison, strata: Ints, read: Ints) -> Floats:
    """How far one block's `y` may be from another's, by stratum and look.

    A ratio reaches the end of its range only on small denominators: nobody scores at the top rate
    through the longest game. So once enough blocks have an outcome, their own spread is used. It
    is never less than the whole range at the smallest denominator.
    """
    low, high = comparison.limits
    arms = (comparison.candidate, comparison.baseline)
    m = np.stack([arm.m.T[strata] for arm in arms])
    y = np.stack([arm.y.T[strata] for arm in arms]) - min(max(0.0, low), high) * m

    def so_far(combine: np.ufunc, values: Floats, start: float) -> Floats:
        per_block = np.pad(combine.reduce(values, axis=0), ((0, 0), (1, 0)), constant_values=start)
        return np.asarray(combine.accumulate(per_block, axis=-1)[:, read])

    spread = so_far(np.maximum, y, 0) - so_far(np.minimum, y, 0)
    smallest_m = so_far(np.minimum, np.where(m > 0, m, np.inf), np.inf)
    is_shown = so_far(np.add, (y != 0) / len(arms), 0) >= _BLOCKS_THAT_SHOW_A_RANGE
    return np.where(is_shown, np.maximum(spread, (high - low) * smallest_m), np.inf)


def running_total(per_block: Floats, read: Ints) -> Floats:
    """Sums the first `read[k]` rows, for each look k."""
    nothing = np.zeros((1, *per_block.shape[1:]))
    return np.concatenate([nothing, per_block]).cumsum(axis=0)[read]


def _summed_squares(by_look: Floats, coefficients: Floats) -> Floats:
    """At each look, sums over the blocks so far the square of a linear form in their terms.

    The coefficients change from look to look, so it is the terms' Gram matrix that accumulates.
    """
    looks, look_every = by_look.shape[-2:]
    terms = by_look.reshape(-1, looks, look_every).transpose(1, 0, 2)
    gram = (terms @ terms.transpose(0, 2, 1).copy()).cumsum(axis=0)
    form = coefficients.reshape(-1, looks).T
    squares: Floats = np.einsum("ki,ki->k", form, np.einsum("kij,kj->ki", gram, form))
    return squares


def _table(values: ArrayLike, name: str, shape: tuple[int, ...] | None = None) -> Floats:
    array = finite(values, name)
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2:
        raise InputError(f"{name} must have a row per block and a column per stratum.")
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}, but y has shape {shape}.")
    return array
