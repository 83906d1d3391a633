"""The command and the variables that start a player in a copy of its source."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from filmroom.errors import InputError
from filmroom.games.crewrift.league_player import name_patterns
from filmroom.games.crewrift.league_player.entry_point import PlayerCheckout, folders_upward
from filmroom.games.crewrift.league_player.settings import switch_of
from filmroom.games.crewrift.league_player.variables import Variable

_OF_THE_IMAGE = re.compile(
    r"(PIP|UV|POETRY|COWORLD|COGAMES?)_.*|PATH|HOME|TMPDIR|VIRTUAL_ENV|DEBIAN_FRONTEND|PYTHONHOME"
)
_OFF = ("", "0", "false", "no", "off", "none")


@dataclass
class PlayerCommand:
    """How a player is started.

    Attributes:
        named: The files and folders of the source that the command and the variables name.
        fixed: The variables that are set so that games repeat.
        local: The variables that hold paths in the copy, which would be wrong in the image.
        changes: Each way in which this differs from the image, and why.
    """

    command: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    named: list[Path] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    local: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


def launch_of(player: PlayerCheckout, python: str, variables: dict[str, Variable]) -> PlayerCommand:
    """Returns how its image starts a player, less secrets, model calls and unrepeatable play."""
    launch = PlayerCommand()
    _set_command(launch, player, python)
    _set_environment(launch, player)
    _stop_model_calls(launch, variables)
    _make_games_repeat(launch, variables)
    return launch


def interpreter(player: PlayerCheckout, given: Path | str | None) -> tuple[str, str]:
    """Returns the Python to run it with, and a sentence about that choice."""
    if given is not None:
        found = shutil.which(Path(given).expanduser()) or shutil.which(Path(given).absolute())
        if not found:
            raise InputError(
                f"--python {given} is not a program. Give one such as .venv/bin/python."
            )
        # A virtual environment's python is a link, and finds its packages only by its own path.
        path = str(Path(found).absolute())
        return path, f"It runs with {path}."
    folders = folders_upward(player.found_in.parent)
    if not (folders[-1] / ".git").exists():  # further up, a .venv may be anyone's
        folders = [folder for folder in folders if folder.is_relative_to(player.source.parent)]
    for folder in folders:
        if found := shutil.which(folder / ".venv/bin/python"):
            return str(found), f"It runs with the checkout's {found}."
    version = player.image.python_version
    if version and (found := shutil.which(f"python{version}")):
        path = str(Path(found).absolute())
        return path, f"It runs with {path}, which needs the player's packages."
    wanted = f", and the image has {version}" if version else ""
    return "{python}", (
        f"Warning: it runs with filmroom's own Python {sys.version_info[0]}.{sys.version_info[1]}"
        f"{wanted}. If that lacks the player's packages, put another first in its `command`, "
        "or make the lab with --python."
    )


def _set_command(launch: PlayerCommand, player: PlayerCheckout, python: str) -> None:
    found = player.command
    target = ["-m", found.target] if found.is_module else [player.relative(player.entry)]
    arguments: list[str] = []
    rest = [*found.arguments]
    while rest:
        option, equals, value = (word := rest.pop(0)).partition("=")
        name = option if option.startswith("-") else ""
        calls_model = name_patterns.MODEL_CALLS.search(name) and not name_patterns.NEGATED.search(
            name
        )
        if calls_model or name_patterns.is_secret(name, value or word):
            if name and not equals and rest and not rest[0].startswith("-"):
                rest.pop(0)
            elif not name and arguments and arguments[-1].startswith("--"):
                name = arguments.pop()
            why = "so that it calls no model" if calls_model else "since it may hold a secret"
            launch.changes.append(f"The argument {name or 'with a password'} is left out, {why}.")
        elif name and equals:
            arguments.append(f"{option}={_in_copy(value, launch, player)}")
        else:
            arguments.append(_in_copy(word, launch, player))
    launch.command = [python, *found.options, *target, *arguments]
    if found.expands and any("$" in word for word in arguments):
        # No shell runs a policy's command, so it names one to fill in the variables.
        words = (_for_shell(word) for word in launch.command[1:])
        launch.command = ["sh", "-c", f'exec "$0" {" ".join(words)}', python]
    if found.skipped:
        launch.changes.append(
            f"The image first runs {', '.join(found.skipped)}, and this does not."
        )


def _for_shell(word: str) -> str:
    return '"' + re.sub(r'(["\\`])', r"\\\1", word) + '"' if "$" in word else shlex.quote(word)


def _set_environment(launch: PlayerCommand, player: PlayerCheckout) -> None:
    unused = []
    for name, value in player.image.environment.items():
        if _OF_THE_IMAGE.fullmatch(name) or not name.isidentifier():
            unused.append(name)
        elif name_patterns.is_secret(name, value):
            launch.changes.append(
                f"{name} is not stored, since it may be a secret. "
                f'If the player needs it, add inherit = ["{name}"].'
            )
        elif name_patterns.MODEL_CALLS.fullmatch(value):
            launch.changes.append(f"The image's {name} is left out, so that it calls no model.")
        elif name == "PYTHONPATH":
            places = (str(player.image.absolute(path)) for path in value.split(":") if path)
            unused += [f"{place} on PYTHONPATH" for place in places if place not in player.places]
        else:
            launch.environment[name] = _in_copy(value, launch, player)
            launch.local += [name] if launch.environment[name] != value else []
    unused += [name for name, value in player.command.environment.items() if "$" in value]
    if unused:
        launch.changes.append(f"Left out, as they belong to the image: {', '.join(unused)}.")
    if "PYTHONPATH" in player.image.environment or {*player.roots} != {player.source}:
        launch.environment["PYTHONPATH"] = os.pathsep.join(
            dict.fromkeys(map(player.relative, player.roots))
        )
        launch.local += ["PYTHONPATH"] if player.context else []


def _in_copy(value: str, launch: PlayerCommand, player: PlayerCheckout) -> str:
    """A path in the image as a path from the copy. Any other value stays as it is."""
    if not value.startswith("/"):
        if value.strip("./") and ".." not in value and os.path.lexists(player.source / value):
            launch.named.append(player.source / value)
        return value
    path = PurePosixPath(value)
    for place in (path, *path.parents[:-1]):
        if (origin := player.places.get(str(place))) and origin.is_relative_to(player.source):
            if (origin := origin / path.relative_to(place)) not in (player.source, *player.roots):
                launch.named.append(origin)
            return player.relative(origin)
    launch.changes.append(f"{value} is a path in the image that is not in the source. Check it.")
    return value


def _stop_model_calls(launch: PlayerCommand, variables: dict[str, Variable]) -> None:
    for name in filter(name_patterns.MODEL_CALLS.search, [*{**launch.environment, **variables}]):
        variable, given = variables.get(name), launch.environment.pop(name, None)
        switch = switch_of(variable, {}) if variable else None
        off, on, now = switch or ("0", "1", _guessed_state(variable, given))
        wanted = on if name_patterns.NEGATED.search(name) else off
        if now not in (None, wanted):
            launch.environment[name] = wanted
            if given != wanted:
                launch.changes.append(f"{name} is set to {wanted!r}, so that it calls no model.")
        elif given is not None and (given.lower() in _OFF) == (wanted == off):
            launch.environment[name] = given
        elif given is not None:
            launch.changes.append(f"The image's {name} is left out, so that it calls no model.")


def _guessed_state(variable: Variable | None, given: str | None) -> str | None:
    """For a variable that is not a clear switch: "1" if it may be on when unset."""
    defaults = [variable.fallback, *variable.effect({})] if variable else [given]
    is_on = any(str(default).lower() in ("1", "true", "yes", "on") for default in defaults)
    return "1" if is_on and not (variable and name_patterns.NEGATED.search(variable.name)) else None


def _make_games_repeat(launch: PlayerCommand, variables: dict[str, Variable]) -> None:
    for name, variable in variables.items():
        text = variable.module.text
        if name.endswith("HONOR_SOCIETY"):
            why = "the honor society signs a chat line with the time"
        elif re.search("NLP|SPACY", name) and "spacy" in text and "threading" in text:
            why = "spaCy loads on another thread, and chat is not read until it is ready"
        else:
            continue
        if switch := switch_of(variable, launch.environment):
            launch.environment[name] = switch[0]
            launch.fixed.append(name)
            launch.changes.append(f"{name} is set to {switch[0]!r}, so that games repeat: {why}.")
