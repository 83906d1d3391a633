import numpy as np
import pytest

from filmroom.errors import InputError
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence, Rule
from filmroom.stats.planning import (
    WIN_RATE_VARIANCE,
    Cost,
    block_variance,
    expected_episodes,
    rate_variance,
    resolvable_effect,
)


def test_a_hundred_episodes_an_arm_resolve_sixteen_points():
    assert resolvable_effect(WIN_RATE_VARIANCE, 100) == pytest.approx(0.16, abs=0.005)


def test_the_cost_of_five_points():
    assert expected_episodes(WIN_RATE_VARIANCE, 0.05) == Cost(1166, 2144, 7520)


def test_no_test_is_shorter_than_the_minimum():
    assert expected_episodes(0.01, 0.5, episodes_per_block=1) == Cost(20, 20, 20)


def test_effect_and_cost_are_inverses():
    delta = resolvable_effect(0.4, 300, alpha=0.004)
    assert expected_episodes(0.4, delta, alpha=0.004).at_delta == 600


@pytest.mark.parametrize("alpha", [0.025, 0.002])
@pytest.mark.parametrize("effect", [0.0, 0.1])
def test_the_plan_predicts_simulated_tests(alpha, effect):
    cost = expected_episodes(rate_variance(0.45), 0.1, alpha=alpha)
    rng = np.random.default_rng(0)
    episodes = []
    for _ in range(1000):
        arms = (Arm(rng.random(1800) < rate) for rate in (0.45 + effect, 0.45))
        episodes.append(2 * decide(Rule(0.1, alpha=alpha), Evidence(Comparison(*arms))).blocks)
    assert np.mean(episodes) == pytest.approx(
        cost.at_delta if effect else cost.without_effect, rel=0.15
    )
    assert max(episodes) <= 1.1 * cost.at_most


def test_history_shows_what_pairing_and_a_rare_role_do_to_the_variance():
    rng = np.random.default_rng(1)
    baseline, fresh = rng.random((2, 40_000)) < 0.35
    candidate = np.where(rng.random(40_000) < 0.6, baseline, fresh)
    in_role = rng.random(40_000) < 0.25
    history = Comparison(Arm(candidate & in_role, in_role), Arm(baseline & in_role, in_role))
    expected = rate_variance(0.35, share=0.25, correlation=0.6)
    assert block_variance(history) == pytest.approx(expected, rel=0.07)
    assert block_variance(Comparison(Arm([]), Arm([]))) is None


@pytest.mark.parametrize(
    "call",
    [
        lambda: rate_variance(1.0),
        lambda: rate_variance(0.3, share=0),
        lambda: rate_variance(0.3, correlation=1),
        lambda: expected_episodes(0.47, 0),
        lambda: resolvable_effect(0.47, 0),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(InputError):
        call()
