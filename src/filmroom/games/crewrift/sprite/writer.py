"""Writing a frame's messages, and remembering what one socket has been sent."""

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner_once
from filmroom.games.crewrift.kernel.state import MAX_ACCOUNTS, MAX_PLAYERS, KernelRecord, layout
from filmroom.games.crewrift.kernel.text import LINES_KEPT, NAME_BYTES
from filmroom.games.crewrift.sprite import ids

_LONGEST_COPY = 64
_MOST_OBJECTS = 1024 + ids.DRAWN_IDS

_WORD = layout("size", ("text", np.uint8, NAME_BYTES))
_LINE = layout("slot size", ("text", np.uint8, 320))
STREAM = layout(
    # The frame so far, and the label of the next sprite.
    "size pixels_at label_size text_count "
    # What the socket has been sent. `defined` has a hash of each sprite's size and label.
    "object_count earlier_count has_shadow shadow_x shadow_y "
    # What the game's own record lacks. Colours are by their row in the palette.
    "shows_names shows_arrows line_count",
    ("defined", np.int64, ids.NAMES + MAX_PLAYERS),
    ("objects", np.int64, _MOST_OBJECTS),
    ("earlier", np.int64, _MOST_OBJECTS),
    ("colour_rows", np.int64, 16),
    ("colours", _WORD, 16),
    ("names", _WORD, MAX_ACCOUNTS),
    ("lines", _LINE, LINES_KEPT),
    ("is_placed", np.uint8, 2**16),
    ("shadow", np.uint8, ids.SCREEN_SIZE**2),
    ("label", np.uint8, 384),
    ("frame", np.uint8, 2**18),
)


@inner_once
def _put(stream: KernelRecord, number: int, size: int) -> None:
    for byte in range(size):
        stream.frame[stream.size + byte] = number >> 8 * byte & 0xFF
    stream.size += size


@inner_once
def begin_sprite(stream: KernelRecord, sprite: int, width: int, height: int) -> None:
    """Starts a definition. Its pixels follow, as one raw Snappy block."""
    _put(stream, ids.DEFINE_SPRITE | sprite << 8 | width << 24 | height << 40, 7)
    stream.size += 4
    stream.pixels_at, length = stream.size, 4 * width * height
    while length >= 0x80:
        _put(stream, length & 0x7F | 0x80, 1)
        length >>= 7
    _put(stream, length, 1)


@inner_once
def add_pixels(stream: KernelRecord, colour: int, count: int) -> None:
    """A run of one RGBA colour: a Snappy literal, and copies from one pixel back."""
    if count > 0:
        _put(stream, 3 << 2 | colour << 8, 5)
    frame, at = stream.frame, stream.size
    for left in range(4 * (count - 1), 0, -_LONGEST_COPY):
        frame[at], frame[at + 1], frame[at + 2] = (min(left, _LONGEST_COPY) - 1) << 2 | 2, 4, 0
        at += 3
    stream.size = at


@inner_once
def end_sprite(stream: KernelRecord) -> None:
    """Ends a definition with the present label."""
    end, stream.size = stream.size, stream.pixels_at - 4
    _put(stream, end - stream.pixels_at, 4)
    stream.size = end
    _put(stream, stream.label_size, 2)
    for place in range(stream.label_size):
        _put(stream, np.int64(stream.label[place]), 1)  # type: ignore[arg-type]


@inner_once
def define(stream: KernelRecord, sprite: int, width: int, height: int, always: bool) -> None:
    """Defines a transparent sprite with the present label, unless the socket has it already."""
    mark = width << 16 | height
    for place in range(stream.label_size):
        mark = (mark ^ stream.label[place]) * 0x100000001B3
    if always or stream.defined[sprite] != mark:
        stream.defined[sprite] = mark
        begin_sprite(stream, sprite, width, height)
        add_pixels(stream, 0, width * height)
        end_sprite(stream)


@inner_once
def keep(stream: KernelRecord, thing: int) -> None:
    """Notes that an object is in this frame."""
    if not stream.is_placed[thing]:
        stream.is_placed[thing] = 1
        stream.objects[stream.object_count] = thing
        stream.object_count += 1


@inner_once
def place(stream: KernelRecord, thing: int, x: int, y: int, z: int, sprite: int) -> None:
    keep(stream, thing)
    _put(stream, ids.PLACE_OBJECT | thing << 8 | (x & 0xFFFF) << 24 | (y & 0xFFFF) << 40, 7)
    _put(stream, z & 0xFFFF | sprite << 24, 5)


@inner_once
def remove_the_rest(stream: KernelRecord) -> None:
    """Ends a frame by removing each object of the one before that it lacks."""
    for at in range(stream.earlier_count):
        if not stream.is_placed[stream.earlier[at]]:
            _put(stream, ids.REMOVE_OBJECT | stream.earlier[at] << 8, 3)
    for at in range(stream.object_count):
        stream.earlier[at] = stream.objects[at]
        stream.is_placed[stream.objects[at]] = 0
    stream.earlier_count, stream.object_count = stream.object_count, 0


@inner_once
def icon_of(stream: KernelRecord, colour: int, slot: int) -> int:
    """A player's sprite, facing right. The next one faces left."""
    return int(ids.PLAYERS + 16 * stream.colour_rows[colour] + 2 * (slot % 8))


@inner_once
def body_of(stream: KernelRecord, colour: int, slot: int) -> int:
    return int(ids.BODIES + 8 * stream.colour_rows[colour] + slot % 8)
