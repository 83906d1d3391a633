"""Logs and JSON lines that a program wrote, which may be cut or garbled anywhere."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from filmroom.errors import InputError
from filmroom.files.disk import check_size
from filmroom.files.json_text import parse_json

MAX_LINES = 3_000_000
MAX_LINE_BYTES = 16 * 2**20


def lines_of(content: bytes, source: str) -> Iterator[str]:
    """The lines one at a time, with their endings. `source` is for errors."""
    if content.count(b"\n") > MAX_LINES:
        raise InputError(f"{source} has more than the limit of {MAX_LINES:,} lines.")
    stream = io.BytesIO(content)
    while line := stream.readline(MAX_LINE_BYTES + 1):
        check_size(len(line), MAX_LINE_BYTES, f"{source} has a line that")
        yield line.decode(errors="replace").removeprefix("\ufeff")


def json_objects(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """The lines that are JSON objects, and within the limits of JSON."""
    for line in lines:
        if line.lstrip().startswith("{"):
            with suppress(InputError):
                yield parse_json(line, "A line")
