"""Where the loop's episodes are played, and how they reach the warehouse."""

import uuid
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple, Protocol

from filmroom.errors import FilmroomError
from filmroom.loop.design import Design
from filmroom.loop.progress import Listener, Working
from filmroom.platform.local import LocalPlatform
from filmroom.warehouse.importer import Importer
from filmroom.wire.jobs import EpisodePlan


class Played(NamedTuple):
    """The batches, and each plan's episode in the warehouse, or None if that is missing."""

    batch_ids: list[str]
    episode_ids: list[str | None]


class Arena(Protocol):
    """All that the loop needs of a platform."""

    def play(
        self,
        plans: Sequence[EpisodePlan],
        design: Design,
        title: str,
        key: str | None,
        listener: Listener,
    ) -> Played:
        """Plays episodes and imports them. With an earlier `key`, nothing is played twice."""
        ...


class LocalArena:
    """The lab's own platform."""

    def __init__(self, platform: LocalPlatform, importer: Importer) -> None:
        self._platform, self._importer = platform, importer

    def play(
        self,
        plans: Sequence[EpisodePlan],
        design: Design,
        title: str,
        key: str | None,
        listener: Listener,
    ) -> Played:
        """See `Arena.play`."""
        round_id = f"round_{uuid.uuid4()}"  # each wave is a round, for `episodes --round`
        batch = self._platform.submit(
            plans, title=title, idempotency_key=key, variant=design.variant, round_id=round_id
        )
        done = count(batch.completed_count + batch.failed_count + 1)
        listener(Working(title, 0, len(plans)))
        self._platform.work([batch.id], lambda _: listener(Working(title, next(done), len(plans))))
        folders = self._platform.export(batch.id, self._importer.evidence)
        self._importer.run(
            folders, progress=lambda n, of: listener(Working(f"{title}: importing", n, of))
        )
        imported = self._importer.known_ids()
        if all((folder / "error_info.json").exists() for folder in folders) and len(folders) > 1:
            raise FilmroomError(
                f"Every episode failed: {self._platform.episode(folders[0].name).error}"
            )
        if len(folders) == len(plans):
            ids = [folder.name for folder in folders]
        else:  # some were cancelled
            ids = [episode.id for episode in self._platform.batch(batch.id).episodes]
        return Played(
            [batch.id], [episode_id if episode_id in imported else None for episode_id in ids]
        )
