"""Which files of a checkout the player needs, as a policy's `files` and `exclude`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from filmroom.games.crewrift.league_player.entry_point import PlayerCheckout
from filmroom.wire.snapshots import source_paths

_OTHER_FOLDERS = re.compile(
    r"tests?|docs?|tools|scripts|skills|viewer|examples|notebooks|benchmarks|_?deprecated"
)
_OTHER_FILES = re.compile(
    r"test_.*\.py|.*_test\.py|conftest\.py|Dockerfile.*|README.*|.*\.(sh|lock|ipynb)"
)
_SECRET_FILES = re.compile(
    r".*\.(pem|key|env|p12)|id_(rsa|ed25519)|(.*[-_])?(secrets?|credentials?|api_?keys?)(\.\w+)?",
    re.I,
)
_PROSE = (".md", ".rst")


def may_be_secret(path: Path) -> bool:
    is_hidden = path.name.startswith(".") and path.name != ".python-version"
    return is_hidden or bool(_SECRET_FILES.fullmatch(path.name))


def needed_files(player: PlayerCheckout, named: Iterable[Path]) -> tuple[set[Path], list[Path]]:
    """Returns the files that the player runs on, and those left out as possible secrets.

    Args:
        player: Its imported modules are always kept.
        named: The files and folders that its command and variables name.
    """
    named = [*named]
    text = "\n".join(module.text for module in player.modules.values())
    # The parts of strings that could be paths, such as "data" and ".json" in f"data/{n}.json".
    spelled = set(re.findall(r"(?<=[\"'/}*])[\w.-]+(?=[\"'/])", text))
    imports_by_name = "import_module" in text or "__import__" in text
    used = {place for path in player.modules for place in (path, *path.parents)}
    paths = source_paths(player.source)
    with_code = {folder for path in paths if path.suffix == ".py" for folder in path.parents}

    def is_needed(path: Path) -> bool:
        if path in used or any(map(path.is_relative_to, named)):
            return True
        if player.copied and not any(map(path.is_relative_to, player.copied)):
            return False
        unused = [folder for folder in path.parents if folder not in used]
        if _OTHER_FILES.fullmatch(path.name) or any(
            _OTHER_FOLDERS.fullmatch(folder.name) or (folder / "Dockerfile").exists()
            for folder in unused
        ):
            return False
        if path.suffix in _PROSE:  # unless it is a prompt
            return bool(spelled & {path.name, *(folder.name for folder in unused)})
        outermost = unused[-1] if unused else path
        if outermost.parent not in (player.source, *player.roots):
            return True
        # Beside the player's packages lies the rest of the repository.
        if outermost.suffix == ".py" or outermost in with_code:
            return imports_by_name or outermost.name in spelled
        return outermost in player.copied or bool(spelled & {outermost.name, outermost.suffix})

    needed = [path for path in paths if is_needed(path)]
    secret = [p for p in needed if p not in used and may_be_secret(p)]
    return {*needed} - {*secret}, secret


def as_patterns(player: PlayerCheckout, chosen: set[Path]) -> tuple[list[str], list[str]]:
    """Returns the `files` and `exclude` that take just these files."""
    paths = source_paths(player.source)
    hidden = sorted(map(player.relative, chosen - {*paths}))
    kept = {PurePosixPath(player.relative(path)) for path in paths if path in chosen}
    holding = kept | {folder for path in kept for folder in path.parents}
    files = [*_outermost(PurePosixPath(), holding, kept)]
    exclude = {
        next(place for place in (*reversed(path.parents), path) if place not in holding)
        for path in (PurePosixPath(player.relative(path)) for path in paths)
        if path not in kept and any(map(path.is_relative_to, files))
    }
    return [*map(str, files), *hidden], sorted(map(str, exclude))


def _outermost(
    place: PurePosixPath, holding: set[PurePosixPath], kept: set[PurePosixPath]
) -> Iterator[PurePosixPath]:
    """Whole packages, so that a module which is added later counts, but not those around them."""
    inside = sorted(path for path in holding if path.parent == place != path)
    own = [path for path in inside if path in kept and path.name != "__init__.py"]
    if place in kept or (own and place.name):
        yield place
    else:
        for path in inside:
            yield from _outermost(path, holding, kept)
