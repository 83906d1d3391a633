"""Where an episode's folder keeps each category of file."""

from typing import NamedTuple

from filmroom.wire.artifacts import Category

EPISODE_FILE = "episode.json"
PLAYER_STATUS = "player_status.json"
SEAT_CATEGORIES: tuple[Category, ...] = ("player_logs", "player_artifact")
"""The categories that have one file per seat, readable only by that seat's owner."""


class FileKind(NamedTuple):
    """A category's file. `{seat}` in the name stands for the seat's number."""

    name: str
    media_type: str


FILE_KINDS: dict[Category, FileKind] = {
    "results": FileKind("results.json", "application/json"),
    "replay": FileKind("replay", "application/octet-stream"),
    "events": FileKind("events.json", "application/json"),
    "error_info": FileKind("error_info.json", "application/json"),
    "game_logs": FileKind("logs/game.log", "text/plain"),
    "player_logs": FileKind("logs/policy_agent_{seat}.log", "text/plain"),
    "player_artifact": FileKind("policy_artifact_{seat}.zip", "application/zip"),
}


def file_name(category: Category, seat: int | None = None) -> str:
    """The name of a category's file in an episode's folder."""
    return FILE_KINDS[category].name.format(seat=seat)
