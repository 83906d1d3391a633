"""Writes a lab for a player: its settings, and a policy file that explains itself."""

import os
import re
import tempfile
import textwrap
from itertools import groupby
from pathlib import Path
from typing import Any

import tomli_w

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import read_json, write_atomically
from filmroom.errors import InputError
from filmroom.games.crewrift.league_player import name_patterns
from filmroom.games.crewrift.league_player.entry_point import PlayerCheckout, find_player
from filmroom.games.crewrift.league_player.image_files import image_files
from filmroom.games.crewrift.league_player.launch import interpreter, launch_of
from filmroom.games.crewrift.league_player.settings import (
    PlayerSetting,
    constant_settings,
    variable_settings,
)
from filmroom.games.crewrift.league_player.sources import as_patterns, needed_files
from filmroom.games.crewrift.league_player.variables import find_variables
from filmroom.lab.folder import require_no_lab, write_files
from filmroom.policies.files import read_policy_file

_HOUSE = ["grinder", "prowler", "shepherd", "sleuth"]
_PLAIN_FOLDERS = ("app", "coworld", "crewrift", "player", "players", "src")
_SETTINGS = """\
game = "crewrift"
platform = "local"
variant = "crewrift-prime"
map = "croatoan" # the league's map, which is downloaded for the first game

[goal]
sentence = "Win more games against the house policies."
shape = "league"
policy = {policy}
metric = "win_rate"
effect = 0.15 # about what 500 episodes can settle; halving it costs four times as many

[fields.house]
opponents = {house}

[eval]
seats = 1 # as in the league
roles = "rotate"
delay_ticks = [0, 2] # how late inputs take effect, as they may in the league

[budget]
episodes = 500 # for a whole campaign of `filmroom optimize`
"""


def write_player_lab(
    folder: Path, checkout: Path, python: Path | str | None, name: str | None = None
) -> list[str]:
    """Makes a Croatoan lab for the player in a checkout, or raises and writes nothing.

    Returns:
        Sentences on what was found, and on what differs from the player's image.
    """
    require_no_lab(folder)
    player = find_player(checkout.expanduser().resolve())
    name = name or _name_of(player)
    if (path := folder / "policies" / f"{name}.toml").exists():
        raise InputError(f"{path} is already there. Move it away, or choose another folder.")
    program, about_python = interpreter(player, python)
    tables, notes = _policy(player, program)

    with tempfile.TemporaryDirectory(prefix="filmroom-") as scratch:
        trial = Path(scratch, path.name)
        write_atomically(trial, f"source = {_toml(str(player.source))}\n{tables}")
        try:
            files = read_policy_file(trial).files()
        except InputError as error:
            raise InputError(
                f"{str(error).removeprefix(f'{trial}: ')} No lab was made. "
                "Write the player's policy file yourself (see docs/games.md)."
            ) from None

    # A lab and a player in one checkout move together.
    lab, source = folder.resolve(), str(player.source)
    if lab.is_relative_to(player.source) or player.source.is_relative_to(lab):
        source = os.path.relpath(source, lab / "policies")
    settings = _SETTINGS.format(policy=_toml(name), house=_toml(_HOUSE))
    policy = f"source = {_toml(source)}\n{tables}"
    write_files(folder, {f"policies/{path.name}": policy, SETTINGS_FILE: settings})
    found = f"Read {player.found_in}, and wrote policies/{path.name}. Source files: {len(files):,}."
    return [found, about_python, *notes]


