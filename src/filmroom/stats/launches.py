"""Which launched episodes are read, and what a failed one counts as.

Nothing here may depend on how a game went. Dropping crashes, or reading episodes as they
arrive, selects on the outcome and promotes candidates that are no better.
"""

from enum import StrEnum

from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import column, flags
from filmroom.stats.estimator import Arm, Comparison


class Treatment(StrEnum):
    """What to do with an episode that has ended or passed its deadline."""

    KEEP = "keep"
    WORST = "worst"
    """Count it as the metric's worst value."""
    VOID = "void"
    """Count it for `void_rates`, and launch again in the same position."""


def treatment(*, failed_before_play: bool, own_failure: bool, has_result: bool) -> Treatment:
    """Returns how one episode counts in a test.

    Args:
        failed_before_play: It is known to have failed before any policy's first observation.
        own_failure: The policy under test failed. Other seats' failures do not matter.
        has_result: A result exists. An episode past its deadline has none.
    """
    if failed_before_play:
        return Treatment.VOID
    return Treatment.WORST if own_failure or not has_result else Treatment.KEEP


def resolved_prefix(*arms: ArrayLike) -> int:
    """Returns how many blocks may be read: those before the first unresolved one in any arm.

    Args:
        *arms: For each arm, whether each position in launch order is resolved. A position that
            was voided is unresolved until its relaunch ends.
    """
    resolved = [flags(arm, "The resolved positions") for arm in arms]
    return min((len(arm) if arm.all() else int(arm.argmin()) for arm in resolved), default=0)


def void_rates(candidate_voids: ArrayLike, baseline_voids: ArrayLike) -> Comparison:
    """Compares how often each arm's first launch of an episode failed before play.

    The arguments give the number of such failures in each block. Only first launches are used,
    because one long run of relaunches would raise the floor under the standard error, and an
    overloaded arm would go unnoticed for several times longer.
    """
    candidate = column(candidate_voids, "The candidate's voids")
    baseline = column(baseline_voids, "The baseline's voids")
    if (candidate < 0).any() or (baseline < 0).any():
        raise InputError("A count of voids is negative.")
    return Comparison(Arm(candidate > 0), Arm(baseline > 0))
