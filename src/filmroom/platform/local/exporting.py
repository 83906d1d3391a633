"""Copying episodes out of the store. Each folder appears complete or not at all."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filmroom._util.files import remove
from filmroom.platform.errors import NotFoundError
from filmroom.platform.local.episode import StoredEpisode
from filmroom.platform.local.objects import Objects
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.layout import EPISODE_FILE


class LostFilesError(NotFoundError):
    """Files of these episodes are gone from the store, or cut short."""

    def __init__(self, episode_ids: list[str]) -> None:
        super().__init__(f"Files of {episode_ids[0]} are gone from the store, or cut short.")
        self.episode_ids = episode_ids


def export_episodes(
    episodes: Sequence[StoredEpisode],
    objects: Objects,
    into: Path,
    user: str,
    row_of: Callable[[StoredEpisode], EpisodeRow],
) -> None:
    """Fills `into/<episode id>` with the files of each episode that `user` may read.

    Raises:
        LostFilesError: The store has lost files of some episodes. The others were exported.
    """
    # Paths are joined as text: this runs for every file of every episode.
    missing = {}
    for episode in episodes:
        draft, folder = f"{into}/.{episode.id}", f"{into}/{episode.id}"
        if os.path.lexists(draft):
            remove(Path(draft), inside=into)
        names = episode.readable_files(user)
        if Path(folder).exists():
            names = [name for name in names if _size(f"{folder}/{name}") != episode.files[name]]
        for parent in sorted({name.rpartition("/")[0] for name in names} | {""}):
            Path(draft, parent).mkdir(parents=True, exist_ok=True)
        missing[episode.id] = names
    copies = [
        (episode.file(name).key, f"{into}/.{episode.id}/{name}")
        for episode in episodes
        for name in missing[episode.id]
    ]
    try:
        objects.export(copies)
    except NotFoundError:
        for key, target in copies:
            if _size(target) is None:
                with suppress(NotFoundError):
                    objects.export([(key, target)])

    lost = []
    for episode in episodes:
        staged, home, names = into / f".{episode.id}", into / episode.id, missing[episode.id]
        (staged / EPISODE_FILE).write_bytes(row_of(episode).model_dump_json().encode())
        if any(_size(f"{staged}/{name}") != episode.files[name] for name in names):
            lost.append(episode.id)
        elif not home.exists():
            staged.rename(home)
            continue
        else:
            for name in [*names, EPISODE_FILE]:
                (home / name).parent.mkdir(exist_ok=True)
                (staged / name).replace(home / name)
        remove(staged, inside=into)
    if lost:
        raise LostFilesError(lost)


def _size(path: str) -> int | None:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except FileNotFoundError:
        return None
