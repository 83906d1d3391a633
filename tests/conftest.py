"""Fixtures for the whole suite, which never leaves loopback."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock

from filmroom import Lab
from filmroom.cli.app import main
from filmroom.executors.pool import ProcessPool

SHARED = Path(__file__).resolve().parents[2] / "shared"
OTHER_PROGRAMS = {"browser", "coworld", "postgres", "ray", "s3"}  # as fixtures or parameters
SLOWEST = {"docs", "agent", "executors", "hosted", "loop"}


def require(present, reason):
    """Skips a test that cannot run on this machine. In CI everything must be there."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference episodes and data beside the checkout."""
    require(SHARED.is_dir(), "needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def _offline(tmp_path_factory):
    """Keeps tests, and the commands they start, away from the user's files and public hosts."""
    scratch = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FILMROOM_LAB", raising=False)
        patch.setenv("XDG_CACHE_HOME", str(scratch / "cache"))
        patch.setenv("SOFTMAX_CONFIG_DIR", str(scratch / "softmax"))
        # With this set, the map is read from disk or not at all; it is never downloaded.
        patch.setenv("FILMROOM_CREWRIFT_DATA", str(SHARED / "crewrift" / "map"))
        yield


def pytest_configure():
    # A background job ignores Ctrl-C, and would hand that down to the commands that tests stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)  # before pytest selects by marks
def pytest_collection_modifyitems(items):
    """Marks the tests that start another program as slow, and puts the slowest files first."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        names = {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}
        if names & OTHER_PROGRAMS:
            item.add_marker(pytest.mark.slow)
    # Then no core waits for a long file at the end.
    items.sort(key=lambda item: item.path.parent.name not in SLOWEST)


@pytest.fixture
def no_report(monkeypatch):
    """For tests of the loop that do not read its report, which takes seconds to draw."""
    monkeypatch.setattr(Lab, "report", lambda lab, **scope: lab.root)


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command in this process, where a traceback would be an exception."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["filmroom", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def pool(_offline):
    """Workers that have already loaded the kernel, which takes each new one a second or two."""
    workers = ProcessPool(2)
    yield workers
    workers.close()


@pytest.fixture(scope="session")
def open_lab(pool):
    """Opens a lab, made first if need be, on the shared workers."""

    def opened(folder):
        if not (folder / "filmroom.toml").exists():
            Lab.init(folder).close()
        lab = Lab(folder)
        lab._parts.pool = pool
        return lab

    return opened


@pytest.fixture
def lab(open_lab, tmp_path):
    """A new starter lab."""
    opened = open_lab(tmp_path / "lab")
    yield opened
    opened._parts.cleanup.close()


@pytest.fixture(scope="session")
def common_lab(open_lab, tmp_path_factory):
    """Opens a lab that the first test process to ask fills for all of them."""
    own = tmp_path_factory.getbasetemp()
    common = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def opened(name, fill):
        with FileLock(common / f"{name}.lock"):
            lab = open_lab(common / name / "lab")
            if not (done := common / name / "filled").exists():
                fill(lab)
                done.touch()
        return lab

    return opened


@pytest.fixture(scope="session")
def real_lab(common_lab, shared):
    """A lab with the 50 reference episodes in it. Do not change it."""
    opened = common_lab("real", lambda lab: lab.import_episodes(shared / "crewrift" / "episodes"))
    assert opened.sql("FROM episodes").num_rows == 50
    return opened


@pytest.fixture(scope="session")
def local_lab(common_lab):
    """A lab with 60 matched episodes each of starter, traced, and sleuth. Do not change it."""

    def fill(lab):
        lab.run_eval("starter", "sleuth", episodes=60, seed=1, trace=1)
        lab.turning_points("starter")  # stores the win model, so that no test has to

    return common_lab("local", fill)


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium, which may reach no host."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=program, args=[offline, "--disable-quic"]
        )
        yield launched
        launched.close()
