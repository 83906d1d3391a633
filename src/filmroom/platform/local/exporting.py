"""Copying episodes out of the store, so that a folder is whole or absent, and loses no file."""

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
    """Brings `into/<episode id>` up to what that user may read of each episode.

    Raises:
        LostFilesError: Some could not be. The others have been.
    """
    copies = {}
    for episode in episodes:
        draft, folder = into / f".{episode.id}", into / episode.id
        remove(draft, inside=into)
        names = [n for n in episode.readable_files(user) if _size(folder / n) != episode.files[n]]
        for parent in {name.rpartition("/")[0] for name in names} | {""}:
            (draft / parent).mkdir(parents=True, exist_ok=True)
        copies[episode.id] = [(name, episode.file(name).key, draft / name) for name in names]
    every = [(key, str(target)) for each in copies.values() for _, key, target in each]
    try:
        objects.export(every)
    except NotFoundError:
        for key, target in every:
            with suppress(NotFoundError):
                objects.export([(key, target)] * (not Path(target).exists()))

    lost = []
    for episode in episodes:
        draft, folder, new = into / f".{episode.id}", into / episode.id, copies[episode.id]
        (draft / EPISODE_FILE).write_bytes(row_of(episode).model_dump_json().encode())
        if any(_size(target) != episode.files[name] for name, _, target in new):
            lost.append(episode.id)
        elif not folder.exists():
            draft.rename(folder)
            continue
        else:
            for name in [*(name for name, _, _ in new), EPISODE_FILE]:
                (folder / name).parent.mkdir(exist_ok=True)
                (draft / name).replace(folder / name)
        remove(draft, inside=into)
    if lost:
        raise LostFilesError(lost)


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return None
