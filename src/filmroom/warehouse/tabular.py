"""Reading a table as spreadsheets and scripts save it: Parquet, or text in any common dialect."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from filmroom.errors import InputError
from filmroom.files import decode_text
from filmroom.warehouse.sources import File

_HEADER_WITHIN_LINES = 20
_DELIMITERS = ",;\t|"
_BLANKS = ("", "na", "n/a", "nan", "null", "none", "-")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Row(NamedTuple):
    """The cells of a row by column. `where` names it in messages."""

    where: str
    cells: Mapping[str, Any]

    def text(self, column: str) -> str | None:
        value = self.cells.get(column)
        return None if value is None else str(value).strip() or None

    def number(self, column: str) -> float | None:
        text = (self.text(column) or "").lower().replace("−", "-")
        if text in _BLANKS:
            return None
        if text in _TRUTH:
            return float(_TRUTH[text])
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            raise InputError(
                f"{self.where}: {column} is {text!r}, which may be thousands or decimals."
            )
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            number = float("inf")
        if not abs(number) < 2**31:
            raise InputError(
                f"{self.where}: {column} is {self.text(column)!r}, which is not a number."
            )
        return number

    def whole(self, column: str) -> int | None:
        number = self.number(column)
        if number is not None and not number.is_integer():
            raise InputError(f"{self.where}: {column} is {number}, which is not a whole number.")
        return None if number is None else int(number)


def read_table(path: Path, required: Collection[str], aliases: Mapping[str, str]) -> list[Row]:
    """The rows under the header that has the required columns, in any case and spacing."""

    def header(cells: list[str]) -> list[str]:
        names = [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]
        return [name if aliases.get(name) in names else aliases.get(name, name) for name in names]

    content = File(path).read()
    if content.startswith(b"PAR1"):
        try:
            table = pq.ParquetFile(io.BytesIO(content)).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path.name} is not readable Parquet: {error}") from None
        table = table.rename_columns(header(table.column_names))
        _require(path, table.column_names, required)
        return [Row(f"row {n}", cells) for n, cells in enumerate(table.to_pylist(), 1)]

    try:
        text = decode_text(content, path.name)
    except InputError:
        text = decode_text(content.decode("cp1252", errors="replace").encode(), path.name)
    lines = text.split("\n")
    try:
        candidates = [
            (
                header(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])),
                at,
                delimiter,
            )
            for at, line in enumerate(lines[:_HEADER_WITHIN_LINES])
            for delimiter in _DELIMITERS
        ]
        names, at, delimiter = max(candidates, key=lambda found: len(set(found[0]) & set(required)))
        _require(path, names, required)
        reader = csv.reader(
            io.StringIO("\n".join(lines[at + 1 :])), delimiter=delimiter, skipinitialspace=True
        )
        rows = []
        for cells in reader:
            where = f"line {at + 1 + reader.line_num}"
            if not "".join(cells).strip() or header(cells) == names:
                continue
            if "".join(cells[len(names) :]).strip():
                raise InputError(f"{where} has more cells than the header.")
            rows.append(Row(where, dict(zip(names, cells, strict=False))))
        return rows
    except csv.Error as error:
        raise InputError(f"{path.name} is not readable as a table: {error}.") from None


def _require(path: Path, names: list[str], required: Collection[str]) -> None:
    if missing := [column for column in required if column not in names]:
        raise InputError(
            f"{path.name} lacks the column{'s' * (len(missing) > 1)} {', '.join(missing)}."
        )
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path.name} has the column {twice[0]} twice.")
