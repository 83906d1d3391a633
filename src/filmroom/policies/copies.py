"""This machine's copy of each built-in policy's files, which is where its `__file__` leads.

A copy is named by the hash of its files, and can always be made again from the version.
"""

import os
import tempfile
import time
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from filmroom._util.files import digest_of, remove
from filmroom.policies.folders import files_of, write_builtin_policy
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.snapshots import source_paths

_UNUSED_SECONDS = 14 * 86400
_WRITTEN_AT = 10**9  # every file's time, so that a later change shows


class NoCopyError(Exception):
    """A build came without its files, and this machine has no copy of them."""


def stored_copy(build: PolicyBuild) -> Path:
    """Returns the folder with a built-in policy's files. A missing or altered one is written anew.

    Raises:
        NoCopyError: There is no copy, and the build is one that `without_files` gave.
    """
    digest = build.folder.digest if build.folder else _digest_of_source(build.source)
    copy = _root(os.environ.get("XDG_CACHE_HOME")) / digest[:24]
    if not (names := files_of(build)[1].keys()):
        if not copy.is_dir():
            raise NoCopyError(digest)
    elif not _is_intact(copy, set(names)):
        _write(build, copy)
    os.utime(copy)
    return copy


_digest_of_source = lru_cache(maxsize=64)(digest_of)


@cache
def _root(cache_home: str | None) -> Path:
    with suppress(OSError, RuntimeError):  # there may be no home folder, or a read-only one
        root = Path(cache_home or Path.home() / ".cache").resolve() / "filmroom" / "policies"
        root.mkdir(parents=True, exist_ok=True)
        if os.access(root, os.W_OK):
            return root
    return Path(tempfile.mkdtemp(prefix="filmroom-policies-")).resolve()


def _is_intact(copy: Path, names: set[str]) -> bool:
    if not copy.is_dir():
        return False
    times = {str(path.relative_to(copy)): path.stat().st_mtime for path in source_paths(copy)}
    return times == dict.fromkeys(names, _WRITTEN_AT)


def _write(build: PolicyBuild, copy: Path) -> None:
    root = copy.parent
    for other in root.iterdir():
        with suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                remove(other, inside=root)
    with tempfile.TemporaryDirectory(dir=root, prefix=".") as scratch:
        write_builtin_policy(build, draft := Path(scratch, "new"))
        for path in source_paths(draft):
            os.utime(path, (_WRITTEN_AT, _WRITTEN_AT))
        # Another process may be doing the same, and its copy is as good.
        if copy.exists() and not _is_intact(copy, set(files_of(build)[1])):
            with suppress(FileNotFoundError):
                copy.rename(Path(scratch, "altered"))
        try:
            draft.rename(copy)
        except OSError:
            if not copy.is_dir():
                raise
