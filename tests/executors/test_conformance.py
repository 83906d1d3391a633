"""The guarantees of `Executor`, on the pool and on Ray."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from filmroom._util.extras import check_extra, require_extra
from filmroom.errors import FilmroomError, InputError
from filmroom.executors.protocol import Failure
from filmroom.lab.machine_parts import open_executor
from filmroom.loop.settings import Settings
from tests.executors.fixtures import local_ray
from tests.executors.jobs import act
from tests.executors.processes import family, is_alive, until

OWNER = """
import pathlib, sys
from filmroom.executors.pool import ProcessPool
from filmroom.executors.ray_executor import RayExecutor
from tests.executors.jobs import hang

executor = ProcessPool(1) if sys.argv[1] == "pool" else RayExecutor(workers=1)
list(executor.map(hang, [pathlib.Path(sys.argv[2])]))
"""


def test_each_job_ends_once_and_a_failure_affects_no_other(executor):
    ended = list(executor.map(act, [0, "die", "raise", "unpicklable", *range(4, 12)]))
    results = dict(ended)
    assert sorted(index for index, _ in ended) == list(range(12))
    assert results.pop(1) == Failure("its process ended with code 7", lost=True)
    assert results.pop(2) == Failure("ValueError: asked to")
    assert not results.pop(3).lost
    assert all(index == result for index, result in results.items())
    assert list(executor.map(act, [])) == []


def test_jobs_get_the_same_environment(executor):
    found = dict(executor.map(os.getenv, ["PYTHONHASHSEED", "HOME"]))
    assert found == {0: "0", 1: os.environ["HOME"]}


def test_a_hanging_job_holds_up_no_other_and_ends_when_abandoned(executor, tmp_path):
    pid_file = tmp_path / "pid"
    with closing(executor.map(act, [pid_file, 1, 2, 3])) as results:
        assert [next(results) for _ in range(3)] == [(1, 1), (2, 2), (3, 3)]
        until(pid_file.exists)
    until(lambda: not is_alive(int(pid_file.read_text())))
    assert list(executor.map(act, ["next"])) == [(0, "next")]


@pytest.mark.parametrize("kind", ["pool", "ray"])
def test_nothing_outlives_an_owner_that_is_killed_mid_job(kind, tmp_path, request):
    if kind == "ray":
        local_ray()
    command = [sys.executable, "-c", OWNER, kind, tmp_path / "pid"]
    with subprocess.Popen(command, cwd=request.config.rootpath) as owner:
        try:
            until(lambda: (tmp_path / "pid").exists() or owner.poll() is not None)
            started = family(owner.pid)
        finally:
            owner.kill()
    assert int((tmp_path / "pid").read_text()) in started
    until(lambda: not any(map(is_alive, started)))


@pytest.mark.parametrize("wrong", ["", "dask", "ray:", "ray:host", "ray://host", "host:6379"])
def test_an_unknown_executor_is_refused_with_the_choices(wrong):
    with pytest.raises(InputError, match="ray:HOST:PORT"):
        open_executor(Settings(game="crewrift", executor=wrong))


@pytest.mark.parametrize("check", [require_extra, check_extra])
def test_a_missing_extra_names_what_to_install(check):
    check("json", "some")
    with pytest.raises(FilmroomError, match=r"needs not_there.*pip install '\.\[some\]'"):
        check("not_there", "some")
