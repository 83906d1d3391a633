"""One episode's logs and artifacts, under the names that the official CLI gives them."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filmroom._util.files import write_atomically
from filmroom.errors import InputError
from filmroom.evidence.download import Download, Downloader
from filmroom.evidence.transfer import is_plain_name
from filmroom.platform.errors import NotFoundError
from filmroom.platform.protocol import Platform
from filmroom.wire.artifacts import Category
from filmroom.wire.episodes import PolicyParticipant
from filmroom.wire.layout import file_name

_COPY_NAMES: dict[Category, str] = {
    "game_logs": "game.log",
    "player_logs": "policy_agent_{seat}.log",
    "player_artifact": "policy_agent_{seat}.zip",
}


def own_seats(platform: Platform, episode_id: str) -> list[int]:
    """Returns the seats whose policy the user owns. Staff may read more seats than they own."""
    seated = {
        seat.position: (seat.label, seat.policy_version_id)
        for seat in platform.episode(episode_id).participants
        if isinstance(seat, PolicyParticipant)
    }
    owned = set()
    for label in {label for label, _ in seated.values()}:
        with suppress(NotFoundError):
            owned.add(platform.policy_version_id(label))
    return sorted(seat for seat, (_, version_id) in seated.items() if version_id in owned)


def copy_name(episode_id: str, category: Category, seat: int | None) -> str:
    """Returns the name of a log or artifact outside its episode's folder."""
    if not is_plain_name(episode_id):
        raise InputError(f"{episode_id!r} is not an episode id.")
    return f"{episode_id}-{_COPY_NAMES[category].format(seat=seat)}"


def download_logs(
    platform: Platform,
    episode_id: str,
    include: Sequence[Category],
    agents: Sequence[int],
    directory: Path,
    output: Path | None = None,
) -> tuple[Download, Path]:
    """Copies logs and artifacts into a folder as they are stored.

    `output` takes the place of the copy of the first category in `include`.

    Returns:
        The download, and the path of the log that records each file's outcome.
    """
    with Downloader(platform, directory / ".downloads", include, agents=agents) as downloader:
        download = downloader.fetch([episode_id])
    for category, seat, receipt, _ in download.files:
        if receipt.path and category in include:
            target = directory / copy_name(episode_id, category, seat)
            target = output if output and category == include[0] else target
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(downloader.directory / receipt.path, target)
    return download, downloader.receipts


def save_artifacts(
    platform: Platform, episode_id: str, directory: Path, *, only_own: bool
) -> list[Path]:
    """Saves each readable seat's artifact as `policy_artifact_N.zip`."""
    seats = [seat.position for seat in platform.readable_seats(episode_id) if seat.has_artifact]
    if only_own:
        seats = sorted(set(seats) & set(own_seats(platform, episode_id)))
    paths = {seat: directory / file_name("player_artifact", seat) for seat in seats}
    for seat, path in paths.items():
        write_atomically(path, platform.player_artifact(episode_id, seat))
    return list(paths.values())
