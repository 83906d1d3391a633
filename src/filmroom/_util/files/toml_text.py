"""Reading TOML, and correcting the typing mistakes that can mean only one thing."""

import re
import tomllib
from pathlib import Path
from typing import Any

from filmroom._util.files.spelling import with_decimal_point
from filmroom._util.files.text import read_text
from filmroom.errors import InputError

MAX_TOML_BYTES = 2**20

_MOST_CORRECTED_LINES = 200
_PIECE = re.compile(
    r"""(?P<valid> "(?:[^"\\]|\\.)*+" | '[^']*+' | \#.* )
    | [“„] (?P<quoted> [^"“”„\\]*+ ) [”“]
    | =\s*+ (?P<number> [+-]?\d++,\d++ ) (?=\s*+(?:[,}\#]|$))
    | \b (?P<switch> true|false ) \b (?=\s*+(?:[],}\#]|$))
    | (?P<space> \xa0 )""",
    re.VERBOSE | re.IGNORECASE,
)
_HINTS = (
    (r'"[^"]*\\', "Put a path with backslashes in single quotes."),
    (r"^[^=\[]*$", "Write key = value, or start a title or a note with #."),
    (r"=\s*[^\W\d]", "Put text in double quotes."),
)


def read_toml(path: Path) -> dict[str, Any]:
    """Returns a TOML file's keys. Decimal commas, curly quotes, `True` and `False` are accepted."""
    lines = read_text(path, MAX_TOML_BYTES).split("\n")
    for _ in range(_MOST_CORRECTED_LINES):
        try:
            return tomllib.loads("\n".join(lines))
        except RecursionError:
            raise InputError(f"{path} is nested too deeply to be read as TOML.") from None
        except ValueError as error:
            problem = str(error)
        # Only a line that TOML refuses is touched, so a valid file always keeps its meaning.
        place = re.search(r"\(at line (\d+)", problem)
        at = int(place[1]) - 1 if place else len(lines) - 1
        try:
            corrected = _PIECE.sub(_corrected, lines[at])
        except ValueError as error:
            raise InputError(f"{path}, line {at + 1}: {error}") from None
        if corrected == lines[at]:
            break
        lines[at] = corrected
    line = lines[at][:500] if place else "="
    hint = next((f" {hint}" for pattern, hint in _HINTS if re.search(pattern, line)), "")
    raise InputError(f"{path} is not valid TOML: {problem}.{hint}")


def _corrected(piece: re.Match[str]) -> str:
    match piece.lastgroup:
        case "quoted":
            return f'"{piece["quoted"]}"'
        case "number":
            return f"= {with_decimal_point(piece['number'])}"
        case "switch":
            return piece[0].lower()
        case "space":
            return " "
    return piece[0]
