import gzip
import hashlib
import json
import threading

import pytest

from filmroom.errors import FilmroomError
from filmroom.evidence.download import Downloader
from filmroom.platform.errors import UnreachableError
from filmroom.wire.artifacts import CATEGORIES
from tests.platform import proxy as faults
from tests.platform.proxy import ALWAYS, edit_entries, respond
from tests.platform.toy import plans, played

MANIFEST, STORAGE = "/download-manifest", "/storage/"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "evidence"


@pytest.fixture
def download(remote, folder):
    def run(*ids, include=("replay",), **options):
        with Downloader(remote, folder, include, **options) as downloader:
            return downloader.fetch(ids)

    return run


def receipts(folder):
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]


def states(download):
    return sorted(file.receipt.state for file in download.files)


def as_hosted(entry):
    """The hosted service gives no hash."""
    entry.pop("sha256", None)


def test_every_file_gets_a_true_receipt_without_an_address(download, local, folder):
    result = download(played(local).id, "xreq_unknown", include=CATEGORIES)
    assert states(result) == ["completed"] * 10 + ["not_produced"] * 4
    assert (result.complete, result.unavailable_ids) == (False, ["xreq_unknown"])
    lines = receipts(folder)
    assert lines[0] == {"kind": "selector", "id": "xreq_unknown", "state": "unavailable"}
    for line in (line for line in lines if line["state"] == "completed"):
        name = hashlib.sha256(f"{line['artifact_id']}:{line['version']}".encode()).hexdigest()
        file = folder / name / line["filename"]
        assert file == folder / line["path"] and file.stat().st_mode & 0o777 == 0o600
        assert hashlib.sha256(file.read_bytes()).hexdigest() == line["sha256"]
        assert json.loads(file.with_name("download.json").read_text()) == line
    assert "http" not in json.dumps(lines).replace("http_status", "")


def test_a_rerun_fetches_only_what_is_new_or_damaged(download, local, proxy, folder):
    proxy.on(MANIFEST, edit_entries(as_hosted), ALWAYS)
    done, waiting = played(local, 4), local.submit(plans(1))
    first = download(done.id, waiting.id)
    assert states(first) == ["completed"] * 4 + ["pending"]
    files = [folder / file.receipt.path for file in first.files if file.receipt.path]
    sound = files[0].read_bytes()
    files[0].write_bytes(bytes(len(sound)))
    files[1].unlink()
    local.work()
    assert download(done.id, waiting.id).complete
    assert files[0].read_bytes() == files[1].read_bytes() == sound
    assert (len(proxy.requests(STORAGE)), len(receipts(folder))) == (4 + 3, 5 + 1)


def test_damaged_receipts_are_mended_from_each_other(download, local, proxy, folder):
    proxy.on(MANIFEST, edit_entries(as_hosted), ALWAYS)
    batch = played(local, 3)
    download(batch.id)
    before = receipts(folder)
    beside = (folder / before[0]["path"]).with_name("download.json")
    beside.write_bytes(beside.read_bytes()[:40])
    beside.with_name("tmpab12cd_4").write_text("left by a killed official CLI")
    log = folder / "manifest.jsonl"
    log.write_bytes(log.read_bytes()[:-40])
    assert download(batch.id).complete
    assert (receipts(folder), json.loads(beside.read_text())) == (before, before[0])
    assert sorted(path.name for path in beside.parent.iterdir()) == ["download.json", "replay"]
    assert len(proxy.requests(STORAGE)) == 3


@pytest.mark.slow
def test_a_slow_file_does_not_hold_up_the_next_page(download, local, proxy):
    overtaken = threading.Event()

    def wait_for_the_rest(exchange):
        overtaken.wait(60)
        faults.forward(exchange)

    def on_progress(done, known):
        if done == 7 * 31 - 1:
            overtaken.set()

    proxy.on(STORAGE, wait_for_the_rest)
    batch = played(local, 31)
    result = download(batch.id, include=CATEGORIES, on_progress=on_progress)
    assert result.complete and len(proxy.requests(MANIFEST)) == 2
    assert result.files[-1].receipt.episode_request_id == batch.episodes[0].id


def test_a_large_file_that_is_cut_goes_on_from_where_it_stopped(download, local, proxy):
    proxy.on(STORAGE, faults.cut_at(0.9))
    assert download(played(local, 1, config={"padding": 999_992}).id).complete
    ranges = [request.headers.get("range") for request in proxy.requests(STORAGE)]
    assert ranges == [None, "bytes=900000-"]


def test_a_failed_file_is_resumed_by_the_next_run(download, local, proxy, folder):
    batch = played(local, 1, config={"padding": 999_992})
    proxy.on(STORAGE, faults.cut_at(0.5))
    proxy.on(STORAGE, respond(503), times=5)
    [file] = download(batch.id).files
    assert (file.receipt.state, file.receipt.http_status) == ("failed", 503)
    assert download(batch.id).complete
    assert proxy.requests(STORAGE)[-1].headers["range"] == "bytes=500000-"
    assert not (folder / ".partial").exists()


