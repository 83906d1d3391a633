"""The game's `.resources` file: labelled rectangles in CSS-like text."""

import re

from filmroom.errors import InputError
from filmroom.games.crewrift.maps.model import Area

_HEADING = re.compile(r"/\*(.*)\*/")
_PIXELS = re.compile(r"([+-]?[0-9]{1,9})\s*px")
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}|rgba?\([\d\s.,]+\)")
_SIDES = ("left", "top", "width", "height")
_GROUP_HEADINGS = ("vents", "tasks", "rooms")


def parse_resources(text: str) -> tuple[tuple[Area, ...], tuple[Area, ...], tuple[Area, ...]]:
    """The rooms, the tasks and the vents, each in file order."""
    rooms, tasks, vents = [], [], []
    for name, fields in _blocks(text):
        if not all(key in fields for key in (*_SIDES, "colour")):
            continue
        area, kind = Area(name, *(fields[side] for side in _SIDES)), name.lower()
        if area.w <= 0 or area.h <= 0 or kind in _GROUP_HEADINGS:
            continue
        if kind == "task":
            tasks.append(area)
        elif kind.startswith("vent"):
            vents.append(area)
        else:
            rooms.append(area)
    return tuple(rooms), tuple(tasks), tuple(vents)


def _blocks(text: str) -> list[tuple[str, dict[str, int]]]:
    blocks: list[tuple[str, dict[str, int]]] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if (heading := _HEADING.fullmatch(line)) and heading[1].strip():
            blocks.append((heading[1].strip(), {}))
            continue
        key, colon, value = line.partition(":")
        key, value = key.strip().lower(), value.strip().removesuffix(";").strip()
        if not blocks or not colon:
            continue
        if key in _SIDES:
            if not (pixels := _PIXELS.fullmatch(value)):
                raise InputError(f"Line {number} of the map: {key} must be whole pixels, as 12px.")
            blocks[-1][1][key] = int(pixels[1])
        elif key in ("background", "border"):
            if not _COLOUR.search(value):
                raise InputError(f"Line {number} of the map: {key} must be a colour.")
            blocks[-1][1]["colour"] = 1
    return blocks
