"""The state of each part of a test's evidence, computed for all looks at once.

A look is a point at which the test reads its evidence. NaN marks a look without an estimate. It
fails every comparison, so no bound is crossed there.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from filmroom.stats._inputs import Flags, Floats, Ints
from filmroom.stats.bound import ALPHA, interval, radius
from filmroom.stats.estimator import Comparison, RunningEstimate, running_estimate, running_total
from filmroom.stats.evidence import Guardrail, RoleCounts, Rule
from filmroom.stats.verdicts import GuardrailResult, GuardrailState, LookHistory

_VOID_GAP = 0.10  # the difference in void rates that the check is tuned to
_ROLE_P_VALUE = 0.001
_TRIGGER_GAP, _TRIGGER_P_VALUE, _TRIGGER_DOUBT_Z = 0.10, 0.01, 1
_USUAL_FIELD_FAILURES, _MOST_FIELD_FAILURES, _FIELD_P_VALUE = 0.05, 0.10, 0.0001


def present(value: float) -> float | None:
    """Converts NaN to None, for reporting."""
    return None if math.isnan(value) else float(value)


def so_far(happened: Flags) -> Flags:
    """Whether something has happened at this look or an earlier one."""
    return np.logical_or.accumulate(happened)


def any_block(flagged: ArrayLike, read: Ints) -> Flags:
    """Whether any block read at each look is flagged. A single flag applies to every look."""
    if np.ndim(flagged) == 0:
        return np.full(len(read), bool(flagged))
    return running_total(np.asarray(flagged, dtype=np.float64), read) > 0


def _running(rule: Rule, comparison: Comparison, blocks: int | None) -> RunningEstimate:
    return running_estimate(
        comparison, look_every=rule.look_every, blocks=blocks, method=rule.method
    )


def _possible(bound: Floats, rule: Rule, comparison: Comparison) -> Floats:
    """Limits a bound on a difference to what the metric's range allows."""
    span = comparison.limits[1] - comparison.limits[0]
    return np.clip(bound, -span, span) if rule.method > 1 else bound


class PrimaryLooks:
    """The primary metric's estimate and bounds. No gain counts at a look in `doubt`."""

    def __init__(
        self, rule: Rule, comparison: Comparison, blocks: int | None, doubt: Flags | bool = False
    ) -> None:
        self.running = _running(rule, comparison, blocks)
        self.read = self.running.blocks
        self.estimated = ~np.isnan(self.running.value)
        self.at_minimum = self.estimated & (self.read >= rule.min_blocks)
        bounds = interval(self.running.value, self.running.se, rule.delta, rule.alpha)
        self.low, self.high = (_possible(bound, rule, comparison) for bound in bounds)
        self.is_trusted = np.logical_not(doubt)
        counts = self.at_minimum & ~(doubt & (self.low > 0))
        self.best_low = np.fmax.accumulate(np.where(counts, self.low, np.nan))
        self.ceiling = self.running.value + radius(self.running.se, rule.delta, rule.futility)

    def history(self, look: int) -> LookHistory:
        """The looks up to and including `look`."""
        shown = np.flatnonzero(self.estimated[: look + 1])
        columns = (self.read, self.running.value, self.low, self.high)
        return LookHistory(*(tuple(column[shown].tolist()) for column in columns))


class GuardrailLooks:
    """One guardrail's bounds, and which of them it crossed first."""

    def __init__(self, rule: Rule, guardrail: Guardrail, count: int, primary: PrimaryLooks) -> None:
        self._guardrail = guardrail
        self._running = _running(rule, guardrail.comparison, int(primary.read[-1]))
        value, se, margin = self._running.value, self._running.se, guardrail.margin
        # A signal needs every guardrail to clear, but any one can trip: only that side is split.
        self._low = value - radius(se, margin, rule.alpha)
        self._high = value + radius(se, margin, rule.alpha / count)
        if guardrail.games_differ is not None:
            reach = _reach_while_identical(guardrail, primary.read, rule.alpha)
            self._low, self._high = np.fmax(self._low, -reach), np.fmin(self._high, reach)
        safe = primary.at_minimum & (self._low > -margin)
        harmed = primary.at_minimum & (self._high < 0)
        # If both hold at one look, the loss is real but within the margin, which is allowed.
        self.tripped = so_far(harmed & ~so_far(safe))
        self.cleared = so_far(safe) & ~self.tripped
        self._low, self._high = (
            _possible(bound, rule, guardrail.comparison) for bound in (self._low, self._high)
        )
        self._keeps_settling_bound = rule.method > 1

    def result(self, look: int) -> GuardrailResult:
        """The state and figures at one look."""
        state, settled_at = GuardrailState.OPEN, None
        low, high = self._low[look], self._high[look]
        if self.cleared[look] or self.tripped[look]:
            state = GuardrailState.CLEARED if self.cleared[look] else GuardrailState.TRIPPED
            settled = int((self.cleared | self.tripped).argmax())
            settled_at = int(self._running.blocks[settled])
            if self._keeps_settling_bound and self.cleared[look]:
                low = max(low, self._low[settled])
                high = max(high, low)
            elif self._keeps_settling_bound:
                high = min(high, self._high[settled])
                low = min(low, high)
        return GuardrailResult(
            self._guardrail.name,
            self._guardrail.margin,
            state,
            settled_at,
            estimate=present(self._running.value[look]),
            se=present(self._running.se[look]),
            low=present(low),
            high=present(high),
            candidate_rate=present(self._running.candidate_rate[look]),
            baseline_rate=present(self._running.baseline_rate[look]),
        )


