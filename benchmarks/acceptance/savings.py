"""Tests that play only the open roles, or count only triggered games, and ways to fool them."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from benchmarks.acceptance.guards import IMPOSTER_RATE, IMPOSTER_SHARE
from benchmarks.acceptance.harness import (
    BASE_RATE,
    RULE,
    Figure,
    Scenario,
    horizon,
    mean_episodes,
    share,
)
from filmroom.loop.experiment.trial import wave_blocks
from filmroom.stats.allocation import next_shares, opening_shares
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import WIN_RATE_MARGIN, Evidence, Guardrail
from filmroom.stats.triggers import TriggerLog, trigger_rates, where_triggered
from filmroom.stats.verdicts import Decision, Verdict

# The mean episodes of `guardrail-unharmed` and of `gain-5-rho-0`, which the savings are against.
GUARDED_EPISODES, PLAIN_EPISODES = 3392, 2145
CREW, IMPOSTER, BOTH = (1, 0), (0, 1), (1 - IMPOSTER_SHARE, IMPOSTER_SHARE)
Weights = tuple[float, float]
Games = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | None]]
"""From each block's role, both arms' wins and, if they are matched, whether their games differ."""


def _allocated(games: Games, primary: Weights, guardrails: list[Weights]) -> Decision:
    """Runs a test wave by wave, with each wave's roles chosen from the blocks before it."""
    shares = opening = opening_shares(BOTH, np.array(primary) > 0)
    role, won, differs, owed = np.zeros(0, int), np.zeros((2, 0), bool), np.zeros(0, bool), 0.5
    while True:
        imposters = owed + shares[1] * np.arange(wave_blocks(len(role)) + 1)
        wave, owed = np.diff(np.floor(imposters)).astype(int), imposters[-1] % 1
        new_wins, new_differs = games(wave)
        role, won = np.append(role, wave), np.hstack([won, new_wins])
        differs = None if new_differs is None else np.append(differs, new_differs)
        seats = np.eye(2)[role]
        arms = [Arm(seats * arm[:, np.newaxis], seats) for arm in won]
        guarded = [
            Guardrail("", WIN_RATE_MARGIN, Comparison(*arms, weights=w), None if w[0] else differs)
            for w in guardrails
        ]
        decision = decide(RULE, Evidence(Comparison(*arms, weights=primary), guardrails=guarded))
        if decision.verdict is not Verdict.CONTINUE:
            return decision
        shares = next_shares(opening, primary, guardrails, [decision])


def _unmatched(rng: Generator, crew: float, imposter: float, role: np.ndarray) -> tuple:
    base = np.where(role, IMPOSTER_RATE, BASE_RATE)
    return rng.random((2, len(role))) < [base + np.where(role, imposter, crew), base], None


def _leaking(rng: Generator, lost: float, role: np.ndarray) -> tuple:
    """Imposter games are the same in both arms, but for a share that turns from a win to a loss.

    That is the hardest harm to see. Crew games get no help from being matched.
    """
    won, _ = _unmatched(rng, RULE.delta, 0, role)
    spoilt = (role == 1) & won[1] & (rng.random(len(role)) < lost / IMPOSTER_RATE)
    won[0] = np.where(role, won[1] & ~spoilt, won[0])
    return won, spoilt | (role == 0)


def one_role(untouched: bool, part: float, rng: Generator, runs: int) -> Iterator[Figure]:
    """Crew wins gain delta, as in `guardrail-unharmed`."""
    games = partial(_leaking, rng, 0) if untouched else partial(_unmatched, rng, RULE.delta, 0)
    decisions = [_allocated(games, CREW, [IMPOSTER]) for _ in range(runs)]
    yield Figure("signal %", share(decisions), at_least=76)
    yield Figure("episodes", mean_episodes(decisions), at_most=round(part * GUARDED_EPISODES))


def false_signals(
    games: Callable[..., tuple], primary: Weights, guardrails: list[Weights], *effects: float
) -> Callable[[Generator, int], Iterator[Figure]]:
    """A candidate with no gain in its primary, or with a loss of a guardrail's whole margin."""

    def simulate(rng: Generator, runs: int) -> Iterator[Figure]:
        played = partial(games, rng, *effects)
        decisions = [_allocated(played, primary, guardrails) for _ in range(runs)]
        yield Figure("signal %", share(decisions), at_most=2.8)

    return simulate


