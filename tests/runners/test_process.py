"""The process runner keeps Coworld's runtime contract, and blames the right party."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from filmroom.executors.pool import ProcessPool
from filmroom.runners.process import ProcessRunner
from filmroom.runners.process.network import reserved_port
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import Program, SourceFile
from tests.conftest import require
from tests.plugin.support import darts_job, eventually, is_alive, launch, logged_pids, run, thrower

pytestmark = pytest.mark.slow

SOUND = thrower()
BLAMES_SEAT_1 = {"message": "It cheated.", "failed_policy_index": 1}


def play(pool, tmp_path, habit="", settings=None, **config):
    """One game in which seat 1 has a habit. Nothing may be left running."""
    runner = ProcessRunner(pool, launch(**{"grace_seconds": 10} | (settings or {})))
    [(outcome, folder)] = run(runner, tmp_path, darts_job(SOUND, thrower(habit), **config))
    assert not any(map(is_alive, logged_pids(folder)))
    return outcome, folder


def statuses(folder):
    return json.loads((folder / "player_status.json").read_text())["players"]


def test_each_episode_has_its_own_port_and_tokens_and_no_log_shows_one(pool, tmp_path):
    job = darts_job(SOUND, thrower("uploads"), seconds=0.3)
    played = run(ProcessRunner(pool, launch()), tmp_path, job, job)
    configs = [json.loads((folder / "replay").read_text())["config"] for _, folder in played]
    assert len({token for config in configs for token in config["tokens"]}) == 4
    assert configs[0]["players"] == [{"name": "seat0:v1"}, {"name": "seat1:v1"}]
    logs = ["".join(log.read_text() for log in folder.glob("logs/*")) for _, folder in played]
    assert len({re.search(r"port (\d+)", log)[1] for log in logs}) == 2
    assert "seat-token-" not in "".join(logs) and logs[0].count("<token>") == 4
    assert zipfile.is_zipfile(played[0][1] / "policy_artifact_1.zip")
    assert json.loads((played[0][1] / "events.json").read_text())[0]["kind"] == "throw"


@pytest.mark.parametrize("own_path", ["", "/my/own/modules"])
def test_a_player_gets_the_users_shell_and_the_game_leaves_no_file(tmp_path, monkeypatch, own_path):
    (temporary := tmp_path / "temporary").mkdir()
    for name, value in {"PYTHONPATH": own_path, "TMPDIR": str(temporary), "MINE": "kept"}.items():
        monkeypatch.setenv(name, value)
    script = 'echo "path=$PYTHONPATH $MINE"; exec "$0" -S player.py'
    printing = thrower(command=["sh", "-c", script, "{python}"])
    untidy = launch(command=["sh", "-c", 'mktemp; exec "$0" -S game.py', "{python}"])
    with closing(ProcessPool(1)) as own_pool:
        [(outcome, folder)] = run(
            ProcessRunner(own_pool, untidy), tmp_path, darts_job(SOUND, printing)
        )
    assert outcome.scores and not any(temporary.iterdir())
    assert f"path={own_path} kept" in (folder / "logs/policy_agent_1.log").read_text()


def test_a_reserved_port_is_given_to_nobody_else():
    with reserved_port() as port, pytest.raises(Exception, match=f"{port}, is taken"):
        reserved_port(port).__enter__()


@pytest.mark.parametrize(
    ("habit", "config", "cause", "keeps_results"),
    [
        ("fails to load", {}, "exited with code 1 and never connected", False),
        ("never connects", {"player_connect_timeout_seconds": 2}, "never connected within", False),
        ("never connects", {"wait_seconds": 2}, "never connected before the game ended", True),
        ("is killed", {"seconds": 1}, "killed by signal 9", True),
        ("raises", {"seconds": 1}, "exited with code 1 during the game", True),
        ("is killed", {"quirk": "hangs"}, "killed by signal 9", False),
        ("", {"quirk": "no results", "fault": BLAMES_SEAT_1}, "It cheated.", False),
    ],
)
def test_a_players_failure_is_put_down_to_its_seat(
    pool, tmp_path, habit, config, cause, keeps_results
):
    settings = {"grace_seconds": 0.5} if config.get("quirk") == "hangs" else None
    outcome, folder = play(pool, tmp_path, habit, settings, **config)
    assert (outcome.error_type, outcome.failed_policy_index) == ("player_error", 1)
    assert cause in outcome.error and outcome.scores is None
    assert (folder / "results.json").exists() == keeps_results
    assert not statuses(folder)[0].get("exit_code")


@pytest.mark.parametrize(
    ("config", "settings", "error_type", "cause"),
    [
        ({"quirk": "dies at once"}, {}, "game_unhealthy", "the board is missing"),
        ({"quirk": "unhealthy"}, {"start_seconds": 0.5}, "game_unhealthy", "did not answer"),
        ({"quirk": "crashes"}, {}, "game_unhealthy", "exited with code 3"),
        ({"quirk": "hangs"}, {"episode_seconds": 2}, "episode_timeout", "within 2 s"),
        ({"quirk": "no results"}, {}, "results_missing", "without writing"),
        ({"results": "{"}, {}, "results_malformed", "not valid JSON"),
        ({"results": {"scores": [1], "throws": []}}, {}, "results_malformed", "2 scores"),
        ({"results": {"scores": [1, 2]}}, {}, "results_malformed", "'throws' is a required"),
        ({"seconds": "long"}, {}, "config_error", "seconds: 'long' is not of type"),
        ({}, {"command": "no-such-game"}, "config_error", "no-such-game: No such file"),
    ],
)
def test_a_games_failure_blames_no_seat(pool, tmp_path, config, settings, error_type, cause):
    outcome, folder = play(pool, tmp_path, "", settings, **config)
    assert (outcome.error_type, outcome.failed_policy_index) == (error_type, None)
    assert cause in outcome.error
    assert not (folder / "results.json").exists()
    if (folder / "player_status.json").exists():
        assert not any(seat.get("exit_code") for seat in statuses(folder))


@pytest.mark.parametrize(
    ("fault", "error_type"),
    [
        (BLAMES_SEAT_1 | {"kind": "episode_inconclusive"}, "episode_inconclusive"),
        (BLAMES_SEAT_1 | {"failed_policy_index": 2}, "game_contract_violation"),
        (BLAMES_SEAT_1 | {"proof": 1}, "game_contract_violation"),
    ],
)
def test_a_fault_that_the_game_declares_is_checked(pool, tmp_path, fault, error_type):
    outcome, _ = play(pool, tmp_path, quirk="no results", fault=fault)
    assert (outcome.error_type, outcome.failed_policy_index) == (error_type, None)


@pytest.mark.parametrize(
    ("habit", "config", "settings"),
    [
        ("raises at the end", {}, {}),
        ("leaves", {"seconds": 0.3}, {}),
        ("lingers", {}, {"grace_seconds": 0.5}),
        ("reconnects", {}, {"grace_seconds": 9999}),
        ("", {"quirk": "hangs up first", "seconds": 0.5}, {}),
        ("", {"quirk": "keeps serving"}, {}),
        ("", {"fault": BLAMES_SEAT_1}, {}),
        ("", {}, {"relay": False}),
    ],
)
def test_an_untidy_ending_leaves_the_result_standing(pool, tmp_path, habit, config, settings):
    outcome, folder = play(pool, tmp_path, habit, settings, **config)
    assert outcome.error is None and len(outcome.scores) == 2
    assert not any(seat.get("exit_code") for seat in statuses(folder))


def test_a_game_that_hangs_once_a_player_has_left_is_that_players_doing(pool, tmp_path):
    outcome, _ = play(pool, tmp_path, "leaves", {"episode_seconds": 2}, quirk="hangs")
    assert (outcome.error_type, outcome.failed_policy_index) == ("player_error", 1)


def test_seats_that_cannot_be_filled_are_nobodys_loss(pool, tmp_path):
    idle = thrower("never connects")
    (missing, _), (absent, _), (builtin, _) = run(
        ProcessRunner(pool, launch()),
        tmp_path,
        darts_job(SOUND, thrower(command="./no-such-player")),
        darts_job(idle, idle, player_connect_timeout_seconds=0.3),
        darts_job(SOUND, PolicyBuild(source="# for the built-in engine")),
    )
    assert missing.error_type == "player_never_started" and "no-such-player" in missing.error
    assert absent.error_type == "players_missing"
    assert builtin.error_type == "config_error" and "seat1:v1 is written for" in builtin.error


def test_a_player_with_a_startup_check_is_ready_before_the_game_starts(pool, tmp_path):
    loads = thrower("loads", command="{python} -S player.py {port}", startup={})
    stuck = thrower("never connects", startup={"timeout_seconds": 0.3})
    runner = ProcessRunner(pool, launch())
    (good, folder), (bad, _) = run(
        runner, tmp_path, darts_job(loads, loads), darts_job(SOUND, stuck)
    )
    assert good.scores and "game was up: False" in (folder / "logs/policy_agent_1.log").read_text()
    assert (bad.error_type, bad.failed_policy_index) == ("player_error", 1)


def test_a_game_whose_players_were_all_up_may_end_before_it_is_healthy(pool, tmp_path):
    loads = thrower("loads", command="{python} -S player.py {port}", startup={})
    job = darts_job(loads, loads, quirk="unhealthy")
    [(outcome, _)] = run(ProcessRunner(pool, launch()), tmp_path, job)
    assert (outcome.error_type, len(outcome.scores)) == (None, 2)


@pytest.mark.parametrize("version", [1, 2])
def test_a_game_that_hosts_its_players_is_handed_their_files(pool, tmp_path, version):
    schema = f"coworld-player-seats/{version}"
    environment = {"COGAME_PLAYER_SEATS_SCHEMA": schema} if version == 2 else {}
    hosting = launch({"player_runtime": "game-hosted"}, environment=environment)
    files = {"bot/a.txt": SourceFile(content="abc")}
    builds = [PolicyBuild(program=Program(file=f, snapshot=files)) for f in ("bot/a.txt", "bot")]
    [(outcome, folder)] = run(ProcessRunner(pool, hosting), tmp_path, darts_job(*builds))
    plain, zipped = (
        json.loads((folder / f"logs/policy_agent_{n}.log").read_text()) for n in (0, 1)
    )
    assert outcome.scores
    assert plain["content_hash"] == f"sha256:{hashlib.sha256(b'abc').hexdigest()}"
    assert (plain["size_bytes"], plain["schema"], zipped["begins"]) == (3, schema, "PK")
    assert ("annotations_uri" in plain) == (version == 2)


def test_what_a_player_spawns_ends_with_the_episode(pool, tmp_path):
    require(sys.platform == "linux", "only Linux can find a process that left its group")
    outcome, folder = play(pool, tmp_path, "spawns")
    assert outcome.scores and len(logged_pids(folder)) == 5


RUNS_AN_EPISODE = """
import sys
from pathlib import Path
from filmroom.executors.pool import ProcessPool
from filmroom.executors.pool import ProcessPool
from filmroom.runners.process import ProcessRunner
from tests.plugin.support import darts_job, launch, run, thrower
job = darts_job(thrower(), thrower(sys.argv[2]), quirk="hangs")
run(ProcessRunner(ProcessPool(1), launch()), Path(sys.argv[1]), job)
"""


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


@pytest.mark.parametrize("victim", ["the command", "the worker", "the supervisor and the command"])
def test_no_process_is_left_after_a_sigkill(tmp_path, victim):
    require(sys.platform == "linux", "only Linux can find a process that left its group")
    scratch, spawns = tmp_path / "scratch", "supervisor" not in victim
    scratch.mkdir()
    command = subprocess.Popen(
        [sys.executable, "-c", RUNS_AN_EPISODE, tmp_path, "spawns" * spawns],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(scratch)},
    )
    try:
        eventually(lambda: len(logged_pids(scratch)) == 3 + 2 * spawns)
        [episode] = scratch.glob("filmroom-episode-*")
        pids = logged_pids(episode)
        supervisor = parent_of(int((episode / "logs/game.log").read_text().split()[1]))
        worker = parent_of(supervisor)
        assert parent_of(worker) == command.pid and all(map(is_alive, pids))
        victims = {"the command": [command.pid], "the worker": [worker]}
        for pid in victims.get(victim, [supervisor, command.pid]):
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: not any(map(is_alive, [*pids, supervisor, worker])))
        assert not spawns or not episode.exists()
        if victim == "the worker":  # its episode is played again
            eventually(lambda: len(logged_pids(scratch)) == 5)
    finally:
        command.kill()
        command.wait()
    eventually(lambda: not any(map(is_alive, logged_pids(scratch))))
