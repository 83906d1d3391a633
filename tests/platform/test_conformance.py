"""The guarantees of `Platform`, held against the local one and the remote one, on each store."""

import hashlib
import threading
import time
from contextlib import ExitStack, closing
from uuid import uuid4

import pytest

from filmroom.platform import errors
from filmroom.platform.local import feed
from filmroom.platform.remote import RemotePlatform
from filmroom.wire.artifacts import CATEGORIES
from filmroom.wire.jobs import PolicyBuild
from tests.platform.toy import GAME, body, plans, played


@pytest.fixture(params=["local", "remote", "local-postgres-s3"])
def route(request):
    return request.param.split("-")


@pytest.fixture
def deployment(request, route):
    settings = {"postgres": "store", "s3": "objects"}
    return {settings[name]: request.getfixturevalue(name) for name in route[1:]}


@pytest.fixture
def connect(request, route, local):
    if route[0] == "local":
        yield local.as_user
        return
    url = request.getfixturevalue("host").url
    with ExitStack() as stack:
        yield lambda user: stack.enter_context(
            closing(RemotePlatform(url, local.tokens.create(user)))
        )


@pytest.fixture
def me(connect):
    return connect("me")


@pytest.fixture
def rival(connect):
    return connect("rival")


def every_page(read):
    pages = [read(cursor=None)]
    while pages[-1].next_cursor:
        pages.append(read(cursor=pages[-1].next_cursor))
    return pages


@pytest.mark.slow
def test_a_batch_goes_from_pending_to_completed(me, local):
    batch = me.create_batch(body(3, title="T", description="D"))
    assert (batch.status, batch.pending_count, batch.started_at) == ("pending", 3, None)
    local.work()
    batch = me.batch(batch.id)
    assert (batch.status, batch.completed_count, batch.title) == ("completed", 3, "T")
    assert batch.created_at <= batch.started_at <= batch.completed_at
    row = me.episode(batch.episodes[0].id)
    assert [seat.label for seat in row.participants] == ["mine:v1", "theirs:v1"]
    assert row.seat_scores == {0: 1.0, 1: 2.0}
    assert (row.experience_request_id, row.game_config["seed"]) == (batch.id, row.seed)
    assert me.coworld(row.coworld_id).name == GAME.name


def test_a_failed_episode_carries_the_failure_contract(me, local):
    batch = me.create_batch(body(1, game_config_overrides={"fail": True}))
    local.work()
    [row] = me.batch(batch.id).episodes
    assert (me.batch(batch.id).status, row.status, row.scores) == ("failed", "failed", [])
    assert (row.error_type, row.failed_policy_index, row.replay_url) == ("player_error", 1, None)
    assert b"player_error" in me.artifact(row.id, "error-info")
    with pytest.raises(errors.NotFoundError):
        me.artifact(row.id, "results")


def test_an_idempotency_key_is_honoured_per_user(me, rival):
    keyed = body(idempotency_key="k")
    assert me.create_batch(keyed).id == me.create_batch(keyed).id != rival.create_batch(keyed).id
    assert me.create_batch(body()).id != me.create_batch(body()).id


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (body(roster=["mine"]), "2 seats and the roster has 1"),
        (body(roster=["mine", "thiers"]), "Did you mean theirs:v1"),
        (body(num_episode=3), "did you mean 'num_episodes'"),
        (body(variant_id="solo"), "It has: duel, trio"),
        (body(coworld_id="cow_other"), "hosts only toy"),
        (body(target={"division_id": "div_1"}), "no leagues"),
        (body(game_config_overrides={"colour": 1}), "no setting 'colour'"),
        (body(game_config_overrides={"seed": "7"}), "seed must be a whole number"),
        (body(state={"mode": "head"}), "cannot honour state"),
        (body() | {"roster": [{"player": {"top_n": 2}}] * 2}, "policy_ref"),
        (body() | {"roster": [{"player": {"policy_ref": "mine"}, "slot": 0}] * 2}, "taken twice"),
    ],
)
def test_a_wrong_body_is_rejected_and_leaves_nothing(me, wrong, cause):
    with pytest.raises(errors.RejectedError, match=cause):
        me.create_batch(wrong)
    assert me.batches().entries == []