def _triggered(
    rng: Generator,
    effect: float = 0.0,
    *,
    guarded: bool = False,
    also_fires: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    crashes: float = 0.0,
    bias: float = 0.0,
) -> Decision:
    """An unmatched test of a change that fires in a fifth of games.

    Args:
        rng: The random stream.
        effect: The gain over all games, before any crashes.
        guarded: Whether a guardrail reads every game's result too.
        also_fires: From each game's win chance and result, the chance that the candidate logs
            the trigger where the baseline would not.
        crashes: The share of games that the candidate was winning, untriggered, when it crashed.
        bias: How far the win model's chances are too high.
    """
    blocks, rate = horizon(RULE, 0.3), 0.2
    fired = rng.random((2, blocks)) < rate
    chance = BASE_RATE + rng.uniform(-0.2, 0.2, (2, blocks))
    won = rng.random((2, blocks)) < chance + [[effect / rate], [0]] * fired
    failed = won[0] & ~fired[0] & (rng.random(blocks) < crashes / BASE_RATE / (1 - rate))
    won[0] &= ~failed
    if also_fires:
        fired[0] |= rng.random(blocks) < also_fires(chance[0], won[0])
    whole = Comparison(*map(Arm, won))
    logs = (
        TriggerLog(fired[0], failed=failed, expected=chance[0] + bias),
        TriggerLog(fired[1], expected=chance[1] + bias),
    )
    evidence = Evidence(
        where_triggered(whole, *logs),
        guardrails=[Guardrail("wins", WIN_RATE_MARGIN, whole)] * guarded,
        trigger_rates=trigger_rates(whole, *logs),
    )
    return decide(RULE, evidence)


def trigger_gain(rng: Generator, runs: int) -> Iterator[Figure]:
    """The primary alone, with a win model that is right or far off, and then with a guardrail."""
    for label, bias in (("", 0), (", model off by 30", 0.3)):
        decisions = [_triggered(rng, RULE.delta, bias=bias) for _ in range(runs)]
        yield Figure(f"signal{label} %", share(decisions), at_least=77.5)
        yield Figure(f"episodes{label}", mean_episodes(decisions), at_most=PLAIN_EPISODES // 3)
    decisions = [_triggered(rng, RULE.delta, guarded=True) for _ in range(runs)]
    yield Figure("signal, guarded %", share(decisions))
    yield Figure("episodes, guarded", mean_episodes(decisions))


def trigger_null(most: float | None, rng: Generator, runs: int, **keys: object) -> Iterator[Figure]:
    """The candidate wins no more games than the baseline."""
    decisions = [_triggered(rng, **keys) for _ in range(runs)]
    yield Figure("signal %", share(decisions), at_most=most)
    yield Figure("re-run %", share(decisions, Verdict.RERUN))


_BREAKING = {
    "null": {},
    "moved": {"also_fires": lambda chance, won: 0.2},
    "moved-when-ahead": {"also_fires": lambda chance, won: 0.4 * (chance > BASE_RATE)},
    "crashes": {"effect": RULE.delta, "crashes": RULE.delta},
}
SCENARIOS = [
    Scenario("one-role-untouched", partial(one_role, True, 0.70)),
    Scenario("one-role-guarded", partial(one_role, False, 0.85)),
    Scenario("one-role-null", false_signals(_unmatched, CREW, [IMPOSTER], 0, 0)),
    Scenario(
        "one-role-harmed", false_signals(_unmatched, CREW, [IMPOSTER], RULE.delta, -WIN_RATE_MARGIN)
    ),
    Scenario("one-role-leaks", false_signals(_leaking, CREW, [IMPOSTER], WIN_RATE_MARGIN)),
    Scenario("pooled-primary", false_signals(_unmatched, BOTH, [CREW, IMPOSTER], 0.02, -0.06)),
    Scenario("pooled-guardrail", false_signals(_unmatched, CREW, [BOTH], RULE.delta, -0.55)),
    Scenario("trigger-gain", trigger_gain),
    *(
        Scenario(f"trigger-{n}", partial(trigger_null, 2.8, **keys))
        for n, keys in _BREAKING.items()
    ),
    # No check can be sure to see these in time, so they show a limit of the method.
    Scenario(
        "trigger-moved-by-wins", partial(trigger_null, None, also_fires=lambda _, won: 0.5 * won)
    ),
    Scenario(
        "trigger-nudged-by-wins", partial(trigger_null, None, also_fires=lambda _, won: 0.2 * won)
    ),
]
