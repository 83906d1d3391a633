"""A process policy is a command, an environment and a hash of its sources, in any lab."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest

from filmroom.errors import InputError
from filmroom.loop.settings import Settings
from filmroom.policies.files import read_policy_file
from filmroom.wire import snapshots

BOT = """
command = "{python} -m bot --name 'two words'"
source = "../../bot"
files = ["*", ".dockerignore"]
exclude = ["notes"]

[environment]
LEVEL = 3

[knobs.patience]
default = 1
low = 0.5
high = 4
role = "Impostor"

[knobs.chatty]
default = true
variable = "BOT_CHAT"

[knobs.style]
default = "calm"
choices = ["calm", "rash"]
"""
SOURCES = {
    "bot/__main__.py": b"print('caf\xc3\xa9')\r\n",
    "bot/weights.bin": b"\x00\xff",
    "run.sh": b"#!/bin/sh\n",
    ".dockerignore": b"notes\n",
}
LEFT_OUT = (".env", ".git/HEAD", "bot/__pycache__/a.pyc", "notes/a.md", "venv/pyvenv.cfg")


@pytest.fixture
def described(lab, tmp_path):
    for name, content in (SOURCES | dict.fromkeys(LEFT_OUT, b"private")).items():
        (tmp_path / "bot" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "bot" / name).write_bytes(content)
    (tmp_path / "bot/run.sh").chmod(0o755)
    (tmp_path / "bot/bot/loop").symlink_to(tmp_path / "bot")
    (lab.root / "policies/bot.toml").write_text(BOT)
    return lab.root / "policies/bot.toml"


def test_a_version_holds_the_sources_and_passes_knobs_as_variables(lab, described):
    build = lab.add_policy(described, knobs={"style": "rash"}).build
    assert build.program.command == ["{python}", "-m", "bot", "--name", "two words"]
    assert {n: snapshots.content_of(f) for n, f in build.program.snapshot.items()} == SOURCES
    assert build.variables() == {"LEVEL": "3", "PATIENCE": "1.0", "BOT_CHAT": "1", "STYLE": "rash"}
    assert lab.knobs("bot")["patience"].role == "imposter"


def test_only_a_change_that_the_process_could_see_makes_a_version(lab, described, tmp_path):
    assert lab.add_policy(described).label == "bot:v1"
    shutil.move(tmp_path / "bot", tmp_path / "moved")
    (tmp_path / "moved/bot/loop").unlink()
    described.write_text("# a comment\n" + BOT.replace("../../bot", "../../moved"))
    assert lab.add_policy(described).label == "bot:v1"
    (tmp_path / "moved/bot/weights.bin").write_bytes(b"\x01")
    assert lab.add_policy(described).label == "bot:v2"
    described.write_text(described.read_text().replace("LEVEL = 3", "LEVEL = 4"))
    assert lab.add_policy(described).label == "bot:v3"
    tuned = lab.add_policy("bot", knobs={"patience": 2})
    assert (tuned.label, tuned.build.code_digest) == (
        "bot:v4",
        lab.policy("bot:v3").build.code_digest,
    )


def test_a_checked_out_version_reads_back_the_same_and_takes_edits(lab, described, tmp_path):
    build = lab.add_policy(described, knobs={"chatty": False}).build
    path = lab._parts.policies.check_out("bot", build, tmp_path / "scratch")
    assert lab._parts.policies.build_of(path, build.knobs) == build
    assert (tmp_path / "scratch/bot/run.sh").stat().st_mode & 0o100
    (tmp_path / "scratch/bot/new.py").write_text("")
    assert "new.py" in lab._parts.policies.build_of(path).program.snapshot


def test_a_clone_has_the_versions_and_the_record_keeps_sources_once(
    lab, described, open_lab, tmp_path
):
    lab.add_policy(described)
    tuned = lab.add_policy("bot", knobs={"patience": 2})
    shutil.copytree(lab.root, tmp_path / "clone", ignore=shutil.ignore_patterns(".filmroom"))
    clone = open_lab(tmp_path / "clone")
    assert clone.policy("bot:v2") == tuned
    clone._parts.cleanup.close()
    kept = [path for path in (lab.root / "record").rglob("*.json") if "run.sh" in path.read_text()]
    assert len(kept) == 1


@pytest.mark.slow
def test_the_built_in_engine_tries_it_and_says_that_it_never_connected(lab, described, cli):
    assert cli("policy", "add", described, "--lab", lab.root).out == "bot:v1\n"
    assert "Source files: 4" in cli("policy", "show", "bot", "--lab", lab.root).out
    ran = cli("eval", "run", "--policy", "bot", "--episodes", 2, "--lab", lab.root)
    assert ran.code == 1 and "bot:v1, in seat" in ran.err and "never connected" in ran.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a command"),
        ("comand = 'a'", "Did you mean command"),
        ("command = 'a \"b'", "No closing quotation"),
        ("source = 'nowhere'", "is not a folder"),
        ("files = ['../x']", "inside the policy's source"),
        ("files = 'nothing.py'", "matches 'nothing.py'"),
        ("command = 'a'\n[environment]\n'A=B' = 1", "cannot name an environment variable"),
        ("command = 'a'\nknobs.k.default = 1", "needs low and high"),
        ("command = 'a'\nknobs.k = {default = 3, low = 0, high = 1}", "not a whole number from 0"),
        ("command = 'a'\nknobs.k.default = true\nenvironment.K = 1", "K is set twice"),
        ("file = 'p.toml'\nknobs.k.default = true", "no command, environment or knobs"),
        ("source = '.'\nfile = 'absent'", "not among"),
    ],
)
def test_a_wrong_description_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(InputError, match=f"p.toml.*{cause}"):
        read_policy_file(tmp_path / "p.toml")


def test_too_much_source_is_refused(tmp_path):
    (tmp_path / "p.toml").write_text("source = '.'")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(snapshots.MOST_BYTES + 1)
    with pytest.raises(InputError, match=r"reached at huge.*exclude"):
        read_policy_file(tmp_path / "p.toml")


def test_the_manuals_examples_are_read(tmp_path):
    page = (Path(__file__).parents[2] / "docs/games.md").read_text()
    policy, vary, crewrift, docker, _ = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    (tmp_path / "my-player").mkdir()
    (tmp_path / "my-player/player.py").touch()
    (tmp_path / "p.toml").write_text(policy)
    assert read_policy_file(tmp_path / "p.toml").variables() == {
        "LOG_LEVEL": "info",
        "CAUTION": "0.5",
    }
    labs = (f'game = "g"\n{vary}', crewrift, f'game = "g"\n{docker}')
    varied, real, contained = (Settings.checked(tomllib.loads(text), "").process for text in labs)
    assert varied.vary["width"] and real.players["notsus"] and contained.command[-1] == "IMAGE"
