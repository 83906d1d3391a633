"""Reading the server's messages into the sprites and objects that a screen shows."""

import struct
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filmroom.errors import FilmroomError
from filmroom.games.crewrift.kernel.state import Array
from filmroom.games.crewrift.sprite import ids
from filmroom.games.crewrift.sprite.messages import ID, OBJECT, OTHER_MESSAGE_BYTES, read_definition


class Sprite(NamedTuple):
    """A picture and its label. `packed` is its pixels as a Snappy block."""

    width: int
    height: int
    packed: bytes
    label: str

    def pixels(self) -> Array:
        """The RGBA bytes, by row and column."""
        size = 4 * self.width * self.height
        unpacked = pa.decompress(self.packed, size, "snappy", asbytes=True)
        return np.frombuffer(unpacked, np.uint8).reshape(self.height, self.width, 4)


class Placed(NamedTuple):
    """An object: its top-left corner, and the id of its sprite."""

    x: int
    y: int
    sprite: int


class Scene:
    """The sprites and the objects on one socket, each by id. No frame may be left out."""

    def __init__(self) -> None:
        self.sprites: dict[int, Sprite] = {}
        self.objects: dict[int, Placed] = {}

    def apply(self, frame: bytes) -> None:
        """Applies a frame's messages.

        Raises:
            FilmroomError: It is no Sprite v1 frame.
        """
        at = 0
        try:
            while at < len(frame):
                kind = frame[at]
                if kind == ids.PLACE_OBJECT:
                    _, thing, x, y, _, _, sprite = OBJECT.unpack_from(frame, at)
                    self.objects[thing], at = Placed(x, y, sprite), at + OBJECT.size
                elif kind == ids.DEFINE_SPRITE:
                    sprite, width, height, packed, label, at = read_definition(frame, at)
                    text = label.decode(errors="replace")
                    self.sprites[sprite] = Sprite(width, height, packed, text)
                elif kind == ids.REMOVE_OBJECT:
                    self.objects.pop(ID.unpack_from(frame, at)[1], None)
                    at += ID.size
                else:
                    at += OTHER_MESSAGE_BYTES[kind]
                    if kind == ids.CLEAR_OBJECTS:
                        self.objects.clear()
        except (struct.error, KeyError):
            raise FilmroomError(
                f"The server sent a frame that is not Sprite v1, at byte {at} of {len(frame)}."
            ) from None

    def label(self, thing: int) -> str:
        """The label of an object's sprite, or nothing if the object is not there."""
        placed = self.objects.get(thing)
        return self.sprites[placed.sprite].label if placed else ""

    def row(self, first: int) -> list[Placed]:
        """The objects whose ids count up from `first`."""
        found: list[Placed] = []
        while placed := self.objects.get(first + len(found)):
            found.append(placed)
        return found

    def texts(self) -> list[str]:
        return [self.sprites[placed.sprite].label for placed in self.row(ids.TEXTS)]
