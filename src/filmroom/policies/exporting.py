"""Writing a version as a player for the league."""

import tempfile
from pathlib import Path

from filmroom.errors import InputError
from filmroom.plugin.export import PlayerExporter
from filmroom.plugin.protocol import Game
from filmroom.policies.version import PolicyVersion


def export_player(game: Game, version: PolicyVersion, out: Path) -> Path:
    """Writes the whole folder or nothing, and returns it.

    Raises:
        InputError: The version is no built-in policy, or the folder is not empty.
    """
    build, label = version.build, version.label
    if not build.has_code:
        raise InputError(f"{label} is known only by its name, so there is nothing to export.")
    if build.program or not isinstance(game.engine, PlayerExporter):
        raise InputError(
            f"{label} already runs as a process. Upload its own source, after applying "
            f"`filmroom policy show {label} --patch`."
        )
    if build.explore:
        raise InputError(f"{label} screens many settings at once. Export a version with one.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder. Remove it, or name another.")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".export-") as scratch:
        (staged := Path(scratch, "player")).mkdir()
        game.engine.export(build, label, staged)
        out.mkdir(exist_ok=True)  # not replaced, as it may be someone's working directory
        for path in staged.iterdir():
            path.rename(out / path.name)
    return out
