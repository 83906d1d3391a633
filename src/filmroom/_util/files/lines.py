"""Logs and JSON lines that a program wrote, which may be cut or garbled anywhere."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filmroom._util.files.disk import check_size
from filmroom._util.files.json_text import parse_json
from filmroom._util.units import counted
from filmroom.errors import InputError

MAX_LINES = 3_000_000
MAX_LINE_BYTES = 16 * 2**20
_TRACE_LINE = re.compile(r'\{\s*"(kind|event|tick)"\s*:|^\s*\{.*"(kind|event)"\s*:')


def lines_of(content: bytes, source: str) -> Iterator[str]:
    """Yields the lines, with their endings. An error names `source`."""
    if content.count(b"\n") > MAX_LINES:
        raise InputError(f"{source} has more than the limit of {MAX_LINES:,} lines.")
    stream = io.BytesIO(content)
    while line := stream.readline(MAX_LINE_BYTES + 1):
        check_size(len(line), MAX_LINE_BYTES, f"{source} has a line that")
        yield line.decode(errors="replace").removeprefix("\ufeff")


@dataclass
class Malformed:
    """Counts the lines that could not be read. In a `log`, only trace-like lines count."""

    log: bool = False
    lines: int = 0

    def note(self, line: str) -> None:
        self.lines += bool(_TRACE_LINE.search(line) if self.log else line.strip())

    def warnings(self, source: str) -> list[str]:
        if not self.lines:
            return []
        return [f"{source} has {counted(self.lines, 'malformed line')}, left out."]


def json_objects(
    lines: Iterable[str], malformed: Malformed | None = None
) -> Iterator[dict[str, Any]]:
    """Yields each line that is a JSON object, and counts the others in `malformed`."""
    for line in lines:
        if line.lstrip().startswith("{"):
            with suppress(InputError):
                yield parse_json(line, "A line")
                continue
        if malformed:
            malformed.note(line)


def tail_of(path: Path, size: int) -> bytes:
    """Returns at most the last `size` bytes of a file, and nothing if there is no such file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - size, 0))
        return file.read(size)


def last_lines(log: Path, count: int = 8) -> list[str]:
    """Returns the last lines of a log, each cut to 300 characters."""
    lines = tail_of(log, 2**14).decode(errors="replace").strip().splitlines()
    return [line[:300] for line in lines[-count:]]


def quote_last_line(log: Path) -> str:
    """Returns a sentence that quotes a log's last line, or nothing if the log is empty."""
    return "".join(f"Its last line: {line}" for line in last_lines(log, 1))
