import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from filmroom.errors import InputError
from filmroom.stats.estimator import Arm, Comparison, estimate, running_estimate


def random_arm(rng, blocks, strata=2):
    m = rng.integers(0, 4, (blocks, strata))
    return Arm(rng.binomial(m, 0.4), m)


def block_by_block(comparison, blocks):
    """The definition, without the running sums."""
    w = comparison.weights
    rates, influences, leverages = [], [], []
    arms = (comparison.candidate, comparison.baseline)
    ys, ms = (np.vstack([getattr(arm, part)[:blocks] for arm in arms]) for part in "ym")
    spread = np.maximum(ys.max(axis=0), np.where(ms > 0, ms, np.inf).min(axis=0))
    is_shown = np.count_nonzero(ys, axis=0) >= 2 * 20
    for arm in arms:
        y, m = arm.y[:blocks], arm.m[:blocks]
        totals = m.sum(axis=0)
        if not totals.all():
            return None
        ratios = y.sum(axis=0) / totals
        rates.append(w @ ratios)
        influences.append((y - ratios * m) @ (w / totals))
        extreme = np.minimum(m.max(axis=0), np.where(is_shown, spread, np.inf))
        leverages.append((w * extreme / totals).max())
    variance = blocks / max(blocks - 1, 1) * ((influences[0] - influences[1]) ** 2).sum()
    return rates[0] - rates[1], max(variance**0.5, 3 * max(leverages)), *rates


@settings(deadline=None, max_examples=40)
@given(st.integers(0, 2**32), st.integers(1, 150), st.integers(1, 40), st.integers(1, 3))
def test_every_look_equals_the_definition(seed, blocks, look_every, strata):
    rng = np.random.default_rng(seed)
    arms = random_arm(rng, blocks, strata), random_arm(rng, blocks, strata)
    comparison = Comparison(*arms, weights=rng.random(strata) + 0.1)
    running = running_estimate(comparison, look_every=look_every)
    assert running.blocks.tolist() == [*range(look_every, blocks, look_every), blocks]
    for look, read in enumerate(running.blocks):
        found, expected = running.at(look), block_by_block(comparison, read)
        if expected is None:
            assert found is None
        else:
            figures = found.value, found.se, found.candidate_rate, found.baseline_rate
            assert figures == pytest.approx(expected)


def test_the_error_is_that_of_a_regression_clustered_by_block():
    rng = np.random.default_rng(1)
    blocks, seats, weights = 400, 3, np.array([0.7, 0.3])
    stratum = rng.integers(0, 2, (2, blocks, seats))
    luck = rng.normal(size=(1, blocks, 1))
    won = (luck + rng.normal(size=stratum.shape) + stratum > 0.5).astype(float)
    member = stratum[..., np.newaxis] == np.arange(2)
    y, m = (member * won[..., np.newaxis]).sum(axis=2), member.sum(axis=2)
    found = estimate(Comparison(Arm(y[0], m[0]), Arm(y[1], m[1]), weights=weights))

    arm, block, _ = np.indices(stratum.shape)
    fit = sm.OLS(won.ravel(), np.eye(4)[(2 * arm + stratum).ravel()]).fit(
        cov_type="cluster", cov_kwds={"groups": block.ravel(), "use_correction": False}
    )
    contrast = fit.t_test(np.concatenate([weights, -weights]))
    assert found.value == pytest.approx(contrast.effect.item())
    assert found.se == pytest.approx(contrast.sd.item() * (blocks / (blocks - 1)) ** 0.5)


def test_a_run_without_events_is_not_certain():
    nothing = Arm(np.zeros(50))
    assert estimate(Comparison(nothing, nothing, limits=(0, 2))).se == pytest.approx(3 * 2 / 50)


def test_teammates_add_no_information():
    wins = np.random.default_rng(2).integers(0, 2, (2, 200))
    alone = estimate(Comparison(Arm(wins[0]), Arm(wins[1])))
    four = estimate(Comparison(*(Arm(4 * each, np.full(200, 4)) for each in wins)))
    assert four.se == pytest.approx(alone.se)


def test_a_large_offset_costs_no_precision():
    values = np.random.default_rng(3).random((2, 500))
    near = estimate(Comparison(Arm(values[0]), Arm(values[1])))
    far = estimate(Comparison(*map(Arm, values + 1e9), limits=(1e9, 1e9 + 1)))
    assert far.se == pytest.approx(near.se, rel=1e-5)
    assert far.baseline_rate - 1e9 == pytest.approx(near.baseline_rate, abs=1e-6)


def test_an_unseen_stratum_matters_only_if_it_has_weight():
    arms = Arm([[1, 0], [1, 0]], [[1, 0], [1, 0]]), Arm([[0, 0], [1, 1]], [[1, 0], [1, 1]])
    assert estimate(Comparison(*arms, weights=(3, 1))) is None
    assert estimate(Comparison(*arms, weights=(3, 0))).value == 0.5


def test_no_blocks_give_no_estimate():
    assert estimate(Comparison(Arm([]), Arm([]))) is None


def test_predictions_move_the_difference_but_not_the_rates():
    candidate = Arm([2, 2, 2, 2], predicted=[2, 2, 2, 1])
    baseline = Arm([1, 1, 2, 2], predicted=[1, 1, 2, 2])
    found = estimate(Comparison(candidate, baseline, limits=(1, 2)))
    assert (found.value, found.candidate_rate, found.baseline_rate) == (0.25, 2, 1.5)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Arm([1, None]), "missing or infinite"),
        (lambda: Arm(["win"]), "numbers"),
        (lambda: Arm(1), "row per block"),
        (lambda: Arm([1, 0], [1]), "shape"),
        (lambda: Arm([0], [-1]), "negative"),
        (lambda: Arm([0], [0], predicted=[0.4]), "predicted must be 0"),
        (lambda: Comparison(Arm([1]), Arm([1, 0])), "baseline has 2 blocks"),
        (lambda: Comparison(Arm([[1, 0]]), Arm([[1, 0]])), "1 strata weights"),
        (lambda: Comparison(Arm([1, 3]), Arm([1, 0])), "y = 3 over m = 1 in block 2"),
        (lambda: Comparison(Arm([1], [0]), Arm([1])), "outside the metric's range"),
        (lambda: Comparison(Arm([1]), Arm([1]), limits=(1, 1)), "low to high"),
        (lambda: Comparison(Arm([1]), Arm([1]), weights=[0]), "above 0"),
        (lambda: Comparison(Arm([1], predicted=[1]), Arm([1])), "Only one arm"),
        (lambda: running_estimate(Comparison(Arm([1]), Arm([1])), look_every=0), "at least 1"),
        (
            lambda: running_estimate(Comparison(Arm([1]), Arm([1])), look_every=1, blocks=2),
            "Cannot read 2",
        ),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
