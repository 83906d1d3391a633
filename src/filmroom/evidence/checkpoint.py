"""The saved progress of a watch, in the file format of the official CLI."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from filmroom._util.files import decode_text, read_bytes, write_atomically
from filmroom.errors import InputError
from filmroom.wire.artifacts import Category
from filmroom.wire.episodes import EpisodeView, EvidenceState

Until = Literal["execution", "evidence"]

_SELECTION = ("server", "ids", "view", "until", "include")
_OPENING = b'{"server":'
_SHARE_CHANGED = 1 / 20
_STALE_SECONDS = 5


@dataclass(frozen=True)
class Watched:
    """An episode's last known state. A removed one has the status `removed`."""

    revision: int
    status: str
    evidence_state: EvidenceState


class WatchState(BaseModel):
    """A watch's selection and progress.

    Attributes:
        more_cursors: With over fifty batches, the cursor of each further group by its number.
    """

    server: str
    ids: list[str]
    view: EpisodeView
    until: Until
    include: list[Category]
    cursor: str | None = None
    episodes: dict[str, Watched] = {}
    inventory_requested: bool = False
    more_cursors: dict[int, str] = {}

    def cursor_of(self, group: int) -> str | None:
        """Returns the feed's cursor for a group of batches."""
        return self.more_cursors.get(group) if group else self.cursor

    def advance(self, group: int, cursor: str) -> None:
        """Sets the feed's cursor for a group of batches."""
        if group:
            self.more_cursors[group] = cursor
        else:
            self.cursor = cursor

    def blank(self) -> "WatchState":
        """Returns the same selection with no progress."""
        return WatchState(**{name: getattr(self, name) for name in _SELECTION})


class Checkpoint:
    """Keeps a watch's state in a file, at a cost in proportion to what changes.

    The format allows only whole rewrites. So it is rewritten once a twentieth of the episodes
    have changed or a few seconds have passed, and when the watch ends. After a kill, the few
    pages since then come again, which readers of the feed must allow for anyway.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._unsaved_changes = 0
        self._saved_at = float("-inf")

    def load(self, wanted: WatchState) -> WatchState | None:
        """Returns the saved state, `wanted` if there is no file, or None if it is half written.

        Raises:
            InputError: The file is for another selection, or is no checkpoint at all.
        """
        if not self.path.exists():
            return wanted
        data = read_bytes(self.path)
        try:
            saved = WatchState.model_validate_json(decode_text(data, self.path))
        except (ValidationError, InputError):
            if _OPENING.startswith(data.rstrip(b"\0")[: len(_OPENING)]):
                return None
            raise InputError(
                f"{self.path} is not a checkpoint. Name another file, or replace it with --reset."
            ) from None
        for name in _SELECTION:
            if getattr(saved, name) != getattr(wanted, name):
                raise InputError(
                    f"{self.path} is from a watch with a different `{name}`. "
                    "Repeat that watch, or start afresh with --reset."
                )
        return saved

    def note(self, state: WatchState, changes: int) -> None:
        """Counts the changes in a page that was handled, and saves if a save is due."""
        self._unsaved_changes += changes
        enough = self._unsaved_changes >= max(1, _SHARE_CHANGED * len(state.episodes))
        if enough or time.monotonic() - self._saved_at >= _STALE_SECONDS:
            self.save(state)

    def save(self, state: WatchState) -> None:
        """Replaces the file in one step."""
        unused = None if state.more_cursors else {"more_cursors"}
        write_atomically(self.path, state.model_dump_json(exclude=unused), mode=0o600)
        self._unsaved_changes = 0
        self._saved_at = time.monotonic()
