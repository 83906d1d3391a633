"""A kill, a full disk and a second command, met by real processes in a real lab."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from filmroom.platform.remote import save_token
from filmroom.server import Host
from tests.executors.processes import family, is_alive, until
from tests.platform.toy import played

pytestmark = pytest.mark.slow

EPISODES = 6


def rows(lab):
    return [lab.sql(f"FROM {table} ORDER BY ALL") for table in ("seats", "events", "positions")]


@pytest.fixture(scope="module")
def source(open_lab, tmp_path_factory):
    """A lab with one eval, its batch, and a copy of its evidence."""
    lab = open_lab(tmp_path_factory.mktemp("source") / "lab")
    [batch] = lab.run_eval("starter", episodes=EPISODES, seed=1).batch_ids
    return lab, batch, shutil.copytree(lab.root / ".filmroom/evidence", lab.root.parent / "copy")


def one_worker(lab):
    settings = lab.root / "filmroom.toml"
    settings.write_text("workers = 1\n" + settings.read_text().removeprefix("workers = 1\n"))
    return "--lab", lab.root


def test_a_full_disk_stops_an_import_and_loses_nothing(source, lab, spawn):
    whole, _, folder = source
    lab.import_episodes(min(folder.iterdir()))
    before, parts = rows(lab), set((lab.root / ".filmroom/warehouse/parts").iterdir())
    # Evidence that is already in place is not copied, so the second import fails on its tables.
    placed = lab.root / ".filmroom/evidence" / max(folder.iterdir()).name
    shutil.copytree(max(folder.iterdir()), placed)
    for path in (folder, placed):
        with spawn("filmroom", "import", path, *one_worker(lab), largest_file=5000) as it:
            error = it.communicate()[1]
        assert (it.returncode, error.count("\n")) == (1, 1)
        assert "File too large" in error and "run it again" in error
        assert rows(lab) == before
        assert set((lab.root / ".filmroom/warehouse/parts").iterdir()) == parts
    assert lab.import_episodes(folder).imported == EPISODES - 1
    assert rows(lab) == rows(whole)


def test_a_kill_during_an_import_loses_nothing(source, lab, spawn):
    whole, _, folder = source
    with spawn("filmroom", "import", folder, *one_worker(lab)) as process:
        until(lambda: any((lab.root / ".filmroom/evidence").glob(".ereq_*")))
        started = family(process.pid)
    assert process.returncode == -signal.SIGKILL
    until(lambda: not any(map(is_alive, started)))
    assert lab.import_episodes(folder).imported == EPISODES
    assert rows(lab) == rows(whole)
    assert len(list((lab.root / ".filmroom/evidence").iterdir())) == EPISODES


@pytest.mark.parametrize("origin", ["disk", "server"])
def test_two_imports_at_once_bring_each_episode_once(source, lab, open_lab, origin):
    whole, batch, folder = source
    with Host(whole.local_platform) as host, ThreadPoolExecutor(2) as threads:
        save_token(host.url, whole.local_platform.tokens.create("me"))
        wanted, server = (folder, None) if origin == "disk" else (batch, host.url)
        labs = [lab, open_lab(lab.root)]
        reports = list(threads.map(lambda it: it.import_episodes(wanted, server=server), labs))
    assert sorted((r.imported, r.duplicates) for r in reports) == [(0, EPISODES), (EPISODES, 0)]
    assert rows(lab) == rows(whole)


@pytest.mark.parametrize("padding", [0, 100_000], ids=["in the receipts", "in a file"])
def test_a_full_disk_stops_a_download_that_then_resumes(
    filmroom, spawn, server, local, tmp_path, padding
):
    batch = played(local, 20, config={"padding": padding})
    download = ("xp-request", "download", batch.id, "--include", "replay", "-d", "d", *server)
    with spawn("filmroom", *download, largest_file=3000) as process:
        error = process.communicate()[1]
    assert (process.returncode, error.count("\n"), "File too large" in error) == (1, 1, True)
    assert filmroom(*download).code == 0
    files = [path.read_bytes() for path in (tmp_path / "d").glob("*/replay")]
    assert files == [b"\x00\xffreplay" + bytes(padding)] * 20
    assert not (tmp_path / "d" / ".partial").exists()


def test_a_worker_killed_mid_batch_loses_and_doubles_nothing(lab, spawn):
    platform, options = lab.local_platform, one_worker(lab)
    body = {"roster": [{"player": {"policy_ref": "starter"}}] * 8, "num_episodes": 24}
    with ExitStack() as stack:
        doomed = stack.enter_context(spawn("filmroom", "worker", *options))
        batch = platform.create_batch(body).id
        until(lambda: platform.batch(batch).completed_count)
        started = family(doomed.pid)
        doomed.kill()
        doomed.wait()
        before = platform.batch(batch)
        other = stack.enter_context(spawn("filmroom", "worker", "--until-empty", *options))
        said = other.communicate(timeout=300)[0]
    assert f"played here: {24 - before.completed_count}." in said
    assert platform.batch(batch).completed_count == 24
    assert len(list((lab.root / ".filmroom/store/objects").glob("*/*/replay"))) == 24
    assert len(started) == 2 and not any(map(is_alive, started))
