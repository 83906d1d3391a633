"""A plug-in is an entry point of another package, and the contract check finds its faults."""

import os
import subprocess
import sys
import zipfile

import pytest

from filmroom import contract
from filmroom.plugin import registry
from tests.plugin.support import DARTS

PLUGINS = """
from pathlib import Path

from filmroom.games.generic import GenericGame, Manifest

HERE = Path(__file__).parent


class Darts(GenericGame):
    name = "darts"

    def default_manifest(self):
        manifest = Manifest.read(HERE / "manifest.json")
        for program in (manifest.game.runnable, *manifest.player):
            program.run[-1] = str(HERE / program.run[-1])
        return manifest


class Careless(Darts):
    name = "careless"

    def schemas(self):
        return {"events": super().schemas()["events"]}

    def replay_events(self, replay):
        return [replay[999]]

    def variants(self, map_name):
        return {}


class Hollow:
    name = "hollow"

    def __init__(self, options):
        pass
"""
ENTRY_POINTS = """[filmroom.games]
darts = pub_games:Darts
careless = pub_games:Careless
hollow = pub_games:Hollow
absent = pub_games:Absent
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which pip has installed a wheel that knows nothing of this tree."""
    folder, info = tmp_path_factory.mktemp("outside"), "pub_games-1.dist-info"
    files = {f"pub_games/{path.name}": path.read_text() for path in DARTS.glob("*.*")} | {
        "pub_games/__init__.py": PLUGINS,
        f"{info}/entry_points.txt": ENTRY_POINTS,
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: pub-games\nVersion: 1\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(wheel := folder / "pub_games-1-py3-none-any.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    install = [
        "-m",
        "pip",
        "--isolated",
        "install",
        "-q",
        "--no-index",
        "--target",
        folder / "site",
    ]
    subprocess.run([sys.executable, *install, "--disable-pip-version-check", wheel], check=True)
    return folder / "site"


@pytest.fixture
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    registry._installed.cache_clear()
    yield
    registry._installed.cache_clear()


def test_a_sound_plug_in_passes(installed, capsys):
    code = contract.main(["darts"])
    printed = capsys.readouterr().out
    assert (code, printed.count("ok ")) == (0, 6), printed


def test_each_fault_of_a_careless_one_is_named(installed):
    failed = {c.name: c.detail for c in contract.check_game("careless") if not c.passed}
    assert list(failed) == ["tables", "configs", "bad_input", "plays"]
    assert "trace_counts" in failed["tables"] and "no variant" in failed["configs"]
    assert "`reconstruct` must raise InputError" in failed["bad_input"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("hollow", "It lacks roles"), ("absent", "cannot be loaded"), ("nothing", "Unknown game")],
)
def test_one_that_does_not_load_is_checked_no_further(installed, name, cause):
    [check] = contract.check_game(name)
    assert not check.passed and cause in check.detail


def test_a_broken_plug_in_does_not_spoil_reading_replays(installed):
    assert registry.game_of_replay(b"CREWRIFT...").name == "crewrift"
    with pytest.raises(registry.InputError, match="not a replay of"):
        registry.game_of_replay(b"something else")
