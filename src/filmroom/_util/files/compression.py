"""Inflating gzip or zlib data from an untrusted source, within a limit on its size."""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from filmroom._util.files.disk import check_size
from filmroom.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
MAX_INFLATED_BYTES = 256 * 2**20

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_PIECE_BYTES = 2**14  # which inflates to 16 MiB at most
_KEPT_UNMEASURED_BYTES = 8 * 2**20


class _CutShortError(InputError):
    """The data ends before its stream does."""


class _TrailingDataError(InputError):
    """The stream is whole, and something else follows it."""


class Inflated(NamedTuple):
    """The content of compressed data. With `is_cut`, the data ended early, and so does this."""

    content: bytes
    is_cut: bool


def inflate_stream(packed: IO[bytes], source: object, limit: int) -> Iterator[bytes]:
    """Yields the content of a gzip or zlib stream in pieces. A gzip file may have several members.

    Raises:
        InputError: It is damaged, cut short, or larger than `limit`. The message names `source`.
    """
    member, size, piece = zlib.decompressobj(_GZIP_OR_ZLIB), 0, b""
    while piece := piece or packed.read(_PIECE_BYTES):
        if member.eof:
            if not (piece := piece.lstrip(b"\0")):  # gzip allows padding
                continue
            if not GZIP_MAGIC.startswith(piece[:2]):
                raise _TrailingDataError(f"{source} has other data after its compressed content.")
            member = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            content = member.decompress(piece)
        except zlib.error as error:
            raise InputError(f"{source}'s compression is damaged: {error}.") from None
        check_size(size := size + len(content), limit, f"{source}, inflated,")
        yield content
        piece = member.unused_data
    if not member.eof:
        raise _CutShortError(f"{source} is cut short: its compressed content ends too soon.")


def inflate(
    data: bytes, source: object, limit: int = MAX_INFLATED_BYTES, *, strict: bool = False
) -> Inflated:
    """Returns the content of gzip or zlib data, or as much as there is if it is cut short.

    Args:
        data: The compressed bytes.
        source: What to call them in errors.
        limit: The largest content to accept, in bytes.
        strict: Refuse data that is cut short, or that has anything else after it.

    Raises:
        InputError: It is damaged, or larger than `limit`.
    """
    content, is_measured = io.BytesIO(), False
    try:
        for piece in inflate_stream(io.BytesIO(data), source, limit):
            content.write(piece)
            if content.tell() > _KEPT_UNMEASURED_BYTES and not is_measured:
                _check_inflated_size(data, source, limit)
                is_measured = True
    except (_CutShortError, _TrailingDataError) as error:
        if strict:
            raise
        return Inflated(content.getvalue(), isinstance(error, _CutShortError))
    return Inflated(content.getvalue(), False)


def inflated_start(data: bytes, size: int) -> bytes | None:
    """Returns up to `size` bytes from the start of the content, or None if it is not compressed."""
    try:
        return zlib.decompressobj(_GZIP_OR_ZLIB).decompress(data[:4096], size)
    except zlib.error:
        return None


def inflate_if_compressed(data: bytes, source: object) -> bytes:
    """Returns as much as there is of the content, whether or not it is compressed."""
    return data if inflated_start(data, 8) is None else inflate(data, source).content or data


def _check_inflated_size(data: bytes, source: object, limit: int) -> None:
    """Inflates without keeping anything, so that data past the limit takes no memory."""
    with suppress(_CutShortError, _TrailingDataError):
        for _ in inflate_stream(io.BytesIO(data), source, limit):
            pass
