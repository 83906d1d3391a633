"""What the local platform adds to the protocol: policies, plans, the queue and the store."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest
import sqlalchemy as sa

from filmroom.errors import InputError
from filmroom.evidence.watch import watch
from filmroom.platform.errors import ConflictError, NotFoundError, PlatformError, RejectedError
from filmroom.platform.local import tables, working
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.jobs import EpisodeOutcome, PolicyBuild
from tests.platform.toy import GAME, body, open_platform, plans, play, played


@pytest.fixture
def deployment(any_store):
    return {"store": any_store}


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


def test_a_name_that_would_be_misread_is_refused(local):
    for name in ("", "a:v1", "../x", "-x", "a b", "x\n", "a" * 101, "f" * 32):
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


def test_work_goes_to_the_runner_in_launch_order(local, runner):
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
    assert len(list((tmp_path / "platform" / "objects").glob("*/ereq_*"))) == 1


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


def test_a_score_that_is_no_number_fails_its_episode(local, runner):
    runner.run = lambda jobs: iter([(0, EpisodeOutcome(scores=[1, float("nan")]))])
    assert played(local, 1).episodes[0].error_type == "results_malformed"


def test_a_policy_that_the_game_refuses_queues_nothing(tmp_path):
    def refuse(label, build):
        raise InputError(f"{label} cannot play")

    with closing(open_platform(tmp_path, game=replace(GAME, check_policy=refuse))) as platform:
        with pytest.raises(InputError, match="mine:v1 cannot play"):
            platform.submit(plans(1))
        assert platform.batches().entries == []


def test_a_users_unfinished_episodes_are_capped(local):
    me, rival = (local.as_user(user, queue_limit=5) for user in ("me", "rival"))
    first = me.create_batch(body(4, idempotency_key="k"))
    with pytest.raises(ConflictError, match=r"4 unfinished episodes, and 2 more.*limit of 5"):
        me.create_batch(body(2))
    assert me.create_batch(body(4, idempotency_key="k")).id == first.id
    assert rival.create_batch(body(5)).pending_count == 5
    local.work([first.id])
    assert me.create_batch(body(5)).pending_count == 5


def test_values_that_a_database_cannot_hold_are_refused_or_not_found(local):
    batch = local.submit(plans(1))
    for ask in (lambda: local.batch("xreq_\0"), lambda: local.policy("mine:v" + "9" * 17)):
        with pytest.raises((NotFoundError, RejectedError, InputError)):
            ask()
    assert local.batch(batch.id).pending_count == 1


def test_an_id_that_is_not_unicode_is_refused(local):
    with pytest.raises(PlatformError, match="not valid Unicode"):
        local.batch("xreq_\udcff")


def test_tokens_are_kept_as_hashes_and_can_be_revoked(local):
    first, second = local.tokens.create("ann"), local.tokens.create("ann")
    stored = repr(local._store.read(sa.select(tables.tokens))).encode()
    assert local.tokens.all()[0].id.encode() in stored
    assert first.encode() not in stored
    local.tokens.revoke(local.tokens.all()[0].id)
    assert (local.tokens.user_of(first), local.tokens.user_of(second)) == (None, "ann")
    local.tokens.revoke("ann")
    assert local.tokens.user_of(second) is None
    with pytest.raises(InputError, match="No live token"):
        local.tokens.revoke("ann")
