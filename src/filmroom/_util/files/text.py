"""Text in the encodings and line endings that editors, shells and spreadsheets save."""

import codecs
import re
from pathlib import Path

from filmroom._util.files.disk import check_size, read_bytes
from filmroom.errors import InputError

MAX_TEXT_BYTES = 256 * 2**20

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
    (codecs.BOM_UTF8, "UTF-8"),
)
# What other code pages look like when read as Windows-1252: bytes that it lacks, words made of
# accented letters alone, and symbols inside a word.
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{3}|[a-z][\x82-\x84\x86-\x89\xa4-\xa6\xb3\xb9\xbc-\xbf][a-z]"
)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Reads a text file that the user named."""
    return decode_text(read_bytes(path, limit), path)


def decode_text(data: bytes, source: object) -> str:
    """Decodes UTF-8, UTF-16, marked UTF-32 or Windows-1252, with plain newlines.

    Raises:
        InputError: The encoding would be a guess. The message names `source`.
    """
    check_size(len(data), MAX_TEXT_BYTES, source)
    known = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _wide(data)
    try:
        text = data.decode(known or "UTF-8")
    except UnicodeDecodeError as error:
        if known or _NOT_WESTERN.search(data) or not data.decode(errors="ignore").isascii():
            line = data.count(b"\n", 0, error.start) + 1
            cause = f"is damaged {known}" if known else "is not UTF-8, and its encoding is unclear"
            raise InputError(f"{source} {cause} (line {line}). Save it as UTF-8.") from None
        text = data.decode("cp1252")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _wide(data: bytes) -> str | None:
    """UTF-16 with no mark shows in its ASCII characters, of which every other byte is zero."""
    start = data[:4096]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) * 8 <= len(start):
        return None
    return "UTF-16-BE" if even > odd else "UTF-16-LE"
