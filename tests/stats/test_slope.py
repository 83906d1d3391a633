import numpy as np
import pytest

from filmroom.stats.slope import slope_through_zero


def test_precise_points_weigh_more_and_two_points_give_nothing():
    found = slope_through_zero([1, 2, 1], [0.5, 1.0, 9.0], [0.01, 0.01, 100])
    assert found.estimate == pytest.approx(0.5, abs=1e-6)
    assert found.high - found.estimate == pytest.approx(1.96 * 0.01 / 5**0.5, rel=1e-3)
    assert slope_through_zero([1, 2], [1, 2], [0.1, 0.1]) is None


@pytest.mark.parametrize("points", [3, 8])
@pytest.mark.parametrize("spread", [0, 0.15])
def test_the_interval_covers_even_if_changes_carry_over_unequally(points, spread):
    rng, covered = np.random.default_rng(1), []
    for _ in range(1000):
        local, se = rng.uniform(0.1, 0.3, points), rng.uniform(0.03, 0.06, points)
        hosted = 0.5 * local + rng.normal(0, spread, points) + rng.normal(0, se)
        found = slope_through_zero(local, hosted, se)
        covered.append(found.low <= 0.5 <= found.high)
    assert np.mean(covered) >= 0.92
