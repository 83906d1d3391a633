import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from filmroom.stats.estimator import Arm, Comparison, estimate
from filmroom.stats.triggers import TriggerLog, trigger_rates, where_triggered

BLOCKS = 20_000


def games(gain_when_fired):
    rng = np.random.default_rng(0)
    fired, chance = rng.random((2, BLOCKS)) < 0.2, rng.uniform(0, 0.7, (2, BLOCKS))
    won = rng.random((2, BLOCKS)) < chance + [[gain_when_fired], [0]] * fired
    return Comparison(*map(Arm, won)), fired, chance


def test_the_estimate_is_of_the_whole_with_a_fifth_of_the_variance():
    whole, fired, chance = games(0.25)
    plain, found = estimate(whole), estimate(where_triggered(whole, *map(TriggerLog, fired)))
    assert found.value == approx(0.05, abs=3 * found.se)
    assert (found.se / plain.se) ** 2 == approx(0.22, abs=0.015)
    assert found.candidate_rate == approx(plain.candidate_rate)
    logs = (TriggerLog(f, expected=c) for f, c in zip(fired, chance, strict=True))
    assert estimate(where_triggered(whole, *logs)).se < 0.95 * found.se


def test_the_error_of_the_share_is_carried():
    """Every triggered game turns from a loss to a win, so only the share is uncertain."""
    fired = games(0)[1]
    whole = Comparison(Arm(fired[0]), Arm(np.zeros(BLOCKS)))
    found = estimate(where_triggered(whole, *map(TriggerLog, fired)))
    assert found.se == approx(np.sqrt(0.2 * 0.8 / (2 * BLOCKS)), rel=0.03)


def test_failures_and_games_with_no_trace_count_without_the_trigger():
    lost = np.arange(BLOCKS) % 10 == 0
    whole, never = Comparison(Arm(~lost), Arm(np.ones(BLOCKS))), TriggerLog(False)
    assert estimate(where_triggered(whole, never, never)).value == approx(0)
    failing, untraced = TriggerLog(False, failed=lost), TriggerLog(False, untraced=True)
    assert estimate(where_triggered(whole, failing, never)).value == approx(-0.1)
    assert estimate(where_triggered(whole, untraced, untraced)).value == approx(-0.1)
    assert estimate(trigger_rates(whole, untraced, untraced)) is None


@given(st.lists(st.tuples(*[st.booleans()] * 4), min_size=2, max_size=30))
def test_a_later_block_never_changes_how_an_earlier_one_counts(rows):
    def predicted(some):
        won, other_won, fired, other_fired = np.array(some).T
        whole = Comparison(Arm(won), Arm(other_won))
        return where_triggered(whole, TriggerLog(fired), TriggerLog(other_fired)).baseline.predicted

    assert predicted(rows)[:-1] == approx(predicted(rows[:-1]))
