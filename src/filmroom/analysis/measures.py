"""A metric as a test uses it: split into strata, clipped, and signed so that higher is better."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from filmroom.analysis.appearances import Appearance, SeatRow
from filmroom.analysis.metrics import SeatValues
from filmroom.stats.adjustment import Adjustment
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.launches import Treatment
from filmroom.stats.verdicts import Decision, GuardrailResult, LookHistory

Blocks = Sequence[Sequence[Appearance]]
_Figures = TypeVar("_Figures", Decision, GuardrailResult)


class Stratum(NamedTuple):
    """The seats in one role against one field. None stands for any."""

    field: str | None
    role: str | None
    weight: float = 1.0

    def holds(self, appearance: Appearance, seat: SeatRow) -> bool:
        role = appearance.role_of(seat)
        # A crash that left no record of the role counts in every role, so that it is not lost.
        unknown = role is None and appearance.treatment is Treatment.WORST
        return self.field in (None, appearance.field) and (unknown or self.role in (None, role))


@dataclass(frozen=True)
class Measure:
    """How to turn seats into the arrays of a comparison.

    Attributes:
        limits: Each seat's value is clipped to this range. A failure scores its worse end.
        adjustment: Predicts each seat's value. Subtracting the prediction reduces noise.
    """

    metric: str
    strata: tuple[Stratum, ...]
    limits: tuple[float, float]
    higher_is_better: bool = True
    adjustment: Adjustment | None = None

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def seats(self, appearances: Iterable[Appearance]) -> Iterator[tuple[Appearance, SeatRow, int]]:
        """Yields each seat that counts, with its episode and the index of its stratum."""
        for appearance in appearances:
            if appearance.counts:
                for seat in appearance.own:
                    for place, stratum in enumerate(self.strata):
                        if stratum.holds(appearance, seat):
                            yield appearance, seat, place

    def arm(self, blocks: Blocks, values: SeatValues) -> Arm:
        """Returns a row per block. A failure scores the worst value. Seats with no data add 0."""
        y, m, predicted = np.zeros((3, len(blocks), len(self.strata)))
        low, high = self.limits
        for row, block in enumerate(blocks):
            for appearance, seat, place in self.seats(block):
                total, count = values.get((appearance.episode_id, seat.slot), (0.0, 0.0))
                if appearance.treatment is Treatment.WORST:
                    count = max(count, 1.0)
                    total = count * (low if self.higher_is_better else high)
                y[row, place] += min(max(total, low * count), high * count)
                m[row, place] += count
                if self.adjustment:
                    predicted[row, place] += (
                        count * self.adjustment.predict([labels(appearance, seat)])[0]
                    )
        return Arm(self.sign * y, m, self.sign * predicted if self.adjustment else None)

    def comparison(self, candidate: Blocks, baseline: Blocks, values: SeatValues) -> Comparison:
        low, high = sorted(self.sign * limit for limit in self.limits)
        arms = self.arm(candidate, values), self.arm(baseline, values)
        return Comparison(*arms, limits=(low, high), weights=[s.weight for s in self.strata])

    def raw_values(self, appearances: Iterable[Appearance], values: SeatValues) -> list[float]:
        """Returns the unclipped value of each seat that has one, leaving out failures."""
        kept = (a for a in appearances if a.treatment is Treatment.KEEP)
        pairs = (values.get((a.episode_id, seat.slot), (0, 0)) for a, seat, _ in self.seats(kept))
        return [total / count for total, count in pairs if count]


def labels(appearance: Appearance, seat: SeatRow) -> list[str]:
    """Returns what is known of a seat before play: its role, and who is on which side."""
    role = appearance.role_of(seat)
    sides = (
        ("with" if other.role == role else "against", other.policy) for other in appearance.others
    )
    return [f"role {role}", *(f"{role} {side} {policy}" for side, policy in sides)]


def in_natural_units(decision: Decision, sign: int, guardrail_signs: Sequence[int]) -> Decision:
    """Restores the sign of metrics where lower is better. Figures are candidate minus baseline."""
    guardrails = tuple(
        guardrail if own_sign > 0 else _negated(guardrail)
        for guardrail, own_sign in zip(decision.guardrails, guardrail_signs, strict=True)
    )
    if sign > 0:
        return replace(decision, guardrails=guardrails)
    past = decision.history
    columns = (tuple(-value for value in column) for column in (past.estimate, past.high, past.low))
    return replace(
        _negated(decision),
        guardrails=guardrails,
        history=LookHistory(past.blocks, *columns),
        forecast=_minus(decision.forecast),
        best_low=_minus(decision.best_low),
    )


def _minus(value: float | None) -> float | None:
    return None if value is None else 0.0 - value


def _negated(figures: _Figures) -> _Figures:
    return replace(
        figures,
        estimate=_minus(figures.estimate),
        low=_minus(figures.high),
        high=_minus(figures.low),
        candidate_rate=_minus(figures.candidate_rate),
        baseline_rate=_minus(figures.baseline_rate),
    )
