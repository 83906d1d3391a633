import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import ttest_1samp, ttest_rel

from filmroom.errors import InputError
from filmroom.stats.clustered import clustered_difference, clustered_mean
from filmroom.stats.estimator import Arm, Comparison, estimate


def test_lone_seats_give_the_t_test():
    values = np.random.default_rng(0).normal(0.3, 1, 15)
    found, expected = clustered_mean(values, range(15)), ttest_1samp(values, 0)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))


def test_shared_episodes_give_the_paired_t_test():
    pairs = np.random.default_rng(1).normal(size=(12, 2))
    found = clustered_difference(pairs.ravel(), np.repeat(range(12), 2), [True, False] * 12)
    assert found.p_value == pytest.approx(ttest_rel(*pairs.T).pvalue)
    assert found.means == pytest.approx(tuple(pairs.mean(axis=0)))


def test_weighted_strata_in_partly_shared_episodes_agree_with_statsmodels():
    rng = np.random.default_rng(2)
    episode, (first, imposter) = rng.integers(0, 150, 400), rng.integers(0, 2, (2, 400))
    values = rng.normal(size=150)[episode] + rng.normal(size=400) + imposter
    found = clustered_difference(
        values,
        episode,
        first,
        strata=np.where(imposter, "imposter", "crew"),
        weights={"imposter": 1, "crew": 3, "ghost": 0},
    )
    fit = sm.OLS(values, np.eye(4)[2 * first + imposter]).fit(
        cov_type="cluster", cov_kwds={"groups": episode, "use_correction": False}
    )
    contrast, count = fit.t_test([-0.75, -0.25, 0.75, 0.25]), len(set(episode))
    assert (found.estimate, found.clusters) == (pytest.approx(contrast.effect.item()), count)
    assert found.se == pytest.approx(contrast.sd.item() * (count / (count - 1)) ** 0.5)


@pytest.mark.parametrize("accuracy", [0.0, 0.6])
def test_with_a_span_a_ratio_has_the_error_of_a_verdict(accuracy):
    rng = np.random.default_rng(3)
    votes = rng.integers(1, 5, (2, 200))
    hits = rng.binomial(votes, accuracy)
    side, episode = np.indices(votes.shape).reshape(2, -1)
    found = clustered_difference(
        hits.ravel(), episode, side == 0, denominators=votes.ravel(), span=1
    )
    expected = estimate(Comparison(*map(Arm, hits, votes)))
    assert (found.estimate, found.se) == pytest.approx((expected.value, expected.se))


def test_what_cannot_be_known_is_none():
    assert clustered_mean([], []) is None
    assert clustered_difference([1, 0], ["a", "b"], [True, True]) is None
    assert clustered_mean([1], ["a"], strata=["crew"], weights={"crew": 1, "imposter": 1}) is None
    lone = clustered_difference([5, 1, 2], ["a", "b", "c"], [True, False, False])
    assert (lone.estimate, lone.se, lone.p_value) == (3.5, None, None)
    constant = clustered_mean([0.1] * 7, range(7))
    assert (constant.se, constant.low, constant.p_value) == (0, None, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strata": ["a", "b"]}, "together"),
        ({"denominators": [1, 0]}, "denominator"),
        ({"denominators": [1]}, "2 entries"),
        ({"span": 0}, "span"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        clustered_mean([1, 1], ["x", "y"], **options)
