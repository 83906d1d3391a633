"""What a socket is sent before its first frame: the map, and every fixed sprite."""

from functools import cache

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.colours import Palette
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.sprite import ids
from filmroom.games.crewrift.sprite.messages import object_message, sprite_message

_SIZE = ids.SCREEN_SIZE
_FIXED = (
    (ids.TASK_BUBBLE, 12, 12, "task bubble"),
    (ids.KILL_READY, 12, 12, "imposter icon"),
    (ids.KILL_COOLING, 12, 12, "imposter icon cooldown"),
    (ids.GHOST_ICON, 12, 12, "ghost icon"),
    (ids.MEETING_BUTTON, 12, 12, "meeting button"),
    (ids.TASK_ARROW, 1, 1, "task arrow"),
    (ids.BACKGROUND, _SIZE, _SIZE, "interstitial background"),
    (ids.VOTE_CURSOR, 18, 20, "vote cursor"),
    (ids.SKIP_CURSOR, 30, 8, "vote skip cursor"),
)
_FACINGS = ("right", "left")


@cache
def opening(game_map: GameMap, palette: Palette) -> bytes:
    parts = [bytes([ids.CLEAR_OBJECTS, ids.LAYER, 0, 0, 1, ids.VIEWPORT, 0, _SIZE, 0, _SIZE, 0])]
    parts.append(_sprite(ids.MAP, WIDTH, HEIGHT, "map"))
    markers = [
        *((task, "task") for task in game_map.tasks),
        *((vent, vent.name) for vent in game_map.vents),
        *((room, f"Room {room.name}") for room in game_map.rooms),
    ]
    for marker, (area, label) in enumerate(markers, ids.MAP_MARKERS):
        parts.append(_sprite(marker, area.w, area.h, label))
        parts.append(object_message(marker, area.x, area.y, -32767, marker))
    walkable = np.where(game_map.walk, np.uint32(0xFFFFFFFF), np.uint32(0)).tobytes()
    parts.append(_sprite(ids.WALK_MASK, WIDTH, HEIGHT, "walkability map", walkable))
    parts += [_sprite(*fixed) for fixed in _FIXED]
    for row, colour in enumerate(palette):
        parts.append(_sprite(ids.SELF_MARKERS + row, 2, 1, f"vote self marker {colour.name}"))
        parts.append(_sprite(ids.VOTE_DOTS + row, 2, 1, f"vote dot {colour.name}"))
    for row, (name, *_) in enumerate(palette):
        for n in range(16):
            parts.append(
                _sprite(ids.PLAYERS + 16 * row + n, 18, 18, f"player {name} {_FACINGS[n % 2]}")
            )
        for n in range(2):
            parts.append(_sprite(ids.GHOSTS + 2 * row + n, 14, 14, f"ghost {name} {_FACINGS[n]}"))
        parts += [_sprite(ids.BODIES + 8 * row + n, 18, 18, f"body {name}") for n in range(8)]
    return b"".join(parts)


def _sprite(sprite: int, width: int, height: int, label: str, pixels: bytes = b"") -> bytes:
    packed = pa.compress(pixels or bytes(4 * width * height), "snappy", asbytes=True)
    return sprite_message(sprite, width, height, packed, label.encode())
