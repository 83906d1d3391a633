"""Importing episodes into a lab. Each is added once, and each unreadable one is reported."""

import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from filmroom._util.files import remove
from filmroom.errors import FilmroomError
from filmroom.executors.protocol import Executor, Failure
from filmroom.warehouse import identity, sources
from filmroom.warehouse.chunks import Chunk, ChunkResult, Task, import_chunk
from filmroom.warehouse.import_report import ImportReport, OnConflict
from filmroom.warehouse.integrity import is_intact
from filmroom.warehouse.layouts import Found, find
from filmroom.warehouse.matching import Matcher, ids_by_name, is_seated
from filmroom.warehouse.parts import Entry
from filmroom.warehouse.rosters import Roster
from filmroom.warehouse.rows import row_ids, text_in
from filmroom.warehouse.sources import SeatTable, Skipped, Source
from filmroom.warehouse.store import Warehouse
from filmroom.warehouse.table_import import TableImporter
from filmroom.warehouse.version_labels import Labels, is_numbered, version_labels

__all__ = ["ImportReport", "Importer"]

_LARGEST_CHUNK = 100
Progress = Callable[[int, int], None]
Seating = Callable[[list[str]], Roster]


class Importer:
    """Copies evidence into `evidence`, a folder per episode, and fills the warehouse from there."""

    def __init__(self, warehouse: Warehouse, evidence: Path, executor: Executor) -> None:
        self._warehouse, self._game = warehouse, warehouse.game
        self.evidence, self._executor = evidence.resolve(), executor

    def run(
        self,
        paths: Iterable[Path],
        seating: Seating | None = None,
        progress: Progress | None = None,
        *,
        again: bool = False,
        on_conflict: OnConflict = "skip",
    ) -> ImportReport:
        """Imports whatever is at or under these paths.

        Args:
            paths: Folders in any known layout, bundles, replays and seat tables.
            seating: Gives rows for the episodes, of these ids or of none, that lack their own.
            progress: Is called with the number of episodes done, and the total.
            again: Reads known episodes too. Their old rows stay until the new ones are ready.
            on_conflict: What to do with a game that has the id of another.
        """
        named = [self._absolute_if_stored(path) for path in paths]
        reader = self._game.replay_reader
        found: list[Found] = list(find(named, reader.is_replay if reader else lambda _: False))
        report = ImportReport(skipped=[one for one in found if isinstance(one, Skipped)])
        with self._warehouse.writing():
            if is_repair := self.evidence in named:  # the warehouse may have been deleted
                self._warehouse.begin_repair()
            matcher = Matcher(self._warehouse, self.evidence, report, on_conflict, again)
            episodes = matcher.identified(one for one in found if isinstance(one, Source))
            if seating and (bare := [t.source for t in episodes if not is_seated(t.source)]):
                roster = seating([source.episode_id for source in bare if source.episode_id])
                for source in bare:
                    source.row = roster.row_for(*identity.roster_keys(source)) or source.row
            tasks = matcher.worth_importing(episodes)
            contradicting = self._import(tasks, report, progress)
            resolved = (
                matcher.resolve_conflict(task, "other winners, in a seat table")
                for task in contradicting
            )
            self._import([task for task in resolved if task], report, progress)
            tables = TableImporter(self._warehouse, self.evidence, report)
            tables.run(
                [one.path for one in found if isinstance(one, SeatTable)], on_conflict, again
            )
            if any((entry := matcher.known.get(t.episode_id)) and entry.series for t in tasks):
                tables.restore_columns()
            if is_repair:
                self._warehouse.end_repair()
        return report

    def add_played(self, episode_ids: Iterable[str], progress: Progress) -> ImportReport:
        """Imports episodes that the lab's own platform has exported into `evidence`.

        Their layout and ids are known, so they need none of the searching and matching of `run`.
        Those that the warehouse already has are left as they are.
        """
        report = ImportReport()
        with self._warehouse.writing():
            known = self._warehouse.entries()
            tasks = [
                Task(key, Source(self.evidence / key, key), None, was_played_here=True)
                for key in episode_ids
                if key not in known
            ]
            if tasks:
                self._run_chunks(tasks, {}, report, progress)
        return report

    def add_missing(self, roster: Roster, path: Path) -> ImportReport:
        """Enters the episodes that a roster lists and the lab lacks, so that counts show them."""
        report = ImportReport()
        with self._warehouse.writing():
            known = self._warehouse.entries()
            known |= {
                name: known[keys[0]] for name, keys in ids_by_name(known, self.evidence).items()
            }
            listed = {
                key: row for name, row in roster.rows.items() if (key := sources.platform_id(name))
            }
            linked = ((key, name) for key, row in listed.items() for name in row_ids(row))
            known |= {key: known[name] for key, name in linked if name in known}
            absent = [key for key in listed if key not in known]
            self._import(
                [Task(k, Source(path, k, row=listed[k]), None) for k in absent], report, None
            )
        missing = [
            key
            for key, row in listed.items()
            if not (key in known and _has_result(known[key]))
            and (text_in(row, "status") or "").lower() not in ("failed", "cancelled")
        ]
        if missing:
            report.warnings.append(
                f"The roster lists {len(listed):,} episodes, and {len(missing):,} have no result "
                f"here, such as {missing[0]}. They count as missing until they are imported."
            )
        return ImportReport(skipped=report.skipped, warnings=report.warnings, missing=len(missing))

    def is_intact(self, episode_id: str, entry: Entry) -> bool:
        """Whether the lab's copy of an episode's files is still what its rows were read from."""
        return is_intact(self.evidence, episode_id, entry, self._game)

    def known_ids(self) -> Collection[str]:
        """Returns the ids of the episodes in the warehouse."""
        return self._warehouse.entries().keys()

    def whole_ids(self) -> set[str]:
        """Returns the ids of the episodes that have their seating, results and replay."""
        needed = {sources.ROW, sources.RESULTS, sources.REPLAY}
        return {
            key
            for key, entry in self._warehouse.entries().items()
            if entry.seated and needed <= {*entry.files}
        }

    def _absolute_if_stored(self, path: Path) -> Path:
        """Resolves a path into the lab's own evidence, so that it is known for a stored copy."""
        if path.parent == self.evidence or not path.resolve().is_relative_to(self.evidence):
            return path
        return path.resolve()

    def _import(
        self, tasks: list[Task], report: ImportReport, progress: Progress | None
    ) -> list[Task]:
        """Reads episodes into the warehouse, and returns those that contradict a seat table."""
        if not tasks:  # asking a cluster for its size means joining it
            return []
        labels = version_labels(self._warehouse, _unnumbered_versions(tasks), report.warnings)
        return self._run_chunks(tasks, labels, report, progress)

    def _run_chunks(
        self, tasks: list[Task], labels: Labels, report: ImportReport, progress: Progress | None
    ) -> list[Task]:
        workers, total, finished = self._executor.workers, len(tasks), 0
        count = min(total, workers * math.ceil(total / workers / _LARGEST_CHUNK))
        shares, contradicting = [tasks[start::count] for start in range(count)], []
        while shares:
            places = self._game, self.evidence, self._warehouse.parts_folder
            chunks, shares = [Chunk(*places, share, labels) for share in shares], []
            for index, result in self._executor.map(import_chunk, chunks):
                share = chunks[index].tasks
                where = self._keep_traceback(result.traceback)
                if not isinstance(result, Failure):
                    result.warnings += [where] if where else []
                    self._commit(result, report)
                    contradicting += result.contradict_table
                elif not result.lost:
                    raise FilmroomError(
                        f"The import stopped: {result.message.rstrip('.')}. What was imported is "
                        f"kept; run it again for the rest. {where}".strip()
                    )
                elif len(share) > 1:  # one episode killed the worker; find it by bisection
                    shares += [share[::2], share[1::2]]
                    continue
                else:
                    reason = f"Reading it failed: {result.message}. {where}".strip()
                    report.skipped.append(Skipped(str(share[0].source.path), reason))
                finished += len(share)
                if progress:
                    progress(finished, total)
        entries = self._warehouse.entries()
        report.unseated += sum(
            not entries[t.episode_id].seated for t in tasks if t.episode_id in entries
        )
        report.skipped.sort(key=lambda skipped: skipped.path)
        return contradicting

    def _keep_traceback(self, text: str) -> str:
        """Saves a worker's traceback, and returns a sentence that says where."""
        path = self.evidence.with_name("import-error.log")
        with suppress(OSError):  # the error may well be that the disk is full
            if text:
                path.write_text(text, errors="replace")
                return f"A worker's traceback is in {path}."
        return ""

    def _commit(self, result: ChunkResult, report: ImportReport) -> None:
        replaced = [key for task in result.done for key in task.replaces]
        self._warehouse.commit([result.part], replaced)
        for episode_id in replaced:
            if not (self.evidence / episode_id).exists():  # it was from a seat table
                continue
            remove(self.evidence / episode_id, inside=self.evidence)
        report.add(ImportReport(len(result.done), 0, result.skipped, result.warnings))


def _unnumbered_versions(tasks: list[Task]) -> set[tuple[str, str]]:
    """The name and version id of each policy that these episodes give no version number."""
    rows = (identity.row_of(task.source) for task in tasks)
    seats = (seat for row in rows for seat in identity.seats_in(row).values())
    return {(s.policy, s.version_id) for s in seats if s.version_id and not is_numbered(s.policy)}


def _has_result(entry: Entry) -> bool:
    return bool(
        entry.table_digest or {sources.RESULTS, sources.REPLAY, sources.ERROR} & {*entry.files}
    )
