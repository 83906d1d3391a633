"""A loop that is killed, interrupted or started twice."""

import json
import signal
import subprocess
import sys
import time

import pytest

from filmroom.loop.record import folder as record
from tests.loop.conftest import stealthy

pytestmark = pytest.mark.slow


class Killed(BaseException):
    pass


def test_a_loop_killed_after_every_write_and_batch_reaches_the_same_verdicts(casino, monkeypatch):
    sizes = {"baseline": 20, "screen": 96, "plateau": 2}
    steady, killed = (casino(n, budget=sizes, goal={"effect": 0.3}) for n in ("steady", "killed"))
    steady.chance = killed.chance = stealthy
    expected, writes = steady.lab.optimize(seed=2, iterations=2), []
    assert expected.iterations[0].promoted

    def write_and_die(path, content, write=record.write_atomically):
        is_news = not path.exists() or path.read_text() != content
        write(path, content)
        if is_news:
            writes.append(path.name.split("-")[-1])
            raise Killed

    def play_and_die(*arguments, play=killed.play):
        before = len(killed.batches)
        played = play(*arguments)
        if len(killed.batches) > before:
            raise Killed
        return played

    monkeypatch.setattr(record, "write_atomically", write_and_die)
    killed.play, done = play_and_die, None
    while done is None:
        try:
            done = killed.lab.optimize(seed=2, iterations=2)
        except Killed:
            continue
    assert (done.iterations, killed.plans) == (expected.iterations, steady.plans)
    steps = "campaigns baseline screen registration launches inputs verdict chain ending"
    assert set(writes) == {f"{step}.json" for step in steps.split()}


def wait_for(process, folder, pattern):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


@pytest.fixture
def start():
    started = []

    def run(folder):
        command = [sys.executable, "-m", "filmroom", "optimize", "--budget", "130", "--seed", "4"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*command, "--json", "--lab", folder], **pipes))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def test_real_signals_cost_no_episode_and_a_second_loop_is_refused(
    cli, open_lab, start, tmp_path, no_report
):
    expected = open_lab(tmp_path / "steady").optimize(budget=130, seed=4)
    folder = tmp_path / "lab"
    first = start(folder)
    wait_for(first, folder, ".filmroom/store/objects/*")
    second = cli("optimize", "--lab", folder)
    assert (second.code, "Another loop" in second.err) == (1, True)
    first.send_signal(signal.SIGINT)
    printed, noted = first.communicate()
    assert (first.returncode, printed, noted.splitlines()[1:]) == (
        130,
        "",
        ["Stopped. Nothing is lost: the same command resumes."],
    )
    for moment in ("record/studies/*screen.json", "record/tests/*/launches.json"):
        wait_for(process := start(folder), folder, moment)
        time.sleep(0.5)
        process.kill()
        process.wait()
    done = json.loads(start(folder).communicate()[0])
    assert done["iterations"] == [vars(turn) for turn in expected.iterations]
    lab = open_lab(folder)
    paid = sum(batch.episode_count for batch in lab.local_platform.batches().entries)
    assert paid == lab.sql("FROM episodes WHERE valid").num_rows == expected.episodes
