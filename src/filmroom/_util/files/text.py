"""Text in the encodings and line endings that editors, shells and spreadsheets save."""

import hashlib
import threading
from pathlib import Path

from cachetools import LRUCache, cached

from filmroom._util.files.disk import check_size, read_bytes
from filmroom._util.system import tell_once
from filmroom.errors import InputError

MAX_TEXT_BYTES = 256 * 2**20

# With more code pages to choose from, chardet reads short Western text, such as "zoë", as Cyrillic.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Returns the text of a file that the user named, as `decode_text` reads it."""
    return decode_text(read_bytes(path, limit), path)


def decode_text(data: bytes, source: object) -> str:
    """Returns the text of UTF-8, UTF-16, UTF-32 or Windows-1252 bytes, with `\\n` line endings.

    Windows-1252 cannot be told from other code pages, so reading it logs a warning.

    Raises:
        InputError: The bytes are in none of these encodings. The message names `source`.
    """
    check_size(len(data), MAX_TEXT_BYTES, source)
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source} is damaged, or in an unknown encoding (line {line}). Save it as UTF-8."
        ) from None
    if encoding == "cp1252" and not text.isascii():
        tell_once(
            f"{source} is not UTF-8, so it was read as Windows-1252 (Western European). "
            "If its letters come out wrong, save it as UTF-8."
        )
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


# chardet takes a millisecond, and an import reads each episode's small files several times.
@cached(LRUCache(4096), key=lambda data: hashlib.sha256(data).digest(), lock=threading.Lock())
def _encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=MAX_TEXT_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )
    return found["encoding"] or "utf-8"  # chardet names none for text with control characters
