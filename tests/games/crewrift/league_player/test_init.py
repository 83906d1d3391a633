"""`init --player` on small players, in the shapes that their checkouts take."""

import json
import os
import subprocess
import sys

import pytest

from filmroom._util.files import read_toml
from filmroom.errors import InputError
from filmroom.policies.files import read_policy_file
from filmroom.wire.snapshots import restore_snapshot
from tests.games.crewrift.league_player.players import made, switch_all_on, write

PLAYER = 'import os\nURL = os.environ.get("COWORLD_PLAYER_WS_URL")\n'
BASE = "FROM python:3.99-slim\nWORKDIR /app\n"
PLAIN = BASE + 'COPY . .\nCMD ["python", "player.py"]\n'
PACKAGE = {"bot/__init__.py": "", "bot/main.py": PLAYER}
SETTINGS = '''
import os
from os import getenv
from defaults import REACH

NAME = "BOT_BAR"

def number(name, default):
    raw = os.environ.get(name, "").strip()
    try:
        return float(raw) if raw else default
    except ValueError:
        return default

def bar():
    """The suspicion needed to vote."""
    return min(0.99, max(0.5, number(NAME, number("BOT_OLD_BAR", 0.9))))

def reach():
    raw = getenv("BOT_REACH")
    if raw:
        return max(1, int(raw))
    return REACH

BLUFF = number("BOT_BLUFF_CHANCE", 0.6)  # how often it "lies" \\ bluffs
WAIT = int(getenv("BOT_WAIT_TICKS", "0"))
DOUBLE = 2 * int(getenv("BOT_HALF", "6"))
WARM = getenv("BOT_WARM", "").lower() not in ("0", "off")
LOUD = getenv("BOT_LOUD") == "true"
ANY = bool(getenv("BOT_ANY"))

TWICE = int(getenv("BOT_TWICE", "3")), lambda: int(getenv("BOT_TWICE", "4"))
HIDDEN = int(getenv("BOT_HIDDEN", "3"))
BEHIND = getenv("BOT_LOUD") == "true" and int(getenv("BOT_HIDDEN", "4")) > 3
LATE = int(getenv("BOT_LATE", len(os.sep)))
STYLE = getenv("BOT_STYLE", "calm")
def configured(env):
    return int(env.get("BOT_PASSED", 5))

TOKENS = int(getenv("BOT_LLM_MAX_TOKENS", "512"))
TRACE = getenv("BOT_TRACE") == "1"
TRIES = int(getenv("BOT_RECONNECTS", "5"))

# How long it follows a target.
FOLLOW_TICKS = 120
BIAS = -0.25
SPEED = 1e-7
class Vote:
    EAGER = True
    FOLLOW_TICKS = 0

if __name__ == "__main__":
    print(bar(), reach(), BLUFF, WAIT, DOUBLE, WARM, LOUD, ANY, TWICE[1](), HIDDEN, LATE)
'''


@pytest.fixture
def init(tmp_path, monkeypatch):
    # An empty folder, so that loading the map would be an error.
    monkeypatch.setenv("FILMROOM_CREWRIFT_DATA", str(tmp_path))

    def run(files, inner="", **options):
        return made(tmp_path / "lab", write(tmp_path / "my bot", files) / inner, **options)

    return run


def output(build, folder, environment):
    restore_snapshot(build.files(), folder)
    command = [word.replace("{python}", sys.executable) for word in build.program.command]
    given = {"PATH": os.defpath} | environment
    return subprocess.check_output(command, cwd=folder, env=given, text=True)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Dockerfile": PLAIN, "player.py": PLAYER}, "player.py"),
        (
            {"Dockerfile": BASE + "COPY a.py b.py\nCMD python3 -u b.py --fast", "a.py": PLAYER},
            "-u a.py --fast",
        ),
        (
            PACKAGE
            | {"Dockerfile": BASE + 'COPY bot bot\nENTRYPOINT ["python"]\nCMD ["-m", "bot.main"]'},
            "-m bot.main",
        ),
        (
            PACKAGE
            | {
                "Dockerfile": BASE
                + "COPY . /srv\nENTRYPOINT cd /srv && exec uv run python -m bot.main"
            },
            "-m bot.main",
        ),
        (
            PACKAGE
            | {
                "Dockerfile": BASE + 'COPY --chown=1 . .\nENTRYPOINT ["./run.sh"]\nCMD ["-v"]',
                "run.sh": '#!/bin/sh\nset -eu\nexec python -m bot.main "$@"\n',
            },
            "-m bot.main -v",
        ),
        (
            PACKAGE | {"bot/image/Dockerfile": BASE + "COPY bot /app/bot\nCMD python -m bot.main"},
            "-m bot.main",
        ),
        (
            {
                "Dockerfile": f"FROM x AS a\nCMD make\n{BASE}COPY --from=a v v\nCMD python -m bot",
                "src/bot/__main__.py": PLAYER,
            },
            "-m bot",
        ),
        ({"agent.py": PLAYER}, "agent.py"),
        (
            {"player.py": PLAYER, "train.py": "import player\nif __name__ == '__main__': pass"},
            "player.py",
        ),
        (PACKAGE | {"bot/__main__.py": "from . import main"}, "-m bot"),
    ],
)
def test_the_command_starts_the_player_in_a_copy_of_its_files(init, tmp_path, files, command):
    files = {name: text.replace(PLAYER, f"{PLAYER}print('up')") for name, text in files.items()}
    build, _, _ = init(files)
    assert build.program.command == ["{python}", *command.split()]
    assert output(build, tmp_path / "copy", build.variables()) == "up\n"


