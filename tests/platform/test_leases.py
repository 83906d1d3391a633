"""Several workers on one store, and what happens when one is lost."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest

from filmroom.executors.protocol import ExecutorError
from filmroom.platform.local import working
from filmroom.platform.remote import RemotePlatform
from filmroom.server import Host
from tests.executors.processes import until
from tests.platform.toy import ScriptedRunner, body, open_platform, plans, play

# Finishes two episodes, writes the files of a third, and then sends itself a signal.
DOOMED_WORKER = """
import os, pathlib, sys
from tests.platform.toy import open_platform, play

root, store, objects, ending, seconds = sys.argv[1:]

class Doomed:
    def run(self, jobs):
        for index, (job, folder) in enumerate(jobs):
            outcome = play(job, folder)
            if index == 2:
                (folder / "replay").write_text("from the lost worker")
                os.kill(os.getpid(), int(ending))
            yield index, outcome

settings = dict(store=store or None, objects=pathlib.Path(objects), lease_seconds=float(seconds))
open_platform(pathlib.Path(root), Doomed(), **settings).work(on_episode=lambda row: print(row.seed))
"""


@pytest.fixture
def deployment(any_store, tmp_path):
    return {"store": any_store, "objects": tmp_path / "objects"}


@pytest.fixture
def doomed(deployment, request):
    @contextmanager
    def start(root, ending, seconds):
        settings = [deployment["store"] or "", deployment["objects"], ending.value, seconds]
        command = [sys.executable, "-c", DOOMED_WORKER, root, *map(str, settings)]
        with subprocess.Popen(command, cwd=request.config.rootpath, stdout=subprocess.PIPE) as it:
            try:
                yield it
            finally:
                it.kill()

    return start


def assert_each_counted_once(local, batch, objects):
    rows = local.batch(batch.id).episodes
    assert {row.status for row in rows} == {"completed"}
    assert {local.artifact(row.id, "replay") for row in rows} == {b"\x00\xffreplay"}
    assert sorted(path.name for path in objects.glob("*/ereq_*")) == sorted(r.id for r in rows)


def seeds_played(runner):
    return [job.seed for call in runner.calls for job in call]


def test_a_worker_killed_in_this_folder_loses_its_episodes_at_once(local, runner, doomed, tmp_path):
    batch = local.submit(plans(5))
    with doomed(tmp_path / "platform", signal.SIGKILL, 3600) as worker:
        assert worker.wait() == -signal.SIGKILL
    assert local.batch(batch.id).running_count == 3
    local.work()
    assert seeds_played(runner) == [2, 3, 4]
    assert_each_counted_once(local, batch, tmp_path / "objects")
    assert not list((tmp_path / "platform" / "leases").iterdir())


def test_a_worker_killed_elsewhere_loses_them_when_its_lease_ends(
    postgres, runner, tmp_path, request
):
    objects = tmp_path / "objects"
    with closing(open_platform(tmp_path / "here", runner, store=postgres, objects=objects)) as here:
        batch = here.submit(plans(5))
        settings = map(str, (tmp_path / "there", postgres, objects, signal.SIGKILL.value, 1))
        command = [sys.executable, "-c", DOOMED_WORKER, *settings]
        assert subprocess.run(command, cwd=request.config.rootpath).returncode == -signal.SIGKILL
        here.work()
        assert seeds_played(runner) == [2, 3, 4]
        assert_each_counted_once(here, batch, objects)


def test_a_frozen_worker_that_wakes_changes_nothing(local, runner, doomed, tmp_path):
    batch = local.submit(plans(5))
    with doomed(tmp_path / "platform", signal.SIGSTOP, 1) as worker:
        until(lambda: local.batch(batch.id).completed_count == 2)
        local.work()
        before = local.batch(batch.id)
        worker.send_signal(signal.SIGCONT)
        assert (worker.communicate(timeout=60)[0].split(), worker.returncode) == ([b"0", b"1"], 0)
    assert (seeds_played(runner), local.batch(batch.id)) == ([2, 3, 4], before)
    assert_each_counted_once(local, batch, tmp_path / "objects")


@pytest.mark.slow
def test_a_slow_worker_keeps_its_lease_by_renewing_it(local, runner, deployment, tmp_path):
    class Slow:
        def run(self, jobs):
            time.sleep(3)
            yield 0, play(*jobs[0])

    batch = local.submit(plans(1))
    slow = open_platform(tmp_path / "platform", Slow(), **deployment, lease_seconds=2)
    with closing(slow), working(slow):
        until(lambda: local.batch(batch.id).running_count)
        local.work()
    assert (runner.calls, local.batch(batch.id).status) == ([], "completed")


def test_workers_share_one_batch_and_play_each_episode_once(local, deployment, tmp_path):
    batch, together = local.submit(plans(60)), threading.Barrier(3)

    class Meeting(ScriptedRunner):
        def run(self, jobs):
            if not self.calls:
                together.wait(60)  # passed only if all three hold episodes at once
            return super().run(jobs)

    def take_part(_):
        runner = Meeting()
        with closing(
            open_platform(tmp_path / "platform", runner, **deployment, width=lambda: 1)
        ) as platform:
            platform.work()
        return seeds_played(runner)

    with ThreadPoolExecutor(3) as threads:
        shares = list(threads.map(take_part, range(3)))
    assert sorted(seed for share in shares for seed in share) == list(range(60))
    assert_each_counted_once(local, batch, tmp_path / "objects")


@pytest.mark.parametrize("fault", [OSError(28, "No space left"), ExecutorError("no cluster")])
def test_a_worker_on_a_broken_machine_fails_nobodys_episodes(local, runner, fault):
    def run(jobs):
        raise fault

    runner.run = run
    batch, heard = local.submit(plans(2)), []
    with working(local, on_error=heard.append):
        until(lambda: heard)
    assert (heard[0], local.batch(batch.id).pending_count) == (fault, 2)


def test_two_servers_on_one_store_are_one_platform(postgres, s3, tmp_path):
    with ExitStack() as stack:
        one, two = (
            stack.enter_context(closing(open_platform(tmp_path / n, store=postgres, objects=s3)))
            for n in "ab"
        )
        token = one.tokens.create("me")
        first, second = (
            stack.enter_context(closing(RemotePlatform(stack.enter_context(Host(p)).url, token)))
            for p in (one, two)
        )
        batch = first.create_batch(body(idempotency_key="k"))
        assert second.create_batch(body(idempotency_key="k")).id == batch.id
        cursor = first.changes([batch.id]).next_cursor
        one.work()
        changes = second.changes([batch.id], cursor=cursor).entries
        assert [change.episode.status for change in changes] == ["completed"] * 2
        assert second.player_log(changes[0].id, 0) == b"secret of mine:v1\n"
