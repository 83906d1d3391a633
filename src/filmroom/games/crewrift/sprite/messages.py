"""The messages that are read or written outside compiled code."""

import struct
from typing import NamedTuple

from filmroom.games.crewrift.sprite import ids

_SPRITE, OBJECT, ID = struct.Struct("<BHHHI"), struct.Struct("<BHhhhBH"), struct.Struct("<BH")
OTHER_MESSAGE_BYTES = {ids.CLEAR_OBJECTS: 1, ids.VIEWPORT: 6, ids.LAYER: 4}
_PLAYERS_TYPES = range(ids.CHAT, ids.DRAWING + 1)
_DRAWN_Z = 31000


class Answer(NamedTuple):
    """What one WebSocket message from a player holds. `buttons` has each mask in turn."""

    buttons: list[int]
    chat: bytes
    drawing: bytes


def read_answer(message: bytes) -> Answer:
    """As in the game, reading stops at an unknown type or at a message that is cut short."""
    buttons, texts, at = [], {ids.CHAT: b"", ids.DRAWING: b""}, 0
    while at < len(message) and (kind := message[at]) in _PLAYERS_TYPES:
        start = at + {ids.CHAT: 3, ids.DRAWING: 5}.get(kind, 1)
        if kind in texts:
            size = int.from_bytes(message[at + 1 : start], "little")
        elif kind == ids.MOUSE_MOVE:  # its layer may be left out
            size = 4 + (at + 5 < len(message) and message[at + 5] not in _PLAYERS_TYPES)
        else:
            size = {ids.BUTTONS: 1, ids.MOUSE_BUTTON: 2, ids.READY: 0}[kind]
        if (at := start + size) > len(message):
            break
        if kind == ids.BUTTONS:
            buttons.append(message[start])
        elif kind in texts:
            texts[kind] += message[start:at]
    return Answer(buttons, texts[ids.CHAT], texts[ids.DRAWING])


def sprite_message(sprite: int, width: int, height: int, packed: bytes, label: bytes) -> bytes:
    """A definition, from pixels that are already a Snappy block."""
    head = _SPRITE.pack(ids.DEFINE_SPRITE, sprite, width, height, len(packed))
    return head + packed + struct.pack("<H", len(label)) + label


def read_definition(data: bytes, at: int) -> tuple[int, int, int, bytes, bytes, int]:
    """The arguments of the `sprite_message` that starts there, and where it ends."""
    _, sprite, width, height, size = _SPRITE.unpack_from(data, at)
    packed, length = struct.unpack_from(f"<{size}sH", data, at + _SPRITE.size)
    at += _SPRITE.size + size + 2
    return sprite, width, height, packed, struct.unpack_from(f"{length}s", data, at)[0], at + length


def object_message(thing: int, x: int, y: int, z: int, sprite: int) -> bytes:
    return OBJECT.pack(ids.PLACE_OBJECT, thing, x, y, z, 0, sprite)


def echo_of(drawing: bytes) -> tuple[bytes, list[int]]:
    """A debug drawing as the game sends it back, and the objects that it places."""
    echo, placed, at = [], [], 0
    try:
        while at < len(drawing):
            kind = drawing[at]
            if kind == ids.DEFINE_SPRITE:
                sprite, width, height, packed, label, at = read_definition(drawing, at)
                echo.append(sprite_message(_drawn(sprite), width, height, packed, label))
            elif kind == ids.PLACE_OBJECT:
                _, thing, x, y, z, _, sprite = OBJECT.unpack_from(drawing, at)
                at, z = at + OBJECT.size, min(z + _DRAWN_Z, 2**15 - 1)
                placed.append(_drawn(thing))
                echo.append(object_message(_drawn(thing), x, y, z, _drawn(sprite)))
            elif kind == ids.REMOVE_OBJECT:
                echo.append(ID.pack(kind, _drawn(ID.unpack_from(drawing, at)[1])))
                at += ID.size
            else:
                at += OTHER_MESSAGE_BYTES.get(kind, len(drawing))
    except struct.error:
        pass  # what was whole is still shown
    return b"".join(echo), placed


def _drawn(number: int) -> int:
    return ids.DRAWN + number % ids.DRAWN_IDS