def test_a_variable_in_a_shell_command_is_still_filled_in(init, tmp_path):
    dockerfile = BASE + "COPY . .\nCMD python p.py --url $COWORLD_PLAYER_WS_URL 'a b'"
    build, _, _ = init({"Dockerfile": dockerfile, "p.py": "import sys; print(sys.argv[1:])"})
    printed = output(build, tmp_path / "copy", {"COWORLD_PLAYER_WS_URL": "ws://a?b&c"})
    assert printed == "['--url', 'ws://a?b&c', 'a b']\n"


def test_the_lab_is_on_croatoan_with_one_seat_and_the_next_step_is_named(cli, init, tmp_path):
    player = write(tmp_path / 'my "bot"', {"player.py": PLAYER + "open(__file__ + '.ran', 'w')"})
    ran = cli("init", tmp_path / "lab", "--player", player)
    assert ran.out.endswith("`filmroom policy check my-bot`.\n") and "Warning" in ran.out
    settings = read_toml(tmp_path / "lab/filmroom.toml")
    assert (settings["map"], settings["budget"]) == ("croatoan", {"episodes": 500})
    assert settings["eval"] == {"seats": 1, "roles": "rotate", "delay_ticks": [0, 2]}
    assert [path.name for path in (tmp_path / "lab/policies").iterdir()] == ["my-bot.toml"]
    assert [path.name for path in player.iterdir()] == ["player.py"]
    facts = json.loads(cli("init", tmp_path / "other", "--player", player, "--json").out)
    assert facts["policy"] == "my-bot"


def test_only_the_files_that_it_needs_are_taken(init):
    needed = {
        "player.py": PLAYER + 'import bot.vote\nopen("weights.json"), open("prompts/a.md")',
        "bot/vote.py": "",
        "bot/table.bin": "",
        "prompts/a.md": "",
        "weights.json": "",
    }
    others = "README.md train.py runs/1.csv bot/tests/test_a.py bot/docs/a.png lab/a.py bot/a.pem"
    build, _, told = init(needed | dict.fromkeys(others.split(), "") | {"Dockerfile": PLAIN})
    assert {*build.files()} == {*needed, "Dockerfile"}
    assert "bot/a.pem is left out" in told


def test_the_environment_is_the_images_with_no_secret_and_no_model_call(init, tmp_path):
    dockerfile = """\
FROM python:3.99
ARG LEVEL=3
WORKDIR /app
ENV PYTHONPATH=/app/lib:/opt/sdk \\
    # a remark
    TABLE=/app/data/table.bin GREETING="hi there" LEVEL=${LEVEL} TEAM=${TEAM:-red} \\
    USE_LLM=1 LLM_CHAT=1 BRAIN=llm OPENAI_API_KEY=hunter2 STORE=https://me:hunter2@store
ENV BOLD 1
COPY . .
CMD ["python", "player.py", "--api-key", "hunter2", "--llm", "--table=/app/data/table.bin"]
"""
    source = f"""{PLAYER}import helper
BOLD = os.getenv("BOLD", "0") == "1"
if os.getenv("USE_LLM"): pass
VOTES = os.getenv("LLM_VOTES", "1") == "1"
QUIET = os.getenv("DISABLE_LLM") == "1"
"""
    files = {
        "Dockerfile": dockerfile,
        "player.py": source,
        "lib/helper.py": "",
        "data/table.bin": "",
    }
    build, _, told = init(files)
    assert build.variables() == {
        "PYTHONPATH": ".:lib",
        "TABLE": "data/table.bin",
        "GREETING": "hi there",
        "LEVEL": "3",
        "TEAM": "red",
        "BOLD": "1",
        "LLM_CHAT": "0",
        "LLM_VOTES": "0",
        "DISABLE_LLM": "1",
    }
    assert build.knobs == {"bold": True}
    assert build.program.command[1:] == ["player.py", "--table=data/table.bin"]
    assert {*build.files()} == {*files} - {"Dockerfile"} and "Dockerfile may hold a" in told
    for name in ("USE_LLM", "BRAIN", "OPENAI_API_KEY", "STORE", "--api-key", "--llm", "/opt/sdk"):
        assert name in told
    written = (path for path in (tmp_path / "lab").rglob("*") if path.is_file())
    assert [path for path in written if b"hunter2" in path.read_bytes()] == []
    assert "hunter2" not in told


