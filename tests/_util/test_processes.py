"""A supervised program and all that it starts end in time, whatever becomes of its caller."""

import os
import signal
import subprocess
import sys

import pytest

from filmroom import FilmroomError
from filmroom._util.processes import Invocation, StartError, Supervisor, run_program
from tests.executors.processes import family, is_alive, until

CALLER = """
import sys
from pathlib import Path
from filmroom._util.processes import Invocation, run_program
run_program(Invocation(["sh", "-c", "sleep 600 & echo $$ $!; wait"], Path(sys.argv[1])), 600)
"""


def logged_pids(log):
    return [int(word) for word in log.read_text().split()] if log.exists() else []


def test_a_program_gets_its_input_folder_and_variables_and_gives_its_code(tmp_path):
    given, out, errors = (tmp_path / name for name in ("given", "out", "errors"))
    given.write_text("in\n")
    argv = ["sh", "-c", 'cat; cat given; echo "$WORD" >&2; exit 3']
    env = os.environ | {"WORD": "é"}
    assert run_program(Invocation(argv, out, env, tmp_path, given, errors), 60) == 3
    assert (out.read_text(), errors.read_text()) == ("in\nin\n", "é\n")


def test_what_a_program_leaves_running_is_ended(tmp_path):
    log = tmp_path / "log"
    assert run_program(Invocation(["sh", "-c", "sleep 600 & echo $!"], log), 60) == 0
    [left] = logged_pids(log)
    assert not is_alive(left)


def test_a_program_that_outlasts_its_deadline_is_ended_with_its_children(tmp_path):
    log = tmp_path / "log"
    with Supervisor() as supervisor:
        supervisor.start("slow", Invocation(["sh", "-c", "sleep 600 & echo $$ $!; wait"], log))
        until(lambda: len(logged_pids(log)) == 2)
        assert supervisor.wait("slow", 0.05) is None
    assert not any(map(is_alive, logged_pids(log)))


@pytest.mark.parametrize(
    ("argv", "reason"), [(["no-such"], "no-such: No such file"), (["sh", "\0"], "sh: .*null byte")]
)
def test_a_program_that_cannot_start_says_why(tmp_path, argv, reason):
    with pytest.raises(StartError, match=reason):
        run_program(Invocation(argv, tmp_path / "log"), 60)


def test_nothing_outlives_a_killed_caller(tmp_path):
    log = tmp_path / "log"
    with subprocess.Popen([sys.executable, "-c", CALLER, log]) as caller:
        until(lambda: len(logged_pids(log)) == 2)
        everyone = family(caller.pid)
        caller.kill()
    assert set(logged_pids(log)) < set(everyone)
    until(lambda: not any(map(is_alive, everyone)))


def test_a_killed_helper_is_an_error_and_takes_its_programs_with_it(tmp_path):
    log = tmp_path / "log"
    with Supervisor() as supervisor:
        argv = ["sh", "-c", "sleep 600 & echo $PPID $$ $!; wait"]
        supervisor.start("slow", Invocation(argv, log))
        until(lambda: supervisor.poll() or (supervisor.pids and len(logged_pids(log)) == 3))
        os.kill(logged_pids(log)[0], signal.SIGKILL)
        with pytest.raises(FilmroomError, match="supervisor process was killed"):
            supervisor.wait("slow")
    until(lambda: not any(map(is_alive, logged_pids(log))))
