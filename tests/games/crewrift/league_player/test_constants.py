"""A knob may name a constant, and the version's copy of the source then has its value."""

import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filmroom import Lab
from filmroom.errors import InputError
from filmroom.loop.hypothesis import Hypothesis, Variant
from filmroom.loop.proposers.command import _with_versions
from filmroom.plugin.options import GameLaunch, ProcessSettings
from filmroom.policies.files import read_policy_file
from filmroom.runners.process.workspace import Workspace
from filmroom.wire.constants import PythonFile
from filmroom.wire.jobs import EpisodeJob, SeatJob
from filmroom.wire.snapshots import content_of

SOURCE = (
    "\ufeff# Tactics\r\n"
    'café = "é"; LEAD: int = 1_000  # ticks\r\n'
    "BIAS = -.50\r\n"
    "class Vote:\r\n"
    "    EAGER = True\r\n"
    "    def cast(self, LEAD=2):\r\n"
    "        BIAS = 3\r\n"
    'STYLE = "calm"'
).encode()
TUNED = {"lead": 7, "bias": 0.25, "eager": False, "style": "rash"}
TUNED_SOURCE = (
    SOURCE.replace(b"1_000", b"7")
    .replace(b"-.50", b"0.25")
    .replace(b"True", b"False")
    .replace(b"calm", b"rash")
)
PATH = "my bot/tactics.py"
POLICY = f"""
command = "{{python}} player.py"
source = "../../repository/players/bot"
[knobs]
lead = {{ constant = "{PATH}:LEAD", low = 0, high = 2000 }}
bias = {{ constant = "./{PATH}:BIAS", default = -0.5, low = -1, high = 1 }}
eager = {{ constant = "{PATH}:Vote.EAGER" }}
style = {{ constant = "{PATH}:STYLE", choices = ["calm", "rash"] }}
caution = {{ default = 0.5, low = 0, high = 1 }}
"""

