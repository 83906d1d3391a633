"""A built-in policy that is a folder of modules, data and weights."""

import json
import os
import pickle
import random
import shutil
import sys
from contextlib import closing

import pytest
import tomli_w

from filmroom._util.files import read_toml
from filmroom.errors import InputError
from filmroom.executors.pool import ProcessPool
from filmroom.games.crewrift.policy.loading import load_folder
from filmroom.policies import folders
from filmroom.policies.copies import stored_copy
from filmroom.policies.folders import read_builtin_policy, write_builtin_policy
from filmroom.runners.builtin import BuiltinRunner
from tests.executors.fixtures import executor  # noqa: F401
from tests.support import house_roster, job, play, policy

API = "from filmroom.games.crewrift.policy import *\n"
MAIN = f"""{API}
import importlib, pickle, sys
from pathlib import Path
import counter, brain.words
from . import counter as relative
HERE = Path(__file__).parent
sys.path.insert(0, str(HERE / "lib"))

class Bot(Policy):
    speed = Knob(1, "How fast", low=0, high=9)

    def start(self):
        from brain.late import shout
        import vendored
        assert counter is relative is importlib.import_module("counter")
        box = pickle.loads((HERE / "data/box.pkl").read_bytes())
        assert type(box) is counter.Box
        counter.seats.append(self.slot)
        vendored.seats.append(self.slot)
        size = (HERE / "data/weights.bin").stat().st_size
        print(shout(), brain.words.WORD, counter.seats, vendored.seats, size, self.speed)
"""
# `Box` as a training script would have saved it, under its module's plain name.
BOX = b"ccounter\nBox\n)R."


def write_bot(folder, word="one", size=300_000, **more):
    files = {
        "policy.py": MAIN,
        "counter.py": "import circle\nseats = []\nclass Box: pass\n",
        "circle.py": "import counter\ndef seats(): return counter.seats\n",
        "brain/words.py": f"WORD = {word!r}\n",
        "brain/late.py": "from .words import WORD\nfrom .. import circle\n"
        "def shout(): return WORD.upper() + str(len(circle.seats()))\n",
        "lib/vendored.py": "seats = []\n",
        "data/box.pkl": BOX,
        "data/weights.bin": random.Random(0).randbytes(size),
    } | {f"{name}.py": text for name, text in more.items()}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def first_lines(runner, builds, folder, games=1):
    """Per game, the first line that each of these seats printed."""
    one = job([*builds, *house_roster(8 - len(builds))], maxTicks=300)
    outcomes = list(runner.run([(one, folder / str(n)) for n in range(games)]))
    assert [outcome.error for _, outcome in outcomes] == [None] * games
    return [
        [
            (folder / f"{n}/logs/policy_agent_{slot}.log").read_text().splitlines()[0]
            for slot in range(len(builds))
        ]
        for n in range(games)
    ]


def test_versions_with_the_same_module_names_share_nothing(executor, tmp_path):  # noqa: F811
    one, two = (read_builtin_policy(write_bot(tmp_path / word, word)) for word in ("one", "two"))
    shutil.rmtree(tmp_path / "one")
    expected = [
        "ONE1 one [0] [0] 300000 1",
        "TWO1 two [1] [1] 300000 1",
        "ONE1 one [2] [2] 300000 1",
    ]
    games = first_lines(BuiltinRunner(executor), [one, two, one], tmp_path / "out", games=3)
    assert games == [expected] * 3
    assert "warnings" not in (tmp_path / "out/0/player_status.json").read_text()


@pytest.mark.slow
def test_a_worker_with_another_disk_is_sent_the_files(tmp_path):
    build = read_builtin_policy(write_bot(tmp_path / "bot", "far"))
    with closing(ProcessPool(1, {"XDG_CACHE_HOME": str(tmp_path / "far")})) as far:
        games = first_lines(BuiltinRunner(far), [build], tmp_path / "out", games=2)
    assert games == [["FAR1 far [0] [0] 300000 1"]] * 2
    assert len(list((tmp_path / "far").rglob("weights.bin"))) == 1


def test_loading_leaves_the_process_and_the_folder_as_they_were(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "counter", pickle)
    folder = write_bot(tmp_path / "bot")
    before = sys.path.copy(), sys.meta_path.copy(), sorted(folder.rglob("*"))
    bot = load_folder(folder, "policy.py")()
    bot.slot = 0
    bot.start()
    assert (sys.path, sys.meta_path, sorted(folder.rglob("*"))) == before
    assert sys.modules["counter"] is pickle
    assert not {"brain", "brain.late", "vendored", "filmroom_policy.counter"} & sys.modules.keys()


def test_a_single_file_finds_its_own_copy(capsys, tmp_path):
    build = policy("def start(self): print(open(__file__).read(), end='')")
    play([build, *house_roster(7)], maxTicks=300)
    assert capsys.readouterr().out == build.source
    assert (tmp_path / write_builtin_policy(build, tmp_path)).read_text() == build.source


def test_a_policy_cannot_change_its_version(pool, tmp_path):
    writes = MAIN + "        (HERE / 'memo.txt').write_text('seen')\n"
    build = read_builtin_policy(write_bot(tmp_path / "bot", policy=writes))
    words = stored_copy(build) / "brain/words.py"
    words.write_text("WORD = 'edited'\n")
    [[line]] = first_lines(BuiltinRunner(pool), [build], tmp_path / "out")
    assert line.startswith("ONE1 one")
    assert "files never change" in (tmp_path / "out/0/logs/policy_agent_0.log").read_text()
    assert not (words.parents[1] / "memo.txt").exists()