def test_batches_are_paged_newest_first(me, rival):
    ids = [platform.create_batch(body(1)).id for platform in (me, rival, me, me, rival)]
    pages = every_page(lambda cursor: me.batches(limit=2, cursor=cursor))
    assert [row.id for page in pages for row in page.entries] == ids[::-1]
    assert [row.id for row in rival.batches(mine=True).entries] == [ids[4], ids[1]]
    with pytest.raises(errors.RejectedError):
        me.batches(cursor="nonsense")


def test_cancel_is_for_the_requester_and_can_be_repeated(me, rival, local, runner):
    batch = me.create_batch(body())
    with pytest.raises(errors.ForbiddenError):
        rival.cancel(batch.id)
    assert me.cancel(batch.id).status == me.cancel(batch.id).status == "cancelled"
    local.work()
    assert runner.calls == []
    with pytest.raises(errors.ConflictError):
        me.cancel(played(local).id)


def test_bulk_reads_page_filter_and_list_unknown_ids(me, local):
    done, waiting = played(local, 5), local.submit(plans(2))
    ids = [done.id, waiting.id, "xreq_unknown"]
    pages = every_page(lambda cursor: me.episodes(ids, limit=3, cursor=cursor))
    assert [len(page.entries) for page in pages] == [3, 3, 1]
    assert pages[0].unavailable_ids == ["xreq_unknown"]
    assert pages[0].entries[0].scores is None
    pending = me.episodes(ids, statuses=["pending", "failed"]).entries
    assert [entry.evidence_state for entry in pending] == ["pending"] * 2
    [entry] = me.episodes([done.episodes[3].id], view="results").entries
    assert (entry.evidence_state, entry.seat_scores) == ("sealed", {0: 1.0, 1: 2.0})
    for wrong in ([done.id, entry.id], [f"xreq_{n}" for n in range(51)], ["round_1"]):
        with pytest.raises(errors.RejectedError):
            me.episodes(wrong)


def test_the_feed_gives_a_snapshot_and_then_only_changes(me, local):
    ids = [local.submit(plans(230)).id, local.submit(plans(1)).id]
    first = me.changes(ids)
    second = me.changes(ids, cursor=first.next_cursor)
    assert (first.phase, first.has_more, len(first.entries)) == ("snapshot", True, 200)
    assert (second.phase, second.has_more, len(second.entries)) == ("snapshot", False, 31)
    idle = me.changes(ids, cursor=second.next_cursor)
    assert (idle.phase, idle.entries, len(idle.batches)) == ("changes", [], 2)
    local.work(ids[1:])
    [change] = me.changes(ids, cursor=idle.next_cursor).entries
    assert (change.episode.status, change.episode.evidence_state) == ("completed", "sealed")
    assert change.revision > second.entries[-1].revision


def test_a_poll_is_held_until_there_is_news(me, local):
    ids = [local.submit(plans(1)).id]
    cursor = me.changes(ids).next_cursor
    began = time.monotonic()
    assert me.changes(ids, cursor=cursor, wait_seconds=0.3).entries == []
    assert time.monotonic() - began >= 0.29
    worker = threading.Timer(0.2, local.work)
    worker.start()
    assert me.changes(ids, cursor=cursor, wait_seconds=25).entries
    worker.join()


def test_the_feed_says_when_only_a_new_snapshot_helps(me, rival, local, monkeypatch):
    ids = [local.submit(plans(1)).id]
    cursor = me.changes(ids).next_cursor
    with pytest.raises(errors.NotFoundError):
        me.changes([*ids, "xreq_unknown"])
    for platform, given in ((rival, cursor), (me, "nonsense")):
        with pytest.raises(errors.ConflictError):
            platform.changes(ids, cursor=given)
    monkeypatch.setattr(feed, "CURSOR_SECONDS", -1)
    with pytest.raises(errors.CursorExpiredError):
        me.changes(ids, cursor=me.changes(ids).next_cursor)


