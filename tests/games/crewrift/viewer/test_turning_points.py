"""The win model, and the moments that it ranks."""

import numpy as np
import pytest

from filmroom.analysis.turning_points import turning_points
from filmroom.analysis.win_model import StateSeries, Unfitted, WinModel, fit_on_games
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis import win_states
from filmroom.stats import forecasts
from filmroom.stats.logistic import fit_logistic, probabilities
from tests.games.crewrift.viewer.staged import write_staged
from tests.support import GAME

LOG_3 = np.log(3)


@pytest.fixture(scope="module")
def staged_lab(open_lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("turns")
    lab = open_lab(folder / "lab")
    lab.import_episodes(write_staged(folder))
    return lab


def test_a_staged_game_has_the_states_that_its_script_gives(staged_lab, scene):
    with staged_lab._parts.warehouse.open() as tables:
        [game] = win_states.state_series(tables, 50)
    kill, meeting = game.changes
    assert kill.what == "cyan killed red in sight of blue, green, pink, orange, yellow"
    assert meeting.what == "a meeting ejected cyan, an imposter"
    # Imposters, lead, tasks left, time used, readiness, exposed, bodies.
    assert game.states[0] == (2, 4, 1, 0, 0, 0, 0)
    assert game.states[kill.before : kill.before + 2] == [
        (2, 4, 1, 0.25, 2, 0, 0),
        (2, 3, 1, 0.25, 1, 1, 1),
    ]
    called, resumed = game.states[meeting.before : meeting.before + 2]
    assert resumed == (1, 4, 1, called.time_used, 0, 0, 0)
    assert (game.won, game.states[-1], game.ticks[-1]) == (True, None, scene["lastTick"])
    assert game.states[-2].time_used == 350 / 400


class ByLead:
    """A reader whose one input is the crew's lead over 4."""

    modelled_role = "crew"
    state_series = staticmethod(win_states.state_series)

    def features(self, states):
        return np.array([[state.lead - 4] for state in states], dtype=float)


def by_lead(weight=LOG_3, gap=0.0, variance=0.0):
    """By default, leads of 3 and 4 give the crew 25% and 50%, with no error."""
    calibration = forecasts.Calibration([], gap, 0.2, 0.25, calibrated=True)
    return WinModel(ByLead(), np.array([weight]), 1, calibration, np.array([[variance]]))


def test_a_moment_costs_what_the_model_says_to_the_side_that_lost_by_it(staged_lab, story):
    model = by_lead()

    def ranked(policy):
        return turning_points(staged_lab._parts.warehouse, lambda _: model, [policy])

    killer = ranked("killer:v1")
    [worst] = killer.moments
    assert (worst.tick, worst.slot, worst.part) == (story[2], 7, "was ejected")
    assert (worst.before, worst.after) == pytest.approx((0.75, 0.5))
    assert [(habit.part, round(habit.cost_per_game, 6)) for habit in killer.habits] == [
        ("was ejected", 0.25),
        ("killed in sight of crew", -0.25),
    ]
    voters = ranked("idler:v1")
    assert voters.moments == []
    assert [(habit.part, habit.moments) for habit in voters.habits] == [
        ("voted out an imposter", 1)
    ]


@pytest.mark.parametrize(
    ("model", "clear"),
    [
        (by_lead(gap=0.24), [True, True]),
        (by_lead(gap=0.26), [False, False]),
        # The swing's slope in the weight is 3/16, so its interval reaches 0 at an SE of 0.68.
        (by_lead(variance=0.67**2), [True, True]),
        (by_lead(variance=0.69**2), [False, False]),
        # A witnessed kill may help the crew, but ejecting an imposter cannot harm them.
        (by_lead(weight=-1), [True, False]),
    ],
)
def test_a_swing_is_clear_only_beyond_the_error_and_with_a_possible_sign(staged_lab, model, clear):
    warehouse = staged_lab._parts.warehouse
    with warehouse.open() as tables:
        [swings] = model.swings(win_states.state_series(tables))
    assert [swing.clear for swing in swings] == clear
    listed = turning_points(warehouse, lambda _: model, ["killer:v1"]).moments
    assert len(listed) == any(clear)


def test_the_weights_covariance_agrees_with_statsmodels_for_clustered_states():
    from statsmodels.discrete.discrete_model import Logit

    class Raw:
        features = staticmethod(np.array)

    rng = np.random.default_rng(3)
    levels = rng.normal(size=1500)
    won = rng.random(1500) < probabilities(levels[:, None], np.ones(1))
    states = np.stack([np.ones((1500, 4)), levels[:, None] + rng.normal(size=(1500, 4))], axis=2)
    games = [
        StateSeries(str(n), str(n), won[n], states=[*map(tuple, states[n])]) for n in range(1500)
    ]
    oracle = Logit(won.repeat(4), states.reshape(-1, 2)).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": np.arange(1500).repeat(4)}
    )
    assert np.sqrt(fit_on_games(Raw, games).covariance.diagonal()) == pytest.approx(
        oracle.bse, rel=0.02
    )


