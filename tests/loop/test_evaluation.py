"""The figures of `eval run`."""

import pytest

from filmroom.stats.rates import wilson
from tests.support import results


def test_a_policy_that_is_named_twice_gains_no_precision_from_games_that_end_alike(casino):
    made = casino(eval={"seats": 6})

    def by_the_seed(plan, row, filed):
        imposters = [n for n, seat in enumerate(plan.config["slots"]) if seat["role"] == "imposter"]
        filed.update(results(imposters, "crew" if plan.seed % 3 else "imposter"))

    made.tamper = by_the_seed
    [once] = made.lab.run_eval("dial", episodes=20, seed=1).head_to_head
    [twice] = made.lab.run_eval("dial", "dial", episodes=20, seed=1).head_to_head
    assert 0 < once.wins < once.games == 20 and (twice.games, twice.wins) == (40, 2 * once.wins)
    right = wilson(once.wins, 20)
    for found in (once, twice):
        assert (found.low, found.high) == pytest.approx((right.low, right.high))
