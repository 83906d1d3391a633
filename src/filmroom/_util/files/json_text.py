"""Parsing untrusted JSON, within limits on its depth and its number of values."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from filmroom._util.files.text import decode_text, read_text
from filmroom.errors import InputError

MAX_JSON_DEPTH = 100
MAX_JSON_VALUES = 10_000_000

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_HINTS = (
    (r"-?\d+,\d+\s*[,}\n]", "Write numbers with a decimal point, and no separator of thousands."),
    (r",\s*[]}]", "Remove the comma after the last item."),
    (r"\b(True|False|None|TRUE|FALSE|NULL)\b", "Write true, false and null in lower case."),
    (r"['“”]", "JSON takes straight double quotes."),
    (r"(^|\s)(//|#|/\*)", "JSON has no comments."),
)


def read_json(path: Path) -> Any:
    """Returns the value in a JSON file, as `parse_json` reads it."""
    return parse_json(read_text(path), path)


def parse_json(data: bytes | str, source: object) -> Any:
    """Returns the JSON value. Raises `InputError`, naming `source`, if it is invalid or too big."""
    text = data if isinstance(data, str) else decode_text(data, source)
    openings = text.count("[") + text.count("{")
    # A value takes some 70 bytes of memory, and as few as two of text.
    if len(text) > MAX_JSON_VALUES and openings + text.count(",") > MAX_JSON_VALUES:
        raise InputError(f"{source} holds more than the limit of {MAX_JSON_VALUES:,} JSON values.")
    try:
        value = json.loads(text)
        if openings > MAX_JSON_DEPTH and _is_too_deep(value):
            raise RecursionError
    except RecursionError:
        raise InputError(
            f"{source} is nested more deeply than the limit of {MAX_JSON_DEPTH} levels."
        ) from None
    except ValueError as error:
        cause = f"{error}.{_hint(error)}" if text.strip() else "it is empty."
        raise InputError(f"{source} is not valid JSON: {cause}") from None
    if _SURROGATE.search(text):  # half of a pair is valid JSON, yet cannot be stored or printed
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_JSON_DEPTH):
        inside = (one.values() if type(one) is dict else one for one in level)
        level = [item for items in inside for item in items if type(item) in (dict, list)]
        if not level:
            return False
    return True


def _hint(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return ""
    at = error.pos
    for pattern, hint in _HINTS:
        near = re.finditer(pattern, error.doc[(start := max(at - 40, 0)) : at + 40])
        if any(found.start() <= at - start < found.end() for found in near):
            return f" {hint}"
    return "" if error.doc[:at].strip() else " Remove any title or text before the first { or [."


def digest_of(value: object) -> str:
    """Returns the SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
