"""Taking gzip or zlib off bytes that came from outside."""

import zlib

from filmroom._util.files.disk import check_size
from filmroom.errors import InputError

GZIP_OR_ZLIB = 47
GZIP_MAGIC = b"\x1f\x8b"
MAX_INFLATED_BYTES = 256 * 2**20
_USUALLY_ENOUGH_BYTES = 8 * 2**20
_PIECE_BYTES = 2**14  # which inflates to 16 MiB at most


def inflate(data: bytes, source: str) -> tuple[bytes, bool]:
    """The content of a gzip or zlib stream, and whether the stream was cut short.

    Raises:
        InputError: It is damaged, or past the limit. The message names `source`.
    """
    stream = zlib.decompressobj(GZIP_OR_ZLIB)
    try:
        start = stream.decompress(data, _USUALLY_ENOUGH_BYTES)
        if len(start) == _USUALLY_ENOUGH_BYTES:
            _measure(data, source)
        return start + stream.decompress(stream.unconsumed_tail), not stream.eof
    except zlib.error as error:
        raise InputError(f"{source}'s compression is damaged: {error}.") from None


def inflate_if_compressed(data: bytes, source: str) -> bytes:
    """As much as there is of the content, whether or not it is compressed."""
    try:
        zlib.decompressobj(GZIP_OR_ZLIB).decompress(data[:4096], 8)
    except zlib.error:
        return data
    return inflate(data, source)[0] or data


def _measure(data: bytes, source: str) -> None:
    """Refuses a bomb before any of it is kept."""
    stream, size = zlib.decompressobj(GZIP_OR_ZLIB), 0
    for at in range(0, len(data), _PIECE_BYTES):
        size += len(stream.decompress(data[at : at + _PIECE_BYTES]))
        check_size(size, MAX_INFLATED_BYTES, f"{source}, inflated,")
        if stream.eof:
            return
