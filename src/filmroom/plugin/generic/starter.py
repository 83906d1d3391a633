"""The files of a new lab, written from a manifest."""

import json
import os
from pathlib import Path
from typing import Any

import tomli_w

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import read_text
from filmroom.plugin.options import with_our_python
from filmroom.plugin.protocol import Game

_MANIFEST = "game-manifest.json"
_SETTINGS = """\
game = {name}
{manifest}platform = "local"
{workers}
[process]
# The manifest names paths inside an image. Change whatever differs on this machine.
{command}
{folder}# expander = "expand-replay {{replay}}" # prints a replay's events, one JSON object a line
# roles = ["seeker", "hider"] # by seat; or {{ seeker = 1, hider = 1 }} if the game assigns them

# [process.players] # how to start the manifest's own players here
# some-player = "bin/some-player"

# [process.vary] # for a game with no seed: config keys to draw afresh for each pair of episodes
# width = [10, 12, 14]

[goal]
sentence = {sentence}
shape = "league"
policy = {policy}
{objective}

[fields.house]
opponents = {opponents}

[budget]
episodes = 1000 # for a whole campaign of `filmroom optimize`
baseline = 40
screen = 120
"""
_WINS = 'metric = "win_rate" # the top score wins\neffect = 0.20 # the least gain worth finding'
_SCORE = 'metric = "score"\neffect = 1.0 # the least gain worth finding, in the game\'s points'
_POLICY = """\
# Your policy. It starts as the manifest's first player, if there is one. To make it your own, put
# its files in a folder, name that as `source`, and change what is run. The files are hashed into
# each version.
# source = "my-player"
{keys}
# `filmroom optimize` searches the knobs. This one would reach the process as $CAUTION.
# [knobs.caution]
# default = 0.5
# low = 0.0
# high = 1.0
# about = "What it does, in a line"
"""


def starter_files(game: Game, lab: Path, manifest: Path | None) -> dict[str, str]:
    """By path in the lab. `manifest` is the file that the game was opened with, if any."""
    launch = game.setup.launch()
    assert launch and launch.manifest
    house = {name: build for name, build in game.setup.house_policies().items() if build.program}
    policy = "starter" if "starter" not in house else "my-starter"
    seats = sum(game.setup.role_counts(next(iter(game.setup.variants(None).values()))).values())
    command = with_our_python(launch.manifest.game.runnable.run)
    folder = _toml(os.path.relpath(launch.folder, lab.resolve()))
    settings = _SETTINGS.format(
        name=_toml(game.name),
        manifest=f'manifest = "{_MANIFEST}"\n' if manifest else "",
        workers="workers = 1 # the game binds ports of its own\n"
        if "COWORLD_LOCAL_EXTRA_PORTS" in launch.environment
        else "",
        command=f"command = {_toml(command)}"
        if command and manifest
        else '# command = "bin/the-game"',
        folder=f"folder = {folder} # where it runs\n" if manifest else "",
        sentence=_toml(f"Do better at {game.name} against its own players."),
        policy=_toml(policy),
        objective=_WINS if seats > 1 else _SCORE,
        opponents=_toml(list(house) or [policy]),
    )
    keys: dict[str, Any] = {"command": ["{python}", "player.py"]}
    if (first := next(iter(house.values()), None)) and first.program:
        if first.program.file:
            player = next(player for player in launch.manifest.player if player.file)
            place = (launch.folder / str(player.file)).parent
            source = os.path.relpath(place, lab.resolve() / "policies")
            keys = {"source": source, "files": [first.program.file], "file": first.program.file}
        elif first.program.command:
            keys = first.program.model_dump(include={"command", "startup"}, exclude_none=True)
            keys |= {"environment": first.environment} if first.environment else {}
    files = {f"policies/{policy}.toml": _POLICY.format(keys=tomli_w.dumps(keys))}
    return (
        files | ({_MANIFEST: read_text(manifest)} if manifest else {}) | {SETTINGS_FILE: settings}
    )


def _toml(value: str | list[str]) -> str:
    """JSON spells these as TOML does, and on one line."""
    return json.dumps(value, ensure_ascii=False)
