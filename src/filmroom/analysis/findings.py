"""A verdict with everything that should travel with it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from filmroom.analysis.checks import Shift
from filmroom.analysis.coverage import Coverage
from filmroom.analysis.measures import Blocks, Measure
from filmroom.analysis.metrics import SeatValues
from filmroom.analysis.validity import Check, flatten
from filmroom.stats.clipping import clip
from filmroom.stats.verdicts import Decision


@dataclass(frozen=True)
class Clipping:
    """What clipping did to one arm."""

    raw_mean: float | None
    clipped_share: float | None


@dataclass(frozen=True)
class Finding:
    """One candidate against one baseline. Figures are candidate minus baseline.

    Attributes:
        claim: `goal`, `behaviour` (the goal was only guarded) or `exploratory`.
        clipping: For the candidate and then the baseline.
    """

    baseline: str
    candidate: str
    metric: str
    unit: str
    role: str | None
    claim: str
    effect: float
    higher_is_better: bool
    decision: Decision
    checks: tuple[Check, ...]
    coverage: Coverage
    clipping: tuple[Clipping, Clipping]
    shifts: tuple[Shift, ...]

    def to_json(self) -> dict[str, Any]:
        """The decision's keys at the top, beside the rest."""
        fields = asdict(self)
        fields["shifts"] = [shift._asdict() for shift in self.shifts]
        return {**fields.pop("decision"), **fields, "exploratory": self.claim == "exploratory"}


def clipping_of(
    measure: Measure, arms: Sequence[Blocks], values: SeatValues
) -> tuple[Clipping, Clipping]:
    candidate, baseline = (
        clip(measure.raw_values(flatten(arm), values), measure.limits) for arm in arms
    )
    return Clipping(candidate.raw_mean, candidate.clipped_share), Clipping(
        baseline.raw_mean, baseline.clipped_share
    )
