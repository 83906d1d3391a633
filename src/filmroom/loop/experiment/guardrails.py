"""Choosing a test's guardrails, so that nothing is measured twice."""

from filmroom.analysis.measures import Measure
from filmroom.loop.experiment.objective import Objective
from filmroom.loop.hypothesis import Hypothesis
from filmroom.loop.record.entries import BASELINE, START, RegisteredGuardrail


def guardrails_of(
    hypothesis: Hypothesis, objective: Objective, primary: Measure, is_goal: bool, guard_start: bool
) -> list[RegisteredGuardrail]:
    """The goal's guardrails and the hypothesis's own.

    Args:
        hypothesis: The one to register.
        objective: The campaign's goal.
        primary: The test's primary metric.
        is_goal: Whether that is the goal's. If not, the goal is guarded.
        guard_start: Whether to guard the goal against the campaign's starting policy too.
    """
    chosen = [*objective.guardrails(), *map(objective.guardrail, hypothesis.prediction.guardrails)]
    chosen += [] if is_goal else [objective.goal_guard(BASELINE)]
    if not hypothesis.data.trigger:  # with one, the primary no longer sees every game
        chosen = [guardrail for guardrail in chosen if not _same(guardrail.measure, primary)]
    return _distinct([*chosen, *([objective.goal_guard(START)] if guard_start else [])])


def _same(one: Measure, other: Measure) -> bool:
    def shape(measure: Measure) -> object:
        total = sum(stratum.weight for stratum in measure.strata)
        strata = {(s.field, s.role, round(s.weight / total, 9)) for s in measure.strata}
        return measure.metric, measure.higher_is_better, strata

    return shape(one) == shape(other)


def _distinct(guardrails: list[RegisteredGuardrail]) -> list[RegisteredGuardrail]:
    """Of guardrails that measure the same thing, the strictest."""
    kept: list[RegisteredGuardrail] = []
    for guardrail in sorted(guardrails, key=lambda guardrail: guardrail.margin):
        if not any(
            other.against == guardrail.against and _same(other.measure, guardrail.measure)
            for other in kept
        ):
            kept.append(guardrail)
    return [guardrail for guardrail in guardrails if any(guardrail is other for other in kept)]
