"""Printing what a server said. Ids and addresses are never cut, and controls are escaped."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from filmroom._util.display import safe, table
from filmroom.cli.common import print_json

if TYPE_CHECKING:
    from pydantic import BaseModel


def example(*commands: str) -> str:
    """The epilog of a command's help. `\\b` keeps the lines as they are."""
    return "\b\nExample:\n" + "\n".join(f"  filmroom {command}" for command in commands)


def plain(value: object) -> str:
    """Returns a value as one line, with its control characters escaped."""
    match value:
        case None | "":
            return "-"
        case datetime():
            return value.isoformat(" ", "seconds")
        case float():
            return f"{value:g}"
    return safe(value).replace("\n", "\\n")


def print_model(model: "BaseModel") -> None:
    """Prints a response as the official `--json` does."""
    print_json(model.model_dump(mode="json"))


def print_lines(lines: Iterable[str]) -> None:
    """Prints lines at once, and flushes them."""
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


def print_fields(fields: Mapping[str, object]) -> None:
    """Prints `Name: value` lines for the values that are there."""
    print_lines(f"{name}: {plain(value)}" for name, value in fields.items() if value is not None)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> None:
    """Prints aligned columns, or the sentence `empty`."""
    cells = [[plain(value) for value in row] for row in rows]
    print_lines(table(header, cells) if cells else [empty])


def print_cursor(cursor: str | None) -> None:
    """Says how to get the next page, if there is one."""
    if cursor is not None:
        print_fields({"Next cursor": cursor})


def print_log(log: bytes) -> None:
    """Prints a log. On a terminal, control characters are escaped, except those for colour."""
    if sys.stdout.isatty():
        text = log.decode(errors="replace")
        controls = r"\x1b(?!\[[0-9;]*m)|\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f]"
        log = re.sub(controls, lambda found: plain(found[0]), text).encode()
        log += b"\x1b[0m" if b"\x1b" in log else b""
    sys.stdout.buffer.write(log if log.endswith(b"\n") else log + b"\n")
    sys.stdout.flush()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the number done and the total. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
