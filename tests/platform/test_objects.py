"""The guarantees of `Objects`, on disk and in S3."""

import hashlib
import os
import random
import traceback
from contextlib import closing

import httpx2
import pytest

from filmroom.errors import InputError
from filmroom.evidence.download import Downloader
from filmroom.platform.errors import NotFoundError, PlatformError
from filmroom.platform.local.bucket import BucketObjects
from filmroom.platform.local.objects import DiskObjects
from filmroom.platform.remote import RemotePlatform
from filmroom.server import Host
from tests.platform.services import S3_KEYS, free_port
from tests.platform.toy import open_platform, played

FILES = {"replay": random.Random(1).randbytes(600_000), "logs/é +%.log": b"text", "empty": b""}


@pytest.fixture(params=["disk", "s3"])
def objects(request, tmp_path):
    if request.param == "disk":
        return DiskObjects(tmp_path / "objects")
    return BucketObjects(request.getfixturevalue("s3"), tmp_path / "scratch")


def fill(objects, folder, files=FILES):
    for name, content in files.items():
        (objects.workspace(folder) / name).parent.mkdir(parents=True, exist_ok=True)
        (objects.workspace(folder) / name).write_bytes(content)


def test_what_is_published_is_read_from_any_offset_and_exported(objects, tmp_path):
    fill(objects, "lease/a")
    published = objects.publish("lease/a")
    assert published.sizes == {name: len(content) for name, content in FILES.items()}
    for number, (name, content) in enumerate(FILES.items()):
        key = f"lease/a/{name}"
        for start in (0, 3, len(content)):
            assert b"".join(objects.read(key, start)) == content[start:]
        sha256 = published.digests[name][1] if published.digests else objects.sha256(key)
        assert sha256 == hashlib.sha256(content).hexdigest()
        objects.export([(key, f"{tmp_path}/{number}")])
        assert (tmp_path / str(number)).read_bytes() == content


def test_a_file_of_many_parts_arrives_whole(objects):
    content = random.Random(2).randbytes(11 << 20)
    fill(objects, "lease/a", {"big": content})
    objects.publish("lease/a")
    assert b"".join(objects.read("lease/a/big")) == content


def test_links_and_empty_workspaces_publish_nothing(objects, tmp_path):
    assert objects.publish("lease/a").sizes == {}
    (tmp_path / "private").write_text("the operator's")
    objects.workspace("lease/a").mkdir(parents=True)
    (objects.workspace("lease/a") / "replay").symlink_to(tmp_path / "private")
    assert objects.publish("lease/a").sizes == {}


def test_a_sweep_keeps_what_counted_and_other_leases(objects, tmp_path):
    for folder in ("one/kept", "one/kept2", "one2/other"):
        fill(objects, folder, {"logs/x": b"x"})
        objects.publish(folder)
    fill(objects, "one/unpublished", {"x": b"x"})
    for _ in range(2):
        objects.sweep("one", {"kept"})
    objects.sweep("never", ())
    assert [*objects.read("one/kept/logs/x"), *objects.read("one2/other/logs/x")] == [b"x", b"x"]
    assert not objects.workspace("one/unpublished").exists()
    with pytest.raises(NotFoundError, match="is gone"):
        next(objects.read("one/kept2/logs/x"))
    with pytest.raises(NotFoundError, match="is gone"):
        objects.export([("one/kept2/logs/x", f"{tmp_path}/copy")])


def test_downloads_go_straight_to_presigned_addresses(s3, tmp_path):
    with closing(open_platform(tmp_path / "platform", objects=s3)) as local, Host(local) as host:
        batch = played(local, 2)
        assert not list((tmp_path / "platform" / "workspaces").glob("*/ereq_*"))
        with closing(RemotePlatform(host.url, local.tokens.create("me"))) as remote:
            entries = remote.manifest([batch.id], ["replay", "player_logs"], agents=[0, 1]).entries
            with Downloader(remote, tmp_path / "out", ["replay", "player_logs"]) as downloader:
                download = downloader.fetch([batch.id])
    assert download.complete and len(download.files) == 4
    assert [entry.url is None for entry in entries] == [False, False, True] * 2
    url = httpx2.URL(entries[0].url)
    assert str(url).startswith(os.environ["AWS_ENDPOINT_URL"])
    assert 3600 <= int(url.params["X-Amz-Expires"]) <= 4502
    assert S3_KEYS["AWS_SECRET_ACCESS_KEY"] not in str(url)
    answer = httpx2.get(url, headers={"If-Match": entries[0].etag, "Range": "bytes=2-"})
    assert (answer.status_code, answer.content) == (206, b"replay")  # with the server gone
    assert httpx2.get(url.copy_with(query=None)).status_code == 403


def test_a_bucket_that_cannot_be_used_is_named_and_no_key_is_shown(s3, tmp_path, monkeypatch):
    def refusal(kind, address):
        with pytest.raises(kind) as refused:
            open_platform(tmp_path, objects=address)
        shown = "".join(traceback.format_exception(refused.value))
        assert not any(key in shown for key in S3_KEYS.values())
        return str(refused.value)

    assert "s3://missing: NoSuchBucket" in refusal(PlatformError, "s3://missing")
    assert "s3://BUCKET/PREFIX" in refusal(InputError, f"s3://{':'.join(S3_KEYS.values())}@lab")
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{free_port()}")
    assert f"{s3}: no answer" in refusal(PlatformError, s3)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", S3_KEYS["AWS_ACCESS_KEY_ID"] + "\r")
    assert "AWS_ACCESS_KEY_ID holds a line break" in refusal(InputError, s3)


def test_no_client_is_made_without_keys(s3, tmp_path, monkeypatch):
    """Such a client would ask a metadata address, so the test leaves it no way to exist."""
    monkeypatch.setattr("obstore.store.S3Store", lambda *_, **__: pytest.fail("a client was made"))
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(InputError, match="set AWS_SECRET_ACCESS_KEY"):
        BucketObjects(s3, tmp_path)
