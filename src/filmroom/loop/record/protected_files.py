"""Keeping the goal, the metrics and the record as they were while a proposer's command runs.

This undoes an agent's edits to them. It is not a sandbox: the command runs with the user's rights.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import remove, write_atomically
from filmroom.errors import FilmroomError, InputError

_GUARDED = (SETTINGS_FILE, "metrics", "record")
_MOST_NAMED = 4


class ProtectedFiles:
    """Restores the protected files. The edits that it undoes are saved under `scratch`."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root, self._scratch, self._copy = root, scratch, scratch / "guarded"

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Puts back what changed inside the block, and then raises an `InputError` that says so."""
        before, draft = _contents(self._root), self._scratch / "guarded.tmp"
        remove(draft, inside=self._scratch)
        for name, content in before.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        draft.rename(self._copy)
        try:
            yield
        finally:
            undone = self._put_back(before)
        if undone:
            raise InputError(f"The command changed files that it must not change. {undone}")

    def recover(self) -> None:
        """Restores the files after a loop that was killed while its command ran."""
        if self._copy.exists() and (undone := self._put_back(_contents(self._copy))):
            raise FilmroomError(
                f"The loop was killed while a proposer ran, and files have changed since. {undone} "
                "If those edits were yours, copy them back. Then run this again."
            )

    def _put_back(self, before: dict[Path, bytes]) -> str | None:
        now, aside = _contents(self._root), self._scratch / f"not-taken-{time.time_ns()}"
        changed = sorted(name for name in {*before, *now} if before.get(name) != now.get(name))
        for name in changed:
            if name in now:
                write_atomically(aside / name, now[name])
                (self._root / name).unlink()
            if name in before:
                write_atomically(self._root / name, before[name])
        done = self._copy.rename(self._scratch / "guarded.tmp")
        remove(done, inside=self._scratch)
        if not changed:
            return None
        named = ", ".join(map(str, changed[:_MOST_NAMED]))
        if len(changed) > _MOST_NAMED:
            named += ", ..."
        return f"Put back: {named}. The edits are in {aside.relative_to(self._root)}."


def _contents(root: Path) -> dict[Path, bytes]:
    paths = (path for top in _GUARDED for path in (root / top, *(root / top).rglob("*")))
    return {path.relative_to(root): path.read_bytes() for path in paths if path.is_file()}
