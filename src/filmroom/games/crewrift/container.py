"""The outside of a replay file: its magic bytes and its compression."""

import zlib

from filmroom.errors import InputError

MAGIC = b"CREWRIFT"
MAX_BYTES = 256 * 2**20
_GZIP_OR_ZLIB = 47


def is_replay(start: bytes) -> bool:
    """Whether a file that starts with these bytes (a few hundred will do) is a Crewrift replay."""
    try:
        return (
            start.startswith(MAGIC)
            or zlib.decompressobj(_GZIP_OR_ZLIB).decompress(start, 8) == MAGIC
        )
    except zlib.error:
        return False


def inflate(data: bytes) -> tuple[bytes, bool]:
    """The raw bytes of a raw, gzip or zlib replay, and whether its stream was cut short."""
    if not is_replay(data[:4096]):
        raise InputError("This is not a Crewrift replay, raw or compressed.")
    cut = False
    if not data.startswith(MAGIC):
        stream = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            data = stream.decompress(data, MAX_BYTES + 1)
        except zlib.error as error:
            raise InputError(f"The replay's compression is damaged: {error}.") from None
        cut = not stream.eof
    if len(data) > MAX_BYTES:
        raise InputError(f"The replay is larger than the limit of {MAX_BYTES // 2**20} MiB.")
    return data, cut
