"""An episode as found on disk, before it is copied into the lab."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filmroom._util.files import compression
from filmroom._util.files.archives import open_archive, read_member
from filmroom._util.files.disk import MAX_FILE_BYTES, read_bytes

EPISODE_ID = r"ereq_[0-9A-Za-z][\w-]{0,79}"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_PLATFORM_ID = re.compile(f"({EPISODE_ID})|({UUID})")

# The names that the lab keeps evidence under.
ROW, RESULTS, REPLAY, CONFIG = "episode.json", "results.json", "replay", "config.json"
STATUS, ERROR, GAME_LOG = "player_status.json", "error_info.json", "logs/game.log"
EVENTS = "events.json"
LOG = re.compile(r"logs/policy_agent_(\d{1,4})\.log")
ARTIFACT = re.compile(r"policy_artifact_(\d{1,4})\.zip")


def platform_id(value: object) -> str | None:
    """Returns the value if it is a platform's episode id, which is the same in every lab."""
    found = _PLATFORM_ID.fullmatch(value.strip()) if isinstance(value, str) else None
    return (found[1] or found[2].lower()) if found else None


def log_name(slot: int | str) -> str:
    return f"logs/policy_agent_{int(slot)}.log"


def artifact_name(slot: int | str) -> str:
    return f"policy_artifact_{int(slot)}.zip"


@dataclass(frozen=True)
class File:
    """A file, or a `member` of a zip."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    def read(self, *, inflate: bool = True, limit: int = MAX_FILE_BYTES) -> bytes:
        """Returns the content. If it is gzipped, it is inflated unless `inflate` is false."""
        if self.member is None:
            content = read_bytes(self.path, limit)
        else:
            with open_archive(self.path) as archive:
                content = read_member(archive, self.member, limit)
        if not (inflate and content.startswith(compression.GZIP_MAGIC)):
            return content
        return compression.inflate(content, self, limit, strict=True).content


@dataclass
class Source:
    """One episode's files, under the names that the lab will keep them by.

    Attributes:
        path: What to call it in messages.
        episode_id: Its id on the platform, where the layout says.
        row: The policy in each seat, from a roster or an index. The folder's own row overrides it.
    """

    path: Path
    episode_id: str | None = None
    files: dict[str, File] = field(default_factory=dict)
    row: dict[str, Any] | None = None


@dataclass(frozen=True)
class SeatTable:
    """A file with one row per seat, for many episodes."""

    path: Path


@dataclass(frozen=True)
class Skipped:
    """Something that could not be imported."""

    path: str
    reason: str
