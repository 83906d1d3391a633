"""A verdict, together with its checks and the figures that explain it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from filmroom._util.display import Displayed, Summary
from filmroom._util.units import difference, effect, size, subject, unit_of_difference, verdict
from filmroom.analysis.checks import Shift
from filmroom.analysis.coverage import Coverage
from filmroom.analysis.measures import Blocks, Measure
from filmroom.analysis.metrics import SeatValues
from filmroom.analysis.validity import Check, flatten
from filmroom.stats.clipping import clip
from filmroom.stats.verdicts import Cause, Decision


@dataclass(frozen=True)
class Clipping:
    """What clipping did to one arm."""

    raw_mean: float | None
    clipped_share: float | None


@dataclass(frozen=True, repr=False)
class Finding(Displayed):
    """One candidate against one baseline. Figures are candidate minus baseline.

    Attributes:
        claim: `goal`, `behaviour` (the goal was only a guardrail) or `exploratory`.
        clipping: For the candidate and then the baseline.
        group: For an exploratory comparison, the group of episodes that it used.
        other_groups: The same comparison in each smaller group in which both played.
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
    guardrail_units: dict[str, str] = field(default_factory=dict)
    group: str | None = None
    other_groups: tuple["Finding", ...] = ()

    @property
    def interval(self) -> tuple[float | None, float | None]:
        """The interval to report. After a signal, it keeps the bound that showed the gain."""
        low, high, best = self.decision.low, self.decision.high, self.decision.best_low
        if low is None or high is None or self.decision.estimate is None:
            return None, None
        if self.decision.verdict == "signal" and best is not None and low <= 0 <= high:
            best = sorted((0, best, self.decision.estimate))[1]
            low, high = (best, high) if self.higher_is_better else (low, best)
        return (max(low, -1), min(high, 1)) if self.unit == "share" else (low, high)

    @property
    def meaning(self) -> str:
        """The verdict in a sentence."""
        sought = size(self.effect, self.unit)
        match self.decision.cause:
            case Cause.GAIN:
                return f"{self.candidate} is better than {self.baseline}."
            case Cause.HARM:
                return f"{self.candidate} is worse than {self.baseline}."
            case Cause.FUTILE:
                return (
                    f"{self._no_change} Stopped early, as a gain of {sought} had become unlikely."
                )
            case Cause.LIMIT_REACHED:
                return f"{self._no_change} Enough games were played to find a gain of {sought}."
        return self.decision.reason

    @property
    def _no_change(self) -> str:
        low, high = (difference(bound, self.unit) for bound in self.interval)
        interval = f"{low} to {high} {unit_of_difference(self.unit)}".strip()
        return f"No clear change ({interval})."

    def unit_of_guardrail(self, name: str) -> str:
        """Returns a guardrail's unit. Old verdicts stored none, and name their win rates."""
        return self.guardrail_units.get(name, "share" if name.startswith("win_rate") else "")

    def summary(self) -> Summary:
        figures = effect(self.decision.estimate, *self.interval, self.unit)
        title = (
            f"{self.candidate} against {self.baseline}: {figures} in "
            f"{subject(self.metric, self.role)}: {verdict(self.decision.verdict)}"
        )
        failed = [(check.name, check.detail) for check in self.checks if check.passed is False]
        others = [f"In the group {f.group}: {f.summary().title}" for f in self.other_groups]
        return Summary(title, ("Failed check", "Detail"), failed, others)

    def to_json(self) -> dict[str, Any]:
        """Returns the finding as JSON data, with the decision's keys at the top level."""
        fields = asdict(self)
        fields["shifts"] = [shift._asdict() for shift in self.shifts]
        fields["other_groups"] = [other.to_json() for other in self.other_groups]
        return {**fields.pop("decision"), **fields, "exploratory": self.claim == "exploratory"}


def clipping_of(
    measure: Measure, arms: Sequence[Blocks], values: SeatValues
) -> tuple[Clipping, Clipping]:
    """Returns what clipping did to the candidate and to the baseline."""
    candidate, baseline = (
        clip(measure.raw_values(flatten(arm), values), measure.limits) for arm in arms
    )
    return (
        Clipping(candidate.raw_mean, candidate.clipped_share),
        Clipping(baseline.raw_mean, baseline.clipped_share),
    )