def test_an_outage_of_storage_is_not_waited_out_file_by_file(download, local, proxy, pauses):
    proxy.on(STORAGE, faults.reset, ALWAYS)
    assert states(download(played(local, 30).id, concurrency=1)) == ["failed"] * 30
    assert len(pauses) == 4 * 4


@pytest.mark.slow
def test_what_was_listed_before_the_manifest_failed_is_kept(download, local, proxy, folder):
    proxy.on(MANIFEST, respond(500), ALWAYS, after=1)
    with pytest.raises(UnreachableError):
        download(played(local, 30).id, include=CATEGORIES)
    assert len(receipts(folder)) == 200


@pytest.mark.parametrize(
    ("expiries", "state"), [(1, "completed"), (2, "completed"), (ALWAYS, "failed")]
)
def test_an_expired_address_is_refreshed_a_few_times(download, local, proxy, expiries, state):
    proxy.on(STORAGE, respond(403), expiries)
    assert states(download(played(local, 1).id)) == [state]


@pytest.mark.slow
def test_many_expired_addresses_are_refreshed_fifty_ids_at_a_time(download, local, proxy):
    proxy.on(STORAGE, respond(403), times=120)
    assert states(download(played(local, 120).id)) == ["completed"] * 120
    assert [len(request.query["ids"]) for request in proxy.requests(MANIFEST)] == [1, 50, 50, 20]


def md5_tagged(content):
    """Edits an entry as S3 would tag it, and lets storage ignore the tag."""

    def tag(entry):
        as_hosted(entry)
        entry["etag"] = f'"{hashlib.md5(content).hexdigest()}"'

    return edit_entries(tag)


@pytest.mark.parametrize("check", ["sha256", "md5", "size"])
def test_wrong_bytes_are_fetched_again(download, local, proxy, folder, check):
    batch = played(local, 1)
    right = local.artifact(batch.episodes[0].id, "replay")
    if check != "sha256":
        proxy.on(MANIFEST, md5_tagged(right) if check == "md5" else edit_entries(as_hosted))
    proxy.on(STORAGE, respond(200, bytes(len(right) + (check == "size"))))
    proxy.on(STORAGE, respond(200, right))
    [file] = download(batch.id).files
    assert (folder / file.receipt.path).read_bytes() == right


def test_bytes_that_stay_wrong_fail_and_leave_nothing(download, local, proxy, folder):
    proxy.on(STORAGE, faults.edit_body(lambda body: bytes(len(body))), ALWAYS)
    assert states(download(played(local, 1).id)) == ["failed"]
    assert {path.name for path in folder.iterdir()} <= {"manifest.jsonl", ".lock"}


def test_tags_that_only_look_like_hashes_cost_one_more_reading(download, local, proxy):
    proxy.on(MANIFEST, md5_tagged(b"something else"))
    proxy.on(STORAGE, respond(200, b"\x00\xffreplay"), ALWAYS)
    assert download(played(local, 5).id, concurrency=1).complete
    assert len(proxy.requests(STORAGE)) == 6


def test_stored_compression_is_kept_and_inline_content_is_written(download, local, proxy, folder):
    packed = gzip.compress(b"the log")

    def edit(entry):
        as_hosted(entry)
        if entry["category"] == "results":
            entry.update(url=None, size=None, etag=None, inline_json={"b": "é", "a": [1, 2]})
        else:
            entry.update(encoding="gzip", size=len(packed))

    proxy.on(MANIFEST, edit_entries(edit))
    proxy.on(STORAGE, respond(200, packed, Content_Encoding="gzip"))
    result = download(played(local, 1).id, include=["results", "game_logs"])
    assert {file.category: (folder / file.receipt.path).read_bytes() for file in result.files} == {
        "results": b'{"a": [1, 2], "b": "\\u00e9"}',
        "game_logs": packed,
    }


@pytest.mark.parametrize(
    "name", ["../../escaped", "{tmp}/escaped", "..", "", "a\\b", "a\0b", "download.json", "x" * 300]
)
def test_a_servers_file_name_cannot_leave_its_folder(download, local, proxy, tmp_path, name):
    rename = faults.edit_json(
        lambda page: page["entries"][0].update(filename=name.format(tmp=tmp_path))
    )
    proxy.on(MANIFEST, rename)
    assert states(download(played(local).id)) == ["completed", "failed"]
    assert {path.name for path in tmp_path.iterdir()} == {"platform", "evidence"}


def test_one_download_at_a_time_holds_a_folder(download, local, folder):
    with Downloader(local, folder, ["replay"]), pytest.raises(FilmroomError, match="Another"):
        download("xreq_a")


def test_a_disk_error_in_a_transfer_reaches_the_caller(download, local, folder):
    folder.mkdir()
    (folder / ".partial").write_text("in the way")
    with pytest.raises(FileExistsError):
        download(played(local, 9).id)
