"""Ray: where it listens, what it ships to a cluster, and that it changes no result."""

import ipaddress
import secrets
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from filmroom import Lab
from filmroom.executors.protocol import ExecutorError
from filmroom.executors.ray_executor import RayExecutor
from tests.executors.fixtures import local_ray
from tests.executors.jobs import Rewrite, act, kill_parent, rewrite
from tests.executors.processes import family

pytestmark = pytest.mark.slow

HEAD = """
import pathlib, sys
from filmroom.executors.ray_driver import start_private

print(start_private(2, pathlib.Path(sys.argv[1])).address_info["gcs_address"], flush=True)
sys.stdin.read()
sys.modules["ray"].shutdown()
"""


@pytest.fixture(scope="module")
def address(request):
    """A cluster of one node, on loopback. It and its clients share a token made for the test."""
    local_ray()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        command = [sys.executable, "-c", HEAD, scratch]
        with subprocess.Popen(command, cwd=request.config.rootpath, **pipes) as head:
            found = head.stdout.readline().strip()
            assert found.startswith("127.0.0.1:")
            yield found


@pytest.fixture(scope="module")
def cluster(address):
    with closing(RayExecutor(address)) as joined:
        yield joined


def addresses_of(pids):
    """Both ends of every network socket that these processes hold."""
    held = set()
    for link in (link for pid in pids for link in Path(f"/proc/{pid}").glob("fd/*")):
        with suppress(OSError):
            held.add(str(link.readlink()))
    for table in Path("/proc/net").glob("[tu][cd]p*"):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if f"socket:[{row[9]}]" in held:
                for end in row[1 : 2 if row[2].endswith(":0000") else 3]:
                    words = struct.iter_unpack(">I", bytes.fromhex(end.partition(":")[0]))
                    found = ipaddress.ip_address(b"".join(struct.pack("=I", *w) for w in words))
                    yield getattr(found, "ipv4_mapped", None) or found


def test_a_private_ray_stays_on_loopback():
    ray = local_ray()
    assert list(ray.map(act, [1])) == [(0, 1)]
    addresses = list(addresses_of(family(ray._driver.process.pid)))
    assert len(addresses) > 5
    assert {str(address) for address in addresses if not address.is_loopback} == set()


def test_a_job_whose_ray_worker_is_lost_is_lost_and_the_rest_go_on():
    [(_, failure)] = local_ray().map(kill_parent, [None])
    assert failure.lost
    assert list(local_ray().map(act, [1])) == [(0, 1)]


def test_a_cluster_that_is_not_there_is_named_at_once():
    local_ray()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ExecutorError, match=f"Ray at {address}: Connection refused"):
            list(RayExecutor(address).map(act, [1]))


def test_a_jobs_files_go_to_the_cluster_and_come_back_even_if_it_dies(cluster, tmp_path):
    folders = [tmp_path / "lives", tmp_path / "dies"]
    for folder in folders:
        folder.mkdir()
        (folder / "old").write_text("text")
    results = dict(cluster.map(rewrite, [Rewrite(folders[0]), Rewrite(folders[1], dies=True)]))
    assert results[0][:2] == (folders[0], f"in {folders[0]}")
    assert b"/filmroom-job-" in results[0][2]  # it worked on a copy
    assert (results[1].lost, cluster.workers) == (True, 2)
    for folder in folders:
        assert ((folder / "new" / "é").read_text(), (folder / "old").exists()) == ("TEXT", False)


def contents(lab):
    """Every episode's files by its seed and its policies, and the warehouse's tables."""
    found, keys = {}, "(SELECT episode_id, seed, arm FROM episodes)"
    for row in lab.sql(f"FROM {keys}").to_pylist():
        folder = lab.root / ".filmroom" / "evidence" / row["episode_id"]
        for path in folder.rglob("*"):
            if path.is_file() and path.name != "episode.json":  # that holds ids and times
                found[row["seed"], row["arm"], str(path.relative_to(folder))] = path.read_bytes()
    for table in ("seats", "events", "positions", "trace_positions"):
        rows = f"SELECT * EXCLUDE episode_id FROM {table} JOIN {keys} USING (episode_id)"
        found[table] = lab.sql(f"{rows} ORDER BY ALL")
    return found


def test_the_same_seeds_give_the_same_bytes_everywhere(address, open_lab, postgres, s3, tmp_path):
    def played(lab):
        lab.run_eval("starter", "sleuth", episodes=3, seed=5, trace=1)
        return contents(lab)

    expected = played(open_lab(tmp_path / "pool"))
    assert sum(key[2] == "replay" for key in expected) == 6
    assert len(expected["trace_positions"])

    on_ray = open_lab(tmp_path / "ray")
    on_ray._parts.pool = local_ray()
    assert played(on_ray) == expected

    Lab.init(tmp_path / "cluster").close()
    settings = tmp_path / "cluster" / "filmroom.toml"
    chosen = f'executor = "ray:{address}"\nstore = "{postgres}"\nobjects = "{s3}"\n'
    settings.write_text(chosen + settings.read_text())
    with Lab(settings.parent) as lab:
        assert played(lab) == expected
    assert not list((lab.root / ".filmroom" / "store").rglob("replay"))


def test_a_cluster_imports_files_from_this_disk(cluster, open_lab, shared, tmp_path):
    sources = sorted((shared / "crewrift" / "episodes").glob("sim-*"))[:2]
    (broken := tmp_path / "broken").mkdir()
    (broken / "results.json").write_text("{")
    here, there = open_lab(tmp_path / "here"), open_lab(tmp_path / "there")
    there._parts.pool = cluster
    report = there.import_episodes(*sources, broken)
    assert report == here.import_episodes(*sources, broken)
    assert (report.imported, [skipped.path for skipped in report.skipped]) == (2, [str(broken)])
    query = "FROM events ORDER BY ALL"
    assert there.sql(query) == here.sql(query)
    assert there.import_episodes(*sources).duplicates == 2
