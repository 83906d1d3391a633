"""The outside of a replay file: its magic bytes and its compression."""

import zlib

from filmroom._util.files import compression
from filmroom._util.files.disk import check_size
from filmroom.errors import InputError

MAGIC = b"CREWRIFT"
MAX_BYTES = compression.MAX_INFLATED_BYTES


def is_replay(start: bytes) -> bool:
    """Whether a file that starts with these bytes (a few hundred will do) is a Crewrift replay."""
    try:
        return (
            start.startswith(MAGIC)
            or zlib.decompressobj(compression.GZIP_OR_ZLIB).decompress(start, 8) == MAGIC
        )
    except zlib.error:
        return False


def inflate(data: bytes) -> tuple[bytes, bool]:
    """The raw bytes of a raw, gzip or zlib replay, and whether its stream was cut short."""
    if not is_replay(data[:4096]):
        raise InputError("This is not a Crewrift replay, raw or compressed.")
    if not data.startswith(MAGIC):
        return compression.inflate(data, "The replay")
    check_size(len(data), MAX_BYTES, "The replay")
    return data, False
