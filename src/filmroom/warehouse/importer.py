"""Bringing evidence into a lab: what is new goes in, once, and what is bad is named."""

import hashlib
import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from filmroom.errors import FilmroomError, InputError
from filmroom.executors.protocol import Executor, Failure
from filmroom.files import digest_of, parse_json, remove, write_atomically
from filmroom.warehouse import sources
from filmroom.warehouse.chunks import (
    Chunk,
    ChunkResult,
    Task,
    each_content,
    import_chunk,
    read_evidence,
)
from filmroom.warehouse.kept import is_intact
from filmroom.warehouse.layouts import Found, find
from filmroom.warehouse.parts import Entry, PartWriter
from filmroom.warehouse.rosters import Roster
from filmroom.warehouse.rows import names_seats, row_id
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.seat_tables import read_seat_table
from filmroom.warehouse.sources import SeatTable, Skipped, Source
from filmroom.warehouse.store import Warehouse

_LARGEST_CHUNK = 100
_DERIVED = "ep_"
_KEPT_COPY_DAMAGED = "The lab's copy of this episode is damaged. Import all of its files at once."

Progress = Callable[[int, int], None]
Seating = Callable[[list[str]], Roster]


@dataclass
class ImportReport:
    """What an import did, counted in episodes.

    Attributes:
        imported: New episodes, and known ones of which more was found.
        unseated: Those among them that do not say which policy sat where.
    """

    imported: int = 0
    duplicates: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unseated: int = 0

    def add(self, other: "ImportReport") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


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
    ) -> ImportReport:
        """Imports whatever is at or under these paths.

        Args:
            paths: Folders in any known layout, bundles, replays and seat tables.
            seating: Gives rows for the episodes, of these ids or of none, that lack their own.
            progress: Hears how many of how many episodes are done.
            again: Reads known episodes too. Their old rows stay until the new ones are ready.
        """
        found: list[Found] = list(find(paths, self._game.is_replay))
        report = ImportReport(skipped=[one for one in found if isinstance(one, Skipped)])
        with self._warehouse.writing():
            episodes = self._identified([one for one in found if isinstance(one, Source)], report)
            if seating and (bare := [task for task in episodes if not _is_seated(task.source)]):
                roster = seating([task.episode_id for task in bare if task.source.episode_id])
                for task in bare:
                    task.source.row = roster.row_for(task.source.episode_id) or task.source.row
            self._import(self._worth_importing(episodes, report, again), report, progress)
            for table in (one for one in found if isinstance(one, SeatTable)):
                self._import_table(table.path, report, again)
        return report

    def is_intact(self, episode_id: str, entry: Entry) -> bool:
        """Whether the lab's copy of an episode's files is still what its rows were read from."""
        return is_intact(self.evidence, episode_id, entry, self._game)

    def known_ids(self) -> Collection[str]:
        """The episodes in the warehouse."""
        return self._warehouse.entries().keys()

    def whole_ids(self) -> set[str]:
        """Those among them that lack nothing which every finished episode has."""
        needed = {sources.ROW, sources.RESULTS, sources.REPLAY}
        return {
            key
            for key, entry in self._warehouse.entries().items()
            if entry.seated and needed <= {*entry.files}
        }

    def _identified(self, found: list[Source], report: ImportReport) -> list[Task]:
        """Gives each source its id, and joins the sources of one episode."""
        tasks: dict[str, Task] = {}
        for source in found:
            try:
                task = self._task(source)
            except InputError as error:
                report.skipped.append(Skipped(str(source.path), str(error)))
                continue
            if earlier := tasks.get(task.episode_id):
                report.duplicates += source.files.keys() <= earlier.source.files.keys()
                earlier.source.files = source.files | earlier.source.files
                earlier.source.row = earlier.source.row or source.row
                task = replace(earlier, replay_digest=earlier.replay_digest or task.replay_digest)
            tasks[task.episode_id] = task
        return list(tasks.values())

    def _task(self, source: Source) -> Task:
        files, digest = source.files, None
        if sources.ROW in files:
            row = parse_json(files[sources.ROW].read(), sources.ROW)
            source.episode_id = (
                row_id(row) if isinstance(row, dict) else None
            ) or source.episode_id
        content = b""
        if sources.REPLAY in files:
            content = read_evidence(sources.REPLAY, files[sources.REPLAY])
            with suppress(InputError):
                digest = self._game.replay_digest(content)
        if source.episode_id:
            return Task(source.episode_id, source, digest)
        # With no replay, equal results may well be different games, so everything else counts too.
        hashed = hashlib.sha256(content)
        for _, stored in () if digest else each_content(source, lambda name: False):
            hashed.update(b"\0" + stored)
        derived = digest or hashed.hexdigest()
        kept_here = source.path.parent == self.evidence
        return Task(source.path.name if kept_here else _DERIVED + derived[:24], source, digest)

    def _worth_importing(self, tasks: list[Task], report: ImportReport, again: bool) -> list[Task]:
        known = self._warehouse.entries()
        owners = {entry.replay_digest: key for key, entry in known.items() if entry.replay_digest}
        wanted: dict[str, Task] = {}
        # Real ids go first, so that a bare copy of a replay is taken for the episode it is from.
        for task in sorted(tasks, key=lambda task: not task.source.episode_id):
            owner = owners.get(task.replay_digest or "")
            if owner and not task.source.episode_id:
                task = replace(task, episode_id=owner)
            elif owner and owner.startswith(_DERIVED):
                task = replace(task, replaces=owner)
            entry = known.get(task.episode_id)
            adds = (
                not entry
                or again
                or task.replaces
                or _adds_to(task.source, entry)
                or self._has_longer_replay(task, entry)
            )
            is_kept_copy = task.source.path.parent == self.evidence
            has_all = entry and task.source.files.keys() >= {*entry.files} and not is_kept_copy
            if entry and (adds or has_all) and not self.is_intact(task.episode_id, entry):
                adds = True
                if not has_all:  # reading it again would give less than the rows have now
                    report.skipped.append(Skipped(str(task.source.path), _KEPT_COPY_DAMAGED))
                    continue
            if task.episode_id in wanted or not adds:
                report.duplicates += 1
                continue
            if task.replay_digest:
                owners[task.replay_digest] = task.episode_id
            wanted[task.episode_id] = task
        return list(wanted.values())

    def _has_longer_replay(self, task: Task, entry: Entry) -> bool:
        """Whether the lab's copy is one whose download was cut short."""
        kept = self.evidence / task.episode_id / sources.REPLAY
        if task.replay_digest in (None, entry.replay_digest) or not kept.exists():
            return False
        return (
            len(read_evidence(sources.REPLAY, task.source.files[sources.REPLAY]))
            > kept.stat().st_size
        )

    def _import(self, tasks: list[Task], report: ImportReport, progress: Progress | None) -> None:
        # Asking a cluster for its size means joining it.
        workers, total, finished = self._executor.workers if tasks else 1, len(tasks), 0
        count = min(total, workers * math.ceil(total / workers / _LARGEST_CHUNK))
        shares = [tasks[start::count] for start in range(count)]
        while shares:
            chunks = [
                Chunk(self._game, self.evidence, self._warehouse.parts_folder, s) for s in shares
            ]
            shares = []
            for index, result in self._executor.map(import_chunk, chunks):
                share = chunks[index].tasks
                if not isinstance(result, Failure):
                    self._commit(result, report)
                elif not result.lost:
                    raise FilmroomError(
                        f"The import stopped: {result.message.rstrip('.')}. What was imported is "
                        "kept; run it again for the rest."
                    )
                elif len(share) > 1:  # one episode took its process down; find it by halves
                    shares += [share[::2], share[1::2]]
                    continue
                else:
                    report.skipped.append(
                        Skipped(str(share[0].source.path), f"Reading it failed: {result.message}.")
                    )
                finished += len(share)
                if progress:
                    progress(finished, total)
        entries = self._warehouse.entries() if tasks else {}
        report.unseated += sum(
            not entries[t.episode_id].seated for t in tasks if t.episode_id in entries
        )
        report.skipped.sort(key=lambda skipped: skipped.path)

    def _commit(self, result: ChunkResult, report: ImportReport) -> None:
        replaced = [task.replaces for task in result.done if task.replaces]
        self._warehouse.commit([result.part], replaced)
        for episode_id in replaced:
            remove(self.evidence / episode_id, inside=self.evidence)
        report.add(ImportReport(len(result.done), 0, result.skipped, result.warnings))

    def _import_table(self, path: Path, report: ImportReport, again: bool) -> None:
        try:
            episodes = list(read_seat_table(path, self._game))
        except InputError as error:
            report.skipped.append(Skipped(str(path), str(error)))
            return
        known = self._warehouse.entries()
        writer = PartWriter(self._warehouse.parts_folder, table_schemas(self._game))
        for episode_id, account in episodes:
            if isinstance(account, InputError):
                report.skipped.append(Skipped(f"{path}: {episode_id}", str(account)))
                continue
            entry = Entry(None, [], seated=True, table_digest=digest_of(account.seats)[:12])
            # Two tables may each number their own games from 1.
            if not episode_id.startswith("ereq_") and known.get(episode_id, entry) != entry:
                episode_id = f"{episode_id}-{entry.table_digest}"
            if episode_id in known and not (again and known[episode_id] == entry):
                report.duplicates += 1
            else:
                writer.add(episode_id, entry, account)
                report.warnings += [
                    f"{path}: {episode_id}: {warning}" for warning in account.warnings
                ]
        writer.close()
        if path.parent != self.evidence / "tables":
            content = path.read_bytes()
            copy = (
                self.evidence / "tables" / f"{hashlib.sha256(content).hexdigest()[:16]}-{path.name}"
            )
            if writer.index or (copy.exists() and copy.read_bytes() != content):
                write_atomically(copy, content)
        if writer.index:
            self._warehouse.commit([writer.folder.name])
        else:
            remove(writer.folder, inside=self._warehouse.parts_folder)
        report.imported += len(writer.index)


def _is_seated(source: Source) -> bool:
    if source.row and names_seats(source.row):
        return True
    row = (
        parse_json(source.files[sources.ROW].read(), sources.ROW)
        if sources.ROW in source.files
        else {}
    )
    return isinstance(row, dict) and names_seats(row)


def _adds_to(source: Source, entry: Entry) -> bool:
    """Whether a source has a file or a seating that the lab lacks. Less never replaces more."""
    if entry.table_digest and not (
        _is_seated(source) and {sources.RESULTS, sources.REPLAY} & source.files.keys()
    ):
        return False
    return not set(entry.files).issuperset(source.files) or (
        not entry.seated and _is_seated(source)
    )
