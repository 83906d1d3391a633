"""Triggered analysis: counting only the games in which a change could act.

A trigger is an event that both arms log before they first differ. A game without it would have
gone the same way in either arm, so it adds only noise to their difference.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from filmroom.stats._inputs import Flags, Floats, flags
from filmroom.stats.estimator import Arm, Comparison

_PRIOR_SEATS = 2  # steadies a running mean while it has little data


@dataclass(frozen=True)
class TriggerLog:
    """What one arm's episode showed of the trigger, with a row per block.

    Attributes:
        fired: Whether the policy logged it.
        untraced: Whether there is no trace to tell from. A single flag applies to all blocks.
        failed: Whether the episode counts as the policy's failure.
        expected: The outcome that a model, frozen before the test, expects at the first trigger.
            It is summed as `Arm.y` is, and is NaN where there is no prediction.
    """

    fired: ArrayLike
    untraced: ArrayLike = False
    failed: ArrayLike = False
    expected: ArrayLike | None = None

    def columns(self, blocks: int) -> tuple[Flags, Flags, Flags]:
        """Returns `fired`, `untraced` and `failed`, each with a flag per block."""
        fired, untraced, failed = (
            flags(np.broadcast_to(each, blocks), "A trigger's flags")
            for each in (self.fired, self.untraced, self.failed)
        )
        return fired, untraced, failed


def where_triggered(whole: Comparison, candidate: TriggerLog, baseline: TriggerLog) -> Comparison:
    """Returns the comparison with the noise of untriggered games taken out.

    Each game counts by how far its outcome is from a prediction, and one without the trigger
    counts as 0. The mean is still over all games, so the estimate is the effect on the whole, and
    its standard error includes that of the share of games with the trigger. Predictions use only
    earlier blocks, of both arms, so a poor one costs precision and adds no bias.

    A game with no trace counts in full. A failure without the trigger counts as the loss of the
    best outcome, since nothing tells how that game would have gone.
    """
    low, high = whole.limits
    arms, logs = (whole.candidate, whole.baseline), (candidate, baseline)
    y, m = np.stack([arm.y for arm in arms]), np.stack([arm.m for arm in arms])
    columns = np.stack([log.columns(whole.blocks) for log in logs], axis=1)
    fired, untraced, failed = columns[..., np.newaxis]
    middle = (low + high) / 2 * m
    given = np.stack(
        [
            np.full(y.shape[1:], np.nan)
            if log.expected is None
            else np.reshape(log.expected, y.shape[1:])
            for log in logs
        ]
    )
    expected = np.where(np.isnan(given), middle, given)
    predicted = np.select(
        [fired, failed, untraced],
        [
            expected + m * _earlier_mean((y - expected) * fired, m * fired),
            high * m,
            middle + m * _earlier_mean(y - middle, m),
        ],
        default=y,
    )
    predicted = np.clip(predicted, low * m, high * m)
    return Comparison(*map(Arm, y, m, predicted), limits=whole.limits, weights=whole.weights)


def trigger_rates(whole: Comparison, candidate: TriggerLog, baseline: TriggerLog) -> Comparison:
    """Compares the arms' shares of traced games with the trigger, in the strata of `whole`."""

    def rates(arm: Arm, log: TriggerLog) -> Arm:
        fired, untraced, _ = log.columns(whole.blocks)
        counts = (arm.m > 0) & ~untraced[:, np.newaxis]
        return Arm(counts & fired[:, np.newaxis], counts)

    arms = rates(whole.candidate, candidate), rates(whole.baseline, baseline)
    return Comparison(*arms, weights=whole.weights)


def _earlier_mean(totals: Floats, counts: Floats) -> Floats:
    """By block and stratum, the mean over both arms of all the blocks before it."""
    per_block = np.stack([totals, counts]).sum(axis=1)
    total, count = per_block.cumsum(axis=1) - per_block
    return np.asarray(total / (count + _PRIOR_SEATS))
