import numpy as np
import pytest
import statsmodels.api as sm

from filmroom.errors import InputError
from filmroom.stats.adjustment import fit_adjustment, likeliest_penalty
from filmroom.stats.estimator import Arm, Comparison, estimate


def play(rng, count, gain=0.0):
    strong = rng.random(count) < 0.5
    seats = [["ally:strong" if each else "ally:weak"] for each in strong]
    return seats, rng.random(count) < np.where(strong, 0.8, 0.1) + gain


def test_the_fit_is_ridge_regression_with_a_free_intercept():
    rng = np.random.default_rng(0)
    counts, y = rng.integers(0, 3, (60, 3)), rng.normal(5, 1, 60)
    seats = [["a"] * a + ["b"] * b + ["c"] * c for a, b, c in counts]
    oracle = sm.OLS(y, sm.add_constant(counts)).fit_regularized(
        alpha=np.array([0, 10, 10, 10]) / 60, L1_wt=0
    )
    assert fit_adjustment(seats, y).predict(seats) == pytest.approx(oracle.fittedvalues)


def test_adjusting_narrows_the_error_and_keeps_the_effect():
    rng = np.random.default_rng(1)
    adjustment = fit_adjustment(*play(rng, 500))
    arms = [play(rng, 5000, gain) for gain in (0.1, 0.0)]
    raw = estimate(Comparison(*(Arm(wins) for _, wins in arms)))
    adjusted = estimate(
        Comparison(*(Arm(wins, predicted=adjustment.predict(seats)) for seats, wins in arms))
    )
    assert adjusted.se < 0.8 * raw.se
    assert adjusted.value == pytest.approx(0.1, abs=3 * adjusted.se)


def test_an_unseen_label_predicts_the_intercept():
    assert fit_adjustment([["a"], ["b"]], [0, 1]).predict([["new"]]) == pytest.approx([0.5])


def test_history_is_needed():
    with pytest.raises(InputError, match="earlier episodes"):
        fit_adjustment([], [])


def test_the_likeliest_penalty_shrinks_noise_hard_and_a_real_effect_little():
    rng = np.random.default_rng(0)
    has = rng.random((400, 12)) < 0.5
    seats, noise = [[str(n) for n in np.flatnonzero(row)] for row in has], rng.normal(size=400)
    assert likeliest_penalty(seats, noise) > 200
    assert likeliest_penalty(seats, noise + has[:, 0]) < 40
