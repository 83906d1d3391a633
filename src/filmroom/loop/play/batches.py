"""Playing a batch of episodes on the local platform, and importing it into the warehouse."""

import time
import uuid
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from filmroom.errors import FilmroomError
from filmroom.loop.design import Design
from filmroom.loop.play.durations import Durations
from filmroom.loop.play.seat_reports import log_ending, seat_reports, seconds_by_policy, warnings_in
from filmroom.loop.progress import Listener, PlayerWarning, StepProgress
from filmroom.platform.local import LocalPlatform
from filmroom.platform.local.exporting import LostFilesError
from filmroom.warehouse.importer import Importer
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.jobs import EpisodePlan
from filmroom.wire.layout import file_name

_MOST_START_FAILURES = 4


class AllFailedError(FilmroomError):
    """Every episode failed, so there is nothing to resume."""


class Played(NamedTuple):
    """The batches, and each plan's episode in the warehouse, or None if that is missing."""

    batch_ids: list[str]
    episode_ids: list[str | None]


class BatchRunner(Protocol):
    """Plays the loop's episodes, on the local platform or a hosted one."""

    def play(
        self,
        plans: Sequence[EpisodePlan],
        design: Design,
        title: str,
        key: str | None,
        listener: Listener,
    ) -> Played:
        """Plays episodes and imports them. A `key` that was used before resumes that batch."""
        ...


class _NeverConnectsError(Exception):
    """A policy has failed to start in all its games. The argument is the id of one of them."""


class _StartFailures:
    """Stops a batch if a policy fails to start in its first few games. Each can take a minute."""

    def __init__(self) -> None:
        self._present: set[str] = set()
        self._missed = Counter[str]()

    def note(self, row: EpisodeRow) -> None:
        seated = [each.label for each in row.participants]
        if row.failed_policy_index is None:
            self._present.update(seated)
        elif (policy := seated[row.failed_policy_index]) not in self._present:
            self._missed[policy] += 1
            if self._missed[policy] == _MOST_START_FAILURES:
                raise _NeverConnectsError(row.id)


class LocalBatchRunner:
    """A `BatchRunner` on the lab's own platform. `first_version` is the default engine version."""

    def __init__(
        self,
        platform: LocalPlatform,
        importer: Importer,
        durations: Durations,
        first_version: str | None,
    ) -> None:
        self._platform, self._importer = platform, importer
        self._durations, self._first_version = durations, first_version

    def play(
        self,
        plans: Sequence[EpisodePlan],
        design: Design,
        title: str,
        key: str | None,
        listener: Listener,
    ) -> Played:
        """See `BatchRunner.play`."""
        round_id = f"round_{uuid.uuid4()}"  # each batch is a round, for `episodes --round`
        batch = self._platform.submit(
            plans,
            title=title,
            idempotency_key=key,
            variant=design.variant,
            round_id=round_id,
            version=design.version or self._first_version,
        )
        earlier, ended_at = batch.completed_count + batch.failed_count, dict[str, float]()

        # In a test, a candidate that never connects is a result, and not a reason to stop.
        purpose, start_failures = plans[0].tags.get("purpose", ""), _StartFailures()
        may_give_up = self._first_version and purpose.startswith(("eval", "baseline"))

        def on_episode(row: EpisodeRow) -> None:
            ended_at[row.id] = time.monotonic()
            listener(StepProgress(title, earlier + len(ended_at), len(plans)))
            if may_give_up:
                start_failures.note(row)

        listener(StepProgress(title, 0, len(plans)))
        try:
            self._platform.work([batch.id], on_episode)
        except _NeverConnectsError as error:
            if purpose == "eval" and earlier + len(ended_at) < len(plans):
                self._platform.cancel(batch.id)
            self._import(batch.id, title, listener)
            cause = self._cause(self._importer.evidence / str(error))
            raise AllFailedError(f"Every episode of one policy failed: {cause}") from None
        try:
            folders = self._import(batch.id, title, listener)
        except LostFilesError as error:
            listener(
                PlayerWarning(f"{error} {len(error.episode_ids):,} such episodes are played again.")
            )
            self._platform.play_again(error.episode_ids)
            self._platform.work([batch.id])
            folders = self._import(batch.id, title, listener)
        imported = self._importer.known_ids()
        if len(folders) == len(plans):
            ids = [folder.name for folder in folders]
        else:  # some were cancelled or pruned
            ids = [episode.id for episode in self._platform.batch(batch.id).episodes]
        failed = [folder for folder in folders if (folder / file_name("error_info")).exists()]
        if len(failed) == len(folders) > 1:  # a batch of one may be a retry in a healthy test
            raise AllFailedError(f"Every episode failed: {self._cause(failed[0])}")
        for folder in failed[:1]:
            listener(PlayerWarning(self._cause(folder)))
        played = dict(zip(ids, plans, strict=True))
        for folder in failed:
            del played[folder.name]
        self._review(played, ended_at, listener)
        return Played(
            [batch.id], [episode_id if episode_id in imported else None for episode_id in ids]
        )

    def _import(self, batch_id: str, title: str, listener: Listener) -> list[Path]:
        """Imports a batch's new episodes, and returns the folders of all its episodes."""
        importer = self._importer
        folders = self._platform.export(batch_id, importer.evidence, skip=importer.known_ids())
        importer.add_played(
            (folder.name for folder in folders),
            lambda done, total: listener(StepProgress(f"{title}: importing", done, total)),
        )
        return folders

    def _cause(self, folder: Path) -> str:
        row = self._platform.episode(folder.name)
        seat = row.failed_policy_index
        return f"{row.error}{'' if seat is None else log_ending(folder, seat)}"

    def _review(
        self, plans: Mapping[str, EpisodePlan], ended_at: Mapping[str, float], listener: Listener
    ) -> None:
        """Reports the policies' failures and warnings, and records how long play took."""
        reports = [
            report
            for episode_id, plan in plans.items()
            for report in seat_reports(
                self._importer.evidence / episode_id,
                dict(enumerate(plan.roster)),
            )
        ]
        for warning in warnings_in(reports):
            listener(PlayerWarning(warning))
        timed = seconds_by_policy(report for report in reports if report.folder.name in ended_at)
        for policy, seconds in timed.items():
            self._durations.note_seats(policy, seconds)
        if plans and ended_at and not any("seconds" in report.status for report in reports):
            # From the first to end, which leaves out compiling and starting the workers.
            self._durations.note_batch(time.monotonic() - min(ended_at.values()), len(ended_at) - 1)
