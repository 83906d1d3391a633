import json
from datetime import UTC, datetime

import pytest

from filmroom.errors import InputError
from filmroom.evidence import checkpoint as checkpoints
from filmroom.evidence.watch import FeedRestartError, watch
from filmroom.platform import errors
from filmroom.platform.local import working
from filmroom.wire.artifacts import ManifestEntry, ManifestPage
from filmroom.wire.episodes import ChangePage
from tests.platform.proxy import ALWAYS, edit_json, respond
from tests.platform.toy import plans, played

NOW = datetime(2026, 1, 1, tzinfo=UTC)
IDS = ["xreq_a"]


def change(name, revision, status, evidence="sealed"):
    ids = {"id": f"ereq_{name}", "experience_request_id": "xreq_a"}
    episode = {"created_at": NOW, "status": status, "error_type": None, "evidence_state": evidence}
    removed = status == "removed"
    return ids | {
        "revision": revision,
        "removed": removed,
        "episode": None if removed else ids | episode,
    }


def page(*entries, batch="running", more=False, poll=0):
    return ChangePage(
        batches=[{"id": "xreq_a", "status": batch, "episode_count": 2}],
        phase="changes",
        entries=entries,
        next_cursor="",
        has_more=more,
        poll_after_seconds=poll,
        expires_at=NOW,
    )


class Script:
    """A platform that answers from a list, in which an exception is raised."""

    address = "script"

    def __init__(self, *pages, manifests=()):
        self.pages, self.manifests = list(pages), list(manifests)
        self.asked, self.slept = [], []

    def changes(self, ids, *, view, cursor, wait_seconds, deadline):
        self.asked.append((cursor, wait_seconds))
        if isinstance(answer := self.pages.pop(0), BaseException):
            raise answer
        return answer.model_copy(update={"next_cursor": f"c{len(self.asked)}"})

    def manifest(self, ids, include, **options):
        entry = ManifestEntry.model_construct(state=self.manifests.pop(0))
        return ManifestPage(entries=[entry], unavailable_ids=[], next_cursor=None)

    def watch(self, *arguments, **options):
        return watch(self, IDS, *arguments, sleep=self.slept.append, **options)


def test_old_revisions_lose_equal_ones_win_and_removals_count_for_nothing():
    script = Script(
        page(change("a", 2, "running"), change("b", 1, "running"), change("c", 1, "failed")),
        page(change("a", 2, "completed"), change("b", 2, "removed"), change("c", 2, "removed")),
        page(change("a", 1, "running"), change("b", 1, "running"), batch="completed"),
    )
    result = script.watch()
    assert (result.episodes, result.succeeded) == ({"completed": 1}, True)


def test_it_waits_for_the_last_page_and_for_episodes_that_outlive_their_batch():
    script = Script(
        page(change("a", 1, "failed"), batch="failed", more=True),
        page(change("b", 1, "running"), batch="failed"),
        page(change("b", 2, "completed"), batch="failed"),
    )
    result = script.watch()
    assert (result.episodes, result.succeeded) == ({"failed": 1, "completed": 1}, False)
    assert script.asked == [(None, 0), ("c1", 0), ("c2", 25)]


def test_a_feed_that_never_holds_is_polled_ever_more_slowly_and_guidance_is_kept():
    same = change("a", 1, "running")
    script = Script(
        *[page(same)] * 9,
        page(change("a", 2, "running"), poll=20),
        page(),
        page(change("a", 3, "completed"), batch="completed"),
    )
    script.watch()
    assert script.slept == pytest.approx([0.25, 0.5, 1, 2, 4, 8, 8, 8, 20, 0.25], rel=0.5)
    assert script.slept[8] >= 20


def test_an_outage_in_mid_watch_is_waited_out_but_a_wrong_address_is_not():
    down, notices = errors.UnreachableError("Down."), []
    script = Script(page(), down, down, page(batch="completed"))
    assert script.watch(on_notice=notices.append).succeeded
    assert notices == ["Down. Still watching."] * 2
    with pytest.raises(errors.UnreachableError):
        Script(down).watch()


def test_a_pause_that_would_pass_the_deadline_is_not_taken():
    script = Script(page(poll=3600), page(poll=3600))
    with pytest.raises(errors.DeadlineError):
        script.watch(timeout=600)
    assert script.slept == []


@pytest.mark.parametrize(("last", "unavailable"), [("ready", False), ("unavailable", True)])
def test_until_evidence_waits_for_sealing_and_for_the_manifest(last, unavailable):
    script = Script(
        page(change("a", 1, "completed", "pending"), batch="completed"),
        page(batch="completed"),
        page(change("a", 1, "completed", "sealed"), batch="completed"),
        page(batch="completed"),
        manifests=["ready", "pending", last],
    )
    result = script.watch(until="evidence", include=["replay"])
    assert (script.pages, script.manifests) == ([], [])
    assert (result.evidence_unavailable, result.succeeded) == (unavailable, not unavailable)


