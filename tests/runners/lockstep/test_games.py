"""A process policy plays on the built-in engine, exactly and under the whole player contract."""

import hashlib
import json
import time
import zipfile

import pytest

from filmroom.executors.pool import ProcessPool
from filmroom.games.crewrift.replays.format import decode
from filmroom.runners.lockstep.settings import LATE_ANSWERS
from tests.executors.processes import is_alive
from tests.games.crewrift.test_engine import traced_events
from tests.runners.lockstep.support import player, run, short_game
from tests.support import GAME


@pytest.fixture(scope="module")
def one_worker():
    worker = ProcessPool(1, {"SHARED_SECRET": "sesame", "AWS_SECRET_ACCESS_KEY": "paid"})
    yield worker
    worker.close()


@pytest.mark.slow
def test_a_mixed_game_verifies_and_is_the_same_however_slow_its_players_are(executor, tmp_path):
    roles = ["imposter", "crew", "crew", "imposter", *["crew"] * 4]
    quick, slow, other = run(
        executor,
        tmp_path,
        short_game(player(), player(), roles=roles, killCooldownTicks=60),
        short_game(player("dawdles"), player("dawdles"), roles=roles, killCooldownTicks=60),
        short_game(player(), player(), roles=roles, killCooldownTicks=60, seed=2),
    )
    assert quick.replay == slow.replay != other.replay
    results = GAME.replay_reader.verify(quick.replay).results
    assert results["scores"] == quick.outcome.scores
    assert min(results["vote_skip"][:2]) > 0 == max(results["vote_timeout"][:2])
    assert [(each.status()["exit_code"], each.status()["warnings"]) for each in (quick, slow)] == [
        (0, [])
    ] * 2
    assert b"role_resolved" in zipfile.ZipFile(quick.folder / "policy_artifact_1.zip").read(
        "telemetry.jsonl"
    )


@pytest.mark.parametrize("version", ["builtin-23e19f401163", "builtin-2", "builtin-2+delay.1.3"])
def test_the_replay_gives_back_the_very_frames_that_were_sent(pool, tmp_path, version):
    job = short_game(player("draws"), player()).model_copy(update={"version": version})
    [played] = run(pool, tmp_path, job)
    for slot in (0, 1):
        frames = list(GAME.engine.frames(played.replay, slot)[1])
        digest = hashlib.sha256(b"".join(frames)).hexdigest()
        assert f"closed with 1000 after {len(frames)} frames {digest}" in played.log(slot)
    assert len(decode(played.replay, with_drawings=True).drawings) > 100


def test_a_built_in_policy_hears_a_process_by_its_slot(pool, tmp_path):
    job = short_game(player(environment={"LINE": "blue vented"}), traced=True)
    [played] = run(pool, tmp_path, job)
    played.artifacts = {7: (played.folder / "policy_artifact_7.zip").read_bytes()}
    assert [0, "blue vented"] in traced_events(played, 7, "heard")[0]["lines"]
    assert [join.slot for join in decode(played.replay).joins].index(0) != 0


def test_only_its_own_token_opens_a_seat_and_no_log_shows_one(pool, tmp_path):
    [played] = run(pool, tmp_path, short_game(player("tries other seats")))
    assert "refused with [403, 403, 403]" in played.log()
    assert "token=<token>" in played.log() and "seat-token-" not in played.log()
    assert played.status()["exit_code"] == 0


@pytest.mark.slow
def test_a_player_gets_only_the_variables_that_it_asks_for(one_worker, tmp_path):
    asking = player(inherit=["SHARED_SECRET", "NOT_SET"])
    plain, inheriting = run(one_worker, tmp_path, short_game(player()), short_game(asking))
    names = json.loads(plain.log().partition("environment ")[2].partition(" None")[0])
    assert {"PATH", "HOME", "COGAMES_ENGINE_WS_URL"} <= set(names)
    assert not {"SHARED_SECRET", "AWS_SECRET_ACCESS_KEY", "PYTHONPATH"} & set(names)
    assert "] sesame" in inheriting.log() and "sesame" not in asking.model_dump_json()
    assert inheriting.status()["warnings"] == ["inherits NOT_SET, which is not set."]


@pytest.mark.slow
def test_start_up_is_paid_once_and_changes_no_game(one_worker, tmp_path):
    kept, fresh = (
        player("seeds at import", command=command)
        for command in ("{python} -m bot", "env {python} -m bot")
    )
    games = [short_game(build, seed=seed) for build in (kept, fresh) for seed in (1, 2, 3)]
    played = run(one_worker, tmp_path, *games)
    starts = [len({each.pids("started")[0] for each in part}) for part in (played[:3], played[3:])]
    assert starts == [1, 3]
    assert [each.replay for each in played[:3]] == [each.replay for each in played[3:]]
    assert all(each.log().count("joining") == 1 for each in played)


