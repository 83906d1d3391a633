"""A policy that raises or hangs faults its own seat, and nothing else."""

import json
import os
import signal
from pathlib import Path

import pytest

from filmroom import FilmroomError
from filmroom.executors.protocol import Failure
from filmroom.runners.builtin import BuiltinRunner
from tests.conftest import require
from tests.support import GAME, house_roster, job, policy

FAULTS = {
    "raises": ("1 / 0", "raised ZeroDivisionError"),
    "exits": ("raise SystemExit(0)", "SystemExit"),
    "loops": ("while True: pass", "did not answer"),
    "sleeps": ("__import__('time').sleep(999)", "did not answer"),
    "kills its process": ("__import__('os')._exit(0)", "ended its process"),
    "hangs in C": ("sum(range(10**14))", "beyond interruption"),
}


def faulty(statement):
    return policy(f"""
        def play(self, view):
            print("thinking at", view.tick)
            if view.tick > 400:
                {statement}
            return GoTo(self.ship.tasks[9])
    """)


def run(pool, tmp_path, jobs):
    folders = [tmp_path / str(number) for number in range(len(jobs))]
    outcomes = dict(
        BuiltinRunner(pool, limit_seconds=0.5).run(list(zip(jobs, folders, strict=True)))
    )
    return [(outcomes[number], folder) for number, folder in enumerate(folders)]


@pytest.mark.slow
def test_every_kind_of_fault_costs_only_that_seat_and_leaves_the_same_game(pool, tmp_path):
    jobs = [
        job([*house_roster(3), faulty(statement), *house_roster(4)], maxTicks=900)
        for statement, _ in FAULTS.values()
    ]
    replays = set()
    for (outcome, folder), (_, reason) in zip(
        run(pool, tmp_path, jobs), FAULTS.values(), strict=True
    ):
        seats = json.loads((folder / "player_status.json").read_text())["players"]
        assert [seat["slot"] for seat in seats if seat["exit_code"]] == [3]
        assert reason in seats[3]["reason"]
        assert "thinking at" in (log := (folder / "logs/policy_agent_3.log").read_text())
        assert reason in log
        assert "thinking" not in (folder / "logs/policy_agent_2.log").read_text()
        assert (
            GAME.replay_reader.verify((folder / "replay").read_bytes()).results["scores"]
            == outcome.scores
        )
        replays.add((folder / "replay").read_bytes())
    assert len(replays) == 1


@pytest.mark.slow
def test_a_policy_that_swallows_the_interruption_is_still_stopped(pool, tmp_path):
    stubborn = policy("""
        def play(self, view):
            while True:
                try:
                    __import__("time").sleep(9)
                except BaseException:
                    pass
    """)
    [(outcome, folder)] = run(pool, tmp_path, [job([stubborn, *house_roster(7)], maxTicks=50)])
    assert outcome.scores
    assert json.loads((folder / "player_status.json").read_text())["players"][0]["exit_code"] == 1


def test_no_state_passes_between_seats_or_games(pool, tmp_path):
    hoarder = policy(
        """
        seen = []
        def start(self):
            self.seen.append(1)
            print(len(self.seen), __import__("random").random())
    """
    )
    played = run(pool, tmp_path, [job([hoarder] * 8, maxTicks=5)] * 3)
    logs = [
        [(folder / f"logs/policy_agent_{slot}.log").read_text() for slot in range(8)]
        for _, folder in played
    ]
    assert logs[0] == logs[1] == logs[2]
    assert all(log.startswith("1 ") for log in logs[0])


def test_a_job_that_cannot_be_played_is_an_outcome(pool, tmp_path):
    (bad, folder), (good, _) = run(
        pool, tmp_path, [job(house_roster(), tasksPerPlayer=99), job(house_roster(), maxTicks=5)]
    )
    assert (bad.error_type, good.error_type) == ("game_error", None)
    assert "tasksPerPlayer" in json.loads((folder / "error_info.json").read_text())["message"]


def halve(number):
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return 12 // number


@pytest.mark.parametrize("jobs", [[], [1, 0, 3, 4, 6]])
def test_the_pool_answers_each_job_once_whatever_the_others_do(pool, jobs):
    expected = {1: 12, 0: False, 3: True, 4: 3, 6: 2}
    answers = sorted(
        (index, r.lost if isinstance(r, Failure) else r) for index, r in pool.map(halve, jobs)
    )
    assert answers == list(enumerate(expected[number] for number in jobs))


def test_a_full_disk_stops_the_run_and_fails_no_episode(pool, tmp_path):
    require(Path("/dev/full").exists(), "needs /dev/full")
    (tmp_path / "0").mkdir()
    (tmp_path / "0/replay").symlink_to("/dev/full")
    with pytest.raises(FilmroomError, match=r"No space left.*Make room"):
        run(pool, tmp_path, [job(house_roster())])
    assert not (tmp_path / "0/error_info.json").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "is_warned"),
    [("while time.process_time() < began + 0.9: pass", True), ("time.sleep(0.9)", False)],
)
def test_long_thought_draws_a_warning_and_waiting_does_not(pool, tmp_path, statement, is_warned):
    thinker = policy(f"""
        def after_game(self, winner, roles):
            import time
            began = time.process_time()
            {statement}
    """)
    jobs = [(job([thinker, *house_roster(7)], maxTicks=5), tmp_path)]
    assert dict(BuiltinRunner(pool, limit_seconds=30).run(jobs))[0].scores
    log = (tmp_path / "logs/policy_agent_0.log").read_text()
    assert ("took over 0.5 s for one decision" in log) is is_warned
