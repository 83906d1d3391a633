"""A plug-in is an entry point of another package, and the contract check finds its faults."""

import os
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from filmroom import Lab, contract
from filmroom.plugin import registry
from tests.conftest import require
from tests.plugin.support import DARTS

PACKAGE = DARTS.with_name("pub_games")
ENTRY_POINTS = """[filmroom.games]
darts = pub_games:Darts
careless = pub_games:Careless
hollow = pub_games:Hollow
first-release = pub_games:FirstRelease
absent = pub_games:Absent
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which pip has installed a wheel that knows nothing of this tree."""
    folder, info = tmp_path_factory.mktemp("outside"), "pub_games-1.dist-info"
    files = {
        f"pub_games/{path.relative_to(source)}": path.read_text()
        for source in (DARTS, PACKAGE)
        for path in source.rglob("*.*")
        if path.suffix != ".pyc"
    } | {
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


@pytest.mark.slow
@pytest.mark.parametrize("name", ["darts", "first-release", "crewrift", "paintarena"])
def test_a_sound_plug_in_passes(installed, capsys, name):
    require(name != "paintarena" or find_spec("coworld"), "needs the paintarena extra")
    code = contract.main([name])
    printed = capsys.readouterr().out
    assert (code, printed.count("ok ")) == (0, 6), printed


@pytest.fixture
def darts_lab(installed, tmp_path):
    with Lab.init(tmp_path / "lab", game="darts") as lab:
        lab.run_eval(episodes=2, seed=1, trace=1)
        yield lab


@pytest.mark.slow
def test_an_outside_game_ships_an_audit_and_a_plot(darts_lab, cli):
    champion = darts_lab.policy("champion").label
    audited = cli("audit", "--lab", darts_lab.root, "--policy", champion)
    assert "miscounted_throws: It logged 1 of 3 throws." in audited.out
    assert "How the scores are spread." in cli("plot", "--lab", darts_lab.root).out
    plotted = cli("plot", "scores", "--lab", darts_lab.root, "--json").json
    assert plotted["caption"] == f"The scores of {darts_lab.sql('FROM seats').num_rows} seats."
    assert Path(plotted["path"]).read_bytes().startswith(b"\x89PNG")


def test_an_outside_game_ships_a_viewer(darts_lab, cli, browser, tmp_path):
    [episode, *_] = darts_lab.sql("SELECT episode_id FROM episodes")["episode_id"].to_pylist()
    page = tmp_path / "page.html"
    ran = cli("replay-open", episode, "--lab", darts_lab.root, "--out", page, "--no-open-browser")
    assert ran.code == 0, ran.err
    seats = darts_lab.sql("FROM seats WHERE episode_id = ? ORDER BY slot", [episode]).to_pylist()
    with browser.new_page() as tab:
        tab.goto(page.as_uri())
        shown = tab.locator("#scores li").all_text_contents()
    assert shown == [f"{seat['policy']} scored {seat['score']:.2f}" for seat in seats] != []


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
