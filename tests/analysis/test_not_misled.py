"""Figures and advice that once pointed the wrong way."""

import numpy as np
import pytest

from filmroom.analysis.contrasts import Seats, contrasts
from filmroom.games.crewrift.analysis.win_states import state_series
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence, Guardrail, Rule
from tests.support import episode_row, play, policy, results, write_episode

pytestmark = pytest.mark.slow


def test_the_houses_fixed_turns_to_speak_are_no_lesson(local_lab):
    assert "chat_lines" not in {
        p.metric for p in local_lab.patterns("starter", against=["leaders"]).patterns
    }


def test_a_kill_that_ends_the_game_can_be_witnessed(lab, tmp_path):
    killer = policy("""
        def play(self, view):
            crew = [player.slot for player in view.players if player.slot not in self.partners]
            return Kill(crew[0], witnesses=8) if crew and view.idle else None
    """)
    builds, roles = [killer, killer, *[policy("pass")] * 3], [*["imposter"] * 2, *["crew"] * 3]
    played = play(builds, roles=roles, killCooldownTicks=50)
    lab.import_episodes(write_episode(tmp_path, episode_row(["scripted:v1"] * 5), played=played))
    lab.run_eval(episodes=20, seed=1)
    seen = lab.sql(
        "SELECT episode_id, tick, witnesses > 0 AS seen, tick >= max(tick_end) AS is_last "
        "FROM kill_scenes JOIN rounds USING (episode_id) GROUP BY episode_id, tick, witnesses"
    ).to_pylist()
    assert any(kill["seen"] and kill["is_last"] for kill in seen)
    witnessed = {(kill["episode_id"], kill["tick"]) for kill in seen if kill["seen"]}
    with lab._parts.warehouse.open() as tables:
        turns = [
            (series.episode_id, turn) for series in state_series(tables) for turn in series.changes
        ]
    assert {(key, turn.tick) for key, turn in turns if "in sight of" in turn.what} == witnessed
    matches = lab.sequence("A kills B, crew C sees A within 0 ticks").matches
    assert {(match.episode_id, match.tick) for match in matches} >= witnessed


def test_an_eval_reports_a_policys_own_seats_and_not_those_as_an_opponent(lab):
    reported = sum(row.seats for row in lab.run_eval("sleuth", episodes=6, seed=1).results)
    own = lab.sql("SELECT subject FROM seats WHERE policy = 'sleuth:v2'")["subject"].to_pylist()
    assert reported == sum(own) < len(own)


def test_the_leaders_are_the_field_and_a_rival_is_read_in_all_its_seats(lab, tmp_path):
    for arm, games, wins in (("mine:v1", 30, 6), ("edit:v1", 30, 27), ("house:v1", 4, 2)):
        for number in range(games):
            row = episode_row([arm, *["house:v1"] * 7], tags={"seats": "0"})
            write_episode(tmp_path, row, results(winner="crew" if number < wins else "imposter"))
    lab.import_episodes(*tmp_path.glob("ereq_*"))
    with lab._parts.warehouse.open() as tables:
        seats = Seats(tables)
    everyone = {None: np.ones(len(seats), bool)}
    leaders, rival = contrasts(seats, "mine:v1", ["leaders", "house"], "crew", everyone)
    assert leaders.their_label == "house:v1"
    assert leaders.theirs.sum() == rival.theirs.sum() == 64 * 5 + 4


def test_a_game_with_no_replay_is_not_offered_to_watch(lab, shared, cli):
    lab.import_episodes(shared / "league-data/ranking/episode_players.parquet")
    printed = cli("patterns", "crewborg", "--lab", lab.root).out
    assert "all_tasks_rate" in printed and "Watch" not in printed and "Try " not in printed


def tasks_by_ticks(rng, blocks):
    """An arm of a ratio whose denominator varies a hundredfold, as time alive does."""
    ticks = rng.uniform(60, 6000, blocks)
    tasks = np.minimum(rng.poisson(ticks / 400), 8)
    return Arm(np.minimum(1000 * tasks, 50 * ticks), ticks)


def test_a_ratio_gets_an_interval_within_reach_of_a_fixed_samples():
    rng = np.random.default_rng(0)
    ours, theirs = (tasks_by_ticks(rng, 347) for _ in range(2))
    evidence = Evidence(Comparison(ours, theirs, limits=(0, 50)))
    draws = rng.integers(347, size=(2000, 347))
    gaps = [arm.y[draws, 0].sum(axis=1) / arm.m[draws, 0].sum(axis=1) for arm in (ours, theirs)]
    width = np.ptp(np.quantile(gaps[0] - gaps[1], [0.025, 0.975]))
    old, new = (decide(Rule(0.1, look_every=347, method=method), evidence) for method in (1, 2))
    assert width < new.high - new.low < 2.5 * width < old.high - old.low


def test_a_ratio_with_no_effect_seldom_signals():
    rng = np.random.default_rng(1)
    pairs = ([tasks_by_ticks(rng, 600) for _ in range(2)] for _ in range(400))
    verdicts = [decide(Rule(0.2), Evidence(Comparison(*p, limits=(0, 50)))).verdict for p in pairs]
    assert verdicts.count("signal") <= 0.025 * len(verdicts)


def test_an_interval_stays_within_what_is_possible():
    decision = decide(Rule(0.05), Evidence(Comparison(Arm([1, 0, 1]), Arm([0, 1, 1]))))
    assert (decision.low, decision.high) == (-1, 1)


def test_a_cleared_guardrail_shows_the_bound_that_cleared_it():
    level = Arm([1, 0] * 200)
    fades = Comparison(Arm([1, 0] * 50 + [0] * 300), level)
    evidence = Evidence(Comparison(level, level), guardrails=[Guardrail("wins", 0.2, fades)])
    [guard] = decide(Rule(0.05, extended_to=1000), evidence).guardrails
    assert guard.state == "cleared" and guard.low > -0.2
    assert guard.estimate == pytest.approx(-0.375)