def _reach_while_identical(guardrail: Guardrail, read: Ints, alpha: float) -> Floats:
    """The most that the arms can differ by, while all their matched games are the same, or NaN.

    If a share p of a stratum's games differed, its first n would all be the same with chance
    (1 - p)^n. This is a second way to clear, so it gets a level well below the guardrail's own.
    """
    comparison, (low, high) = guardrail.comparison, guardrail.comparison.limits
    played = comparison.candidate.m[:, comparison.weights > 0] > 0
    fewest = running_total(played.astype(np.float64), read).min(axis=1)
    has_differed = any_block(played.any(axis=1) & np.asarray(guardrail.games_differ, bool), read)
    fewest[has_differed | (fewest == 0)] = np.nan
    return np.asarray((high - low) * (1 - (alpha / 4) ** (1 / fewest)))


class TriggerLooks:
    """Whether both arms log a trigger equally often, as they must if it comes before the change.

    A moved trigger can fake a gain before it is proved moved, so any verdict waits for a look
    at which the rates are close enough to leave no `doubt`.
    """

    def __init__(self, rule: Rule, rates: Comparison, blocks: int | None) -> None:
        self._running = running = _running(rule, rates, blocks)
        self.failed = np.abs(running.value) > radius(running.se, _TRIGGER_GAP, _TRIGGER_P_VALUE)
        self.doubt = np.abs(running.value) > _TRIGGER_DOUBT_Z * running.se
        self.silent = ~any_block((rates.candidate.y + rates.baseline.y).any(axis=1), running.blocks)

    def describe(self, look: int) -> str:
        """Why the check failed at one look."""
        return (
            f"The candidate logged the trigger in {self._running.candidate_rate[look]:.0%} of its "
            f"games, and the baseline in {self._running.baseline_rate[look]:.0%}"
        )


class VoidLooks:
    """Whether one arm's games fail to start more often than the other's."""

    def __init__(self, rule: Rule, voids: Comparison, read: Ints) -> None:
        self._running = _running(rule, voids, int(read[-1]))
        self.failed = np.abs(self._running.value) > radius(self._running.se, _VOID_GAP, ALPHA)

    def describe(self, look: int) -> str:
        """Why the check failed at one look."""
        return (
            f"{self._running.candidate_rate[look]:.0%} of the candidate's games failed to start, "
            f"against {self._running.baseline_rate[look]:.0%} of the baseline's"
        )


class FieldLooks:
    """Whether the opponents failed so often, or so unevenly, that the results are unreliable."""

    def __init__(self, rule: Rule, failures: Comparison, read: Ints) -> None:
        from scipy.special import bdtrc

        arms = (failures.candidate, failures.baseline)
        self._failed = running_total(np.hstack([arm.y for arm in arms]), read)
        self._seats = running_total(np.hstack([arm.m for arm in arms]), read)
        failed, seats = self._failed.sum(axis=1), self._seats.sum(axis=1)
        chance = bdtrc(failed - 1, seats.astype(np.intp), _USUAL_FIELD_FAILURES)
        too_many = (failed > _MOST_FIELD_FAILURES * seats) & (chance < _FIELD_P_VALUE)
        gap = _running(rule, failures, int(read[-1]))
        uneven = np.abs(gap.value) > radius(gap.se, _USUAL_FIELD_FAILURES, _ROLE_P_VALUE)
        self.failed = too_many | uneven

    def describe(self, look: int) -> str:
        """The counts at one look."""
        ours, theirs = (
            f"{failed:,.0f} of {seats:,.0f} seats"
            for failed, seats in zip(self._failed[look], self._seats[look], strict=True)
        )
        return (
            f"Opponents failed in {ours} against the candidate, and {theirs} against the baseline"
        )


class RoleLooks:
    """Whether each arm drew a role about as often as the design says."""

    def __init__(self, counts: RoleCounts, read: Ints) -> None:
        self._counts = counts
        arms = (counts.candidate, counts.baseline)
        self._drawn = running_total(np.hstack([arm.y for arm in arms]), read)
        self._seats = running_total(np.hstack([arm.m for arm in arms]), read)
        self._p_values = _binomial_p_values(self._drawn, self._seats, counts.share)
        self.failed = self._p_values.min(axis=1) < _ROLE_P_VALUE

    def describe(self, look: int) -> str:
        """Why the check failed at one look."""
        arm = int(self._p_values[look].argmin())
        return (
            f"The {('candidate', 'baseline')[arm]} drew {self._counts.role} in "
            f"{self._drawn[look, arm]:.0f} of {self._seats[look, arm]:.0f} seats, where "
            f"{self._counts.share:.0%} was expected (p = {self._p_values[look, arm]:.1g})"
        )


def _binomial_p_values(drawn: Floats, seats: Floats, share: float) -> Floats:
    """Exact and two-sided: twice the smaller tail."""
    from scipy.special import bdtr

    trials = seats.astype(np.intp)
    smaller_tail = np.minimum(bdtr(drawn, trials, share), bdtr(seats - drawn, trials, 1 - share))
    p_values: Floats = np.minimum(2 * smaller_tail, 1.0)
    return p_values
