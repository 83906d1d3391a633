"""Showing results as tables in a terminal or a notebook, with untrusted text escaped."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?[\d.,e-]*%?")
_MOST_ROWS, _MOST_NOTES = 20, 5


def safe(text: object) -> str:
    """Returns the text with its control characters escaped, apart from newlines."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Returns the lines of an aligned table. No cell is cut, so that an id can be copied whole."""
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


class Summary(NamedTuple):
    """The short form of a result: a title, a table, and notes."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    notes: Sequence[str] = ()

    @property
    def footer(self) -> list[str]:
        rows, notes = len(self.rows) - _MOST_ROWS, len(self.notes) - _MOST_NOTES
        more = [
            f"... and {n:,} more {what}" for n, what in ((rows, "rows"), (notes, "notes")) if n > 0
        ]
        return [*self.notes[:_MOST_NOTES], *more]


class Displayed:
    """The base of a result that prints as its `summary`. Give its dataclass `repr=False`."""

    def summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        shown = self.summary()
        lines = table(shown.header, shown.rows[:_MOST_ROWS]) if shown.rows else []
        return "\n".join(map(safe, [shown.title, *lines, *shown.footer]))

    def _repr_html_(self) -> str:
        def each(tag: str, values: Iterable[object]) -> str:
            texts = (html.escape("-" if value is None else safe(value)) for value in values)
            return "".join(f"<{tag}>{text}</{tag}>" for text in texts)

        shown = self.summary()
        rows = "".join(f"<tr>{each('td', row)}</tr>" for row in shown.rows[:_MOST_ROWS])
        grid = f"<table><tr>{each('th', shown.header)}</tr>{rows}</table>" if rows else ""
        return each("p", shown.title.split("\n")) + grid + each("p", shown.footer)
