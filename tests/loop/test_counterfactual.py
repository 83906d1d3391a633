"""`diagnose`, `what-if`, `rehearse` and `debug --tick`, as a user runs them."""

import shutil
from pathlib import Path

import pytest

from filmroom import InputError
from filmroom.wire.layout import file_name
from tests.runners.lockstep.support import write_lab
from tests.support import GAME

HARMLESS = """
from filmroom.games.crewrift.house.v2 import sleuth
class Harmless(sleuth.Sleuth):
    def hunt(self, view):
        return self.pretend(view)
"""


@pytest.fixture(scope="module")
def played(common_lab):
    return common_lab("counterfactual", lambda lab: lab.run_eval(episodes=8, seed=1))


def first_vote(lab, policy="starter:v1"):
    [row] = lab.sql(
        "SELECT episode_id, slot, tick FROM events JOIN seats USING (episode_id, slot) "
        "JOIN episodes USING (episode_id) WHERE kind = 'vote' AND starts_with(policy, ?) AND valid "
        "ORDER BY seed, tick, slot LIMIT 1",
        [policy],
    ).to_pylist()
    return row["episode_id"], row["slot"], row["tick"]


@pytest.mark.slow
def test_diagnose_finds_a_planted_defect_within_its_budget_and_imports_nothing(lab):
    (lab.root / "harmless.py").write_text(HARMLESS)
    found = lab.diagnose("harmless.py", reference="sleuth", role="imposter", episodes=200, seed=1)
    best, *others = found.rows
    assert (best.faculty, len(others)) == ("play", 2)
    assert best.low > 0 and all(row.low < 0 < row.high for row in others)
    assert repr(found).startswith("With sleuth:v2's play it would win ")
    assert found.episodes <= 200 and not lab.sql("FROM episodes").num_rows


@pytest.mark.slow
def test_diagnose_picks_references_from_the_field_and_refuses_too_small_a_budget(cli, played):
    ran = cli(
        "diagnose",
        "--role",
        "crew",
        "--episodes",
        115,
        "--seed",
        1,
        "--lab",
        played.root,
        "--json",
    )
    assert ran.json["policy"] == "starter:v1" and 100 < ran.json["episodes"] <= 115
    *rows, ceiling = ran.json["rows"]
    assert sorted(row["faculty"] for row in rows) == ["play", "talk", "vote"]
    assert played.policy(rows[0]["reference"]).name in GAME.setup.house_policies()
    assert (ceiling["reference"], ceiling["faculty"]) == ("truth", "vote")
    with pytest.raises(InputError, match="at least 200 episodes"):
        played.diagnose(episodes=100)


def test_what_if_repeats_with_its_seed_and_leaves_continuations_to_watch(played):
    episode, slot, tick = first_vote(played)
    asked = {"seat": slot, "tick": tick - 6, "actions": ["vote skip", "hold"], "rollouts": 10}
    found = played.what_if(episode, seed=1, **asked)
    assert found == played.what_if(episode, seed=1, **asked) and not found.stand_ins
    assert found.as_played.low <= found.as_played.win_rate <= found.as_played.high
    for each in found.alternatives:
        assert each.estimate == pytest.approx(each.win_rate - found.as_played.win_rate)
        assert GAME.replay_reader.verify(Path(each.replay).read_bytes()).status == "verified"
    with pytest.raises(InputError, match="--do needs --tick"):
        played.what_if(episode, seat=slot, actions=["hold"])


def test_in_a_real_game_stand_ins_play_on_and_the_answer_says_so(real_lab, open_lab, tmp_path):
    lab = open_lab(shutil.copytree(real_lab.root, tmp_path / "lab"))
    episode, slot, tick = first_vote(lab, "crewborg")
    found = lab.what_if(episode, seat=slot, tick=tick - 2, actions="vote skip", rollouts=10, seed=1)
    assert found.stand_ins and "House policies stood in" in repr(found)
    assert found.alternatives[0].done == 1
    rehearsed = lab.rehearse("sleuth", against="grinder", games_of="notsus", episodes=2)
    assert rehearsed.episodes == 2 and rehearsed.moments


@pytest.mark.slow
def test_a_review_ranks_the_decisions_of_a_seat(played):
    episode, slot, tick = first_vote(played)
    found = played.what_if(episode, seat=slot, rollouts=10, seed=1).decisions
    gains = [moment.alternative.estimate for moment in found]
    assert gains == sorted(gains, reverse=True)
    assert any(m.action.startswith("vote") and 0 < tick - m.tick < 9 for m in found)


def test_rehearse_tells_a_dead_change_from_one_that_fires_and_says_where(played):
    source = (played.root / "policies/starter.py").read_text()
    (played.root / "dead.py").write_text(source.replace("PROOF = 1.0", "PROOF = 1.0\nUNUSED = 1"))
    assert played.rehearse("dead.py").touched == 0
    venting = played.add_policy("starter", name="venting", knobs={"after_kill": "vent"})
    found = played.rehearse(venting.label)
    assert 0 < found.touched == len(found.moments) / 8 < 1
    for moment in found.moments:
        [[kill]] = played.sql(
            "SELECT min(tick) FROM events WHERE kind = 'kill' AND episode_id = ? AND slot = ?",
            [moment.episode_id, moment.slot],
        )
        assert moment.tick >= kill.as_py() and moment.now.startswith("takes vent")


@pytest.mark.slow
def test_rehearse_rebuilds_the_frames_for_a_league_player(open_lab, tmp_path):
    keys = {"knobs": {"line": {"default": "hi", "choices": ["hi", "ho"]}}}
    config = {"startWaitTicks": 4, "roleRevealTicks": 2, "gameOverTicks": 6, "voteTimerTicks": 300}
    lab = open_lab(write_lab(tmp_path, policy_keys=keys, config=config))
    lab.run_eval(episodes=2, seed=1)
    assert lab.rehearse("wanderer:v1").touched == 0
    found = lab.rehearse(lab.add_policy("wanderer", knobs={"line": "ho"}).label)
    assert {(moment.was, moment.now) for moment in found.moments} == {("says 'hi'", "says 'ho'")}
    with pytest.raises(InputError, match="only one runs as a process"):
        lab.rehearse("sleuth")


def test_debug_stops_at_a_tick_and_shows_what_the_seat_sees(played, capsys):
    episode, slot, tick = first_vote(played)
    assert played.debug(episode, seat=slot, tick=tick).repeats
    assert f"At tick {tick}, the seat sees Meeting(tick={tick}," in capsys.readouterr().out
    with pytest.raises(InputError, match="is not in play"):
        played.debug(episode, seat=slot, tick=10**6)


@pytest.mark.slow
def test_a_review_includes_the_kills_that_a_seat_passed_up(lab):
    (lab.root / "harmless.py").write_text(HARMLESS)
    lab.run_eval(lab.add_policy("harmless.py").label, episodes=4, seed=1)
    [seat] = lab.sql(
        "SELECT episode_id, slot FROM seats JOIN episodes USING (episode_id) "
        "WHERE subject AND role = 'imposter' ORDER BY seed, slot LIMIT 1"
    ).to_pylist()
    replay = (lab._parts.importer.evidence / seat["episode_id"] / file_name("replay")).read_bytes()
    recorded = GAME.engine.recorded_game(replay)
    passed = [each for each in recorded.decisions(seat["slot"], 2) if each.action == "hold"]
    assert passed and all(each.alternatives[0].startswith("kill ") for each in passed)
    for tick, _, others in passed:
        assert recorded.checked_actions(tick, seat["slot"], others) == list(others)
