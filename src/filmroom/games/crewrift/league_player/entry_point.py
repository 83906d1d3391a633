"""Finds the one Python player in a folder, and how it is started."""

import os
import re
import shlex
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from filmroom._util.files import read_bytes
from filmroom.errors import InputError
from filmroom.games.crewrift.league_player.commands import PythonCommand, python_command
from filmroom.games.crewrift.league_player.dockerfile import Image, read_dockerfile
from filmroom.games.crewrift.league_player.modules import Module, modules_of
from filmroom.wire.snapshots import source_paths

_ADDRESS = re.compile("COWORLD_PLAYER_WS_URL|COGAMES_ENGINE_WS_URL")
_MAIN = re.compile(rb"^if +__name__ *== *.__main__.", re.M)
_ENTRY_NAMES = ("__main__.py", "player.py", "main.py", "bot.py")
_BY_HAND = "or write its policy file yourself (see docs/games.md)"


@dataclass
class PlayerCheckout:
    """A player in its checkout.

    Attributes:
        found_in: The Dockerfile, or else the file that is run.
        source: The folder whose copy it runs in.
        roots: The folders that its imports are looked for in.
        copied: What the image takes from the checkout. Empty if that is not known.
        places: By its path in the image, a file or folder of the checkout.
        context: The folder that its Dockerfile is built in, if it has one.
    """

    found_in: Path
    entry: Path
    source: Path
    roots: list[Path]
    command: PythonCommand
    image: Image = field(default_factory=Image)
    copied: list[Path] = field(default_factory=list)
    places: dict[str, Path] = field(default_factory=dict)
    context: Path | None = None

    @cached_property
    def modules(self) -> dict[Path, Module]:
        return modules_of(self.entry, self.roots)

    @property
    def reads_address(self) -> bool:
        """Whether it takes the game's address as a Coworld player does."""
        texts = (*self.command.arguments, *(module.text for module in self.modules.values()))
        return any(map(_ADDRESS.search, texts))

    def relative(self, path: Path) -> str:
        return path.relative_to(self.source).as_posix()


def find_player(given: Path) -> PlayerCheckout:
    """Returns the player in a folder, or the one that a Dockerfile or Python file starts."""
    if not given.exists():
        raise InputError(f"There is no {given}. Give the folder of a player's checkout.")
    paths = [given] if given.is_file() else source_paths(given)
    dockerfiles = [path for path in paths if path.name == "Dockerfile"] or [
        path for path in paths if re.fullmatch(r"Dockerfile\.\w+|.+\.[Dd]ockerfile", path.name)
    ]
    if given.is_file() and given.suffix == ".py":
        return _from_file(given)
    players: dict[Path, PlayerCheckout] = {}
    problems: dict[Path, str] = {}
    # Of several images of one program, the outermost is the one that its folder is built with.
    for dockerfile in sorted(dockerfiles, key=lambda path: len(path.parts)):
        try:
            player = _from_dockerfile(dockerfile)
            players.setdefault(player.entry, player)
        except InputError as error:
            problems[dockerfile] = str(error)
    found = [player for player in players.values() if player.reads_address]
    found = found or [p for p in players.values() if given in (p.found_in, p.found_in.parent)]
    own = [problem for path, problem in problems.items() if given in (path, path.parent)]
    if not found and not own:
        found = _without_dockerfile(paths) or [*players.values()]
    if len(found) > 1:
        choices = (f"\n  --player {shlex.quote(str(player.found_in))}" for player in found)
        raise InputError(f"{given} holds {len(found)} players. Choose one:{''.join(choices)}")
    if not found:
        cause = next(iter(own or problems.values()), "It has no Dockerfile or clear entry point.")
        raise InputError(
            f"Found no Python player in {given}. {cause} "
            f"Give --player the .py file that starts it, {_BY_HAND}."
        )
    return found[0]


def folders_upward(folder: Path) -> list[Path]:
    """A folder and its parents, as far as the root of its repository."""
    folders = [folder, *folder.parents]
    last = next((i for i, above in enumerate(folders) if (above / ".git").exists()), len(folders))
    return folders[: last + 1]


def _without_dockerfile(paths: list[Path]) -> list[PlayerCheckout]:
    files = [
        path
        for path in paths
        if path.suffix == ".py"
        and not path.name.startswith("test_")
        and path.parent.name != "tests"
    ]
    entries = [p for p in files if p.name in _ENTRY_NAMES or _MAIN.search(read_bytes(p))]
    if not entries and len(files) == 1:
        entries = files
    players = [_from_file(path) for path in entries]
    players = [player for player in players if player.reads_address] or [
        player for player in players if player.entry.name in _ENTRY_NAMES
    ]
    named = [player for player in players if player.entry.name in _ENTRY_NAMES]
    # A tool that imports the player is not one, but a `__main__.py` that does is.
    if len({player.entry.parent for player in named}) == 1:
        best = min(named, key=lambda player: -len(player.modules))
        if all(p.entry in best.modules or best.entry in p.modules for p in players):
            return [best]
    return players


