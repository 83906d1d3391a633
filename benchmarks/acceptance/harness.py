"""The parts that scenarios share: figures with limits, and simulated streams of wins."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import WIN_RATE_DELTA, Rule
from filmroom.stats.planning import expected_episodes
from filmroom.stats.verdicts import Decision, Verdict

BASE_RATE = 0.35
RULE = Rule(WIN_RATE_DELTA)


@dataclass(frozen=True)
class Figure:
    """A measurement and its limits. One without limits is shown for context."""

    label: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def checked(self) -> bool:
        """Whether it has a limit."""
        return self.at_least is not None or self.at_most is not None

    @property
    def missed(self) -> bool:
        """Whether it breaks a limit. NaN breaks any."""
        high_enough = self.at_least is None or self.value >= self.at_least
        low_enough = self.at_most is None or self.value <= self.at_most
        return not (high_enough and low_enough)


@dataclass(frozen=True)
class Scenario:
    """A simulation, and the number of runs whose noise its limits allow for."""

    name: str
    simulate: Callable[[Generator, int], Iterable[Figure]]
    runs: int = 4000

    def measure(self, seed: int) -> list[Figure]:
        """Runs on a random stream of its own, so the choice of other scenarios changes nothing."""
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        return list(self.simulate(rng, self.runs))


def percent(happened: ArrayLike) -> float:
    """A mean, in percent."""
    return 100 * float(np.mean(happened))


def share(decisions: Sequence[Decision], verdict: Verdict = Verdict.SIGNAL) -> float:
    """The percentage of tests that ended with a verdict."""
    return percent([decision.verdict is verdict for decision in decisions])


def mean_episodes(decisions: Sequence[Decision]) -> float:
    """The mean length of two-armed tests."""
    return 2 * float(np.mean([decision.blocks for decision in decisions]))


def horizon(rule: Rule, variance: float = 0.5) -> int:
    """Enough blocks to pass the rule's information limit, with room for a noisy variance."""
    cost = expected_episodes(variance, rule.delta, alpha=rule.alpha, episodes_per_block=1)
    return math.ceil(1.1 * cost.at_most / rule.look_every) * rule.look_every


def wins(rng: Generator, blocks: int, effect: float = 0.0, correlation: float = 0.0) -> Comparison:
    """Wins at the base rate and at that plus `effect`, with a Pearson correlation in a block."""
    p, q = BASE_RATE, min(max(BASE_RATE + effect, 0.0), 1.0)
    both = p * q + correlation * math.sqrt(p * (1 - p) * q * (1 - q))
    draw = rng.random(blocks)
    return Comparison(Arm((draw >= p - both) & (draw < p - both + q)), Arm(draw < p))


def idle(blocks: int) -> Comparison:
    """A primary metric that crosses no bound, for watching another check over a fixed span."""
    return Comparison(Arm(np.zeros(blocks)), Arm(np.zeros(blocks)))
