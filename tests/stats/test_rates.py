import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from filmroom.errors import InputError
from filmroom.stats.rates import clustered_rate, wilson


def bounds(rate):
    return rate.low, rate.high


@pytest.mark.parametrize(("wins", "seats"), [(0, 7), (1, 1), (3, 10), (190, 542), (30, 30)])
def test_wilson_agrees_with_statsmodels(wins, seats):
    expected = proportion_confint(wins, seats, alpha=0.1, method="wilson")
    assert bounds(wilson(wins, seats, confidence=0.9)) == pytest.approx(expected)


@pytest.mark.parametrize("wins", [0, 1, 7, 20])
@pytest.mark.parametrize("teammates", [1, 6])
def test_teammates_who_share_a_result_count_as_one_trial(wins, teammates):
    won, episodes = np.repeat([np.arange(20) < wins, np.arange(20)], teammates, axis=1)
    assert bounds(clustered_rate(won, episodes)) == pytest.approx(bounds(wilson(wins, 20)))


def test_opposed_seats_never_count_for_more_than_their_number():
    assert clustered_rate([1, 0] * 10, np.repeat(range(10), 2)).effective_trials == 20


def test_one_episode_is_one_trial():
    assert clustered_rate([3], ["only"], trials=[8]).effective_trials == 1


def test_no_trials_give_no_rate():
    assert wilson(0, 0) is None
    assert clustered_rate([], []) is None
    assert clustered_rate([0], ["a"], trials=[0]) is None


@pytest.mark.parametrize(
    "call",
    [
        lambda: wilson(3, 2),
        lambda: wilson(1, 2, confidence=95),
        lambda: clustered_rate([2], ["a"]),
        lambda: clustered_rate([1, 0], ["a"]),
        lambda: clustered_rate([1, 0], ["a", None]),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(InputError):
        call()
