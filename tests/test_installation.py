"""Machines on which filmroom cannot run, or not as usual, are told so."""

import logging
import os
import subprocess
import sys

import pytest

from filmroom._util import system

COMPILE = """
import sys
from filmroom.games.crewrift.kernel import jit
def twice(number):
    return 2 * number
twice.__module__ = __name__ = "filmroom.example"
sys.modules[__name__] = sys.modules["__main__"]
compiled = jit.entry(twice)
print(compiled(4), compiled.stats.cache_path)
"""


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, text=True, capture_output=True)


def test_windows_gets_a_sentence():
    ran = python(
        "-c",
        "import sys; sys.modules.update(fcntl=None, resource=None)\n"
        "from filmroom.cli.app import main\n"
        "sys.platform, sys.argv = 'win32', ['filmroom', 'init', 'lab']; main()",
    )
    assert (ran.returncode, "WSL" in ran.stderr, "Traceback" in ran.stderr) == (1, True, False)


def test_a_lab_on_nfs_is_warned_about(lab, open_lab, tmp_path, monkeypatch, caplog):
    mounts = tmp_path / "mounts"
    mounts.write_text(f"/dev/a / ext4 rw 0 0\nhost:/home {lab.root} nfs4 rw 0 0\n")
    monkeypatch.setattr(system, "_MOUNTS", mounts)
    assert system.network_file_system(tmp_path) is None
    problems = [each.detail for each in open_lab(lab.root).doctor() if each.state == "problem"]
    assert "nfs4" in problems[0] and "nfs4" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("has_own_cache", [True, False])
def test_compiled_code_finds_a_place_named_after_its_source(tmp_path, has_own_cache):
    (script := tmp_path / "compile.py").write_text(COMPILE)
    nowhere = str(script / "under-a-file")
    own = str(tmp_path / "cache") if has_own_cache else nowhere
    first, second = (python(script, NUMBA_CACHE_DIR=nowhere, XDG_CACHE_HOME=own) for _ in range(2))
    assert first.stdout.startswith(f"8 {own}/filmroom/numba/" if has_own_cache else "8 None")
    assert "Compiling the engine" in first.stderr
    assert second.stderr == "" if has_own_cache else "NUMBA_CACHE_DIR" in second.stderr


def warn(text):
    logging.getLogger("filmroom.example").warning(text)


def test_what_workers_log_reaches_the_user_once(pool, caplog):
    assert [result for _, result in pool.map(warn, ["compiling"] * 3)] == [None] * 3
    assert caplog.messages == ["compiling"]


def test_metrics_have_a_brief_form(lab, cli):
    brief = cli("metrics", "--brief", "--json", "--lab", lab.root)
    assert len(brief.out) < 6000 and brief.json["crew"]["vote_precision"] == "share"
    assert len(repr(lab.metrics())) < 5000
    assert "SELECT" in cli("metrics", "task_rate", "--lab", lab.root).out


def test_a_picture_displays_as_one(local_lab):
    picture = local_lab.plot("kills")
    assert picture._repr_png_().startswith(b"\x89PNG") and len(repr(picture)) < 1000
