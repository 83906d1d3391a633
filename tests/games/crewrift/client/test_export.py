"""`filmroom policy export` writes a folder that needs nothing but its requirements."""

import json
import subprocess
import sys
from importlib import metadata

import pytest

from tests.runners.lockstep.support import write_lab

HEAD = "from filmroom.games.crewrift.policy import Policy\n"
# Imports every module that the folder carries, and names the packages that they loaded.
PROBE = """
import importlib, json, pkgutil, sys
before = set(sys.modules)
import filmroom
for module in pkgutil.walk_packages(filmroom.__path__, "filmroom."):
    importlib.import_module(module.name)
import scipy.ndimage
print(json.dumps([filmroom.__file__, [name for name in sys.modules.keys() - before]]))
"""


def test_the_folder_imports_only_itself_and_its_pinned_requirements(starter):
    ran = subprocess.run([sys.executable, "-B", "-c", PROBE], cwd=starter, capture_output=True)
    assert ran.returncode == 0, ran.stderr
    own, modules = json.loads(ran.stdout)
    pins = dict(line.split("==") for line in (starter / "requirements.txt").read_text().split())
    assert pins == {name: metadata.version(name) for name in pins}
    providers = metadata.packages_distributions()
    loaded = {name for module in modules for name in providers.get(module, ())}
    # NumPy and PyArrow use these two if they find them.
    optional = {"filmroom", "charset-normalizer", "cloudpickle"}
    assert own.startswith(str(starter)) and loaded - optional == {*pins}


def test_a_folder_policy_is_exported_with_its_files_knobs_and_packages(cli, lab, tmp_path, caplog):
    (source := tmp_path / "mine").mkdir()
    (source / "policy.py").write_text(
        f"{HEAD}from filmroom.games.crewrift.policy import Knob\nimport helper\n"
        "class Mine(Policy):\n    bar = Knob(1, low=0, high=9)\n"
    )
    (source / "helper.py").write_text("def late():\n    import yaml, not_installed\n")
    (source / "weights.bin").write_bytes(weights := bytes(range(256)))
    lab.add_policy(source, knobs={"bar": 7})
    ran = cli(
        "policy", "export", "mine", "--out", out := tmp_path / "a b", "--lab", lab.root, "--json"
    )
    assert ran.json == {"policy": "mine:v1", "folder": str(out)}
    assert (out / "policy/weights.bin").read_bytes() == weights
    assert json.loads((out / "player.json").read_text())["knobs"] == {"bar": 7}
    assert f"PyYAML=={metadata.version('PyYAML')}\n" in (out / "requirements.txt").read_text()
    assert "helper.py imports not_installed, which is not installed here" in caplog.text
    assert lab.add_policy(out / "player.toml").build.program.snapshot["policy/helper.py"]


@pytest.mark.parametrize(
    "line", ["from filmroom import Lab", "import filmroom.games.crewrift.simulation"]
)
def test_a_policy_that_needs_more_of_filmroom_is_refused_and_nothing_is_left(
    cli, lab, tmp_path, line
):
    (source := tmp_path / "greedy.py").write_text(f"{HEAD}{line}\nclass Greedy(Policy): pass\n")
    lab.add_policy(source)
    ran = cli("policy", "export", "greedy", "--out", tmp_path / "out/player", "--lab", lab.root)
    assert (ran.code, "which an exported player does not have" in ran.err) == (2, True)
    assert not [*(tmp_path / "out").iterdir()]


def test_a_folder_in_use_and_a_process_policy_are_refused(cli, lab, tmp_path):
    (tmp_path / "used").mkdir()
    (kept := tmp_path / "used/player.py").write_text("mine")
    ran = cli("policy", "export", "sleuth", "--out", kept.parent, "--lab", lab.root)
    assert (ran.code, "not an empty folder" in ran.err, kept.read_text()) == (2, True, "mine")
    other = write_lab(tmp_path / "other")
    ran = cli("policy", "export", "champion", "--out", tmp_path / "new", "--lab", other)
    assert (ran.code, "already runs as a process" in ran.err) == (2, True)
