"""The published figures of a real league, from its seat table."""

import json
from dataclasses import asdict

import pytest
from pytest import approx


@pytest.fixture(scope="module")
def ranking(shared):
    return shared / "league-data" / "ranking"


@pytest.fixture(scope="module")
def league(open_lab, ranking, tmp_path_factory):
    lab = open_lab(tmp_path_factory.mktemp("league") / "lab")
    assert lab.import_episodes(ranking / "episode_players.parquet").imported == 1500
    return lab


@pytest.fixture(scope="module")
def surveyed(league):
    return league.survey()


@pytest.mark.slow
def test_the_valid_episodes_are_the_sources_clean_ones(league, ranking, surveyed):
    valid = league.sql("SELECT episode_id FROM episodes WHERE valid").column(0).to_pylist()
    assert set(valid) == set((ranking / "clean_eids.txt").read_text().split())
    assert surveyed.episodes.invalid == {"connect_timeout": 771, "no_winner": 1}


@pytest.mark.slow
def test_the_csv_is_the_same_episodes(league, ranking, lab):
    lab.import_episodes(ranking / "episode_players.csv.gz")
    assert lab.sql("FROM seats ORDER BY ALL") == league.sql("FROM seats ORDER BY ALL")
    assert lab.import_episodes(ranking / "episode_players.parquet").duplicates == 1500


def test_results_per_policy_match(surveyed, ranking):
    published = json.loads((ranking / "published" / "overall.json").read_text())
    ours = {
        row.policy: [row.wins, row.seats, row.win_rate, row.low, row.high]
        for row in surveyed.policies
    }
    assert ours.keys() == published.keys()
    for name, figures in published.items():
        assert ours[name] == approx(
            list(figures.values()) if isinstance(figures, dict) else figures, abs=1e-3
        )
    rows = {(row.policy, row.role): row for row in surveyed.rows}
    crew = asdict(rows["crewborg", "crew"])
    assert [crew[key] for key in ("wins", "seats", "low", "high")] == approx(
        [190, 542, 0.312, 0.392], abs=5e-4
    )
    points = {row.policy: row.points for row in surveyed.policies}
    assert (max(points, key=points.get), points["rival-a"]) == ("rival-b", approx(0.863, abs=5e-4))


def test_the_fields_interval_counts_games_not_seats(surveyed):
    crew = next(row for row in surveyed.field if row.role == "crew")
    assert (crew.seats, [crew.win_rate, crew.low, crew.high]) == (
        4368,
        approx([0.337, 0.303, 0.372], abs=1e-3),
    )


def test_no_shows_are_charged_to_their_policies(surveyed):
    failures = {row.policy: (row.failures, row.scheduled) for row in surveyed.reliability}
    assert (failures["crewborg"], failures["rival-h"]) == ((364, 1500), (123, 900))
    crewborg = next(row for row in surveyed.reliability if row.policy == "crewborg")
    assert crewborg.win_rate_with_failures == approx(321 / (728 + 364))


def test_ratings_match(surveyed):
    skills = {(r.policy, r.role): r for r in surveyed.ratings}
    expected = {
        ("rival-a", "crew"): 0.76,
        ("rival-j", "crew"): -0.80,
        ("rival-e", "imposter"): 0.94,
        ("crewborg", "imposter"): 0.09,
    }
    assert {key: skills[key].skill for key in expected} == approx(expected, abs=0.006)
    assert all(r.low < r.skill < r.high for r in surveyed.ratings)


def test_the_uneven_deal_is_noticed(surveyed):
    assert any("151 to 217" in warning and "22.2" in warning for warning in surveyed.warnings)


def test_compare_gives_the_clustered_difference_and_says_what_a_test_would_refuse(cli, league):
    ran = cli("compare", "rival-a", "crewborg", "--role", "crew", "--lab", league.root, "--json")
    assert (ran.json["estimate"], ran.json["se"]) == (
        approx(-0.0659, abs=5e-5),
        approx(0.0216, abs=5e-5),
    )
    failed = {check["name"] for check in ran.json["checks"] if check["passed"] is False}
    assert ("separate_lobbies" in failed, ran.json["exploratory"], ran.json["verdict"]) == (
        True,
        True,
        "rerun",
    )