values = (
    st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
remarks = st.text(st.characters(codec="utf-8", exclude_characters="\r\n\0"))


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "repository/players/bot"
    (folder / PATH).parent.mkdir(parents=True)
    (folder / PATH).write_bytes(SOURCE)
    return folder


@pytest.fixture
def lab(tmp_path, checkout):
    with Lab.init(tmp_path / "lab") as made:
        (made.root / "policies/bot.toml").write_text(POLICY)
        yield made


def described(folder, source, knobs):
    (folder / "bot").mkdir()
    (folder / "bot/player.py").write_text(source)
    keys = 'command = "{python} player.py"\nsource = "bot"\n[knobs]\n'
    (folder / "bot.toml").write_text(keys + knobs)
    return folder / "bot.toml"


@given(
    old=values,
    new=values,
    remark=remarks,
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
    form=st.sampled_from(["X = @", "X=@", "X: object = @", "X = (\n  @  # why\n)", "X = \\\n @"]),
)
def test_only_the_literal_changes_and_python_reads_the_new_value(
    old, new, remark, ending, mark, form
):
    before, after = form.replace("\n", ending).split("@")
    before = f"{mark}{ending * 2}# {remark}{ending}note = {remark!r}; {before}"
    after = f"{after} # X = 1 {remark}{ending}Y = dict(X=2)"
    data = f"{before}{old!r}{after}".encode()

    changed = PythonFile(data, "a.py").with_values({"X": new})
    assert changed.startswith(before.encode()) and changed.endswith(after.encode())
    exec(changed, scope := {})
    assert (scope["X"], isinstance(scope["X"], bool)) == (new, isinstance(new, bool))
    assert PythonFile(changed, "a.py").with_literals({"X": repr(old)}) == data


@given(st.lists(st.tuples(values, values), min_size=1, max_size=5), st.sampled_from(["; ", "\n"]))
def test_several_constants_change_at_once(pairs, between):
    data = between.join(f"X{i} = {old!r}" for i, (old, _) in enumerate(pairs)).encode()
    wanted = {f"X{i}": new for i, (_, new) in enumerate(pairs)}
    exec(PythonFile(data, "a.py").with_values(wanted), {}, scope := {})
    assert scope == wanted


def test_newer_syntax_and_another_encoding_are_kept():
    text = (
        "# coding: latin-1\ntype Pair[T] = tuple[T, T]\nclass Box[T]: SIZE = 3\n"
        'print(f"{names["é"]}")\nNAME = "é"\n'
    )
    changed = PythonFile(text.encode("latin-1"), "a.py").with_values({"Box.SIZE": 4, "NAME": "€"})
    assert changed == text.replace("= 3", "= 4").replace('= "é"', r'= "\u20ac"').encode("latin-1")


def test_a_version_has_the_values_in_its_files_and_not_in_its_environment(lab):
    base = lab.add_policy("policies/bot.toml").build
    tuned = lab.add_policy("bot", knobs=TUNED).build
    assert base.knobs == {
        "lead": 1000,
        "bias": -0.5,
        "eager": True,
        "style": "calm",
        "caution": 0.5,
    }
    assert content_of(base.files()[PATH]) == SOURCE
    assert content_of(tuned.files()[PATH]) == TUNED_SOURCE
    assert tuned.variables() == {"CAUTION": "0.5"}
    assert tuned.code_digest == base.code_digest and tuned.digest != base.digest


def test_the_process_runner_gives_each_seat_of_a_screen_its_own_values(lab, tmp_path):
    build = lab.add_policy("policies/bot.toml").build.model_copy(update={"explore": [{}, TUNED]})
    seats = [SeatJob(policy="bot:v1", build=build, salt=salt) for salt in (0, 1)]
    job = EpisodeJob(game="any", config={}, seed=1, seats=seats)
    (folder := tmp_path / "episode").mkdir()
    workspace = Workspace(folder, GameLaunch(["game"], tmp_path, {}, None, ProcessSettings()), job)
    for slot, expected in enumerate([SOURCE, TUNED_SOURCE]):
        workspace.player(slot, 1, 1, None)
        assert (folder / "players" / str(slot) / PATH).read_bytes() == expected


def test_a_checked_out_copy_is_tuned_and_gives_the_same_build_again(lab, tmp_path):
    build = lab.add_policy("policies/bot.toml", knobs=TUNED | {"caution": 0.75}).build
    path = lab._parts.policies.check_out("bot", build, tmp_path / "out")
    assert (tmp_path / "out/bot" / PATH).read_bytes() == TUNED_SOURCE
    assert lab._parts.policies.build_of(path, build.knobs).digest == build.digest


def test_a_proposer_that_edits_a_tuned_constant_gets_the_value_that_it_wrote(lab, tmp_path):
    champion = lab.add_policy("policies/bot.toml", knobs=TUNED | {"caution": 0.75})
    path = lab._parts.policies.check_out("bot", champion.build, tmp_path / "out")
    (tmp_path / "out/bot" / PATH).write_bytes(TUNED_SOURCE.replace(b"= 7", b"= 9"))
    turn = SimpleNamespace(champion=champion, studies=SimpleNamespace(context=lab._parts.context))
    edit = Hypothesis().with_variants([Variant(policy=str(path))])
    [variant] = _with_versions(turn, edit).change.variants
    assert lab.policy(variant.policy).build.knobs == champion.build.knobs | {"lead": 9}


def test_a_version_from_the_first_release_keeps_its_hashes(tmp_path):
    knobs = "caution = { default = 1, low = 0.5, high = 4 }\n"
    build = read_policy_file(described(tmp_path, "LEAD = 250\n", knobs))
    assert build.digest == "2d36b9e7c66e594d307825d2959f00b28a7662dbb3a9c47f863f983a6925142f"
    assert build.code_digest == "4f4855a4a335faae37668b16140a7d10f29c4b5174614bfd0192792d66cbd99c"


KNOB = 'x = { constant = "player.py:X", low = 0, high = 9 }'


@pytest.mark.parametrize(
    ("source", "knobs", "message"),
    [
        ("XS = 1", KNOB, "has no constant X"),
        ("def f():\n    X = 1", KNOB, "has no constant X"),
        ("X = 1\nif a:\n    X = 2", KNOB, r"more than once \(lines 1 and 3\)"),
        ("X = 1\nX += 1", KNOB, "more than once"),
        ("X = 1\nfrom a import X", KNOB, "more than once"),
        ("X = 1\ndef f():\n    global X\n    X = 2", KNOB, "more than once"),
        ("class A:\n    X = 1\nA.X = 2", KNOB.replace(":X", ":A.X"), "more than once"),
        ("X = 2**2", KNOB, "not a literal"),
        ("X = None", KNOB, "not a literal"),
        ("X = Y = 1", KNOB, "not a literal"),
        ("X, Y = 1, 2", KNOB, "not a literal"),
        ("X = (1", KNOB, "cannot be read as Python"),
        ("X = 10", KNOB, "the default 10 is not a whole number from 0 to 9"),
        ("X = 1", KNOB.replace("low", "default = 2, low"), "the default is 2, but X is 1"),
        ("X = 1", KNOB.replace("low", "variable = 'X', low"), "not both"),
        ("X = 1", f"{KNOB}\ny{KNOB[1:]}", "x and y both set player.py:X"),
        ("X = 1", KNOB.replace("player", "other"), "other.py is not among the policy's files"),
        ("X = 1", KNOB.replace("player", "../player"), "inside the policy's source"),
        ("X = 1", KNOB.replace("player.py:", ""), "must name a file and a constant"),
        ("X = 1", 'x = { constant = "player.py:X" }', "needs low and high"),
        ("X = 1", "x = { low = 0, high = 1 }", "needs a default"),
    ],
)
def test_a_constant_that_cannot_be_tuned_is_refused(tmp_path, source, knobs, message):
    with pytest.raises(InputError, match=message):
        read_policy_file(described(tmp_path, source, knobs))


@pytest.mark.parametrize(
    ("command", "in_git"), [("git apply", True), ("git apply", False), ("patch -p1", False)]
)
def test_the_patch_applies_in_the_source_folder(lab, checkout, command, in_git):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command} is not installed")
    if in_git:
        subprocess.run(["git", "init", "-q", checkout.parents[1]], check=True)
    lab.add_policy("policies/bot.toml", knobs=TUNED | {"caution": 0.75})
    show = [sys.executable, "-m", "filmroom", "policy", "show", "bot", "--patch", "--lab", lab.root]
    shown = subprocess.run(show, capture_output=True, check=True)
    subprocess.run(command.split(), input=shown.stdout, cwd=checkout, check=True)
    assert (checkout / PATH).read_bytes() == TUNED_SOURCE
    assert b"CAUTION=0.75" in shown.stderr


def test_the_patch_is_in_the_json_and_an_empty_one_is_explained(lab, cli):
    lab.add_policy("policies/bot.toml")
    ran = cli("policy", "show", "bot", "--patch", "--lab", lab.root)
    assert (ran.code, ran.out) == (0, "") and "no tuned constant" in ran.err
    lab.add_policy("bot", knobs={"bias": 0.25})
    facts = json.loads(cli("policy", "show", "bot", "--json", "--lab", lab.root).out)
    assert "-BIAS = -.50\r\n+BIAS = 0.25\r\n" in facts["patch"]
    assert (
        "not a process policy" in cli("policy", "show", "starter", "--patch", "--lab", lab.root).err
    )
