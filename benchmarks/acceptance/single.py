"""One candidate on one win rate: error rates, power, cost, coverage and the forecast."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from benchmarks.acceptance.harness import (
    RULE,
    Figure,
    Scenario,
    horizon,
    mean_episodes,
    percent,
    share,
    wins,
)
from filmroom.stats.bound import interval
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Comparison, running_estimate
from filmroom.stats.evidence import Evidence, Rule
from filmroom.stats.verdicts import Verdict

# The method's design figures: mean episodes by pair correlation, then by true gain in points.
REFERENCE_EPISODES = {
    0.0: {0: 1141, 3: 2414, 5: 2111, 10: 929},
    0.3: {0: 818, 3: 1727, 5: 1513, 10: 660},
    0.6: {0: 476, 3: 994, 5: 889, 10: 379},
}
LEAST_REGRESSIONS = {10: 29, 20: 89, 30: 99}


def gain(correlation: float, points: int, rng: Generator, runs: int) -> Iterator[Figure]:
    """A true gain, or none, between arms that correlate within a block."""
    blocks = horizon(RULE, 0.48 * (1 - correlation))
    decisions, covered = [], []
    for _ in range(runs):
        comparison = wins(rng, blocks, points / 100, correlation)
        decisions.append(decide(RULE, Evidence(comparison)))
        covered.append(_always_covers(comparison, points / 100))
    yield Figure(
        "signal %",
        share(decisions),
        at_least=77.5 if points == 5 else None,
        at_most=2.8 if points == 0 else None,
    )
    if points == 0:
        yield Figure("regression %", share(decisions, Verdict.REGRESSION), at_most=2.5)
    reference = REFERENCE_EPISODES[correlation][points]
    yield Figure("episodes", mean_episodes(decisions), at_most=1.06 * reference)
    yield Figure("covered at all looks %", percent(covered), at_least=94.3)


def _always_covers(comparison: Comparison, truth: float) -> bool:
    """Follows the interval to the end of the stream, whatever the verdict."""
    running = running_estimate(comparison, look_every=RULE.look_every)
    low, high = interval(running.value, running.se, RULE.delta)
    return bool(((low <= truth) & (truth <= high))[running.blocks >= RULE.min_blocks].all())


def peeking(points: int, rng: Generator, runs: int) -> Iterator[Figure]:
    """No effect, a large delta, a look after every block and no giving up: the fewest data."""
    rule = Rule(points / 100, look_every=1, extended_to=1000)
    decisions = [decide(rule, Evidence(wins(rng, 1000))) for _ in range(runs)]
    yield Figure("signal %", share(decisions), at_most=3.6)


def loss(points: int, rng: Generator, runs: int) -> Iterator[Figure]:
    """A broken build."""
    blocks = horizon(RULE)
    decisions = [decide(RULE, Evidence(wins(rng, blocks, -points / 100))) for _ in range(runs)]
    regressions = share(decisions, Verdict.REGRESSION)
    yield Figure("regression %", regressions, at_least=LEAST_REGRESSIONS[points])
    yield Figure("episodes", mean_episodes(decisions))


def winners_curse(spread: int, rng: Generator, runs: int) -> Iterator[Figure]:
    """True effects scatter around 0; only the promoted ones are compared with their claims."""
    promoted = []
    for truth in rng.normal(0, spread / 100, runs):
        decision = decide(RULE, Evidence(wins(rng, horizon(RULE), truth)))
        if decision.verdict is Verdict.SIGNAL:
            promoted.append((truth, decision.estimate, decision.forecast, decision.low))
    truths, estimates, forecasts, lows = np.reshape(promoted, (-1, 4)).T
    yield Figure("forecast bias, points", percent(forecasts - truths), at_least=-2, at_most=2)
    yield Figure("raw bias, points", percent(estimates - truths))
    yield Figure("lower bound holds %", percent(lows <= truths), at_least=94)


SCENARIOS = [
    *(
        Scenario(f"gain-{points}-rho-{correlation:g}", partial(gain, correlation, points))
        for correlation, cells in REFERENCE_EPISODES.items()
        for points in cells
    ),
    *(Scenario(f"peeking-delta-{points}", partial(peeking, points)) for points in (10, 20, 30)),
    *(Scenario(f"loss-{points}", partial(loss, points)) for points in LEAST_REGRESSIONS),
    *(Scenario(f"curse-sd-{spread}", partial(winners_curse, spread)) for spread in (2, 3, 5)),
]
