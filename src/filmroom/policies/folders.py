"""The files of a policy for a built-in engine: one Python file, or a folder."""

from pathlib import Path

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import decode_text, read_text
from filmroom.errors import InputError
from filmroom.plugin.engine import FolderEngine, needs_policy_file
from filmroom.plugin.knobs import KnobSpec
from filmroom.plugin.protocol import Game
from filmroom.wire.jobs import PolicyBuild, PolicyFolder
from filmroom.wire.programs import Snapshot, SourceFile
from filmroom.wire.snapshots import content_of, restore_snapshot, take_snapshot

ENTRY = "policy.py"
MOST_BYTES = 100 * 2**20
_LITTER = ("*~", "#*#", "*.sw[nop]", "*.bak", "*.orig", "*.rej", "Thumbs.db", "[Dd]esktop.ini")


def read_builtin_policy(path: Path) -> PolicyBuild:
    """The policy in a Python file or a folder, with no knob values."""
    if not path.is_dir():
        return PolicyBuild(source=read_text(path))
    if (path / SETTINGS_FILE).exists():
        raise InputError(f"{path} is a whole lab. Name the policy's own folder, in policies/.")
    if (entry := entry_of(path)) is None:
        raise InputError(
            f"{path} has no {ENTRY}. Give that name to the file that defines the policy. A player "
            "that runs as a process is added by its .toml file."
        )
    snapshot = take_snapshot(
        path,
        ["*"],
        [f"**/{pattern}" for pattern in _LITTER],
        most_bytes=MOST_BYTES,
        remedy="Move out what the policy does not read.",
    )
    for name, file in snapshot.items():
        if name.endswith(".py"):  # as for a single file, the encoding and line ends do not count
            snapshot[name] = SourceFile(content=decode_text(content_of(file), path / name))
    return PolicyBuild(folder=PolicyFolder.of(entry, snapshot))


def entry_of(folder: Path) -> str | None:
    """The file that defines a folder's policy: `policy.py`, or else its only Python file."""
    names = [path.name for path in folder.glob("[!.]*.py") if path.is_file()]
    return ENTRY if ENTRY in names else names[0] if len(names) == 1 else None


def files_of(build: PolicyBuild) -> tuple[str, Snapshot]:
    """The name of a built-in policy's entry, and its files. A single file is `policy.py`."""
    if build.folder:
        return build.folder.entry, build.folder.snapshot
    if not build.source:
        raise InputError("This version is not a built-in policy whose source is in the lab.")
    return ENTRY, {ENTRY: SourceFile(content=build.source)}


def write_builtin_policy(build: PolicyBuild, folder: Path) -> str:
    """Writes a built-in policy's files into a folder, and returns the name of its entry."""
    entry, snapshot = files_of(build)
    restore_snapshot(snapshot, folder)
    return entry


def builtin_knobs(game: Game, build: PolicyBuild, filename: str) -> dict[str, KnobSpec]:
    """Loads a built-in policy, and returns the knobs that it declares. `filename` is for errors."""
    engine = game.engine
    if build.folder is None:
        if engine is None:
            raise needs_policy_file(game.name, filename)
        return engine.knobs(build.source, filename)
    if not isinstance(engine, FolderEngine):
        raise InputError(
            f"{filename} is a folder, which {game.name} cannot play directly. Add a .toml file "
            "with the policy's `source` and `command`."
        )
    return engine.folder_knobs(build, filename)
