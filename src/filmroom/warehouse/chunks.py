"""The work of an import that runs in a worker: reading a chunk of episodes into one part."""

import gzip
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from filmroom._util.files import parse_json, read_json, remove
from filmroom._util.files.archives import MAX_ARCHIVE_BYTES
from filmroom._util.files.compression import inflate_if_compressed
from filmroom._util.files.disk import check_size
from filmroom._util.files.text import MAX_TEXT_BYTES
from filmroom.errors import InputError, describe
from filmroom.executors.protocol import Failure, JobFiles
from filmroom.plugin.protocol import Game
from filmroom.warehouse import sources
from filmroom.warehouse.episode import evidence_names, read_episode
from filmroom.warehouse.identity import ids_in
from filmroom.warehouse.integrity import checksum_of, replay_digest_in
from filmroom.warehouse.parts import READER_VERSION, Entry, PartWriter
from filmroom.warehouse.rows import names_seats
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.sources import Skipped, Source
from filmroom.warehouse.version_labels import Labels

_LARGEST_PLAIN_BYTES = 32 * 2**20  # a longer log or event file is kept gzipped


@dataclass(frozen=True)
class Task:
    """An episode to import.

    Attributes:
        was_played_here: Whether the lab has just played it. Its `other_ids` are then in its row.
        replaces: Other ids under which the lab has the same game. Those episodes are removed.
        starts_afresh: Whether the lab's copy of its files is dropped, and not added to.
        table_wins: Whether each seat won, by a seat table that has a game of this id.
    """

    episode_id: str
    source: Source
    replay_digest: str | None
    other_ids: Sequence[str] = ()
    was_played_here: bool = False
    replaces: Sequence[str] = ()
    starts_afresh: bool = False
    table_wins: Sequence[bool | None] = ()


class _OtherGameError(Exception):
    """The episode did not end as the seat table says."""


@dataclass(frozen=True)
class Chunk:
    """Tasks, and where their evidence and their part go."""

    game: Game
    evidence: Path
    parts: Path
    tasks: list[Task]
    labels: Labels = field(default_factory=dict)

    def files(self) -> JobFiles:
        """See `Portable`."""
        given = {file.path for task in self.tasks for file in task.source.files.values()}
        names = [name for task in self.tasks for name in (task.episode_id, *task.replaces)]
        return JobFiles(
            reads=[*given, *(self.evidence / name for name in names)],
            writes=[self.evidence, self.parts],
        )


@dataclass
class ChunkResult:
    """The part that was written, and what happened to each task."""

    part: str
    done: list[Task] = field(default_factory=list)
    contradict_table: list[Task] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    traceback: str = ""  # of the last unexpected error


def import_chunk(chunk: Chunk) -> ChunkResult:
    """Keeps a copy of each episode's evidence, and writes its rows."""
    with PartWriter(chunk.parts, table_schemas(chunk.game)) as writer:
        result = ChunkResult(writer.folder.name)
        for task in chunk.tasks:
            try:
                warnings = _import_one(task, chunk, writer)
            except OSError:
                raise  # a full disk is no fault of this episode's
            except _OtherGameError:
                result.contradict_table.append(task)
            except Exception as error:
                result.skipped.append(Skipped(str(task.source.path), describe(error)))
                if not isinstance(error, InputError):
                    result.traceback = Failure.of(error).traceback
            else:
                result.done.append(task)
                result.warnings += [f"{task.source.path}: {warning}" for warning in warnings]
    return result


def _import_one(task: Task, chunk: Chunk, writer: PartWriter) -> list[str]:
    evidence, game = chunk.evidence, chunk.game
    home = evidence / task.episode_id
    in_place = task.source.path == home and task.source.row is None and not task.replaces
    folder = home if in_place else evidence / f".{task.episode_id}"
    try:
        earlier = () if task.starts_afresh else (*task.replaces, task.episode_id)
        left_out = [] if in_place else _stage(task, [evidence / name for name in earlier], folder)
        account, names = read_episode(folder, game, chunk.labels), evidence_names(folder)
        account.warnings += left_out
        wins = [seat.get("win") for seat in account.seats]
        if any(wins) and len(wins) == len(task.table_wins) and wins != list(task.table_wins):
            raise _OtherGameError
        row = read_json(folder / sources.ROW) if sources.ROW in names else {}
        other_ids = ids_in(row) if task.was_played_here else task.other_ids
        if not in_place:
            (home / "logs").mkdir(parents=True, exist_ok=True)
            for name in names:
                (folder / name).replace(home / name)
            for name in set(evidence_names(home)).difference(names):
                (home / name).unlink()
        digest, checksum = replay_digest_in(home, game), checksum_of(home, names)
        entry = Entry(digest, names, names_seats(row), None, checksum, READER_VERSION, other_ids)
        writer.add(task.episode_id, entry, account)
        return account.warnings
    finally:
        if not in_place:
            remove(folder, inside=evidence)


def _stage(task: Task, earlier: list[Path], folder: Path) -> list[str]:
    """Copies stored and new files into a temporary folder, so that a bad file spoils nothing.

    Returns a warning for each file that it left out.
    """
    remove(folder, inside=folder.parent)
    (folder / "logs").mkdir(parents=True)
    kept = {name: home / name for home in earlier for name in evidence_names(home)}
    warnings, total = [], 0
    for name, file in sorted(task.source.files.items()):
        try:
            content = read_evidence(name, file)
        except InputError as error:
            if not _is_stream(name):
                raise
            warnings.append(f"{name} was left out. {error}")
            continue
        check_size(total := total + len(content), MAX_ARCHIVE_BYTES, "The episode's evidence")
        # Of two copies, the shorter is taken for one that was cut. A row is simply newer.
        if name == sources.ROW or name not in kept or not _is_longer(name, kept[name], content):
            is_long = _is_stream(name) and len(content) > _LARGEST_PLAIN_BYTES
            (folder / name).write_bytes(gzip.compress(content, 1, mtime=0) if is_long else content)
            kept.pop(name, None)
    for name, path in kept.items():
        shutil.copyfile(path, folder / name)
    if task.source.row:
        own = folder / sources.ROW
        row = parse_json(own.read_bytes() or b"{}", sources.ROW) if own.exists() else {}
        if not names_seats(row) or task.source.row.get("status"):
            own.write_text(json.dumps(row | task.source.row))
    return warnings


def _is_stream(name: str) -> bool:
    """Whether it is a file of lines, which an episode can do without."""
    return name.startswith("logs/") or name == sources.EVENTS


def _is_longer(name: str, kept: Path, content: bytes) -> bool:
    try:
        return len(inflate_if_compressed(kept.read_bytes(), name)) > len(
            inflate_if_compressed(content, name)
        )
    except InputError:
        return kept.stat().st_size > len(content)


def read_evidence(name: str, file: sources.File) -> bytes:
    """A file's content. A replay keeps its compression, since its reader can salvage a cut one."""
    if _is_stream(name):
        return file.read(limit=MAX_TEXT_BYTES)
    return file.read(inflate=name != sources.REPLAY)
