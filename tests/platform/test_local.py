"""What the local platform adds to the protocol: policies, plans, the queue and the store."""

import json
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from filmroom.errors import InputError
from filmroom.evidence.watch import watch
from filmroom.platform.errors import PlatformError
from filmroom.platform.local import tables, working
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.jobs import PolicyBuild
from tests.platform.toy import body, open_platform, plans, play, played


def test_an_equal_build_is_the_same_version_and_a_name_has_one_owner(local):
    second = local.add_policy("mine", PolicyBuild(source="# mine", knobs={"a": 1}))
    assert second.label == "mine:v2"
    assert local.add_policy("mine", PolicyBuild(source="# mine")).label == "mine:v1"
    assert [local.policy(ref) for ref in ("mine", "mine:2", str(second.id))] == [second] * 3
    assert [each.label for each in local.policies()] == [
        "bot:v1",
        "mine:v1",
        "mine:v2",
        "theirs:v1",
    ]
    with pytest.raises(InputError, match="belongs to rival"):
        local.add_policy("theirs", PolicyBuild(source="# theirs"))
    with pytest.raises(InputError, match="Did you mean mine:v2"):
        local.policy("Mine:v3")


@pytest.mark.parametrize("name", ["", "a:v1", "../x", "-x", "a b", "x\n", "a" * 101, "f" * 32])
def test_a_name_that_would_be_misread_is_refused(local, name):
    with pytest.raises(InputError, match="cannot be a policy name"):
        local.add_policy(name, PolicyBuild(source=""))


def test_the_same_steps_give_the_same_ids_in_another_store(local, tmp_path, runner):
    here = played(local, idempotency_key="k")
    with closing(open_platform(tmp_path / "other")) as other:
        there = played(other, idempotency_key="k")
    ids = [[(row.id, row.policy_version_ids) for row in each.episodes] for each in (here, there)]
    assert ids[0] == ids[1]
    assert played(local, idempotency_key="k") == here
    assert len(runner.calls) == 1


def test_work_is_one_runner_call_in_launch_order(local, runner):
    first = local.submit(plans(2, salts=[5, 6], traced=[1], tags={"arm": "a"}))
    other = local.submit(plans(1))
    second = local.submit(plans(1, ["bot"] * 3), variant="trio")
    rows = []
    local.work([second.id, first.id], rows.append)
    [jobs] = runner.calls
    assert [(job.seed, len(job.seats)) for job in jobs] == [(0, 2), (1, 2), (0, 3)]
    assert [(seat.salt, seat.traced) for seat in jobs[0].seats] == [(5, False), (6, True)]
    assert rows[-1] == local.batch(first.id).episodes[0]
    assert (rows[-1].tags, rows[-1].coworld_version) == ({"arm": "a"}, "1.0.0")
    assert [score.score for score in rows[0].scores] == [2.0]
    assert local.batch(other.id).status == "pending"


def test_a_bare_name_is_pinned_when_the_batch_is_made(local, runner):
    local.submit(plans(1))
    local.add_policy("mine", PolicyBuild(source="# later"))
    local.work()
    assert runner.calls[0][0].seats[0].build.source == "# mine"


def test_open_seats_rotate_and_seeds_follow_the_hosted_rules(local):
    roster = [{"player": {"policy_ref": ref}} for ref in ("mine", "theirs")]
    roster.append({"player": {"policy_ref": "bot"}, "slot": 1})
    rows = local.create_batch({"roster": roster, "num_episodes": 3, "variant_id": "trio"}).episodes
    assert [row.participants[0].policy_name for row in rows] == ["mine", "theirs", "mine"]
    assert {row.participants[1].policy_name for row in rows} == {"bot"}
    assert len({row.seed for row in rows}) == 3
    fixed = local.create_batch(body(3, game_config_overrides={"seed": 7})).episodes
    assert {row.seed for row in fixed} == {7}


def test_export_holds_only_what_the_user_may_read(local, tmp_path):
    batch = played(local)
    for _ in range(2):
        folders = local.export(batch.id, tmp_path / "out")
    assert [folder.name for folder in folders] == [row.id for row in batch.episodes]
    files = [path for path in folders[0].rglob("*") if path.is_file()]
    assert sorted(path.relative_to(folders[0]).as_posix() for path in files) == [
        *("episode.json", "logs/game.log", "logs/policy_agent_0.log"),
        *("policy_artifact_0.zip", "replay", "results.json"),
    ]
    assert (folders[0] / "replay").stat().st_nlink == 2
    row = EpisodeRow.model_validate_json((folders[0] / "episode.json").read_bytes())
    assert row == batch.episodes[0]


def test_a_symbolic_link_left_by_a_policy_is_not_published(local, runner, tmp_path):
    (tmp_path / "private").write_text("the operator's")

    def run(jobs):
        [(job, folder)] = jobs
        outcome = play(job, folder)
        (folder / "events.json").symlink_to(tmp_path / "private")
        yield 0, outcome

    runner.run = run
    assert "events.json" not in local.files(played(local, 1).episodes[0].id)


