"""A table saved as JSON: a list of records, one record a line, or a data frame's columns."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from filmroom._util.files import decode_text, parse_json
from filmroom.errors import InputError

JSON_SUFFIXES = tuple(f"{end}{gz}" for end in (".json", ".jsonl", ".ndjson") for gz in ("", ".gz"))
_TWO_LINES_OF_RECORDS = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")


def json_records(
    content: bytes, source: str, most_rows: int, choose: Callable[[list[str]], dict[str, str]]
) -> Iterator[dict[str, Any]]:
    """The rows of a file. `choose` maps its column names to the keys that they get."""
    text = decode_text(content, source)
    del content
    whole = None if _TWO_LINES_OF_RECORDS.match(text) else _records_in(parse_json(text, source))

    def records() -> Iterator[Any]:
        if whole is not None:
            return iter(whole)
        lines = enumerate((line[0].strip() for line in re.finditer(r".*\n|.+", text)), 1)
        return (parse_json(line, f"Line {n} of {source}") for n, line in lines if line)

    columns: dict[str, None] = {}
    for count, record in enumerate(records(), 1):
        if not isinstance(record, dict):
            columns.clear()
            break
        if count > most_rows:
            raise InputError(f"{source} has more than the limit of {most_rows:,} rows.")
        columns |= dict.fromkeys(record)
    keys = choose(list(columns))
    for record in records():
        yield {keys[column]: value for column, value in record.items()}


def _records_in(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    lists = [value for value in document.values() if isinstance(value, list) and value]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = [str(name) for name in document["columns"]]
        rows = (row for row in document["data"] if isinstance(row, list))
        return [dict(zip(names, row, strict=False)) for row in rows]
    if len(of_records := [each for each in lists if isinstance(each[0], dict)]) == 1:
        return of_records[0]
    if len(lists) == len(document) and len({*map(len, lists)}) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if document and all(isinstance(column, dict) for column in document.values()):
        index = dict.fromkeys(key for column in document.values() for key in column)
        return [{name: column.get(key) for name, column in document.items()} for key in index]
    return [document]
