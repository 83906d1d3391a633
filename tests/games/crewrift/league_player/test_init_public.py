"""`init --player` on Crewrift's public players."""

import subprocess

import pytest

from filmroom.errors import InputError
from filmroom.games.crewrift.league_player.entry_point import find_player
from filmroom.policies.files import read_policy_file
from filmroom.wire.snapshots import restore_snapshot
from tests.games.crewrift.league_player.players import (
    AALN,
    CREWBORG,
    LAB,
    made,
    setting,
    switch_all_on,
)

pytestmark = pytest.mark.slow

DEFAULTS = {
    LAB: {
        "vote_probability": 0.9,
        "vote_lead": 0.0,
        "vote_ballot_retime": False,
        "warm_anchor": True,
        "evade_ticks": 72,
        "allowed_witnesses_max": 6,
        "parked_guard_ticks": 12,
        "pickroom_w_taskbonus": 0.4,
    },
    CREWBORG: {"weights_vote_p": 0.9, "recon_window": 100, "be_dumb": False},
    AALN: {"be_dumb": True, "hunter": False, "dick_mode": False},
}
# Prints every number and switch that the modules hold, or give when they are asked.
SETTINGS = """
import importlib, inspect, sys
importlib.import_module(sys.argv[1])
for name, module in sorted(sys.modules.items()):
    for key, value in sorted(vars(module).items()) if "crewborg." in name else ():
        if inspect.isfunction(value) and not inspect.signature(value).parameters:
            if value.__annotations__.get("return") in ("bool", "int", "float"):
                value = value()
        if key == "AttendMeetingMode":
            print({k: v for k, v in vars(value()).items() if isinstance(v, bool)})
        if isinstance(value, int | float):
            print(name, key, value)
"""


@pytest.fixture(scope="module", params=[LAB, CREWBORG, AALN])
def player(request, players, tmp_path_factory):
    return request.param, *made(tmp_path_factory.mktemp("lab"), players / request.param)


def test_its_settings_of_play_are_on_and_no_others(player):
    folder, build, _, _ = player
    assert DEFAULTS[folder].items() <= build.knobs.items()
    assert [name for name in build.variables() if "LLM" in name or "TRACE" in name] == []
    assert build.environment.get("CREWBORG_HONOR_SOCIETY") == ("0" if folder == LAB else None)
    assert build.environment.get("CREWBORG_CHAT_NLP") == (None if folder == AALN else "0")
    others = {"tests", "docs", "tools", "notsus", "suspectra", "README.md"}
    assert [path for path in build.files() if others & {*path.split("/")}] == []


def test_every_listed_line_is_a_knob_that_can_be_tuned(player):
    _, build, path, _ = player
    listed = switch_all_on(path)
    everything = read_policy_file(path)
    assert len(listed) > 80 and everything.knobs.keys() == {*build.knobs, *listed}
    knobs = {name: k for name, k in everything.program.knobs.items() if k.constant}
    ends = {name: not k.default if k.high is None else k.high for name, k in knobs.items()}
    tuned = everything.model_copy(update={"knobs": everything.knobs | ends}).files()
    changed = [file for name, file in tuned.items() if file != build.files()[name]]
    assert len(changed) > 10 and all(compile(file.content, "tuned", "exec") for file in changed)


def test_in_its_copy_the_defaults_give_what_the_image_has_and_each_knob_matters(player, tmp_path):
    folder, build, _, _ = player
    command = [setting("FILMROOM_TEST_PLAYERS_PYTHON"), "-c", SETTINGS, build.program.command[-1]]
    restore_snapshot(build.files(), tmp_path)

    def settings(variables):
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).splitlines()

    unset = settings(build.environment | ({"BE_DUMB": "1"} if folder == AALN else {}))
    assert settings(build.variables()) == unset
    ends = {n: not k.default if k.high is None else k.high for n, k in build.program.knobs.items()}
    moved = settings(build.model_copy(update={"knobs": ends}).variables())
    assert len({*moved} - {*unset}) >= len(ends) - 3  # four switches share one line


@pytest.mark.parametrize(
    ("given", "source"),
    [
        ("player_labs", LAB),
        (f"{LAB}/crewrift", LAB),
        (f"{LAB}/crewrift/crewborg", LAB),
        (f"{CREWBORG}/crewborg", CREWBORG),
        (f"{AALN}/players/crewrift/crewborg", AALN),
    ],
)
def test_a_folder_above_or_below_gives_the_same_player(players, given, source):
    found = find_player(players / given)
    assert (found.source, found.entry.name) == (players / source, "policy_player.py")


@pytest.mark.parametrize(
    ("given", "message"),
    [("coworld-crewrift", "holds 2 players"), (f"{LAB}/crewrift/suspectra", "no Python player")],
)
def test_several_players_or_a_nim_player_are_refused(players, given, message):
    with pytest.raises(InputError, match=message):
        find_player(players / given)
