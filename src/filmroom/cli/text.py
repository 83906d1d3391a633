"""Plain text for the terminal. Names and chat come from strangers, so control codes are defused."""

import re
import sys
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?[\d.,e-]*%?")


def safe(text: object) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def say(*lines: object) -> None:
    """Prints the result."""
    sys.stdout.writelines(safe(line) + "\n" for line in lines)


def note(*lines: object) -> None:
    """Prints something that is not the result."""
    sys.stderr.writelines(safe(line) + "\n" for line in lines)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Aligned columns, never cut, so that ids survive a pipe. Numbers go to the right."""
    cells = [
        ["-" if cell is None else safe(cell).replace("\n", "\\n") for cell in row]
        for row in (header, *rows)
    ]
    columns = []
    for title, *values in zip(*cells, strict=True):
        width = max(map(len, (title, *values)))
        pad = str.rjust if values and all(map(_NUMBER.fullmatch, values)) else str.ljust
        columns.append([pad(value, width) for value in (title, *values)])
    return ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
