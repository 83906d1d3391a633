"""Logs as the hosted service sends them."""

import ast
import re
from contextlib import suppress

from filmroom._util.files.compression import GZIP_MAGIC, inflate

# One literal alone: any other expression would take a hundred times its size to parse.
_LITERAL = re.compile(rb"""b(['"])(?:(?!\1)[^\\]|\\.)*+\1\s*""")


def as_log(content: bytes) -> bytes:
    """Returns a log as it was written, even if it came gzipped or as a Python bytes literal."""
    if content.startswith(GZIP_MAGIC):  # a lab stores a very long log gzipped
        content = inflate(content, "The log").content
    if _LITERAL.fullmatch(content):
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            if isinstance(value := ast.literal_eval(content.decode("ascii")), bytes):
                return value
    return content
