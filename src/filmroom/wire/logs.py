"""Logs as the hosted service sends them."""

import ast
import re
from contextlib import suppress

# One literal alone: any other expression would take a hundred times its size to parse.
_LITERAL = re.compile(rb"""b(['"])(?:(?!\1)[^\\]|\\.)*+\1\s*""")


def as_log(content: bytes) -> bytes:
    """A log as it was written. The hosted service sometimes sends one as a Python bytes literal."""
    if _LITERAL.fullmatch(content):
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            if isinstance(value := ast.literal_eval(content.decode("ascii")), bytes):
                return value
    return content
