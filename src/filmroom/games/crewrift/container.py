"""The outside of a replay file: its magic bytes and its compression."""

import zlib

from filmroom.errors import InputError
from filmroom.files.disk import check_size

MAGIC = b"CREWRIFT"
MAX_BYTES = 256 * 2**20
_GZIP_OR_ZLIB = 47
_USUALLY_ENOUGH_BYTES = 8 * 2**20
_PIECE_BYTES = 2**14  # which inflates to 16 MiB at most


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
            start = stream.decompress(data, _USUALLY_ENOUGH_BYTES)
            if len(start) == _USUALLY_ENOUGH_BYTES:
                _measure(data)
            data = start + stream.decompress(stream.unconsumed_tail)
        except zlib.error as error:
            raise InputError(f"The replay's compression is damaged: {error}.") from None
        cut = not stream.eof
    check_size(len(data), MAX_BYTES, "The replay")
    return data, cut


def _measure(data: bytes) -> None:
    """Refuses a bomb before any of it is kept."""
    stream, size = zlib.decompressobj(_GZIP_OR_ZLIB), 0
    for at in range(0, len(data), _PIECE_BYTES):
        size += len(stream.decompress(data[at : at + _PIECE_BYTES]))
        check_size(size, MAX_BYTES, "The replay, inflated,")
        if stream.eof:
            return
