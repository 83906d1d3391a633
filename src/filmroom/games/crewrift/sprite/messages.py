"""The messages that are not handled in compiled code: players' answers, and debug drawings."""

import struct
from typing import NamedTuple

from filmroom.games.crewrift.sprite import ids
from filmroom.games.crewrift.sprite.writer import DRAWN_IDS

_SPRITE, _OBJECT, _ID = struct.Struct("<BHHHI"), struct.Struct("<BHhhhBH"), struct.Struct("<BH")
_UNECHOED = {ids.CLEAR_OBJECTS: 1, ids.VIEWPORT: 6, ids.LAYER: 4}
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


def object_message(thing: int, x: int, y: int, z: int, sprite: int) -> bytes:
    return _OBJECT.pack(ids.PLACE_OBJECT, thing, x, y, z, 0, sprite)


def echo_of(drawing: bytes) -> tuple[bytes, list[int]]:
    """A debug drawing as the game sends it back, and the objects that it places."""
    echo, placed, at = [], [], 0
    try:
        while at < len(drawing):
            kind = drawing[at]
            if kind == ids.DEFINE_SPRITE:
                _, sprite, width, height, size = _SPRITE.unpack_from(drawing, at)
                packed, length = struct.unpack_from(f"<{size}sH", drawing, at + _SPRITE.size)
                at += _SPRITE.size + size + 2 + length
                [label] = struct.unpack_from(f"{length}s", drawing, at - length)
                echo.append(sprite_message(_drawn(sprite), width, height, packed, label))
            elif kind == ids.PLACE_OBJECT:
                _, thing, x, y, z, _, sprite = _OBJECT.unpack_from(drawing, at)
                at, z = at + _OBJECT.size, min(z + _DRAWN_Z, 2**15 - 1)
                placed.append(_drawn(thing))
                echo.append(object_message(_drawn(thing), x, y, z, _drawn(sprite)))
            elif kind == ids.REMOVE_OBJECT:
                echo.append(_ID.pack(kind, _drawn(_ID.unpack_from(drawing, at)[1])))
                at += _ID.size
            else:
                at += _UNECHOED.get(kind, len(drawing))
    except struct.error:
        pass  # what was whole is still shown
    return b"".join(echo), placed


def _drawn(number: int) -> int:
    return ids.DRAWN + number % DRAWN_IDS