def test_every_file_counts_in_the_version_and_litter_does_not(lab, cli, tmp_path, monkeypatch):
    folder = write_bot(tmp_path / "my.bot")
    monkeypatch.chdir(tmp_path)

    def add(*words):
        return cli("policy", "add", *words, "--lab", lab.root).out.strip()

    assert add("my.bot") == "my.bot:v1"
    (folder / "brain/__pycache__").mkdir()
    for name in ("brain/__pycache__/a.pyc", "policy.py~", ".policy.py.swp", "brain/#late.py#"):
        (folder / name).write_text("litter")
    (folder / "policy.py").write_bytes(MAIN.replace("\n", "\r\n").encode("utf-8-sig"))
    assert add(folder) == "my.bot:v1"
    assert add("my.bot:v1", "--knob", "speed=2") == "my.bot:v2"
    write_bot(folder, "two")
    assert add(folder) == "my.bot:v3"
    sources = lab.root / "record/policies/sources"
    assert sum(path.stat().st_size for path in sources.iterdir()) < 310_000
    write_bot(folder, "two", size=300_001)
    assert add(folder) == "my.bot:v4"
    shown = cli("policy", "show", "my.bot:v2", "--json", "--lab", lab.root).json
    assert (shown["source"], shown["knobs"], len(shown["files"])) == (MAIN, {"speed": 2}, 8)


def test_a_clone_of_the_lab_has_the_version_unless_its_weights_were_altered(
    lab, open_lab, tmp_path
):
    version = lab.add_policy(write_bot(tmp_path / "bot"), knobs={"speed": 3})
    clones = [tmp_path / "clone", tmp_path / "altered"]
    for clone in clones:
        shutil.copytree(lab.root, clone, ignore=shutil.ignore_patterns(".filmroom"))
    assert open_lab(clones[0]).policy("bot") == version
    [weights] = (clones[1] / "record/policies/sources").glob("?" * 64)
    weights.write_bytes(b"other")
    with pytest.raises(InputError, match="not as it was stored"):
        open_lab(clones[1]).policy("bot")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"counter": "\n1 / 0"}, r"bot/counter\.py, line 2: ZeroDivisionError"),
        ({"counter": "def ("}, r"bot/counter\.py, line 1: SyntaxError"),
        ({"policy": "x = 1"}, "defines no subclass"),
        ({"pickle": ""}, "imports pickle, which names both"),
    ],
)
def test_a_folder_that_cannot_load_names_the_place(lab, tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        lab.add_policy(write_bot(tmp_path / "bot", **files))


def test_a_wrong_or_oversized_folder_is_refused(lab, tmp_path, monkeypatch):
    folder = write_bot(tmp_path / "bot")
    with pytest.raises(InputError, match="give their folder as the policy"):
        lab.add_policy(folder / "policy.py")
    with pytest.raises(InputError, match="is a whole lab"):
        lab.add_policy(lab.root)
    os.truncate(folder / "data/weights.bin", folders.MOST_BYTES + 1)
    with pytest.raises(InputError, match=r"over 100 MiB.*data/weights\.bin"):
        lab.add_policy(folder)
    (folder / "policy.py").rename(folder / "main.py")
    with pytest.raises(InputError, match=r"has no policy\.py"):
        lab.add_policy(folder)


AGENT = """
import os, pathlib
folder, form = (pathlib.Path(os.environ[f"FILMROOM_{k}"]) for k in ("POLICY", "HYPOTHESIS"))
(folder / "habit.py").write_text("def begin(policy): policy.trace.event('edited')")
text = form.read_text().replace('= ""', '= "Words."')
form.write_text(text.replace('activation = "Words."', 'activation = "edited"'))
"""


@pytest.mark.slow
def test_the_goals_folder_is_checked_debugged_and_edited_by_a_proposer(lab, open_lab, no_report):
    folder = lab.root / "policies/bot"
    folder.mkdir()
    (lab.root / "policies/starter.py").rename(folder / "base.py")
    (folder / "habit.py").write_text("def begin(policy): pass")
    (folder / "policy.py").write_text(
        "import base, habit\nclass Bot(base.Starter):\n"
        "    def start(self):\n        super().start()\n        habit.begin(self)\n"
    )
    (lab.root / "agent.py").write_text(AGENT)
    settings = read_toml(lab.root / "filmroom.toml")
    settings["goal"]["policy"] = "bot"
    settings |= {"proposer": {"command": "{python} agent.py"}}
    settings |= {"budget": {"baseline": 10, "test": 40}}
    (lab.root / "filmroom.toml").write_text(tomli_w.dumps(settings))
    lab = open_lab(lab.root)
    assert lab.check_policy("bot").findings == []
    lab.optimize(iterations=1, budget=400)
    assert "Only the candidate logged edited" in lab.hypotheses()[0].smoke.results[0].detail
    edited = lab.policy("bot:v2").build.folder.snapshot
    assert "edited" in edited["habit.py"].content and "base.py" in edited
    [row] = lab.sql("FROM seats WHERE policy = 'bot:v2' LIMIT 1").to_pylist()
    assert lab.debug(row["episode_id"]).repeats
    assert json.loads((lab.root / "record/policies/bot-v2.json").read_text())["snapshot"]