@pytest.mark.slow
def test_every_reference_game_is_retold_in_order_to_its_true_end(real_lab):
    winners = {r["episode_id"]: r["winner"] for r in real_lab.sql("FROM episodes").to_pylist()}
    with real_lab._parts.warehouse.open() as tables:
        games = win_states.state_series(tables, 144)
    assert len(games) >= 47
    happened = real_lab.sql(
        "SELECT episode_id, tick, slot FROM events WHERE kind IN ('kill', 'ejection', 'leave') "
        "UNION ALL SELECT episode_id, end_tick, NULL FROM meetings WHERE ejected_slot IS NULL"
    )
    happened = {tuple(row.values()) for row in happened.to_pylist()}
    present = real_lab.sql(
        "SELECT episode_id, count(*) FILTER (role = 'imposter'), count(*) FILTER (role = 'crew') "
        "FROM positions JOIN seats USING (episode_id, slot) "
        "JOIN (SELECT episode_id, min(tick) AS tick FROM positions GROUP BY ALL) "
        "USING (episode_id, tick) GROUP BY ALL"
    )
    heads = {key: (bad, good - bad) for key, bad, good in map(dict.values, present.to_pylist())}
    for game in games:
        assert game.states[0] is None or game.states[0][:2] == heads[game.episode_id]
        for tick, _, what, parts, _ in game.changes:
            slot = None if "nobody" in what else next(iter(parts))
            assert (game.episode_id, tick, slot) in happened
        assert game.ticks == sorted(game.ticks)
        assert game.won == {"crew": True, "imposter": False, None: None}[winners[game.episode_id]]
        assert np.isfinite(win_states.features([s for s in game.states if s] or [(1,) * 7])).all()


def test_with_too_few_episodes_it_says_so(cli, staged_lab):
    command = ("sequence", "turning-points", "--policy", "killer", "--lab", staged_lab.root)
    assert "Too few episodes" in cli(*command).out
    found = cli(*command, "--json").json
    assert (found["calibration"], found["fitted_on"], found["moments"]) == (None, None, [])
    assert cli(*command, "--role", "pilot").code == 2


def test_one_sided_games_fit_no_model():
    games = [StateSeries(str(n), str(n), n > 3, [0], [(1,) * 7]) for n in range(200)]
    assert isinstance(unfitted := fit_on_games(GAME.analysis, games), Unfitted)
    assert "crew won 196 of 200" in unfitted.reason


@pytest.mark.slow
def test_on_played_games_it_beats_the_overall_rate_and_points_at_real_events(cli, local_lab):
    command = ("sequence", "turning-points", "--policy", "starter", "--lab", local_lab.root)
    found = cli(*command, "--json").json
    assert found["calibration"]["brier"] < found["calibration"]["base_brier"]
    costs = [moment["cost"] for moment in found["moments"]]
    assert len(costs) == 10 and costs == sorted(costs, reverse=True)
    events = local_lab.sql("FROM events WHERE kind IN ('kill', 'phase')").to_pylist()
    happened = {(event["episode_id"], event["tick"]) for event in events}
    assert {(moment["episode_id"], moment["tick"]) for moment in found["moments"]} <= happened
    assert f"replay-open {found['moments'][0]['episode_id']} --tick" in cli(*command).out


def test_a_true_model_is_recovered_and_a_distorted_one_fails_calibration():
    rng = np.random.default_rng(1)
    features = np.column_stack([np.ones(6000), rng.normal(size=6000)])
    won = rng.random(6000) < probabilities(features, np.array([0.5, 1.5]))
    games = np.arange(6000)
    assert fit_logistic(features, won, 1).weights == pytest.approx([0.5, 1.5], abs=0.12)
    held_out = forecasts.held_out_forecasts(features, won, games, 1)
    assert forecasts.calibration(held_out, won, games).calibrated
    assert not forecasts.calibration(held_out**2, won, games).calibrated


def test_the_fit_agrees_with_statsmodels_and_survives_separable_data():
    from statsmodels.discrete.discrete_model import Logit

    rng = np.random.default_rng(2)
    features = np.column_stack([np.ones(500), 4 * rng.normal(size=(500, 2))])
    won = rng.random(500) < probabilities(features, np.array([-1, 1, 0.2]))
    oracle = Logit(won, features).fit(disp=False).params
    assert fit_logistic(features, won, 1e-9).weights == pytest.approx(oracle, abs=1e-5)
    separable = features[:, 1] > 0
    chances = probabilities(features, fit_logistic(features, separable, 3).weights)
    assert ((chances > 0.5) == separable).mean() > 0.98


def test_a_model_that_memorises_blocks_gets_no_credit_on_held_out_ones():
    blocks = np.repeat(np.arange(40), 30)
    features, won = np.eye(40)[blocks], blocks % 2 == 0
    memorised = probabilities(features, fit_logistic(features, won, 0.1).weights)
    assert forecasts.calibration(memorised, won, blocks).brier < 0.01
    held_out = forecasts.held_out_forecasts(features, won, blocks, 0.1)
    found = forecasts.calibration(held_out, won, blocks)
    assert (found.brier, found.calibrated) == (pytest.approx(0.25), False)
    with pytest.raises(InputError, match="5 folds need as many clusters"):
        forecasts.held_out_forecasts(features, won, blocks % 4, 0.1)
