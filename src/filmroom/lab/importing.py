"""Imports episodes into the warehouse, from disk or from a platform."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from filmroom._util.files import digest_of, remove
from filmroom.loop.progress import Listener, StepProgress
from filmroom.warehouse.import_report import ImportReport, OnConflict
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.rosters import Roster, read_roster
from filmroom.warehouse.sources import Skipped

if TYPE_CHECKING:
    from filmroom.platform.protocol import Platform

_PLATFORM_ID = re.compile(r"[xe]req_[\w-]+")


class _ImportedIds(set[str]):
    """The ids that need no download. It remembers which of them were looked up."""

    def __init__(self, known: set[str]) -> None:
        super().__init__(known)
        self.met: set[object] = set()

    def __contains__(self, episode_id: object) -> bool:
        if found := super().__contains__(episode_id):
            self.met.add(episode_id)
        return found


class ImportRun:
    """One import. The platform is not contacted unless something must come from it."""

    def __init__(
        self,
        importer: Importer,
        connect: Callable[[], "Platform"],
        downloads: Path,
        listener: Listener,
    ) -> None:
        self._importer, self._connect = importer, connect
        self._downloads, self._listener = downloads, listener

    @cached_property
    def _platform(self) -> "Platform":
        return self._connect()

    def from_disk(
        self,
        paths: Sequence[Path],
        roster: Path | None,
        ask_seating: bool,
        on_conflict: OnConflict = "skip",
    ) -> ImportReport:
        """Imports files. Missing seatings come from the roster file, and then from the platform."""
        given = read_roster(roster) if roster else Roster()

        def seating(episode_ids: list[str]) -> Roster:
            wanted = [key for key in episode_ids if not given.row_for(key)] if ask_seating else []
            return Roster(given.rows | self._rows(wanted)) if wanted else given

        def progress(done: int, total: int) -> None:
            self._listener(StepProgress("Importing", done, total))

        report = self._importer.run(paths, seating, progress, on_conflict=on_conflict)
        if roster and paths:
            report.add(self._importer.add_missing(given, roster))
        return report

    def _rows(self, episode_ids: list[str]) -> dict[str | None, dict[str, object]]:
        from filmroom.evidence.selection import episode_pages

        pages = episode_pages(self._platform, episode_ids, view="results")
        return {entry.id: entry.model_dump(mode="json") for page in pages for entry in page.entries}

    def league_ids(self, policy: str | None, round_id: str | None) -> list[str]:
        """The episodes of a policy version, or of a round."""
        from filmroom.evidence.selection import league_episodes

        return [
            episode.id
            for episode in league_episodes(self._platform, policy=policy, round_id=round_id)
        ]

    def from_platform(self, ids: Sequence[str], timeout_seconds: float) -> ImportReport:
        """Follows batches to their end, importing episodes as they finish. Stopped, it resumes."""
        report = ImportReport()
        for prefix in ("xreq_", "ereq_"):
            if selection := sorted({key for key in ids if key.startswith(prefix)}):
                self._collect(selection, timeout_seconds, report)
        return report

    def _collect(self, ids: list[str], timeout_seconds: float, report: ImportReport) -> None:
        from filmroom.evidence.collect import collect
        from filmroom.platform.local import LocalPlatform, working

        folder = self._downloads / digest_of(ids)[:16]
        self._downloads.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            # A second import of the same ids waits here, and then finds them all in.
            stack.enter_context(FileLock(folder.with_suffix(".lock")))
            known = _ImportedIds(self._importer.whole_ids())
            if isinstance(self._platform, LocalPlatform) and ids[0].startswith("xreq_"):
                # No server may be there to play the lab's own batches.
                stack.enter_context(
                    working(self._platform, ids, lambda error: report.warnings.append(str(error)))
                )
            collected = collect(
                self._platform,
                ids,
                folder,
                lambda folders: report.add(self._importer.run(folders)),
                skip=known,
                timeout=timeout_seconds,
                on_progress=lambda done, total: self._listener(
                    StepProgress("Downloading", done, total)
                ),
            )
            report.duplicates += len(known.met)
            report.skipped += [Skipped(key, reason) for key, reason in collected.missing.items()]
            if not report.skipped:  # the lab now has its own copy
                remove(folder, inside=folder.parent)


def split_sources(sources: Sequence[Path | str]) -> tuple[list[Path], list[str]]:
    """The paths, and the ids of batches and episodes. A folder named like an id is a path."""
    ids = [
        str(source)
        for source in sources
        if _PLATFORM_ID.fullmatch(str(source)) and not Path(source).exists()
    ]
    return [Path(source) for source in sources if str(source) not in ids], ids
