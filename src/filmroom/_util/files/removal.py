"""Deleting a folder, after checking where it is."""

import shutil
from pathlib import Path

from filmroom.errors import FilmroomError


def remove(path: Path, *, inside: Path) -> None:
    """Deletes a folder or a file, if it is there. A link is deleted, and not what it leads to.

    Raises:
        FilmroomError: `path` is not within `inside`, which should be a folder of filmroom's own.
    """
    if path.name in ("", "..") or not path.parent.resolve().is_relative_to(inside.resolve()):
        raise FilmroomError(f"Refusing to delete {path}, which is not inside {inside}.")
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)  # noqa: TID251 - another process may be at it too
    else:
        path.unlink(missing_ok=True)