@pytest.mark.parametrize("habit", ["remembers", "spawns", "reads its address unseen"])
def test_a_player_that_could_sway_its_next_game_starts_afresh(one_worker, tmp_path, habit):
    first, second = run(one_worker, tmp_path, *[short_game(player(habit))] * 2)
    assert first.pids("started") != second.pids("started")
    assert first.replay == second.replay and "has played before: True" not in second.log()
    assert not any(map(is_alive, first.pids() + second.pids()))


def test_a_cached_function_runs_once_for_each_worker(one_worker, tmp_path):
    cached = player(cache=["bot:slow_table"])
    played = run(one_worker, tmp_path, short_game(cached), short_game(cached, seed=2))
    assert ["made the table" in each.log() for each in played] == [True, False]


@pytest.mark.slow
def test_closing_the_pool_ends_the_players_that_it_kept_and_their_files(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    pool = ProcessPool(1, {"TMPDIR": str(scratch)})
    [played] = run(pool, tmp_path, short_game(player()))
    [kept] = played.pids("started")
    assert is_alive(kept) and any(scratch.iterdir())
    pool.close()
    assert not is_alive(kept) and not any(scratch.iterdir())


FAULTS = {
    "dies": "exited with code 1",
    "hangs": "did not answer within 3 s",
    "hangs up": "hung up",
    "floods": "flooded the game",
    "floods its log": "flooded its log",
    "sends too much": "sent a message of over 64 KiB",
}


@pytest.mark.slow
def test_each_kind_of_failure_costs_only_that_seat_and_leaves_no_process(pool, tmp_path):
    games = [short_game(player(f"{habit},spawns"), player()) for habit in FAULTS]
    played = run(pool, tmp_path, *games, answer_seconds=3)
    for each, reason in zip(played, FAULTS.values(), strict=True):
        assert each.status()["exit_code"] and each.status()["reason"].startswith(reason)
        assert each.status()["reason"].endswith(" at tick 50")
        assert each.status(1)["exit_code"] == 0 and "closed with 1000" in each.log(1)
        assert GAME.replay_reader.verify(each.replay).results["scores"] == each.outcome.scores
        assert not any(map(is_alive, each.pids() + each.pids("started")))
    assert "ZeroDivisionError: oops" in played[0].log()
    assert len({each.replay for each in played}) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (player("never connects"), "never connected within 2 s"),
        (player(command="{python} -m absent"), "never connected, and exited with code 1"),
        (player(command="./absent"), "cannot start: ./absent: No such file"),
    ],
)
def test_a_player_that_never_connects_fails_its_episode(pool, tmp_path, build, cause):
    [played] = run(pool, tmp_path, short_game(build, player()), start_seconds=2)
    outcome = played.outcome
    assert (outcome.error_type, outcome.failed_policy_index) == ("player_error", 0)
    assert cause in outcome.error and played.status(1)["exit_code"] == 0
    assert not any(map(is_alive, played.pids()))


@pytest.mark.slow
@pytest.mark.parametrize("habit", ["leaves at game over", "keeps reconnecting"])
def test_what_a_player_does_after_the_result_costs_nothing(pool, tmp_path, habit):
    [played] = run(pool, tmp_path, short_game(player(habit)), exit_seconds=600)
    assert (played.status()["exit_code"], played.status()["warnings"]) == (0, [])
    assert not any(map(is_alive, played.pids()))


@pytest.mark.slow
def test_a_player_that_thinks_aside_is_noticed_unless_it_says_when_it_is_ready(pool, tmp_path):
    prompt, aside, ready = run(
        pool, tmp_path, *(short_game(player(h)) for h in ("", "thinks aside", "thinks aside,ready"))
    )
    assert aside.status()["warnings"] == [LATE_ANSWERS]
    assert ready.status()["warnings"] == [] and ready.replay == prompt.replay


@pytest.mark.slow
def test_a_player_that_falls_many_frames_behind_is_noticed(pool, tmp_path):
    """Its library's queue fills, which holds back the second pong until it has answered."""
    [played] = run(pool, tmp_path, short_game(player("thinks aside", {"THINKING": "0.01"})))
    assert played.status()["warnings"] == [LATE_ANSWERS]


@pytest.mark.slow
def test_a_paced_player_gets_a_real_ticks_time(pool, tmp_path):
    began = time.monotonic()
    job = short_game(player("thinks aside", paced=True), maxTicks=40, voteTimerTicks=40)
    [played] = run(pool, tmp_path, job)
    report = GAME.replay_reader.verify(played.replay)
    assert time.monotonic() - began > (report.ticks - 1) / 24
    assert played.status()["warnings"] == [] and report.results["vote_skip"][0] == 1
