"""Multiple comparisons: several variants, whole campaigns and mined patterns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.acceptance.harness import BASE_RATE, RULE, Figure, Scenario, horizon, percent, wins
from filmroom.stats.bound import FALSE_DISCOVERY_RATE, campaign_alpha
from filmroom.stats.clustered import clustered_difference
from filmroom.stats.decision import decide
from filmroom.stats.discoveries import benjamini_hochberg
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence
from filmroom.stats.variants import VariantResults, decide_variants
from filmroom.stats.verdicts import Verdict

Flags = NDArray[np.bool_]


def _race(rng: Generator, effects: Sequence[float]) -> VariantResults:
    blocks = horizon(replace(RULE, alpha=RULE.alpha / len(effects)), 0.47)
    baseline = Arm(rng.random(blocks) < BASE_RATE)
    variants = {
        str(index): Evidence(Comparison(Arm(rng.random(blocks) < BASE_RATE + effect), baseline))
        for index, effect in enumerate(effects)
    }
    return decide_variants(RULE, variants)


def null_variants(rng: Generator, runs: int) -> Iterator[Figure]:
    """Five variants, none better."""
    won = [_race(rng, [0.0] * 5).winner is not None for _ in range(runs)]
    yield Figure("any signal %", percent(won), at_most=2.5)


def one_good_variant(rng: Generator, runs: int) -> Iterator[Figure]:
    """Five variants, the last better by delta."""
    chosen, episodes = [], []
    for _ in range(runs):
        race = _race(rng, [0.0] * 4 + [RULE.delta])
        lengths = [decision.blocks for decision in race.decisions.values()]
        chosen.append(race.winner == "4")
        # The baseline plays for as long as any variant does.
        episodes.append(sum(lengths) + max(lengths))
    yield Figure("chosen %", percent(chosen), at_least=77)
    yield Figure("episodes", float(np.mean(episodes)), at_most=5400)


def _campaign(rng: Generator, real: Flags) -> Flags:
    """Which hypotheses are promoted, when the real ones gain delta."""
    promoted = np.zeros_like(real)
    for index, is_real in enumerate(real):
        rule = replace(RULE, alpha=campaign_alpha(index + 1, int(promoted.sum())), look_every=50)
        stream = wins(rng, horizon(rule, 0.47), RULE.delta if is_real else 0.0)
        promoted[index] = decide(rule, Evidence(stream)).verdict is Verdict.SIGNAL
    return promoted


def _false_discovery_rate(found: Flags, real: Flags) -> float:
    return percent((found & ~real).sum(axis=1) / np.maximum(found.sum(axis=1), 1))


def null_campaign(rng: Generator, runs: int) -> Iterator[Figure]:
    """Fifty hypotheses, none true."""
    fooled = [_campaign(rng, np.zeros(50, dtype=np.bool_)).any() for _ in range(runs)]
    yield Figure("any promotion %", percent(fooled), at_most=10)


def mixed_campaign(rng: Generator, runs: int) -> Iterator[Figure]:
    """Fifty hypotheses, ten of them true, in random order."""
    real = np.array([rng.permutation(50) < 10 for _ in range(runs)])
    promoted = np.array([_campaign(rng, each) for each in real])
    yield Figure("false discoveries %", _false_discovery_rate(promoted, real), at_most=10)
    yield Figure("power %", percent(promoted[real]), at_least=78)


def mining(rng: Generator, runs: int) -> Iterator[Figure]:
    """A hundred patterns, ten real, in 200 episodes a side whose six seats correlate at 0.45."""
    episode = np.repeat(np.arange(400), 6)
    first = episode < 200
    real = np.arange(100) < 10
    found = []
    for _ in range(runs):
        common = rng.normal(0, 0.45**0.5, (100, 400))[:, episode]
        patterns = common + rng.normal(0, 0.55**0.5, common.shape) + 0.3 * np.outer(real, first)
        summaries = [clustered_difference(values, episode, first) for values in patterns]
        adjusted = benjamini_hochberg([each.p_value if each else None for each in summaries])
        found.append(np.array(adjusted) <= FALSE_DISCOVERY_RATE)
    yield Figure("false discoveries %", _false_discovery_rate(np.array(found), real), at_most=12)
    yield Figure("power %", percent(np.array(found)[:, real]))


SCENARIOS = [
    Scenario("variants-null", null_variants),
    Scenario("variants-one-good", one_good_variant),
    Scenario("campaign-null", null_campaign, runs=600),
    Scenario("campaign-mixed", mixed_campaign, runs=600),
    Scenario("mining", mining, runs=300),
]
