"""Testing every metric on every contrast, at a controlled false discovery rate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from filmroom.analysis.contrasts import Contrast
from filmroom.analysis.metrics import Metric
from filmroom.analysis.readings import Example, MetricBySeat, Side
from filmroom.stats.bound import FALSE_DISCOVERY_RATE
from filmroom.stats.clustered import ClusteredEstimate
from filmroom.stats.discoveries import benjamini_hochberg


@dataclass(frozen=True)
class Discovery:
    """A significant difference between a contrast's sides. `sides` is ours, then theirs."""

    metric: Metric
    contrast: Contrast
    gap: ClusteredEstimate
    sides: tuple[Side, Side]
    same_outcome: ClusteredEstimate | None
    examples: tuple[Example, ...]
    q_value: float = 1.0


@dataclass
class MiningResult:
    """The discoveries among `tried` tests, and the metrics that could not be tested."""

    tried: int = 0
    discoveries: list[Discovery] = field(default_factory=list)
    constant: dict[str, list[str]] = field(default_factory=dict)
    unmeasured: list[str] = field(default_factory=list)


def mine(readings: Iterable[MetricBySeat], contrasts: Sequence[Contrast]) -> MiningResult:
    """Tests with clustered errors, then applies Benjamini-Hochberg to all of the tests at once."""
    mined, p_values, candidates = MiningResult(), list[float](), dict[int, Discovery]()
    for reading in readings:
        fitting = [c for c in contrasts if reading.metric.role in (None, c.role)]
        fitting = [c for c in fitting if not (reading.metric.house_is_fixed and c.is_against_house)]
        _note_gaps_in_the_data(reading, fitting, mined)
        for contrast in fitting:
            if (gap := reading.gap(contrast)) and gap.p_value is not None:
                # The values are too large to keep, so possible discoveries are described now.
                if gap.p_value <= FALSE_DISCOVERY_RATE:
                    candidates[len(p_values)] = _described(reading, contrast, gap)
                p_values.append(gap.p_value)
    q_values = benjamini_hochberg(p_values)
    discoveries = [
        replace(candidate, q_value=q_values[place])
        for place, candidate in candidates.items()
        if q_values[place] <= FALSE_DISCOVERY_RATE
    ]
    return replace(mined, tried=len(p_values), discoveries=discoveries)


def _note_gaps_in_the_data(
    reading: MetricBySeat, contrasts: list[Contrast], mined: MiningResult
) -> None:
    name = reading.metric.name
    if contrasts and not any((reading.measured & (c.ours | c.theirs)).any() for c in contrasts):
        mined.unmeasured.append(name)
    for role in dict.fromkeys(contrast.role for contrast in contrasts):
        everyone = np.logical_or.reduce([c.ours | c.theirs for c in contrasts if c.role == role])
        # A mode that belongs to the other role is always 0 here, which is no sign of a fault.
        if reading.is_constant(everyone) and not reading.metric.each:
            mined.constant.setdefault(role or "any", []).append(name)


def _described(reading: MetricBySeat, contrast: Contrast, gap: ClusteredEstimate) -> Discovery:
    ours = reading.side(contrast.our_label, contrast.ours)
    theirs = reading.side(contrast.their_label, contrast.theirs)
    alike, examples = reading.gap(contrast, same_outcome=True), reading.examples(contrast, gap)
    return Discovery(reading.metric, contrast, gap, (ours, theirs), alike, examples)
