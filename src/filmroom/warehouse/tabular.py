"""Reading a table as spreadsheets and scripts save it: Parquet, JSON, or delimited text."""

import csv
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from filmroom._util.files import decode_text
from filmroom._util.files.parquet import parquet_rows
from filmroom._util.files.spelling import folded, with_decimal_point
from filmroom.errors import InputError, did_you_mean
from filmroom.warehouse.json_tables import JSON_SUFFIXES, json_records
from filmroom.warehouse.sources import File

MAX_TABLE_ROWS = 2_000_000
MAX_TABLE_COLUMNS = 2_000

_HEADER_WITHIN_LINES, _LONGEST_LINE = 20, 100_000
_DELIMITERS = ",;\t|"
_BLANKS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—")
# Spreadsheets write a truth value in the language that they are set to.
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero"], 1.0)
_TRUTH |= dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso"], 0.0)
_POINT_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<gap>[,. '\u2019])\d{3}(?:(?P=gap)\d{3})*([.,]\d+)?")


class NotThatTableError(InputError):
    """The file is something else, and not the wanted table with a fault in it."""


class TableRow(NamedTuple):
    """The cells of a row by column.

    Attributes:
        where: Names it in messages.
        decimal_commas: Whether its table is known to write a half as 0,5.
    """

    where: str
    cells: Mapping[str, Any]
    decimal_commas: bool = False

    def text(self, column: str) -> str | None:
        value = self.cells.get(folded(column))
        return None if value is None else unicodedata.normalize("NFC", str(value).strip()) or None

    def number(self, column: str) -> float | None:
        if (value := self.cells.get(folded(column))) is None:
            return None
        try:
            return _number(str(value), self.decimal_commas)
        except ValueError as error:
            raise InputError(f"{self.where}: {column}{error}") from None

    def whole(self, column: str) -> int | None:
        number = self.number(column)
        if number is not None and not number.is_integer():
            raise InputError(f"{self.where}: {column} is {number}, which is not a whole number.")
        return None if number is None else int(number)


@lru_cache(maxsize=2**14)
def _number(cell: str, decimal_commas: bool) -> float | None:
    """A cell's value. The text of a `ValueError` is written to follow the column's name."""
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if text in _BLANKS:
        return None
    if text in _TRUTH:
        return _TRUTH[text]
    try:
        plain = text if text.isdecimal() else _plain(text, decimal_commas)
    except ValueError as error:
        raise ValueError(f": {error}") from None
    try:
        number = float(plain)
    except ValueError:
        number = float("inf")
    if not abs(number) < 2**31:
        raise ValueError(f" is {text[:80]!r}, which is not a number.")
    return number


def _plain(text: str, decimal_commas: bool) -> str:
    """A number's text with a decimal point, and with no separators of thousands."""
    grouped = _GROUPED.fullmatch(text)
    # One comma or one point alone may be either.
    if grouped and (grouped[2] or grouped["gap"] not in ",." or len(text.lstrip("+-")) > 7):
        if not (grouped[2] or "").startswith(grouped["gap"]):
            return text.replace(grouped["gap"], "").replace(",", ".")
    elif decimal_commas and _POINT_EITHER_WAY.fullmatch(text):
        raise ValueError(f"{text} may be thousands or decimals, beside decimal commas.")
    return text.replace(",", ".") if decimal_commas else with_decimal_point(text)


def is_blank(text: str | None) -> bool:
    """Whether a cell's text is one of the ways to write that a value is missing."""
    return (text or "").lower() in _BLANKS


class OpenedTable(NamedTuple):
    """Each column's heading as it was written, by its key in a row, and the rows, to read once."""

    headings: dict[str, str]
    rows: Iterator[TableRow]


Header = Callable[[list[str]], list[str]]


def read_table(path: Path, required: Collection[str], aliases: Mapping[str, str]) -> list[TableRow]:
    """The rows under the header that has the required columns, in any case and spacing."""
    return list(open_table(path, required, aliases).rows)


def open_table(path: Path, required: Collection[str], aliases: Mapping[str, str]) -> OpenedTable:
    """Like `read_table`, but reads the rows only as they are asked for."""
    usual = {folded(alias): folded(name) for alias, name in aliases.items()}
    headings: dict[str, str] = {}

    def header(cells: list[str]) -> list[str]:
        names = [folded(cell[:200].strip("#\ufeff")) for cell in cells]
        present = set(names)
        return [name if usual.get(name) in present else usual.get(name, name) for name in names]

    def choose(columns: list[str]) -> dict[str, str]:
        names = _checked(path, columns, header, required)
        headings.update(zip(names, columns, strict=True))
        return dict(zip(columns, names, strict=True))

    content = File(path).read()
    if content.startswith(b"PK\3\4"):
        raise NotThatTableError(f"{path.name} is a workbook or a zip. Save the table as CSV.")
    if content.startswith(b"PAR1"):
        rows = _numbered(path, parquet_rows(content, path.name, MAX_TABLE_ROWS, choose))
    elif path.name.lower().endswith(JSON_SUFFIXES):
        rows = _numbered(path, json_records(content, path.name, MAX_TABLE_ROWS, choose))
    else:
        rows = _delimited_rows(path, content, header, required, choose)
    del content  # the readers drop it once it is text
    first = list(itertools.islice(rows, 1))  # which reads the header
    return OpenedTable(headings, itertools.chain(first, rows))


def _numbered(path: Path, records: Iterator[dict[str, Any]]) -> Iterator[TableRow]:
    return (
        TableRow(f"{path.name}, row {number}", cells) for number, cells in enumerate(records, 1)
    )


def _delimited_rows(
    path: Path,
    content: bytes,
    header: Header,
    required: Collection[str],
    choose: Callable[[list[str]], object],
) -> Iterator[TableRow]:
    try:
        try:
            text = decode_text(content, path.name)
        except InputError:
            # A header is ASCII, so in any encoding it shows whether this is the wanted table.
            start = content[:_LONGEST_LINE].decode("ascii", errors="ignore").replace("\0", "")
            _header_in(path, start, header, required)
            raise
        del content
        columns, at, delimiter = _header_in(path, text, header, required)
        choose(columns)
        yield from _text_rows(path, text, columns, header(columns), at, delimiter)
    except csv.Error as error:
        raise InputError(f"{path.name} is not readable as a table: {error}.") from None


def _header_in(
    path: Path, text: str, header: Header, required: Collection[str]
) -> tuple[list[str], int, str]:
    """The header's cells, how many lines come before it, and the delimiter."""
    if not text.strip():
        raise NotThatTableError(f"{path.name} is empty.")
    lines = text[: _HEADER_WITHIN_LINES * _LONGEST_LINE].split("\n", _HEADER_WITHIN_LINES)[
        :_HEADER_WITHIN_LINES
    ]
    candidates: list[tuple[list[str], int, str]] = [
        (next(_cells([line[:_LONGEST_LINE].replace("\r", "")], delimiter), []), at, delimiter)
        for at, line in enumerate(lines)
        for delimiter in _DELIMITERS
    ]
    wanted = set(map(folded, required))
    best = max(candidates, key=lambda one: (len(wanted.intersection(header(one[0]))), len(one[0])))
    _checked(path, best[0], header, required)
    return best


def _text_rows(
    path: Path, text: str, columns: list[str], names: list[str], at: int, delimiter: str
) -> Iterator[TableRow]:
    if text.count("\n") > MAX_TABLE_ROWS:
        raise InputError(f"{path.name} has more than the limit of {MAX_TABLE_ROWS:,} rows.")
    # In a comma-separated file, a comma inside a number may as well separate thousands.
    comma = rf"(?m)(^|[{delimiter}])\W?\d+,(\d\d?|\d{{4,}})\"?([{delimiter}]|$)"
    decimal_commas = delimiter != "," and bool(re.search(comma, text))

    lines = (line[0] for line in re.finditer(r".*\n|.+", text))  # StringIO would copy it fourfold
    reader, name = _cells(itertools.islice(lines, at + 1, None), delimiter), path.name
    for cells in reader:
        where = f"{name}, line {at + 1 + reader.line_num}"
        if not "".join(cells).strip() or cells[1:] == columns[1:] != []:
            continue
        if len(cells) < len(names) and not "".join(cells[1:]).strip() and cells[0][:1] == "#":
            continue
        if "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{where} has more cells than the header. Put quotes around a "
                f"value that holds {delimiter!r}."
            )
        yield TableRow(where, dict(zip(names, cells, strict=False)), decimal_commas)


def _cells(lines: Iterator[str] | list[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _checked(
    path: Path, columns: list[str], header: Header, required: Collection[str]
) -> list[str]:
    names = header(columns)
    if missing := [column for column in required if folded(column) not in names]:
        near = (
            c for c in columns[:MAX_TABLE_COLUMNS] if did_you_mean(c[:80], missing, listing=False)
        )
        hint = next((f" Is {column[:80]!r} misspelt?" for column in near), "")
        noun = "columns" if len(missing) > 1 else "column"
        raise NotThatTableError(f"{path.name} lacks the {noun} {', '.join(missing)}.{hint}")
    if len(columns) > MAX_TABLE_COLUMNS:
        raise InputError(f"{path.name} has more than the limit of {MAX_TABLE_COLUMNS:,} columns.")
    counts = Counter(filter(None, names))
    if twice := [c for c, name in zip(columns, names, strict=True) if counts[name] > 1]:
        raise InputError(f"{path.name} has one column twice, as {twice[0]!r} and {twice[1]!r}.")
    return names