def test_a_page_reaches_the_checkpoint_only_after_it_was_dealt_with(tmp_path):
    file = tmp_path / "watch.json"

    def output(shown):
        if shown.next_cursor == "c2":
            raise BrokenPipeError

    last = page(change("a", 2, "completed"), batch="completed")
    with pytest.raises(BrokenPipeError):
        Script(page(change("a", 1, "running")), last).watch(output, checkpoint=file)
    assert json.loads(file.read_text())["episodes"]["ereq_a"]["status"] == "running"
    assert file.stat().st_mode & 0o777 == 0o600
    resumed = Script(last)
    assert resumed.watch(checkpoint=file).succeeded
    assert resumed.asked == [("c1", 0)]


def test_checkpoint_writing_grows_with_the_changes_and_not_with_the_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_STALE_SECONDS", 1e9)
    written = []
    monkeypatch.setattr(
        checkpoints, "write_atomically", lambda path, text, mode: written.append(text)
    )
    snapshot = page(*(change(n, 1, "running") for n in range(1000)))
    changes = [page(change(n, 2, "completed")) for n in range(1000)]
    Script(snapshot, *changes, page(batch="completed")).watch(checkpoint=tmp_path / "watch.json")
    assert len(written) == 22
    assert '"running"' not in written[-1]


@pytest.mark.parametrize("keep", [0, 5, 90])
def test_a_torn_checkpoint_is_replaced_by_a_new_snapshot(tmp_path, keep):
    file, notices = tmp_path / "watch.json", []
    Script(page(batch="completed")).watch(checkpoint=file)
    whole = file.read_bytes()
    file.write_bytes(whole[:keep])
    Script(page(batch="completed")).watch(checkpoint=file, on_notice=notices.append)
    assert file.read_bytes() == whole
    assert "is damaged" in notices[0]


def test_another_selections_checkpoint_or_another_file_is_left_alone_until_reset(tmp_path):
    file = tmp_path / "watch.json"
    file.write_text('{"roster": []}')
    with pytest.raises(InputError, match="not a checkpoint"):
        Script().watch(checkpoint=file)
    assert file.read_text() == '{"roster": []}'
    Script(page(batch="completed")).watch(checkpoint=file, reset=True)
    with pytest.raises(InputError, match="different `view`"):
        Script().watch(checkpoint=file, view="results")


@pytest.mark.parametrize("status", [404, 409, 410])
def test_a_feed_that_cannot_go_on_stops_unless_asked_to_renew(remote, proxy, local, status):
    batch = local.submit(plans(2))
    proxy.on("cursor=", respond(status), times=2)
    with pytest.raises(FeedRestartError):
        watch(remote, [batch.id])
    result = watch(remote, [batch.id], lambda page: local.work(), renew=True)
    assert result.episodes == {"completed": 2}
    asked = ["cursor" in request.query for request in proxy.seen]
    assert asked == [False, True, False, True, False]


def test_renewal_forgets_episodes_that_vanished_and_gives_up_in_the_end():
    expired = errors.CursorExpiredError("Expired.")
    script = Script(page(change("gone", 1, "running")), expired, page(batch="completed"))
    assert script.watch(renew=True).episodes == {}
    with pytest.raises(FeedRestartError):
        Script(*[page(), expired] * 4).watch(renew=True)


def test_a_server_that_asks_for_no_pause_is_not_hammered(remote, proxy, local):
    ids = [local.submit(plans(1)).id]
    idle = remote.changes(ids).model_copy(update={"entries": [], "poll_after_seconds": 0})
    proxy.on("/changes", respond(200, idle.model_dump_json().encode()), ALWAYS)
    with pytest.raises(errors.DeadlineError):
        watch(remote, ids, timeout=1)
    assert len(proxy.seen) < 8


def test_more_than_fifty_batches_are_watched_and_resumed(remote, proxy, local, tmp_path):
    ids = [local.submit(plans(1)).id for _ in range(53)]
    proxy.on("/changes", edit_json(lambda page: page.update(poll_after_seconds=0)), ALWAYS)
    with working(local):
        assert watch(remote, ids, checkpoint=tmp_path / "w").episodes == {"completed": 53}
    entries = []
    result = watch(
        remote, ids, lambda page: entries.extend(page.entries), checkpoint=tmp_path / "w"
    )
    assert (result.episodes, entries) == ({"completed": 53}, [])


def test_bad_selections_are_refused(local):
    batch = played(local, 1)
    with pytest.raises(InputError, match="Only batches"):
        watch(local, [batch.episodes[0].id])
    with pytest.raises(InputError, match="needs --include"):
        watch(local, [batch.id], until="evidence")
