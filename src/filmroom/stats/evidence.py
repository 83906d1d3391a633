"""The inputs of a verdict: the test's rule, and its evidence in launch order."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import column, flags, require_count, require_level, require_positive
from filmroom.stats.bound import ALPHA
from filmroom.stats.estimator import METHOD, Arm, Comparison

MIN_BLOCKS = 20
"""No bound counts as crossed before this many blocks."""

WIN_RATE_DELTA = 0.05
"""The default effect worth finding in a win rate. Other metrics must state theirs."""

WIN_RATE_MARGIN = 0.10
"""The default margin of a guardrail on a role's win rate."""


@dataclass(frozen=True)
class Rule:
    """A test's settings. All but `extended_to` are fixed before launch.

    Attributes:
        delta: The effect worth finding, in the primary metric's unit.
        alpha: The one-sided error level; in a campaign, `campaign_alpha`.
        futility: The level at which an effect of `delta` is ruled out. 0.25 gives 80% power.
        min_blocks: The fewest blocks that support a verdict on the effect.
        look_every: Blocks between looks.
        extended_to: Before this many blocks the test does not stop for futility, or at its
            information limit. Raising it extends a test, which needs no correction.
        method: The version of the statistics.
    """

    delta: float
    _: KW_ONLY
    alpha: float = ALPHA
    futility: float = 0.25
    min_blocks: int = MIN_BLOCKS
    look_every: int = 10
    extended_to: int = 0
    method: int = METHOD

    def __post_init__(self) -> None:
        require_positive(self.delta, "delta")
        require_level(self.futility, "The futility level")
        require_count(self.min_blocks, "min_blocks")
        require_count(self.look_every, "look_every")
        if not 0 < self.alpha < 0.5:
            raise InputError(f"alpha is one-sided and must lie within 0 to 0.5, not {self.alpha}.")
        if not 1 <= self.method <= METHOD:
            raise InputError(
                f"The test uses statistics of version {self.method}. Upgrade filmroom."
            )
        if self.extended_to < 0:
            raise InputError(f"extended_to must not be negative, not {self.extended_to}.")


@dataclass(frozen=True)
class Guardrail:
    """A metric that must be shown to fall by less than `margin`.

    Its comparison has its own strata, weights, limits and reference arm.

    Attributes:
        games_differ: Where the change is not meant to touch these strata, whether each block's
            matched games differ at all. While none does, far fewer blocks clear the guardrail.
            Give it only for a metric whose denominator is the same in every game.
    """

    name: str
    margin: float
    comparison: Comparison
    games_differ: ArrayLike | None = None

    def __post_init__(self) -> None:
        require_positive(self.margin, f"The margin of the guardrail {self.name}")
        if self.games_differ is not None:
            flags(self.games_differ, "games_differ", self.comparison.blocks)


@dataclass(frozen=True)
class RoleCounts:
    """How often each arm drew a role, against the `share` of seats that the design gives it.

    In each arm `y` is a block's seats in the role, and `m` its seats whose role is known.
    """

    role: str
    share: float
    candidate: Arm
    baseline: Arm

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise InputError(f"The share of {self.role} must lie within 0 to 1, not {self.share}.")
        seats = (self.candidate.y, self.candidate.m, self.baseline.y, self.baseline.m)
        if any((counts % 1).any() for counts in seats):
            raise InputError(f"The seat counts of {self.role} must be whole numbers.")
        # Checks the shapes, and that no more seats hold the role than exist.
        Comparison(self.candidate, self.baseline)


@dataclass(frozen=True)
class Evidence:
    """The results of the finished blocks. Each part has a row per block.

    Attributes:
        primary: The metric that must improve for the candidate to be promoted.
        guardrails: The metrics that must not get worse.
        voids: How often each arm's games failed to start, from `void_rates`.
        field_failures: In each arm, the opponents' seats that failed, out of all of theirs.
        roles: The roles that were drawn by chance or fixed by the design.
        activations: Per block, how often the registered event appeared in the candidate. None
            if no event was registered.
        configs_differ: Whether the arms differ in anything but the policy: one flag for the
            whole test, or one per block.
        counts_agree: Whether requested, finished and analysed episodes agree: one flag for the
            whole test, or one per block.
        budget_spent: Whether no block can follow the last.
        trigger_rates: If the primary counts only triggered games, the result of `trigger_rates`.
        trigger_missed: Whether a block's matched games differed without the trigger, or before it.
        other_role_changed: Whether a block's matched games differed in a role that the change
            was declared not to touch.
    """

    primary: Comparison
    _: KW_ONLY
    guardrails: Sequence[Guardrail] = ()
    voids: Comparison | None = None
    field_failures: Comparison | None = None
    roles: Sequence[RoleCounts] = ()
    activations: ArrayLike | None = None
    configs_differ: ArrayLike = False
    counts_agree: ArrayLike = True
    budget_spent: bool = False
    trigger_rates: Comparison | None = None
    trigger_missed: ArrayLike = False
    other_role_changed: ArrayLike = False

    def __post_init__(self) -> None:
        blocks = self.primary.blocks
        parts = [(f"guardrail {each.name}", each.comparison.blocks) for each in self.guardrails]
        parts += [(f"count of {each.role} seats", each.candidate.blocks) for each in self.roles]
        if self.voids is not None:
            parts.append(("count of voids", self.voids.blocks))
        if self.field_failures is not None:
            parts.append(("count of the field's failures", self.field_failures.blocks))
        if self.trigger_rates is not None:
            parts.append(("count of triggers", self.trigger_rates.blocks))
        for name, length in parts:
            if length != blocks:
                raise InputError(f"The {name} has {length} blocks, but the primary has {blocks}.")
        if (
            self.activations is not None
            and (column(self.activations, "activations", blocks) < 0).any()
        ):
            raise InputError("An activation count is negative.")
        for name in ("configs_differ", "counts_agree", "trigger_missed", "other_role_changed"):
            if np.ndim(given := getattr(self, name)):
                flags(given, name, blocks)