@pytest.mark.slow
def test_the_manifest_lists_each_file_once_across_pages(me, local):
    batch = played(local, 60)
    pages = every_page(lambda cursor: me.manifest([batch.id], CATEGORIES, cursor=cursor))
    entries = [entry for page in pages for entry in page.entries]
    assert [len(page.entries) for page in pages] == [200, 200, 20]
    assert len({entry.artifact_id for entry in entries}) == 60 * 7
    absent = {entry.category for entry in entries if entry.state == "not_produced"}
    assert absent == {"events", "error_info"}
    waiting = me.manifest([local.submit(plans(1)).id], ["replay"]).entries
    assert [(entry.state, entry.url) for entry in waiting] == [("pending", None)]


def test_a_file_is_read_from_any_offset_and_only_in_its_version(me, local):
    batch = played(local, 1, config={"padding": 600_000})
    [entry] = me.manifest([batch.id], ["replay"]).entries
    whole = b"".join(me.read(entry))
    assert (len(whole), hashlib.sha256(whole).hexdigest()) == (entry.size, entry.sha256)
    assert whole == me.artifact(entry.episode_request_id, "replay")
    assert b"".join(me.read(entry, 3)) == whole[3:]
    with pytest.raises(errors.TransferError) as raised:
        next(me.read(entry.model_copy(update={"etag": '"older"'})))
    assert raised.value.link_is_stale


def test_a_seats_files_go_only_to_its_owner(me, rival, local):
    episode = played(local, 1).episodes[0].id
    assert [seat.position for seat in rival.readable_seats(episode)] == [1]
    assert rival.player_log(episode, 1) == b"secret of theirs:v1\n"
    assert me.player_artifact(episode, 0) == b"zip secret of mine:v1"
    for read in (me.player_log, me.player_artifact):
        with pytest.raises(errors.ForbiddenError):
            read(episode, 1)
        with pytest.raises(errors.NotFoundError):
            read(episode, 2)
    assert [entry.position for entry in me.manifest([episode], ["player_logs"]).entries] == [0]
    [named] = me.manifest([episode], ["player_logs"], agents=[1]).entries
    assert (named.state, named.url, named.sha256) == ("unavailable", None, None)


def test_a_private_batch_is_hidden_even_from_those_who_sat_in_it(me, rival, local):
    batch = played(local, 1, private=True, round_id="round_1")
    episode = batch.episodes[0].id
    assert me.batch(batch.id).status == "completed"
    assert rival.batches().entries == []
    assert rival.policy_episodes(rival.policy_version_id("theirs")).entries == []
    assert rival.episodes([episode]).unavailable_ids == [episode]
    assert rival.manifest([batch.id], ["results"]).unavailable_ids == [batch.id]
    for read in (
        lambda: rival.batch(batch.id),
        lambda: rival.cancel(batch.id),
        lambda: rival.changes([batch.id]),
        lambda: rival.round_episodes("round_1"),
        lambda: rival.player_log(episode, 1),
        lambda: rival.artifact(episode, "results"),
    ):
        with pytest.raises(errors.NotFoundError):
            read()


def test_episodes_are_found_by_policy_and_by_round(me, local):
    old = played(local, 3, round_id="round_1")
    newest = local.add_policy("mine", PolicyBuild(source="# better"))
    played(local, 1)
    assert me.policy_version_id("mine") == me.policy_version_id(str(newest.id)) == newest.id
    first = me.policy_version_id("mine:1")
    for read in (
        lambda cursor: me.policy_episodes(first, limit=2, cursor=cursor),
        lambda cursor: me.round_episodes("round_1", limit=2, cursor=cursor),
    ):
        found = [entry.id for page in every_page(read) for entry in page.entries]
        assert found == [row.id for row in reversed(old.episodes)]
    for ref in ("theirs", "mine:v9"):
        with pytest.raises(errors.NotFoundError):
            me.policy_version_id(ref)
    with pytest.raises(errors.NotFoundError):
        me.policy_episodes(uuid4())


@pytest.mark.parametrize("odd", ["", "..", "a/../b", "x?y#z", "'; DROP TABLE batches; --", "é %s"])
def test_an_odd_id_is_simply_not_found(me, odd):
    for read in (me.batch, me.episode, me.round_episodes):
        with pytest.raises(errors.NotFoundError):
            read(odd)
