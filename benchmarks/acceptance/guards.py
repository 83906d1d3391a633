"""Guardrails and the checks on the data, alone and all at once."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from benchmarks.acceptance.harness import (
    BASE_RATE,
    RULE,
    Figure,
    Scenario,
    horizon,
    idle,
    mean_episodes,
    percent,
    share,
)
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import WIN_RATE_MARGIN, Evidence, Guardrail, RoleCounts
from filmroom.stats.launches import void_rates
from filmroom.stats.verdicts import Cause, GuardrailState, Verdict

IMPOSTER_RATE = 0.66
IMPOSTER_SHARE = 0.25


def _crew_gain(rng: Generator, imposter_effect: float) -> Evidence:
    """Crew wins gain delta and imposter wins are guarded. The arms of a block share a role."""
    blocks = horizon(RULE, 0.47 / (1 - IMPOSTER_SHARE))
    imposter = rng.random(blocks) < IMPOSTER_SHARE
    base = np.where(imposter, IMPOSTER_RATE, BASE_RATE)
    won = rng.random((2, blocks)) < [base + np.where(imposter, imposter_effect, RULE.delta), base]
    crew, guarded = (
        Comparison(*(Arm(arm & role, role) for arm in won)) for role in (~imposter, imposter)
    )
    return Evidence(crew, guardrails=[Guardrail("imposter wins", WIN_RATE_MARGIN, guarded)])


def harmed(rng: Generator, runs: int) -> Iterator[Figure]:
    """The guarded role loses exactly its margin."""
    guarded, unguarded = [], []
    for _ in range(runs):
        evidence = _crew_gain(rng, -WIN_RATE_MARGIN)
        guarded.append(decide(RULE, evidence))
        unguarded.append(decide(RULE, Evidence(evidence.primary)))
    yield Figure("signal %", share(guarded), at_most=2.5)
    yield Figure("signal if unguarded %", share(unguarded))


def unharmed(rng: Generator, runs: int) -> Iterator[Figure]:
    """The guarded role is untouched."""
    decisions = [decide(RULE, _crew_gain(rng, 0.0)) for _ in range(runs)]
    yield Figure("signal %", share(decisions), at_least=75)
    yield Figure("episodes", mean_episodes(decisions), at_most=3700)


def rare_fault(margin: float, rng: Generator, runs: int) -> Iterator[Figure]:
    """The baseline never faults, and the candidate does so exactly as often as the margin."""
    rule, primary = replace(RULE, extended_to=2000), idle(2000)
    cleared = []
    for _ in range(runs):
        faults = Arm(-1.0 * (rng.random(2000) < margin))
        guardrail = Guardrail(
            "faults", margin, Comparison(faults, primary.baseline, limits=(-1, 0))
        )
        (result,) = decide(rule, Evidence(primary, guardrails=[guardrail])).guardrails
        cleared.append(result.state is GuardrailState.CLEARED)
    yield Figure("cleared %", percent(cleared), at_most=3.3)


def _voids(rng: Generator, blocks: int, candidate: float, baseline: float) -> Comparison:
    return void_rates(*(rng.geometric(1 - rate, blocks) - 1 for rate in (candidate, baseline)))


def voids(rng: Generator, runs: int) -> Iterator[Figure]:
    """Launches die before play, at unequal and at equal rates, for 1,000 blocks."""
    rule, primary = replace(RULE, extended_to=1000), idle(1000)

    def reruns(*rates: float) -> float:
        streams = (Evidence(primary, voids=_voids(rng, 1000, *rates)) for _ in range(runs))
        return share([decide(rule, evidence) for evidence in streams], Verdict.RERUN)

    yield Figure("re-run at 20% v 5%, %", reruns(0.20, 0.05), at_least=99)
    yield Figure("re-run at 5% v 5%, %", reruns(0.05, 0.05), at_most=3)
    yield Figure("re-run at 50% v 50%, %", reruns(0.50, 0.50))


def combined(effect: float, rng: Generator, runs: int) -> Iterator[Figure]:
    """Sound data under every check: drawn roles as strata, a guardrail on each, and 5% voids."""
    blocks = horizon(RULE)
    decisions = []
    for _ in range(runs):
        imposter = rng.random((2, blocks)) < IMPOSTER_SHARE
        chance = np.where(imposter, IMPOSTER_RATE, BASE_RATE)
        chance[0] += effect
        won = rng.random((2, blocks)) < chance
        seats = np.stack([~imposter, imposter], axis=-1)
        arms = [Arm(y, m) for y, m in zip(seats & won[..., np.newaxis], seats, strict=True)]
        evidence = Evidence(
            Comparison(*arms, weights=(1 - IMPOSTER_SHARE, IMPOSTER_SHARE)),
            guardrails=[
                Guardrail(role, WIN_RATE_MARGIN, Comparison(*arms, weights=weights))
                for role, weights in {"crew": (1, 0), "imposter": (0, 1)}.items()
            ],
            voids=_voids(rng, blocks, 0.05, 0.05),
            roles=[RoleCounts("imposter", IMPOSTER_SHARE, *map(Arm, imposter))],
        )
        decisions.append(decide(RULE, evidence))
    yield Figure("signal %", share(decisions), at_most=None if effect else 2.8)
    for cause in (Cause.VOIDS_DIFFER, Cause.ROLES_IMPLAUSIBLE):
        yield Figure(f"re-run, {cause} %", percent([each.cause is cause for each in decisions]))
    yield Figure("episodes", mean_episodes(decisions))


SCENARIOS = [
    Scenario("guardrail-harmed", harmed),
    Scenario("guardrail-unharmed", unharmed),
    *(Scenario(f"rare-fault-{points}", partial(rare_fault, points / 100)) for points in (2, 5)),
    Scenario("voids", voids),
    Scenario("combined-null", partial(combined, 0.0), runs=2000),
    Scenario("combined-gain", partial(combined, RULE.delta), runs=2000),
]
