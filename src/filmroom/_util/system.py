"""Checks on the machine that filmroom runs on, and warnings that are given only once."""

import logging
import re
import sys
from functools import cache
from pathlib import Path

from filmroom.errors import FilmroomError

_MOUNTS = Path("/proc/self/mounts")
_NETWORKED = re.compile(
    r"nfs\d?|cifs|smb\w*|afs|9p|lustre|ceph|gpfs|beegfs|fuse\.(sshfs|glusterfs)"
)


def require_posix() -> None:
    """Raises `FilmroomError` on Windows."""
    if sys.platform == "win32":
        raise FilmroomError(
            "filmroom runs on Linux and macOS. On Windows, install it in WSL, and keep the lab in "
            "your Linux home folder."
        )


def network_file_system(path: Path) -> str | None:
    """Returns the kind of network file system that a path is on, if any. Linux only."""
    mounts = (
        [line.split() for line in _MOUNTS.read_text(errors="replace").splitlines()]
        if _MOUNTS.exists()
        else []
    )
    kinds = {Path(place.replace("\\040", " ")): kind for _, place, kind, *_ in mounts}
    place = path.resolve()
    kind = next((kinds[each] for each in (place, *place.parents) if each in kinds), "")
    return kind if _NETWORKED.fullmatch(kind) else None


def unsafe_store_warning(database: Path) -> str | None:
    """Returns a warning if a SQLite file is on a network file system."""
    if kind := network_file_system(database):
        return (
            f"The lab's store is on a network file system ({kind}), where SQLite can be corrupted. "
            "Move the lab to a local disk, or set `store` to a PostgreSQL database."
        )
    return None


@cache
def tell_once(notice: str) -> None:
    """Logs a warning, unless this process has already logged the same one."""
    logging.getLogger("filmroom").warning(notice)
