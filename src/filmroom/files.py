"""Reading files as people save them, and writing files so that a crash cannot tear them."""

import codecs
import hashlib
import json
import os
import tomllib
import uuid
from pathlib import Path
from typing import Any

from filmroom.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode_text(data: bytes, source: object) -> str:
    """Decodes UTF-8 or marked UTF-16 and UTF-32, with plain newlines. `source` is for errors."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path) -> bytes:
    """Reads a file that the user named."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    """Reads a text file that the user named."""
    return decode_text(read_bytes(path), path)


def parse_json(data: bytes, source: object) -> Any:
    """Parses JSON that came from outside. `source` is for errors."""
    try:
        return json.loads(decode_text(data, source))
    except ValueError as error:
        raise InputError(f"{source} is not valid JSON: {error}.") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be read as JSON.") from None


def read_json(path: Path) -> Any:
    """Reads a JSON file that the user named."""
    return parse_json(read_bytes(path), path)


def read_toml(path: Path) -> dict[str, Any]:
    """Reads a TOML file that the user wrote."""
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def write_atomically(path: Path, content: bytes | str, *, mode: int = 0o666) -> None:
    """Replaces `path` in one step: a reader sees the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest_of(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
