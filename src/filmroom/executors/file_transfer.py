"""Sending a job's files to another machine, and bringing back the ones that it changes.

There, the job runs in a scratch folder that stands for the root of the sender's disk.
"""

import io
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filmroom.executors.protocol import JobFiles


@dataclass
class WithFiles:
    """A job or its result, and the content of files by path. None stands for a removed file."""

    value: Any
    contents: dict[Path, bytes | None] = field(default_factory=dict)
    places: tuple[Path, ...] = ()


def pack(job: object, files: JobFiles) -> WithFiles:
    """Returns a job with the files that it reads. An unreadable file is left out."""
    sent = WithFiles(job, places=(*files.reads, *files.writes))
    for path in _files_in(files.reads):
        if os.access(path, os.R_OK):
            sent.contents[path] = path.read_bytes()
    return sent


def run_unpacked(sent: WithFiles, run: Callable[[Any], Any]) -> WithFiles:
    """Runs a job on copies of its files. Returns the result, and the files that it changed."""
    with tempfile.TemporaryDirectory(prefix="filmroom-job-") as name:
        scratch, places = str(Path(name).resolve()), set(sent.places)

        def moved(value: object) -> Path | None:
            ours = isinstance(value, Path) and not places.isdisjoint((value, *value.parents))
            return Path(f"{scratch}{value}") if ours else None

        def moved_back(value: object) -> object:
            if isinstance(value, Path | str) and scratch in str(value):
                return type(value)(str(value).replace(scratch, ""))
            return None

        write({Path(f"{scratch}{path}"): content for path, content in sent.contents.items()})
        result = _rewritten(run(_rewritten(sent.value, moved)), moved_back)
        after: dict[Path, bytes | None] = dict.fromkeys(sent.contents)
        for path in _files_in([Path(scratch)]):
            if not path.is_symlink():
                after["/" / path.relative_to(scratch)] = path.read_bytes()
        return WithFiles(
            result, {p: new for p, new in after.items() if new != sent.contents.get(p)}
        )


def write(contents: dict[Path, bytes | None]) -> None:
    """Writes or deletes files. Each is replaced atomically, since it may be a hard link."""
    for path, content in contents.items():
        if content is None:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.tmp")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _files_in(places: Iterable[Path]) -> Iterator[Path]:
    for place in places:
        yield from filter(Path.is_file, (place, *place.rglob("*")))


def _rewritten(value: Any, replacement: Callable[[object], object]) -> Any:
    """A deep copy, in which each object that has a replacement is replaced."""
    replacements: list[object] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, part: object) -> int | None:
            if (new := replacement(part)) is None:
                return None
            replacements.append(new)
            return len(replacements) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, number: int) -> object:
            return replacements[number]

    Writer(buffer := io.BytesIO()).dump(value)
    return Reader(io.BytesIO(buffer.getvalue())).load()
