"""A worker's share of an import: some episodes in, one part out."""

import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from filmroom.errors import describe
from filmroom.executors.protocol import JobFiles
from filmroom.files import parse_json, read_json, remove
from filmroom.files.archives import MAX_ARCHIVE_BYTES
from filmroom.files.disk import check_size
from filmroom.games.protocol import Game
from filmroom.warehouse import sources
from filmroom.warehouse.episode import kept_files, read_episode
from filmroom.warehouse.kept import checksum_of, replay_digest_in
from filmroom.warehouse.parts import Entry, PartWriter
from filmroom.warehouse.rows import names_seats
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.sources import Skipped, Source


@dataclass(frozen=True)
class Task:
    """An episode to import. `replaces` is the id that it had before its real one was known."""

    episode_id: str
    source: Source
    replay_digest: str | None
    replaces: str | None = None


@dataclass(frozen=True)
class Chunk:
    """Tasks, and where their evidence and their part go."""

    game: Game
    evidence: Path
    parts: Path
    tasks: list[Task]

    def files(self) -> JobFiles:
        """See `Portable`."""
        given = {file.path for task in self.tasks for file in task.source.files.values()}
        names = [name for task in self.tasks for name in (task.episode_id, task.replaces) if name]
        return JobFiles(
            reads=[*given, *(self.evidence / name for name in names)],
            writes=[self.evidence, self.parts],
        )


@dataclass
class ChunkResult:
    """The part that was written, and what happened to each task."""

    part: str
    done: list[Task] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_chunk(chunk: Chunk) -> ChunkResult:
    """Keeps a copy of each episode's evidence, and writes its rows."""
    with PartWriter(chunk.parts, table_schemas(chunk.game)) as writer:
        result = ChunkResult(writer.folder.name)
        for task in chunk.tasks:
            try:
                warnings = _import_one(task, chunk.evidence, chunk.game, writer)
            except OSError:
                raise  # a full disk is no fault of this episode's
            except Exception as error:
                result.skipped.append(Skipped(str(task.source.path), describe(error)))
            else:
                result.done.append(task)
                result.warnings += [f"{task.source.path}: {warning}" for warning in warnings]
    return result


def _import_one(task: Task, evidence: Path, game: Game, writer: PartWriter) -> list[str]:
    home = evidence / task.episode_id
    in_place = task.source.path == home and task.source.row is None
    folder = home if in_place else evidence / f".{task.episode_id}"
    try:
        if not in_place:
            _stage(
                task, [evidence / name for name in (task.replaces, task.episode_id) if name], folder
            )
        account, names = read_episode(folder, game), kept_files(folder)
        seated = sources.ROW in names and names_seats(read_json(folder / sources.ROW))
        if not in_place:
            (home / "logs").mkdir(parents=True, exist_ok=True)
            for name in names:
                (folder / name).replace(home / name)
        entry = Entry(replay_digest_in(home, game), names, seated, None, checksum_of(home, names))
        writer.add(task.episode_id, entry, account)
        return account.warnings
    finally:
        if not in_place:
            remove(folder, inside=evidence)


def _stage(task: Task, earlier: list[Path], folder: Path) -> None:
    """Gathers what is already kept and what is new, so that a bad file spoils nothing."""
    remove(folder, inside=folder.parent)
    (folder / "logs").mkdir(parents=True)
    kept = {name: home / name for home in earlier for name in kept_files(home)}
    for name, content in each_content(task.source, lambda name: name != sources.REPLAY):
        # Of two copies, the shorter is taken for one that was cut. A row is simply newer.
        if name == sources.ROW or name not in kept or len(content) >= kept[name].stat().st_size:
            (folder / name).write_bytes(content)
            kept.pop(name, None)
    for name, path in kept.items():
        shutil.copyfile(path, folder / name)
    if task.source.row:
        own = folder / sources.ROW
        row = parse_json(own.read_bytes() or b"{}", sources.ROW) if own.exists() else {}
        if not names_seats(row) or task.source.row.get("status"):
            own.write_text(json.dumps(row | task.source.row))


def each_content(source: Source, inflate: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """An episode's files by name, one at a time, up to a limit on their total size."""
    total = 0
    for name, file in sorted(source.files.items()):
        content = file.read(inflate=inflate(name))
        check_size(total := total + len(content), MAX_ARCHIVE_BYTES, "The episode's evidence")
        yield name, content


def read_evidence(name: str, file: sources.File) -> bytes:
    """A file's content. A replay keeps its compression, since its reader can salvage a cut one."""
    return file.read(inflate=name != sources.REPLAY)