def _from_file(entry: Path) -> PlayerCheckout:
    source = entry.parent
    while (source / "__init__.py").is_file() and source != source.parent:
        source = source.parent
    if source == entry.parent:
        return PlayerCheckout(entry, entry, source, [source], PythonCommand(entry.name))
    module = ".".join(entry.relative_to(source).with_suffix("").parts).removesuffix(".__main__")
    return PlayerCheckout(entry, entry, source, [source], PythonCommand(module, is_module=True))


def _from_dockerfile(dockerfile: Path) -> PlayerCheckout:
    image = read_dockerfile(dockerfile)
    # A Dockerfile does not name its build context, which is often a folder further up.
    contexts = folders_upward(dockerfile.parent)

    def script(name: str) -> str | None:
        places = [image.absolute(name), PurePosixPath("/usr/local/bin", name)]
        origins = (image.origin(place, context) for context in contexts for place in places)
        path = next((path for path in origins if path and path.is_file()), None)
        if path and (path.suffix == ".sh" or re.match(rb"#!.*sh\b", read_bytes(path))):
            return read_bytes(path).decode(errors="replace")
        return None

    ignores_cmd = image.entrypoint[:2] == ["/bin/sh", "-c"]
    words = image.entrypoint if ignores_cmd else image.entrypoint + image.cmd
    if not (command := python_command(words, script)):
        if not words:
            raise InputError(f"{dockerfile} has no CMD or ENTRYPOINT.")
        # Its arguments are not shown, since they may hold a secret.
        line = words[-1].split() if words[1:2] == ["-c"] else words
        program = next((word for word in line if "=" not in word and word != "exec"), "nothing")
        raise InputError(f"{dockerfile} starts {program}, with no Python file or module to run.")
    image.workdir = str(image.absolute(command.folder))
    for name, value in command.environment.items():
        if "$" not in value:
            image.environment[name] = value
    for context in contexts:
        if player := _in_context(dockerfile, image, command, context):
            return player
    # It may be installed by pip, or copied from another stage.
    for context, root in ((each, root) for each in contexts for root in (each, each / "src")):
        for inner in [] if command.target.startswith("/") else _entry_paths(command):
            if (entry := root / inner).is_file():
                roots = [root] if command.is_module else [entry.parent, root]
                places = {image.workdir: root}
                return PlayerCheckout(
                    dockerfile, entry, root, roots, command, image, [], places, context
                )
    raise InputError(f"{dockerfile} starts {command.target}, which has no file of that name here.")


def _entry_paths(command: PythonCommand) -> list[str]:
    if not command.is_module:
        return [command.target]
    path = command.target.replace(".", "/")
    return [f"{path}/__main__.py", f"{path}.py"]


def _in_context(
    dockerfile: Path, image: Image, command: PythonCommand, context: Path
) -> PlayerCheckout | None:
    """The player, if the image's entry point comes from this build context."""
    search = [path for path in image.environment.get("PYTHONPATH", "").split(":") if path]
    bases = [image.absolute(path) for path in (".", *search)]
    tried = (
        (base, place, image.origin(place, context))
        for base in bases
        for place in (image.absolute(str(base / inner)) for inner in _entry_paths(command))
    )
    if not (found := next(((b, p, e) for b, p, e in tried if e and e.is_file()), None)):
        return None
    base, place, entry = found
    # The folders above the entry point correspond for as long as their names do.
    places = {str(place): entry}
    for inside, outside in zip(place.parents, entry.parents, strict=False):
        places[str(inside)] = outside
        if inside.name != outside.name or inside == PurePosixPath(image.workdir):
            break
    if command.is_module and (str(base) not in places or place.name != entry.name):
        return None  # the image renames the package, which a copy of the source cannot do
    words = [*command.arguments, *image.environment.values()]
    for path in (*bases, *(image.absolute(word) for word in words if word.startswith("/"))):
        if origin := image.origin(path, context):
            places.setdefault(str(path), origin)
    roots = [] if command.is_module else [entry.parent]
    roots += [places[str(path)] for path in bases if str(path) in places]
    source = Path(os.path.commonpath(roots))
    return PlayerCheckout(
        dockerfile, entry, source, roots, command, image, image.copied(context), places, context
    )
