import gzip
import json
import zlib
from itertools import islice

import pytest

from filmroom.errors import FilmroomError, InputError
from filmroom.evidence import collect as collecting
from filmroom.evidence import unpack
from filmroom.evidence.collect import collect
from filmroom.evidence.download import Downloader
from filmroom.evidence.index import write_index
from filmroom.evidence.logs import own_seats
from filmroom.evidence.selection import episode_pages, league_episodes
from filmroom.platform.errors import PlatformError
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.logs import as_log
from tests.platform.proxy import ALWAYS, edit_entries, edit_json, respond
from tests.platform.toy import plans, played


@pytest.fixture(autouse=True)
def _no_replica_lag(monkeypatch):
    monkeypatch.setattr(collecting, "_REPLICA_LAG_SECONDS", 0)


def contents(folder):
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return {str(name): path.read_bytes() for name, path in files.items()}


@pytest.mark.parametrize("where", ["local", "remote"])
def test_episodes_are_delivered_as_they_finish_and_match_an_export(request, local, tmp_path, where):
    done, later = played(local, 12), local.submit(plans(1, config={"fail": True}))
    waves = []

    def on_episodes(folders):
        waves.append(len(folders))
        local.work()

    ids = [done.id, later.id, "xreq_unknown"]
    result = collect(request.getfixturevalue(where), ids, tmp_path / "in", on_episodes, timeout=60)
    assert (waves, result.missing) == ([12, 1], {"xreq_unknown": "it is unknown or private"})
    exported = local.export(done.id, tmp_path / "out") + local.export(later.id, tmp_path / "out")
    assert {folder.name for folder in result.folders} == {folder.name for folder in exported}
    for folder in result.folders:
        ours, theirs = contents(folder), contents(tmp_path / "out" / folder.name)
        rows = [json.loads(files.pop("episode.json")) for files in (ours, theirs)]
        assert ours == theirs
        assert rows[0] == rows[1] | {"replay_url": None}


def test_an_expired_cursor_costs_no_episode_and_repeats_none(remote, proxy, local, tmp_path):
    ids = [played(local, 2).id, local.submit(plans(1)).id]
    proxy.on("cursor=", respond(410))
    notices = []
    result = collect(remote, ids, tmp_path, lambda folders: local.work(), on_notice=notices.append)
    assert len(result.folders) == len(set(result.folders)) == 3
    assert notices[0].startswith("Taking a new snapshot")


def test_episodes_by_id_are_taken_as_they_stand_and_known_ones_are_skipped(local, tmp_path):
    had, new = (row.id for row in played(local).episodes)
    waiting = local.batch(local.submit(plans(1)).id).episodes[0].id
    result = collect(local, [had, new, waiting], tmp_path / "in", skip={had})
    assert [folder.name for folder in result.folders] == [new]
    assert result.missing == {waiting: "it is pending"}


def test_a_file_that_was_late_is_picked_up_at_the_end(remote, proxy, local, tmp_path):
    proxy.on("/download-manifest", edit_entries(lambda entry: entry.update(state="pending")))
    result = collect(remote, [played(local).id], tmp_path / "in")
    assert (len(result.folders), result.missing) == (2, {})


def test_an_episode_whose_file_failed_is_reported_and_not_delivered(remote, proxy, local, tmp_path):
    batch = played(local)
    broken = batch.episodes[0].id
    proxy.on(f"/{broken}/replay", respond(500), ALWAYS)
    result = collect(remote, [batch.id], tmp_path / "in")
    assert [folder.name for folder in result.folders] == [batch.episodes[1].id]
    assert result.missing == {broken: "Gave up on storage: HTTP 500."}


def test_a_servers_episode_id_cannot_leave_the_folder(local, tmp_path):
    row = played(local, 1).episodes[0]
    with pytest.raises(FilmroomError, match="not safe"):
        unpack.unpack(EpisodeRow(**dict(row) | {"id": "../x"}), [], tmp_path, tmp_path / "in")


LONG = bytes(range(256)) * 12_000


