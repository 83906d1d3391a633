"""Recognising a replay file, and inflating it if it is compressed."""

from filmroom._util.files import compression
from filmroom._util.files.disk import check_size
from filmroom.errors import InputError

MAGIC = b"CREWRIFT"


def is_replay(start: bytes) -> bool:
    """Whether a file that starts with these bytes (a few hundred will do) is a Crewrift replay."""
    return start.startswith(MAGIC) or compression.inflated_start(start, len(MAGIC)) == MAGIC


def inflate(data: bytes) -> compression.Inflated:
    """Returns the raw bytes of a raw, gzip or zlib replay, and whether its stream was cut short."""
    if not is_replay(data):
        raise InputError("This is not a Crewrift replay, raw or compressed.")
    if not data.startswith(MAGIC):
        return compression.inflate(data, "The replay")
    check_size(len(data), compression.MAX_INFLATED_BYTES, "The replay")
    return compression.Inflated(data, is_cut=False)
