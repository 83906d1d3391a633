"""Turning local promotions into the hypothesis of a hosted test, and what they predict for it."""

from collections.abc import Sequence

from filmroom.loop.confirm.signals import Effect
from filmroom.loop.hypothesis import Change, Hypothesis, Prediction, Variant
from filmroom.loop.record.folder import RegisteredTest
from filmroom.loop.settings import Goal


def hypothesis_of(
    tests: Sequence[RegisteredTest], goal: Goal, candidate: str, uploaded: str
) -> Hypothesis:
    """The claim that these local tests make together, about the hosted version `uploaded`.

    If they measured the same thing, so does the hosted test. Otherwise it measures the goal.
    """
    claims = {_claim(test) for test in tests}
    metric, role, is_up = claims.pop() if len(claims) == 1 else (goal.objective, goal.role, None)
    last = tests[-1].registration
    guardrails = [g for test in tests for g in test.registration.hypothesis.prediction.guardrails]
    prediction = Prediction(
        metric=metric,
        role=role,
        direction=None if is_up is None else "up" if is_up else "down",
        effect=None if metric == goal.objective else last.rule.delta,
        range=_limits(tests, metric),
        null="It is no better against the hosted field.",
        guardrails=[
            guard.model_copy(update={"range": guard.range or _limits(tests, guard.metric)})
            for guard in dict.fromkeys(guardrails)
        ],
    )
    names = ", ".join(test.registration.name for test in tests)
    return Hypothesis(
        pattern=f"{candidate} was promoted on this machine, by {names}.",
        mechanism=" ".join(dict.fromkeys(t.registration.hypothesis.mechanism for t in tests)),
        change=Change(summary="; ".join(map(_change, tests)), variants=[Variant(policy=uploaded)]),
        prediction=prediction,
    )


def with_ranges(goal: Goal, tests: Sequence[RegisteredTest]) -> Goal:
    """The goal with the ranges that local tests clipped to, as there is no hosted history yet."""
    keep = [g.model_copy(update={"range": g.range or _limits(tests, g.metric)}) for g in goal.keep]
    limits = goal.range or _limits(tests, goal.objective)
    return goal.model_copy(update={"range": limits, "keep": keep})


def predicted_effect(tests: Sequence[RegisteredTest], prediction: Prediction) -> Effect | None:
    """The sum of the tests' effects on what a hosted test measures. None if one did not measure it.

    If the hosted test covers all roles, an effect in one role counts by that role's share of the
    seats. The bounds are summed too, which makes the interval wide.
    """
    sums = [0.0] * 4
    for test in tests:
        assert test.outcome
        finding, shares = test.outcome.lead, test.registration.design.role_shares()
        figures = finding.decision.estimate, *finding.interval, finding.decision.forecast
        if finding.metric != prediction.metric or prediction.role not in (None, finding.role):
            return None
        weight = 1.0 if finding.role == prediction.role else shares[finding.role]
        sums = [total + weight * (each or 0) for total, each in zip(sums, figures, strict=True)]
    return Effect(*sums)


def _claim(test: RegisteredTest) -> tuple[str, str | None, bool | None]:
    assert test.outcome
    return test.outcome.lead.metric, test.outcome.lead.role, test.outcome.lead.higher_is_better


def _change(test: RegisteredTest) -> str:
    assert test.outcome
    return test.registration.changes[test.outcome.lead.candidate]


def _limits(tests: Sequence[RegisteredTest], metric: str) -> tuple[float, float] | None:
    """The range that the latest of the tests clipped a metric to."""
    measures = (
        measure
        for registration in (test.registration for test in reversed(tests))
        for measure in (registration.primary, *(g.measure for g in registration.guardrails))
    )
    return next((measure.limits for measure in measures if measure.metric == metric), None)
