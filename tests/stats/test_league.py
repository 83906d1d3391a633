"""Figures known for 728 hosted Crewrift episodes, recomputed from their seat table."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import statsmodels.api as sm

from filmroom.stats.clustered import clustered_difference, clustered_mean
from filmroom.stats.rates import clustered_rate, wilson
from filmroom.stats.ratings import team_ratings

# As crew, then as imposter: the 95% interval of the win rate in percent, and the skill.
FIGURES = {
    "crewborg": ((31.2, 39.2, 0.09), (63.5, 76.5, 0.09)),
    "notsus": ((24.2, 33.9, -0.02), (63.7, 79.9, 0.19)),
    "rival-a": ((36.4, 47.0, 0.76), (62.5, 78.8, -0.37)),
    "rival-b": ((34.3, 45.4, 0.02), (62.4, 78.6, 0.37)),
    "rival-c": ((33.1, 44.0, 0.32), (56.8, 75.3, -0.18)),
    "rival-d": ((26.6, 36.5, 0.20), (71.5, 86.2, 0.41)),
    "rival-e": ((26.9, 37.7, -0.29), (68.1, 85.4, 0.94)),
    "rival-f": ((26.7, 36.4, 0.26), (73.6, 89.0, 0.47)),
    "rival-g": ((31.2, 41.2, 0.21), (43.0, 61.6, -0.70)),
    "rival-h": ((26.5, 36.2, 0.02), (51.9, 68.7, -0.39)),
    "rival-i": ((29.2, 39.8, -0.08), (38.9, 59.9, -0.69)),
    "rival-j": ((27.5, 37.9, -0.80), (38.0, 56.1, -0.17)),
    "rival-k": ((19.0, 29.0, -0.69), (49.0, 67.4, 0.02)),
}
BY_ROLE = {
    (policy, role): figures
    for policy, both in FIGURES.items()
    for role, figures in zip(("crew", "imposter"), both, strict=True)
}


@pytest.fixture(scope="module")
def ranking(shared):
    return shared / "league-data" / "ranking"


@pytest.fixture(scope="module")
def seats(ranking):
    table = pq.read_table(ranking / "episode_players.parquet").to_pydict()
    columns = [table[name] for name in ("episode_id", "policy_name", "role", "win")]
    seats = np.rec.fromarrays(columns, names="episode,policy,role,win")
    return seats[np.isin(seats.episode, (ranking / "clean_eids.txt").read_text().split())]


def crew(seats, *policies):
    return seats[(seats.role == "crew") & np.isin(seats.policy, policies)]


def percent(rate):
    return round(100 * rate.low, 1), round(100 * rate.high, 1)


def clustered_se(wins, design, episodes):
    groups = np.unique(episodes, return_inverse=True)[1]
    fit = sm.OLS(wins.astype(float), design).fit(cov_type="cluster", cov_kwds={"groups": groups})
    return fit.bse[-1]


def test_win_rates_per_role(seats):
    for (policy, role), (low, high, _) in BY_ROLE.items():
        own = seats[(seats.policy == policy) & (seats.role == role)]
        assert percent(clustered_rate(own.win, own.episode)) == (low, high)


def test_overall_win_rates_match_the_published_ones(seats, ranking):
    published = json.loads((ranking / "published" / "overall.json").read_text())
    assert published.keys() == FIGURES.keys()
    for policy, (*_, rate, low, high) in published.items():
        wins = seats.win[seats.policy == policy]
        found = wilson(wins.sum(), len(wins))
        assert (found.rate, found.low, found.high) == pytest.approx((rate, low, high), abs=1e-5)


def test_six_crew_seats_are_one_game(seats):
    everyone = crew(seats, *FIGURES)
    found = clustered_rate(everyone.win, everyone.episode)
    assert (percent(found), found.effective_trials) == ((30.3, 37.2), pytest.approx(728))


def test_pooled_teammates_widen_the_error(seats):
    pool = crew(seats, "rival-a", "rival-b", "rival-c")
    found = clustered_mean(pool.win, pool.episode)
    assert (round(found.estimate, 3), round(found.se, 4), found.clusters) == (0.4, 0.0228, 585)
    assert found.se == pytest.approx(clustered_se(pool.win, np.ones(len(pool)), pool.episode))


def test_shared_games_narrow_the_error(seats):
    pair = crew(seats, "crewborg", "rival-a")
    first = pair.policy == "crewborg"
    found = clustered_difference(pair.win, pair.episode, first)
    assert (round(found.estimate, 4), round(found.se, 4)) == (-0.0659, 0.0216)
    oracle = clustered_se(pair.win, sm.add_constant(first.astype(float)), pair.episode)
    assert found.se == pytest.approx(oracle, rel=1e-3)
    assert found.high < 0


def test_team_ratings(seats):
    ratings = team_ratings(seats.episode, seats.policy, seats.role, seats.win, resamples=100)
    assert {(each.policy, each.role): round(each.skill, 2) for each in ratings} == {
        key: skill for key, (*_, skill) in BY_ROLE.items()
    }
    for each in ratings:
        assert each.low < each.skill < each.high
        assert each.best_rank <= each.rank <= each.worst_rank
