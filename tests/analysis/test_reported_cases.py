"""Ways in which competitors' own tools have misled them, each on a small made-up data set."""

import json

import pytest
from pytest import approx

from filmroom import InputError
from tests.support import episode_row, house_roster, play, results, write_episode

pytestmark = pytest.mark.slow

FIELD = [f"rival{number}:v1" for number in range(7)]


def game(folder, policy, won=True, role="crew", field=FIELD, **row):
    """The policy sits in slot 0."""
    other = "imposter" if role == "crew" else "crew"
    filed = results(
        imposters=(0, 7) if role == "imposter" else (6, 7), winner=role if won else other
    )
    return write_episode(folder, episode_row([policy, *field], **row), filed)


def arm(folder, policy, wins, losses, **options):
    for won in [True] * wins + [False] * losses:
        game(folder, policy, won, **options)


def checks(finding):
    return {check.name: check for check in finding.checks}


def test_a_policy_in_every_failed_episode_and_no_other_is_named(lab, tmp_path):
    for _ in range(13):
        write_episode(
            tmp_path / "in",
            episode_row(["culprit:v1", *FIELD], status="failed", error_type="episode_timeout"),
        )
    arm(tmp_path / "in", "fine:v1", 6, 6)
    lab.import_episodes(tmp_path / "in")
    assert list(map(str, lab.survey().suspects)) == [
        "culprit:v1 played in 13 of 13 failed episodes and in 0 of 12 others."
    ]


def test_one_win_one_error_and_one_queued_is_a_record_of_one_to_nil(cli, lab, tmp_path):
    game(tmp_path / "in", "mine:v1")
    for status in ("failed", "pending"):
        write_episode(tmp_path / "in", episode_row(["mine:v1", *FIELD], status=status))
    lab.import_episodes(tmp_path / "in")
    found = cli("survey", "--policy", "mine", "--lab", lab.root, "--json").json
    assert [(row["seats"], row["wins"]) for row in found["rows"]] == [(1, 1)]
    assert (found["episodes"]["total"], found["episodes"]["invalid"]) == (
        3,
        {"failed": 1, "unfinished": 1},
    )


def test_a_policy_that_always_wins_in_three_rotating_seats_has_won_them_all(lab, tmp_path):
    for turn in range(9):
        roster = ["b:v1", "c:v1"]
        roster.insert(turn % 3, "ace:v1")
        won = [slot == turn % 3 for slot in range(3)]
        filed = {
            "scores": [3 * w for w in won],
            "win": won,
            "imposter": [int(w) for w in won],
            "crew": [int(not w) for w in won],
        }
        write_episode(tmp_path / "in", episode_row(roster), filed)
    lab.import_episodes(tmp_path / "in")
    found = lab.survey()
    assert {row.policy: row.win_rate for row in found.policies} == {
        "ace:v1": 1,
        "b:v1": 0,
        "c:v1": 0,
    }
    assert [(row.slot, row.wins) for row in found.by_seat if row.policy == "ace:v1"] == [
        (0, 3),
        (1, 3),
        (2, 3),
    ]


def test_five_imposter_seats_in_176_is_a_rerun_not_a_regression(cli, lab, tmp_path):
    arm(tmp_path / "in", "old:v1", 60, 85)
    arm(tmp_path / "in", "old:v1", 25, 13, role="imposter")
    arm(tmp_path / "in", "new:v1", 4, 167)
    arm(tmp_path / "in", "new:v1", 5, 0, role="imposter")
    lab.import_episodes(tmp_path / "in")
    ran = cli("compare", "old", "new", "--lab", lab.root, "--json", "--gate")
    assert (ran.code, ran.json["verdict"], ran.json["high"] < 0) == (12, "rerun", True)
    assert "5 of 176" in next(
        c["detail"] for c in ran.json["checks"] if c["name"] == "role_balance"
    )


def test_ten_episodes_on_disk_of_a_hundred_give_no_verdict(lab, tmp_path):
    arm(tmp_path / "in", "old:v1", 10, 90)
    arm(tmp_path / "in", "new:v1", 10, 0)
    for _ in range(90):
        write_episode(tmp_path / "in", episode_row(["new:v1", *FIELD]))
    lab.import_episodes(tmp_path / "in")
    found = lab.compare("old", "new")
    assert (found.decision.verdict, checks(found)["counts_agree"].passed) == ("continue", False)
    assert "200 finished, 110 downloaded" in checks(found)["counts_agree"].detail


def test_a_clear_gain_is_a_signal_that_is_exploratory_and_unpaired(cli, lab, tmp_path):
    arm(tmp_path / "in", "bot:v1", 30, 70)
    arm(tmp_path / "in", "bot:v2", 80, 20)
    lab.import_episodes(tmp_path / "in")
    ran = cli("compare", "bot:v1", "bot:v2", "--lab", lab.root, "--json", "--gate")
    assert (ran.code, ran.json["claim"], ran.json["blocks"]) == (0, "exploratory", 200)
    assert (ran.json["estimate"], ran.json["se"]) == approx(
        (0.5, (0.0021 + 0.0016) ** 0.5), rel=0.01
    )
    assert cli("promote", "--lab", lab.root).code == 2
    with pytest.raises(InputError, match="never pooled"):
        lab.compare("bot", "rival0")


