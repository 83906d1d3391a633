"""Logs as the hosted service sends them."""

import ast
from contextlib import suppress


def as_log(content: bytes) -> bytes:
    """A log as it was written. The hosted service sometimes sends one as a Python bytes literal."""
    if content[:2] in (b"b'", b'b"'):
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            if isinstance(value := ast.literal_eval(content.decode("ascii")), bytes):
                return value
    return content