KILLED_WORKER = """
import os, pathlib, signal, sys
from tests.platform.toy import open_platform, play

class Doomed:
    def run(self, jobs):
        for index, job in enumerate(jobs):
            outcome = play(*job)
            if index == 2:
                os.kill(os.getpid(), signal.SIGKILL)
            yield index, outcome

open_platform(pathlib.Path(sys.argv[1]), Doomed()).work()
"""


def test_a_killed_workers_episodes_return_and_count_once(local, runner, tmp_path, request):
    batch = local.submit(plans(5))
    command = [sys.executable, "-c", KILLED_WORKER, tmp_path / "platform"]
    assert subprocess.run(command, cwd=request.config.rootpath).returncode == -signal.SIGKILL
    assert local.batch(batch.id).running_count == 3
    local.work()
    assert [job.seed for job in runner.calls[0]] == [2, 3, 4]
    assert local.batch(batch.id).completed_count == 5


def test_an_interrupt_puts_the_rest_back(local):
    batch = local.submit(plans(3))

    def interrupt(row):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        local.work(on_episode=interrupt)
    now = local.batch(batch.id)
    assert (now.completed_count, now.running_count, now.pending_count) == (1, 0, 2)


def test_cancel_during_work_keeps_what_finished_and_stops_the_runner(local, tmp_path):
    batch = local.submit(plans(6))
    local.work(on_episode=lambda row: local.cancel(batch.id))
    now = local.batch(batch.id)
    assert (now.status, now.completed_count) == ("cancelled", 1)
    assert len(list((tmp_path / "platform" / "objects").iterdir())) == 1


def test_workers_at_once_play_each_episode_once(tmp_path, runner):
    ids = []

    def take_part():
        with closing(open_platform(tmp_path, runner)) as platform:
            ids.append(platform.submit(plans(20)).id)
            platform.work()

    threads = [threading.Thread(target=take_part) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(ids), sum(map(len, runner.calls))) == (4, 80)


def test_a_background_worker_fails_what_breaks_its_runner(local, runner):
    def run(jobs):
        raise RuntimeError("no engine")

    runner.run = run
    batch, heard = local.submit(plans(1)), []
    with working(local, on_error=heard.append):
        assert watch(local, [batch.id], timeout=60).episodes == {"failed": 1}
        while not heard:
            threading.Event().wait(0.01)
    [row] = local.batch(batch.id).episodes
    assert (row.error_type, row.error, str(heard[0])) == ("worker_error", "no engine", "no engine")


def test_a_stopped_worker_does_not_wait_for_a_slow_runner(local, runner):
    began, may_end, plays = threading.Event(), threading.Event(), runner.run

    def run(jobs):
        began.set()
        may_end.wait(60)
        yield from plays(jobs)

    runner.run = run
    batch = local.submit(plans(2))
    with working(local):
        began.wait(60)
    assert local.batch(batch.id).pending_count == 2
    may_end.set()
    local.work()
    assert local.batch(batch.id).completed_count == 2
    assert [len(jobs) for jobs in runner.calls] == [2, 2]


def test_the_migrations_build_exactly_the_declared_tables(local, tmp_path):
    engine = sa.create_engine(f"sqlite:///{tmp_path}/platform/store.db")
    with engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []
    engine.dispose()


def test_a_current_store_opens_without_alembic(local, tmp_path, request):
    script = (
        "import pathlib, sys; from tests.platform.toy import open_platform;"
        "open_platform(pathlib.Path(sys.argv[1])); sys.exit('alembic' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "platform"]
    assert subprocess.run(command, cwd=request.config.rootpath).returncode == 0


def test_a_newer_or_broken_store_is_refused_by_name(local, tmp_path):
    with closing(sqlite3.connect(tmp_path / "platform" / "store.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(PlatformError, match=r"format 9999.*Upgrade filmroom"):
        open_platform(tmp_path / "platform")
    (tmp_path / "store.db").write_text(json.dumps(["not a database"] * 100))
    with pytest.raises(PlatformError, match=r"store\.db: file is not a database"):
        open_platform(tmp_path)


def test_an_id_that_is_not_unicode_is_refused(local):
    with pytest.raises(PlatformError, match="not valid Unicode"):
        local.batch("xreq_\udcff")


def test_tokens_are_kept_as_hashes_and_can_be_revoked(local, tmp_path):
    first, second = local.tokens.create("ann"), local.tokens.create("ann")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "platform").glob("store.db*"))
    assert local.tokens.all()[0].id.encode() in stored
    assert first.encode() not in stored
    local.tokens.revoke(local.tokens.all()[0].id)
    assert (local.tokens.user_of(first), local.tokens.user_of(second)) == (None, "ann")
    local.tokens.revoke("ann")
    assert local.tokens.user_of(second) is None
    with pytest.raises(InputError, match="No live token"):
        local.tokens.revoke("ann")