def test_a_candidate_gains_nothing_by_crashing_in_its_losses(lab, tmp_path):
    arm(tmp_path / "in", "old:v1", 40, 60)
    arm(tmp_path / "in", "new:v1", 40, 10)
    for _ in range(50):
        write_episode(
            tmp_path / "in",
            episode_row(["new:v1", *FIELD]),
            results(winner=None, disconnect_timeout=[1, *[0] * 7]),
        )
    lab.import_episodes(tmp_path / "in")
    found = lab.compare("old", "new")
    assert (found.decision.estimate, checks(found)["failure_rate"].passed) == (approx(0), False)
    assert lab.compare("old", "new", metric="failure_rate").decision.verdict == "regression"


def test_dead_games_that_hit_one_arm_harder_call_for_a_rerun(lab, tmp_path):
    for policy, dead in (("old:v1", 27), ("new:v1", 76)):
        arm(tmp_path / "in", policy, 10, 90 - dead)
        for _ in range(dead):
            write_episode(
                tmp_path / "in",
                episode_row([policy, *FIELD]),
                results(imposters=(), winner=None, tasks=[0] * 8),
            )
    lab.import_episodes(tmp_path / "in")
    found = lab.compare("old", "new")
    assert (found.decision.verdict, checks(found)["void_rates"].passed) == ("rerun", False)


@pytest.mark.parametrize(
    ("difference", "check"),
    [
        ({"field": ["partner:v9", *FIELD[1:]]}, "same_rosters"),
        ({"coworld_version": "0.2"}, "same_version"),
        ({"game_config": {"killCooldownTicks": 300}}, "same_config"),
    ],
)
def test_arms_that_differ_in_more_than_the_policy_fail_a_named_check(
    lab, tmp_path, difference, check
):
    usual = {"coworld_version": "0.1", "game_config": {"killCooldownTicks": 500}}
    arm(tmp_path / "in", "old:v1", 10, 30, **usual)
    arm(tmp_path / "in", "new:v1", 38, 2, **usual | difference)
    lab.import_episodes(tmp_path / "in")
    found = lab.compare("old", "new")
    assert (found.decision.verdict, checks(found)[check].passed, found.decision.estimate) == (
        "rerun",
        False,
        approx(0.7),
    )


def test_scoring_regimes_are_never_pooled(lab, tmp_path):
    game(tmp_path / "in", "old:v1", role="imposter")
    write_episode(
        tmp_path / "in", episode_row(["new:v1", *FIELD]), results(scores=[108] * 6 + [10, 0])
    )
    lab.import_episodes(tmp_path / "in")
    found = lab.survey()
    assert ({row.points for row in found.rows}, "2 scoring regimes" in found.warnings[0]) == (
        {None},
        True,
    )
    assert checks(lab.compare("old", "new", metric="score"))["same_scoring"].passed is False


def test_a_metric_warns_when_the_unreadable_replays_are_the_wins(lab, tmp_path):
    for seed in range(60):
        played = play(house_roster(), seed=seed, roles=["crew"] * 6 + ["imposter"] * 2)
        folder = write_episode(tmp_path / "in", episode_row(["mine:v1", *FIELD]), played=played)
        if played.results["win"][0] and seed % 4:
            (folder / "replay").write_bytes(b"lost")
    lab.import_episodes(tmp_path / "in")
    whole, partial = lab.survey(policies=["mine"], metrics=["tasks", "vote_hits"]).metrics
    assert (whole.coverage.covered, whole.coverage.warning) == (60, None)
    assert (partial.coverage.covered < 50, "won 100%" in partial.coverage.warning) == (True, True)


def test_a_constant_metric_is_flagged_and_a_missing_one_is_null(lab, tmp_path):
    arm(tmp_path / "in", "mine:v1", 3, 3)
    lab.import_episodes(tmp_path / "in")
    tasks, votes = lab.survey(policies=["mine"], metrics=["tasks", "missed_vote_rate"]).metrics
    assert (tasks.value, tasks.constant) == (4, True)
    assert (votes.value, votes.coverage.covered) == (None, 0)


def test_matched_arms_are_paired_and_a_repeat_of_the_same_games_adds_no_evidence(lab):
    lab.run_eval("starter", "grinder", episodes=12, seed=3)
    once = lab.compare("starter", "grinder").decision
    lab.run_eval("starter", "grinder", episodes=12, seed=3)
    twice = lab.compare("starter", "grinder").decision
    assert (once.blocks, twice.blocks, twice.se) == (12, 12, approx(once.se))
    folders = lab.root.glob(".filmroom/evidence/*")
    assert (
        len(
            {
                (folder / "replay").read_bytes()
                for folder in folders
                if json.loads((folder / "results.json").read_text())
            }
        )
        == 24
    )
