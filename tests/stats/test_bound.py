import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from filmroom.errors import InputError
from filmroom.stats.bound import campaign_alpha, forecast, information_limit, interval, radius


@pytest.mark.parametrize(
    ("effect", "level", "expected"),
    [
        (0.05, 0.025, 0.056160),
        (0.15, 0.025, 0.068959),
        (0.05, 0.25, 0.037294),
        (0.05, 0.005, 0.068005),
    ],
)
def test_reference_radii(effect, level, expected):
    assert radius(0.02, effect, level) == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("se", [0.01, 0.04, 0.2])
def test_the_averaged_likelihood_ratio_is_one_over_the_level_at_the_radius(se):
    r = radius(se, 0.05, 0.025)
    ratio, _ = quad(
        lambda true: norm.pdf(true, 0.05, 0.015) * np.exp((true * r - true**2 / 2) / se**2),
        -0.1,
        0.2,
        points=[0.05],
    )
    assert ratio == pytest.approx(40)


def test_the_upper_bound_is_tuned_to_three_deltas():
    assert interval(0.1, 0.02, 0.05) == pytest.approx((0.1 - 0.056160, 0.1 + 0.068959), abs=1e-6)


def test_a_stricter_level_raises_the_limit():
    assert (information_limit(), information_limit(0.025**2)) == pytest.approx((20, 40))


def test_the_forecast_halves_an_estimate_as_uncertain_as_the_prior():
    assert forecast(0.08, 0.03, 0.05) == pytest.approx(0.04)


def test_a_campaign_without_promotions_spends_its_rate_and_no_more():
    spent = sum(campaign_alpha(number, 0) for number in range(1, 20_000))
    assert 0.0998 < spent < 0.10


def test_promotions_earn_level_up_to_that_of_a_lone_test():
    assert campaign_alpha(1, 0) == pytest.approx(0.1 / 21)
    assert campaign_alpha(5, 2) == pytest.approx(3 * campaign_alpha(5, 0))
    assert campaign_alpha(11, 10, false_discovery_rate=0.2) == 0.025


@pytest.mark.parametrize(
    "call",
    [
        lambda: radius(0.0, 0.05, 0.025),
        lambda: radius(np.array([0.1, 0.0]), 0.05, 0.025),
        lambda: radius(0.1, -0.05, 0.025),
        lambda: radius(0.1, 0.05, 1.0),
        lambda: forecast(0.1, float("nan"), 0.05),
        lambda: campaign_alpha(0, 0),
        lambda: campaign_alpha(3, 3),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(InputError):
        call()
