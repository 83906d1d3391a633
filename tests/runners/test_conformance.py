"""What `Runner` promises, of each runner on each executor."""

import json
from typing import NamedTuple

import pytest

from filmroom.runners.builtin import BuiltinRunner
from filmroom.runners.process import ProcessRunner
from tests.plugin.support import darts_job, launch, run, thrower
from tests.support import house_roster, job, policy


class Subject(NamedTuple):
    """A runner, and its jobs: a good one for a seed, one whose seat 1 raises, an impossible one."""

    runner: object
    good: object
    faulty: object
    impossible: object


@pytest.fixture(params=["builtin", "process"])
def subject(request, executor):
    if request.param == "process":
        return Subject(
            ProcessRunner(executor, launch()),
            lambda seed: darts_job(thrower(), thrower(), seed=seed),
            darts_job(thrower(), thrower("raises"), seconds=1),
            darts_job(thrower(), thrower(), seconds="long"),
        )
    raises = policy("def play(self, view): 1 / 0")
    return Subject(
        BuiltinRunner(executor),
        lambda seed: job(house_roster(), seed=seed, maxTicks=300),
        job([*house_roster(1), raises, *house_roster(6)], maxTicks=300),
        job(house_roster(), tasksPerPlayer=99),
    )


def document(folder, name):
    return json.loads((folder / name).read_text())


def test_each_job_is_answered_once_and_its_folder_is_then_complete(subject, tmp_path):
    jobs = [(subject.good(seed), tmp_path / "not yet made" / str(seed)) for seed in range(3)]
    answered = []
    for index, outcome in subject.runner.run(jobs):
        played, folder = jobs[index]
        seats = range(len(played.seats))
        assert outcome.error_type is None
        assert document(folder, "results.json")["scores"] == outcome.scores
        assert [seat["slot"] for seat in document(folder, "player_status.json")["players"]] == [
            *seats
        ]
        files = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
        assert files - {"events.json"} == {
            *("results.json", "replay", "player_status.json", "logs/game.log"),
            *(f"logs/policy_agent_{slot}.log" for slot in seats),
        }
        answered.append(index)
    assert sorted(answered) == [0, 1, 2]
    assert list(subject.runner.run([])) == []


def test_the_seed_decides_the_result(subject, tmp_path):
    played = run(subject.runner, tmp_path, *map(subject.good, (5, 5, 6)))
    first, again, other = ((folder / "results.json").read_bytes() for _, folder in played)
    assert first == again != other


def test_a_failure_is_an_outcome_that_costs_no_other_job_or_seat(subject, tmp_path):
    (bad, bad_folder), (_, faulty), (good, _) = run(
        subject.runner, tmp_path, subject.impossible, subject.faulty, subject.good(1)
    )
    assert bad.scores is None and bad.failed_policy_index is None
    info = document(bad_folder, "error_info.json")
    assert info == {"error_type": bad.error_type, "message": bad.error}
    seats = document(faulty, "player_status.json")["players"]
    assert [seat["slot"] for seat in seats if seat.get("exit_code")] == [1]
    assert len(document(faulty, "results.json")["scores"]) == len(seats)
    assert good.scores


def test_it_can_be_used_again_after_a_run_is_abandoned(subject, tmp_path):
    running = subject.runner.run([(subject.good(n), tmp_path / str(n)) for n in range(2)])
    next(running)
    running.close()
    [(outcome, _)] = run(subject.runner, tmp_path, subject.good(2))
    assert outcome.scores
