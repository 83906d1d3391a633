"""The walk and wall masks in the game's `.aseprite` file."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from filmroom.errors import InputError
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH, Array

_WALK_LAYER, _WALL_LAYER = 1, 2
_CEL, _PALETTE, _OLD_PALETTES = 0x2005, 0x2019, (0x0004, 0x0011)
_RAW_CEL, _COMPRESSED_CEL = 0, 2
_LARGEST_CEL = 4 * WIDTH * HEIGHT
_MOST_CHUNKS, _MOST_PIXELS = 1000, 16 * WIDTH * HEIGHT


def parse_masks(data: bytes) -> tuple[Array, Array]:
    """The walk mask and the wall mask, by row and column."""
    try:
        return _parse(data)
    except (struct.error, zlib.error, ValueError, IndexError) as error:
        raise InputError(f"The map's .aseprite file cannot be read: {error}.") from None


def _parse(data: bytes) -> tuple[Array, Array]:
    magic, _, width, height, depth = struct.unpack_from("<5H", data, 4)
    if magic != 0xA5E0 or depth not in (8, 16, 32):
        raise ValueError("it is not an Aseprite picture")
    if (width, height) != (WIDTH, HEIGHT):
        raise ValueError(f"it is {width} x {height} pixels, not {WIDTH} x {HEIGHT}")
    chunks = list(_first_frame(data))
    opaque = _opaque_indices(chunks, transparent=data[28]) if depth == 8 else np.arange(256) > 0
    masks = {layer: np.zeros((HEIGHT, WIDTH), bool) for layer in (_WALK_LAYER, _WALL_LAYER)}
    pixels = 0
    for body in (body for kind, body in chunks if kind == _CEL):
        layer, x, y, _, cel_type = struct.unpack_from("<HhhBH", body)
        if layer in masks and cel_type in (_RAW_CEL, _COMPRESSED_CEL):
            cel = _last_channel(body, cel_type, depth // 8)
            if (pixels := pixels + cel.size) > _MOST_PIXELS:
                raise ValueError("its masks hold more than the limit of 16 times the map's pixels")
            rows, columns = np.nonzero(opaque[cel])
            rows, columns = rows + y, columns + x
            inside = (rows >= 0) & (rows < HEIGHT) & (columns >= 0) & (columns < WIDTH)
            masks[layer][rows[inside], columns[inside]] = True
    return masks[_WALK_LAYER], masks[_WALL_LAYER]


def _first_frame(data: bytes) -> Iterator[tuple[int, bytes]]:
    magic, old_count, count = struct.unpack_from("<4xHH4xI", data, 128)
    if magic != 0xF1FA:
        raise ValueError("its first frame is missing")
    if (count or old_count) > _MOST_CHUNKS:
        raise ValueError(f"its first frame has more than the limit of {_MOST_CHUNKS:,} chunks")
    at = 144
    for _ in range(count or old_count):
        size, kind = struct.unpack_from("<IH", data, at)
        if size < 6:
            raise ValueError("a chunk is shorter than its header")
        yield kind, data[at + 6 : at + size]
        at += size


def _last_channel(cel: bytes, cel_type: int, channels: int) -> Array:
    """A cel's alpha values, or its palette indices."""
    width, height = struct.unpack_from("<HH", cel, 16)
    if not 0 < width * height <= _LARGEST_CEL:
        raise ValueError(f"a cel is {width} x {height} pixels")
    size, pixels = width * height * channels, cel[20:]
    if cel_type == _COMPRESSED_CEL:
        pixels = zlib.decompressobj().decompress(pixels, size)
    return np.frombuffer(pixels, np.uint8, size).reshape(height, width, channels)[:, :, -1]


def _opaque_indices(chunks: list[tuple[int, bytes]], transparent: int) -> Array:
    opaque, modern = np.zeros(256, bool), False
    for kind, body in chunks:
        if kind == _PALETTE:
            modern, at = True, 20
            first, last = struct.unpack_from("<II", body, 4)
            for index in range(first, min(last, 255) + 1):
                flags, alpha = struct.unpack_from("<H3xB", body, at)
                opaque[index] = alpha > 0
                at += 8 + struct.unpack_from("<H", body, at + 6)[0] if flags & 1 else 6
        elif kind in _OLD_PALETTES and not modern:
            index, at = 0, 2
            for _ in range(struct.unpack_from("<H", body)[0]):
                index, count = index + body[at], body[at + 1] or 256
                opaque[index : index + count] = True
                index, at = index + count, at + 2 + 3 * count
    opaque[transparent] = False
    return opaque
