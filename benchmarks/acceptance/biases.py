"""Candidates that are no better, in data that would make a naive analysis promote them."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import brentq

from benchmarks.acceptance.guards import IMPOSTER_RATE
from benchmarks.acceptance.harness import BASE_RATE, RULE, Figure, Scenario, horizon, share, wins
from filmroom.analysis.appearances import Appearance, SeatRow
from filmroom.analysis.measures import Measure, Stratum
from filmroom.stats.clipping import clip, clip_limits
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence, Rule
from filmroom.stats.launches import resolved_prefix
from filmroom.stats.verdicts import Decision, Verdict

WAVE = 500
POLLS = np.append(np.arange(0.5, 3.0, 0.25), np.inf)
"""When a wave is looked at, in median episode lengths after its launch."""


def crashes(rng: Generator, runs: int) -> Iterator[Figure]:
    """The candidate crashes in a fifth of its losses, and those episodes leave no result."""
    lost, won, crashed = range(3)
    # The loop's own scoring of one block of each kind. It scores each block by itself, so a
    # simulated arm is a selection of these rows.
    kinds = Measure("win_rate", (Stratum(None, None),), (0, 1)).arm(
        [[_episode("lost", False)], [_episode("won", True)], [_episode("crashed", None)]],
        {("lost", 0): (0, 1), ("won", 0): (1, 1)},
    )
    scored, filtered = [], []
    for _ in range(runs):
        truth = wins(rng, horizon(RULE))
        losses = np.where(rng.random(truth.blocks) < 0.2, crashed, lost)
        kind = np.where(truth.candidate.y[:, 0], won, losses)
        charged, recorded = Arm(kinds.y[kind], kinds.m[kind]), Arm(kind == won, kind != crashed)
        scored.append(decide(RULE, Evidence(Comparison(charged, truth.baseline))))
        filtered.append(decide(RULE, Evidence(Comparison(recorded, truth.baseline))))
    yield Figure("signal %", share(scored), at_most=2.8)
    yield Figure("signal if crashes are dropped %", share(filtered))


def _episode(name: str, win: bool | None) -> Appearance:
    """The candidate's seat in one episode. With no result, the candidate crashed."""
    seat = SeatRow(0, "candidate", None, win, "crash" if win is None else None, subject=True)
    return Appearance("candidate", (seat,), (), cluster=name, episode_id=name, began=True)


def quick_wins(rng: Generator, runs: int) -> Iterator[Figure]:
    """The candidate's wins end 30% sooner, and episodes are launched in waves."""
    waves = math.ceil(horizon(RULE) / WAVE)
    in_launch_order, in_arrival_order = [], []
    for _ in range(runs):
        won = rng.random((2, waves, WAVE)) < BASE_RATE
        durations = rng.lognormal(0, 0.3, won.shape)
        durations[0][won[0]] *= 0.7
        in_launch_order.append(_watch(_evidence(won), durations))
        arrived = np.take_along_axis(won, durations.argsort(), axis=-1)
        in_arrival_order.append(decide(RULE, _evidence(arrived)))
    yield Figure("signal %", share(in_launch_order), at_most=2.8)
    yield Figure("signal in arrival order %", share(in_arrival_order))


def _evidence(won: NDArray[np.bool_]) -> Evidence:
    return Evidence(Comparison(*(Arm(arm.ravel()) for arm in won)))


def _watch(evidence: Evidence, durations: NDArray[np.float64]) -> Decision:
    """Polls each wave as it runs, and asks for a verdict whenever more blocks can be read."""
    read = 0
    for wave in range(durations.shape[1]):
        for now in POLLS:
            readable = wave * WAVE + resolved_prefix(*(durations[:, wave] <= now))
            if readable > read:
                read = readable
                decision = decide(RULE, evidence, blocks=read)
                if decision.verdict is not Verdict.CONTINUE:
                    return decision
    return decision


def vote_accuracy(rng: Generator, runs: int) -> Iterator[Figure]:
    """Three votes a game against one, equally accurate, with accuracy varying by game."""
    blocks = horizon(RULE)
    decisions = []
    for _ in range(runs):
        votes = rng.poisson([[3], [1]], (2, blocks))
        hits = rng.binomial(votes, rng.uniform(0.3, 0.9, votes.shape))
        decisions.append(decide(RULE, Evidence(Comparison(*map(Arm, hits, votes)))))
    yield Figure("signal %", share(decisions), at_most=2.5)


def role_mix(rng: Generator, runs: int) -> Iterator[Figure]:
    """Crew +5 and imposter −15 cancel at 3:1, but the candidate is imposter twice as often."""
    rule = Rule(0.08)
    blocks = horizon(rule, 0.6)
    chances = np.array([[BASE_RATE + 0.05, IMPOSTER_RATE - 0.15], [BASE_RATE, IMPOSTER_RATE]])
    stratified, pooled = [], []
    for _ in range(runs):
        imposter = rng.random((2, blocks)) < [[0.5], [0.25]]
        m = np.stack([~imposter, imposter], axis=-1)
        y = m & (rng.random((2, blocks, 1)) < chances[:, np.newaxis])
        stratified.append(decide(rule, Evidence(Comparison(*map(Arm, y, m), weights=(3, 1)))))
        pooled.append(decide(rule, Evidence(Comparison(*map(Arm, y.any(axis=-1))))))
    yield Figure("signal %", share(stratified), at_most=2.8)
    yield Figure("signal if roles are pooled %", share(pooled))


def skew(rng: Generator, runs: int) -> Iterator[Figure]:
    """Lognormal arms with equal clipped means: the baseline's σ is 1.5, the candidate's 0.5."""
    rule = Rule(0.3)
    limits = clip_limits(rng.lognormal(0, 1.5, 100_000), natural=(0, None))
    mean = _capped_mean(0, 1.5, limits[1])
    shapes = [(brentq(lambda mu: _capped_mean(mu, 0.5, limits[1]) - mean, -5, 5), 0.5), (0, 1.5)]
    blocks = horizon(rule, variance=28)
    decisions = []
    for _ in range(runs):
        arms = (Arm(clip(rng.lognormal(*shape, blocks), limits).values) for shape in shapes)
        decisions.append(decide(rule, Evidence(Comparison(*arms, limits=limits))))
    yield Figure("signal %", share(decisions), at_most=4.3)


def _capped_mean(mu: float, sigma: float, cap: float) -> float:
    """The mean of min(X, cap) for a lognormal X."""
    z, cdf = (math.log(cap) - mu) / sigma, NormalDist().cdf
    return math.exp(mu + sigma**2 / 2) * cdf(z - sigma) + cap * cdf(-z)


SCENARIOS = [
    Scenario("crashes", crashes),
    Scenario("quick-wins", quick_wins),
    Scenario("vote-accuracy", vote_accuracy),
    Scenario("role-mix", role_mix),
    Scenario("skew", skew),
]
