"""Parsing the text of a metric's file."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from filmroom._util.files.spelling import with_decimal_point
from filmroom.analysis.sequences import sequence_queries
from filmroom.errors import InputError, did_you_mean
from filmroom.plugin.protocol import Game

_CHOICES = {
    "better": ("higher", "lower", "either"),
    "kind": ("behaviour", "outcome"),
    "house": ("fixed",),
    "episodes": ("valid", "all"),
    "view": ("static", "sequential"),
}
_WORDS = ("about", "numerator", "denominator", "unit", "lever")
_KEYS = (*_WORDS, "role", "range", "sequence", "per", "each", "with", *_CHOICES)
_HEADER_LINE = re.compile(r"\s*--\s*(\w+)\s*:\s*(.*?)\s*")
_OPENING_COMMENTS = re.compile(r"(?:\s*--.*\n)*")
_NOT_CODE = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'", re.DOTALL)


class Each(NamedTuple):
    """The column whose values make a family of metrics, and the value that this one counts."""

    column: str
    value: str


def header_of(name: str, source: str) -> dict[str, str]:
    """Returns the `-- key: value` lines before the query."""
    header = {}
    for line in source.splitlines():
        if line.strip() and not line.lstrip().startswith("--"):
            break
        if not (entry := _HEADER_LINE.fullmatch(line)):
            continue
        key, value = entry[1].lower(), entry[2]
        if key not in _KEYS and (hint := did_you_mean(key, _KEYS, listing=False)):
            raise InputError(f"Metric {name}: unknown header {key!r}. {hint}")
        if (
            key in _CHOICES
            and (value := value.lower().replace("behavior", "behaviour")) not in _CHOICES[key]
        ):
            raise InputError(f"Metric {name}: {key} must be {' or '.join(_CHOICES[key])}.")
        header[key] = value
    return header


def limits_of(name: str, text: str) -> tuple[float | None, float | None]:
    """Returns the ends of a `range`. None is an open end."""
    try:
        low, high = (
            None if end.strip() == "any" else float(with_decimal_point(end.strip()))
            for end in text.lower().split(" to ")
        )
    except ValueError:
        raise InputError(f"Metric {name}: write its range as '0 to 1' or '0 to any'.") from None
    if low is not None and high is not None and not low < high:
        raise InputError(f"Metric {name}: its range must run from low to high.")
    return low, high


def each_of(name: str, text: str) -> Each:
    """Parses an `each`. Its value is the one after the colon in `name`, or else the default."""
    column, _, usual = (part.strip() for part in text.partition("="))
    if not (column.isidentifier() and usual):
        raise InputError(f"Metric {name}: write its each as 'column = usual value'.")
    return Each(column, name.partition(":")[2] or usual)


def statement_of(source: str) -> str:
    """Returns the query without its closing semicolon, so that it can be a subquery."""
    code = _NOT_CODE.sub(
        lambda found: " " * len(found[0]) if found[0][0] != "'" else "_" * len(found[0]), source
    )
    return source[: len(code.rstrip().rstrip(";"))]


def words_of(query: str) -> set[str]:
    """Returns the words of a query, outside its comments and strings."""
    return set(re.findall(r"\w+", _NOT_CODE.sub(" ", query).lower()))


def compiled(
    name: str, header: Mapping[str, str], query: str, game: Game
) -> tuple[str, str | None]:
    """Returns the SQL of a metric that is defined by a sequence, and the role that it needs."""
    if _NOT_CODE.sub("", query).strip():
        raise InputError(f"Metric {name}: give a sequence or a query, not both.")
    try:
        return sequence_queries(game).sequence_metric(header["sequence"], header.get("per"))
    except InputError as error:
        raise InputError(f"Metric {name}: {error}") from None


def after_prelude(source: str, prelude: str) -> str:
    """Returns the file with a `WITH` clause before its query, which may read its tables."""
    header = _OPENING_COMMENTS.match(source)
    assert header is not None  # it may be empty
    return f"{header[0]}{prelude}FROM (\n{statement_of(source[header.end() :])}\n)\n"
