"""Which cells of a test's design its next blocks go to. A cell is one role against one field.

A cell is played while any metric that reads it is open. So the strata of a pooled metric are
played in fixed proportions or not at all, and none is ever closed on its own result.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from filmroom.stats._inputs import Floats, shares
from filmroom.stats.verdicts import Decision, GuardrailState

GUARDRAIL_SHARE = 0.1
"""The share of blocks for cells that only guardrails read, until a gain is shown.

Most tests show none, and never need their guardrails. These few blocks catch a broken role.
"""


def opening_shares(natural: ArrayLike, primary: ArrayLike) -> Floats:
    """Returns each cell's share of the blocks as a test begins.

    Args:
        natural: The cells' proportions, if all were needed equally.
        primary: Whether the primary metric reads each cell.
    """
    is_primary = np.asarray(primary, dtype=np.bool_)
    ours, others = shares(natural) * is_primary, shares(natural) * ~is_primary
    if not (ours.any() and others.any()):
        return shares(natural)
    return (1 - GUARDRAIL_SHARE) * shares(ours) + GUARDRAIL_SHARE * shares(others)


def next_shares(
    opening: ArrayLike,
    primary: ArrayLike,
    guardrails: Sequence[ArrayLike],
    decisions: Iterable[Decision],
) -> Floats:
    """Returns each cell's share of the next blocks.

    Args:
        opening: The result of `opening_shares`.
        primary: Whether the primary metric reads each cell.
        guardrails: The same for each guardrail.
        decisions: Of the candidates that are still being tested, with higher as better.
    """
    planned, is_primary = shares(opening), np.asarray(primary, dtype=np.bool_)
    searching, guarding = np.zeros((2, len(planned)), dtype=np.bool_)
    for decision in decisions:
        has_gain = decision.best_low is not None and decision.best_low > 0
        needed = guarding if has_gain else searching
        needed |= is_primary & (not has_gain)
        for cells, result in zip(guardrails, decision.guardrails, strict=True):
            needed |= np.asarray(cells, dtype=np.bool_) & (result.state is GuardrailState.OPEN)
    if not (searching | guarding).any():  # settled, but for a check that wants more blocks
        return planned
    hurried = guarding & ~(searching & is_primary)
    return shares(np.where(hurried, planned.max(), planned * searching))
