"""Which launched episodes are read, and what a failed one counts as.

Nothing here may depend on how a game went. Dropping crashes, or reading episodes as they
arrive, selects on the outcome and promotes candidates that are no better.
"""

from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import column, finite, flags
from filmroom.stats.estimator import Arm, Comparison


class Treatment(StrEnum):
    """What to do with an episode that has ended or passed its deadline."""

    KEEP = "keep"
    WORST = "worst"
    """Score the metric's worst value, with `score_failures`."""
    VOID = "void"
    """Count it for `void_rates`, and launch again in the same position."""


def treatment(*, failed_before_play: bool, own_failure: bool, has_result: bool) -> Treatment:
    """Applies the failure rules to one episode.

    Args:
        failed_before_play: It is known to have died before any policy's first observation.
        own_failure: The policy under test failed. Other seats' failures do not matter.
        has_result: A result exists. A straggler past its deadline has none.
    """
    if failed_before_play:
        return Treatment.VOID
    return Treatment.WORST if own_failure or not has_result else Treatment.KEEP


def resolved_prefix(*arms: ArrayLike) -> int:
    """How many blocks may be read: those before the first that is unresolved in any arm.

    Args:
        *arms: For each arm, whether each position in launch order is resolved. A position that
            was voided is unresolved until its relaunch ends.
    """
    resolved = [flags(arm, "The resolved positions") for arm in arms]
    return min((len(arm) if arm.all() else int(arm.argmin()) for arm in resolved), default=0)


def score_failures(arm: Arm, failed: ArrayLike, *, worst: float, planned_m: ArrayLike) -> Arm:
    """Gives failed episodes the metric's worst value.

    Args:
        arm: The outcomes as recorded, with zeros where there is no record.
        failed: Per block, whether this arm's episode has `Treatment.WORST`.
        worst: The metric's low limit.
        planned_m: The least denominator to charge a failure with, so that it cannot vanish for
            lack of one: the seats it was given, or 1 for a count such as votes. One number,
            one per stratum, or shaped like `arm.m`.
    """
    rows = flags(failed, "The failures", arm.blocks)[:, np.newaxis]
    planned = finite(planned_m, "planned_m")
    if planned.shape == (arm.blocks,) and arm.m.shape[1] == 1:
        planned = planned[:, np.newaxis]
    if planned.shape not in {(), arm.m.shape[1:], arm.m.shape}:
        raise InputError(f"planned_m has shape {planned.shape}, but m has shape {arm.m.shape}.")
    m = np.where(rows, np.maximum(arm.m, planned), arm.m)
    return Arm(np.where(rows, worst * m, arm.y), m, arm.predicted)


def void_rates(candidate_voids: ArrayLike, baseline_voids: ArrayLike) -> Comparison:
    """The arms' void rates, from how often each position was voided before its episode counted.

    Only each position's first launch is used. It estimates the same rate, whereas one long run
    of relaunches would raise the error's floor and hide an overloaded arm for several times longer.
    """
    candidate = column(candidate_voids, "The candidate's voids")
    baseline = column(baseline_voids, "The baseline's voids")
    if (candidate < 0).any() or (baseline < 0).any():
        raise InputError("A count of voids is negative.")
    return Comparison(Arm(candidate > 0), Arm(baseline > 0))