def _policy(player: PlayerCheckout, python: str) -> tuple[str, list[str]]:
    """Returns the policy's file without its `source`, and what to tell the user."""
    variables = find_variables(player.modules)
    launch = launch_of(player, python, variables)
    needed, secrets = needed_files(player, launch.named)
    image = image_files(player, needed)
    files, exclude = as_patterns(player, needed | image.files)
    notes = launch.changes + [
        f"{player.relative(path)} is left out, since it may hold a secret." for path in secrets
    ]
    notes += image.notes
    if not player.reads_address:
        notes.append("Its source does not name COWORLD_PLAYER_WS_URL, the address of the game.")
    notes += [
        f"This Python cannot parse {player.relative(path)}, so its variables are not switched on."
        for path, module in player.modules.items()
        if not module.tree
    ]
    offered = [
        variable
        for name, variable in variables.items()
        if name.isidentifier()
        and name_patterns.is_about_play(name)
        and not name_patterns.MODEL_CALLS.search(player.relative(variable.module.path))
        and name not in launch.fixed
    ]
    settings = variable_settings(offered, launch.environment)
    constants = constant_settings(player, settings, notes)
    on = [setting for setting in settings if setting.is_certain]
    unsure = [setting for setting in settings if not setting.is_certain]
    # A knob takes the variable's place, and has the image's value as its default.
    environment = dict(launch.environment)
    for setting in on:
        environment.pop(setting.keys["variable"], None)
    unsure = [setting for setting in unsure if setting.keys["variable"] not in environment]
    others = sorted(variables.keys() - {s.keys["variable"] for s in on + unsure} - {*environment})

    lines = [f"command = {_toml(launch.command)}"]
    lines += [tomli_w.dumps({"files": files} | ({"exclude": exclude} if exclude else {}))]
    lines += [*(line for note in notes for line in _comment(note))]
    if publish := image.publish | ({"local_variables": launch.local} if launch.local else {}):
        lines += [
            *_comment("How its image is built, for an upload."),
            tomli_w.dumps({"publish": publish}),
        ]
    lines += [tomli_w.dumps({"environment": environment}), "[knobs]"]
    lines += _comment("`filmroom optimize` tries these. At their defaults they change nothing.")
    lines += _comment('The ranges are guesses. Add role = "crew" or "imposter" where you know it.')
    lines += map(_knob, on)
    if unsure:
        lines += ["", *_comment("The source leaves these defaults unclear. Check each before use.")]
        lines += (f"# {_knob(setting)}" for setting in unsure)
    for path, group in groupby(constants, lambda s: s.keys["constant"].rpartition(":")[0]):
        lines += ["", *_comment(f"Constants in {path}"), *(f"# {_knob(s)}" for s in group)]
    if others:
        why = "Not knobs, as they are aliases or are for models, traces, keys or connections"
        lines += ["", *_comment(f"{why}: {', '.join(others)}.")]

    names = ", ".join(setting.name for setting in on) or "none"
    return "\n".join(lines) + "\n", [
        *notes,
        f"Knobs that are on ({len(on)}): {names}.",
        f"Listed in the file, to switch on by removing the #: variables ({len(unsure)}) "
        f"and constants ({len(constants)}).",
    ]


def _name_of(player: PlayerCheckout) -> str:
    manifest = player.source / "coplayer_manifest.json"
    stated = read_json(manifest) if manifest.is_file() else None
    names = [stated.get("name") if isinstance(stated, dict) else None]
    names += [*player.entry.relative_to(player.source).parts[:-1], *reversed(player.source.parts)]
    name = next(n for n in names if isinstance(n, str) and n not in _PLAIN_FOLDERS)
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-_")[:80] or "player"
    return f"my-{name}" if name.lower() in (*_HOUSE, "champion") else name


def _knob(setting: PlayerSetting) -> str:
    keys = (f"{k} = {_toml(v)}" for k, v in setting.keys.items() if (k, v) != ("about", ""))
    name = setting.name if setting.name.isascii() else _toml(setting.name)
    return f"{name} = {{ {', '.join(keys)} }}"


def _toml(value: Any) -> str:
    """A value on one line."""
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return tomli_w.dumps({"key": value}).removeprefix("key = ").removesuffix("\n")


def _comment(text: str) -> list[str]:
    """Returns lines that start with `##`, which stay comments when a block is uncommented."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"## {line}" for line in textwrap.wrap(printable, 97, break_long_words=False)]