def test_what_stops_games_from_repeating_is_switched_off(init):
    source = f"""{PLAYER}import threading
SIGNS = os.getenv("BOT_HONOR_SOCIETY", "1") == "1"
READS = os.getenv("BOT_CHAT_NLP", "1") != "0"
def load(): import spacy
"""
    build, path, told = init({"player.py": source})
    assert (build.environment, build.knobs) == ({"BOT_HONOR_SOCIETY": "0", "BOT_CHAT_NLP": "0"}, {})
    assert told.count("so that games repeat") == path.read_text().count("so that games repeat") == 2


def test_a_variable_is_on_only_if_its_default_changes_nothing(init, tmp_path):
    build, path, _ = init({"player.py": SETTINGS, "defaults.py": "# In pixels.\nREACH = 2\n"})
    knobs = build.program.knobs
    assert {name: (k.default, k.choices or (k.low, k.high)) for name, k in knobs.items()} == {
        "bar": (0.9, (0.5, 0.99)),
        "reach": (2, (1, 6)),
        "bluff_chance": (0.6, (0, 1)),
        "wait_ticks": (0, (0, 120)),
        "half": (6, (2, 18)),
        "warm": (True, (None, None)),
        "loud": ("false", ["false", "true"]),
        "any": ("", ["", "1"]),
    }
    assert (knobs["bar"].variable, knobs["bar"].about) == (
        "BOT_BAR",
        "The suspicion needed to vote.",
    )
    assert knobs["bluff_chance"].about == 'how often it "lies" \\ bluffs'
    assert output(build, tmp_path / "a", build.variables()) == output(build, tmp_path / "b", {})

    listed = switch_all_on(path)
    unsure, constants = (
        "twice hidden late style passed",
        "follow_ticks bias speed vote_eager vote_follow_ticks",
    )
    assert {*listed} - {"player_reach", "defaults_reach"} == {*unsure.split(), *constants.split()}
    everything = read_policy_file(path).program.knobs
    assert everything.keys() == {*knobs, *listed}
    assert everything["follow_ticks"].about == "How long it follows a target."


def test_a_file_that_this_python_cannot_parse_has_its_settings_listed(init):
    newer = f'{PLAYER}import helper\nfuture syntax\nLEAD = 5\nN = int(os.getenv("BOT_N", "3"))\n'
    build, path, told = init({"player.py": newer, "helper.py": ""})
    assert (build.knobs, [*build.files()]) == ({}, ["helper.py", "player.py"])
    assert "cannot parse player.py" in told
    switch_all_on(path)
    assert read_policy_file(path).knobs == {"bot_n": 3, "lead": 5}


@pytest.mark.parametrize("place", ["given/python", "my bot/.venv/bin/python", "bin/python3.99"])
def test_the_interpreter_is_stored_by_its_own_absolute_path(init, tmp_path, monkeypatch, place):
    (link := tmp_path / place).parent.mkdir(parents=True)
    link.symlink_to(sys.executable)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    python = place if place.startswith("given") else None
    build, _, told = init({"Dockerfile": PLAIN, "player.py": PLAYER}, python=python)
    assert build.program.command[0] == str(link) and "Warning" not in told


TWO = {
    f"{name}/{file}": text
    for name in "ab"
    for file, text in [("Dockerfile", PLAIN), ("player.py", PLAYER)]
}


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (TWO, {}, "holds 2 players. Choose one:\n  --player '.*a/Dockerfile'\n"),
        ({"Dockerfile": 'FROM nim\nCMD ["/bin/bot"]', "main.py": PLAYER}, {}, "starts /bin/bot"),
        ({"Dockerfile": "FROM nim"}, {}, "no CMD or ENTRYPOINT"),
        ({"Dockerfile": BASE + "ENV A=1 B"}, {}, "cannot read the ENV on line 3"),
        ({"Dockerfile": PLAIN}, {}, "starts player.py, which has no file"),
        ({"a.py": "", "b.py": ""}, {}, "Give --player the .py file"),
        ({"a.py": ""}, {"inner": "missing"}, "There is no"),
        ({"a.py": PLAYER}, {"python": "no/python"}, "is not a program"),
        ({"a.py": ""}, {"game": "paintarena"}, "makes a crewrift lab"),
    ],
)
def test_nothing_is_written_when_the_player_is_unclear(init, tmp_path, files, options, message):
    with pytest.raises(InputError, match=message):
        init(files, **options)
    assert not (tmp_path / "lab").exists()


@pytest.mark.parametrize("choice", ["b", "b/Dockerfile", "b/player.py"])
def test_one_of_several_players_can_be_named(init, choice):
    assert init(TWO, choice)[1].name == "b.toml"


def test_a_lab_inside_the_checkout_names_its_source_by_a_relative_path(tmp_path):
    player = write(tmp_path / "grinder", {"player.py": PLAYER})
    build, path, _ = made(player / "lab", player)
    assert (path.name, read_toml(path)["source"]) == ("my-grinder.toml", "../..")
    assert [*build.files()] == ["player.py"]
