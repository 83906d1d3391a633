"""What a player's image is built from, beyond the files that the player runs on."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from filmroom._util.files import read_bytes, read_text
from filmroom.games.crewrift.league_player.dockerfile import matching
from filmroom.games.crewrift.league_player.entry_point import PlayerCheckout
from filmroom.games.crewrift.league_player.name_patterns import is_secret
from filmroom.games.crewrift.league_player.sources import may_be_secret
from filmroom.wire.snapshots import MOST_BYTES, MOST_FILES, source_paths

_PACKAGING = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|MANIFEST\.in|Pipfile|.*\.lock|(README|LICEN[CS]E).*"
    r"|(requirements|constraints).*\.txt"
)
_PROJECT_FILES = ("pyproject.toml", "setup.py", "Pipfile")
_COMMANDS = re.compile(r".*[Dd]ockerfile.*|.*\.(sh|conf|cfg)|(requirements|constraints).*\.txt")
_SETTING = re.compile(r"""(?:(\w+)=(?!=)|((?:--|ENV )[\w-]+)[\s",]+)["']?([^\s"'$\\-]\S*)""")
_BY_HAND = "Before an upload, add that to `files` and `publish.context`."


@dataclass
class ImageFiles:
    """What `docker build` needs.

    Attributes:
        files: Those of them that are in the source folder.
        publish: The keys of the policy's [publish] table that say how to build.
    """

    files: set[Path] = field(default_factory=set)
    publish: dict[str, object] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def image_files(player: PlayerCheckout, needed: Collection[Path]) -> ImageFiles:
    """Returns the Dockerfile and what it copies. `needed` is what the player runs on."""
    found, source, dockerfile = ImageFiles(), player.source, player.found_in
    if player.context is None:
        return found
    if _spells_a_secret(dockerfile):
        found.notes.append(
            f"{dockerfile} may hold a secret, so it is not stored, and the player cannot be "
            "uploaded. Move the secret to publish.secret_env, and make the lab again."
        )
        return found
    steps = re.sub(r"(?im)^\s*(#|COPY\b|ADD\b).*", "", read_text(dockerfile))
    words = set(re.findall(r"[\w.-]+", steps))
    files, context = {dockerfile}, dict[str, str]()
    for place, origin in _copied(player, player.context, found.notes):
        extra = {*_beyond(needed, origin, words)}
        if secrets := {path for path in extra if may_be_secret(path) or _spells_a_secret(path)}:
            names = ", ".join(sorted(os.path.relpath(path, source) for path in secrets))
            found.notes.append(f"The image copies {names}, which may hold a secret. {_BY_HAND}")
        extra -= secrets
        if len(extra) > MOST_FILES / 2 or sum(p.stat().st_size for p in extra) > MOST_BYTES / 2:
            found.notes.append(f"The image copies {place}, which is too large to be stored.")
            continue
        files |= extra
        # The source is named whole, so that a file which is added to it later counts.
        inner = [path for path in (origin, source) if path.is_relative_to(source)][:1]
        outer = [path for path in extra if not path.is_relative_to(source)]
        for path in [*inner, *sorted(outer)]:
            if path.is_relative_to(origin):
                context[str(place / path.relative_to(origin))] = os.path.relpath(path, source)
    found.files = {path for path in files if path.is_relative_to(source)}
    if dockerfile != source / "Dockerfile":
        found.publish["dockerfile"] = os.path.relpath(dockerfile, source)
    if any(place != origin for place, origin in context.items()):
        found.publish["context"] = context
    return found


def _spells_a_secret(path: Path) -> bool:
    """Whether a file of commands sets a secret's value, or has a password in an address."""
    if not _COMMANDS.fullmatch(path.name):
        return False
    text = re.sub(r"(?m)^\s*#.*", "", read_bytes(path).decode(errors="replace"))
    settings = [(name or option, value) for name, option, value in _SETTING.findall(text)]
    settings += [("", word) for word in text.split() if "://git@" not in word]
    return any(is_secret(name, value) for name, value in settings)


def _copied(
    player: PlayerCheckout, context: Path, notes: list[str]
) -> Iterator[tuple[PurePosixPath, Path]]:
    """Yields what any stage copies: its path in the build context, and in the checkout."""
    for name, target in dict.fromkeys([*player.image.earlier_copies, *player.image.copies]):
        place = PurePosixPath(name.lstrip("/"))
        if "://" in name or ".." in place.parts:
            continue
        if paths := [*matching(context, name)]:
            yield from ((PurePosixPath(path.relative_to(context)), path) for path in paths)
        elif staged := _staged(player, PurePosixPath(target, place.name * target.endswith("/"))):
            yield place, staged
        elif "*" not in name:
            notes.append(f"The image copies {name}, which is not in the checkout. {_BY_HAND}")


def _staged(player: PlayerCheckout, target: PurePosixPath) -> Path | None:
    """A build script may put a file in the context under another name. Its target tells which."""
    known = (place for place in (target, *target.parents) if str(place) in player.places)
    paths = (player.places[str(place)] / target.relative_to(place) for place in known)
    return next((path for path in paths if path.is_file()), None)


def _beyond(needed: Collection[Path], origin: Path, words: set[str]) -> list[Path]:
    """Of a folder that the player is in, the build needs only what it names or installs from."""
    paths = source_paths(origin) if origin.is_dir() else [origin]
    if any(path in needed for path in paths):
        is_project = any((origin / name).is_file() for name in _PROJECT_FILES)
        installs = is_project and bool(words & {"install", "sync"})
        paths = [
            path
            for path in paths
            if path.name in words
            or (installs and path.parent == origin and _PACKAGING.fullmatch(path.name))
        ]
    return [path for path in paths if path not in needed]