@pytest.mark.parametrize(
    ("stored", "encoding"),
    [
        (gzip.compress(LONG), "gzip"),
        (gzip.compress(LONG[:9]) + gzip.compress(LONG[9:]), "gzip"),
        (zlib.compress(LONG), "deflate"),
    ],
    ids=["gzip", "two members", "zlib"],
)
def test_stored_compression_is_undone_on_request(tmp_path, stored, encoding):
    (tmp_path / "in").write_bytes(stored)
    unpack.decode(tmp_path / "in", encoding, tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == LONG


@pytest.mark.parametrize(
    ("stored", "encoding", "cause"),
    [
        (gzip.compress(b"abc")[:-4], "gzip", "ends too soon"),
        (gzip.compress(LONG), "gzip", "larger than the limit of 1 MiB"),
        (b"plain", "br", "cannot decode"),
    ],
    ids=["cut", "too large", "unknown"],
)
def test_what_cannot_be_decoded_leaves_nothing(tmp_path, monkeypatch, stored, encoding, cause):
    monkeypatch.setattr(unpack, "MAX_DECODED_BYTES", 2**20)
    (tmp_path / "in").write_bytes(stored)
    with pytest.raises(FilmroomError, match=cause):
        unpack.decode(tmp_path / "in", encoding, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_index_grows_across_runs_and_keeps_text_as_text(remote, local, tmp_path):
    ids = [played(local, 1).id]
    entries = remote.episodes(ids, view="results").entries
    entries[0].participants[1].policy_name = '"><script>alert(1)</script>'
    for category in ("player_logs", "replay", "replay"):
        with Downloader(remote, tmp_path / "in", [category]) as downloader:
            page = write_index(tmp_path / "in", entries, downloader.fetch(ids).files).read_text()
    line = json.loads((tmp_path / "in" / "evidence-index.jsonl").read_text())
    assert [(file["category"], file["seat"]) for file in line["files"]] == [
        ("replay", None),
        ("player_logs", 0),
    ]
    assert f'<td>0<td>mine:v1<td>1<td><a href="./{line["files"][1]["path"]}">' in page
    assert "<script>alert" not in page and line["replay_url"] is None


def test_more_than_fifty_ids_page_by_cursor_from_any_point(remote, local):
    ids = [row.id for row in played(local, 120).episodes]
    seen, cursor = [], None
    while cursor or not seen:
        page = next(episode_pages(remote, ids, limit=30, cursor=cursor))
        seen, cursor = seen + [entry.id for entry in page.entries], page.next_cursor
    assert sorted(seen) == sorted(ids)
    with pytest.raises(InputError, match="not from these ids"):
        next(episode_pages(remote, ids, cursor="9:"))


def test_pages_that_never_advance_are_refused(remote, proxy, local):
    proxy.on("/", edit_json(lambda page: page.update(next_cursor="c0")), ALWAYS)
    with pytest.raises(PlatformError, match="same cursor twice"):
        list(episode_pages(remote, [played(local).id]))


def test_league_episodes_are_read_only_as_far_as_needed(remote, proxy, local):
    played(local, 130, round_id="round_1")
    assert len(list(league_episodes(remote, policy="mine"))) == 130
    assert len(list(islice(league_episodes(remote, round_id="round_1"), 100))) == 100
    assert len(proxy.requests("/rounds/")) == 1
    with pytest.raises(InputError, match="never both"):
        next(league_episodes(remote, policy="mine", round_id="round_1"))


def test_own_seats_follow_from_ownership_and_not_from_memberships(remote, proxy, local):
    row = played(local, 1, ["mine", "theirs", "mine"], variant="trio").episodes[0]
    assert own_seats(remote, row.id) == [0, 2]
    assert proxy.requests("membership") == []


def test_a_log_sent_as_a_bytes_literal_is_read_as_the_log():
    assert as_log(rb"b'one\ntwo\xc3\xa9'") == "one\ntwoé".encode()
    assert as_log(b"b'it began so' and went on") == b"b'it began so' and went on"
