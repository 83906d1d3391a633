"""Players' colours: the game hashes their ids, and policies name each other by them."""

import re
from typing import NamedTuple


class Colour(NamedTuple):
    """One row of a colour table."""

    name: str
    id: int
    aliases: tuple[str, ...] = ()


Palette = tuple[Colour, ...]

PRESENT: Palette = (
    Colour("red", 3),
    Colour("blue", 14),
    Colour("green", 10),
    Colour("pink", 4),
    Colour("orange", 7),
    Colour("yellow", 8),
    Colour("purple", 13),
    Colour("cyan", 15, ("lightblue", "paleblue")),
    Colour("lime", 11),
    Colour("brown", 6, ("darkbrown",)),
    Colour("beige", 2, ("tan", "white")),
    Colour("navy", 12, ("darknavy",)),
    Colour("teal", 5, ("darkteal",)),
    Colour("rose", 1),
    Colour("maroon", 9),
    Colour("gray", 0, ("grey", "black")),
)

# The table until 2026-06-24.
OLD: Palette = (
    Colour("red", 3),
    Colour("orange", 7),
    Colour("yellow", 8),
    Colour("light blue", 14, ("cyan",)),
    Colour("pink", 4),
    Colour("lime", 11),
    Colour("blue", 13),
    Colour("pale blue", 15),
    Colour("gray", 1, ("grey",)),
    Colour("white", 2),
    Colour("dark brown", 5),
    Colour("brown", 6),
    Colour("dark teal", 9, ("teal",)),
    Colour("green", 10),
    Colour("dark navy", 12, ("navy",)),
    Colour("black", 0),
)


def find_colour(palette: Palette, name: str) -> Colour | None:
    """The colour of that name, in any case and spacing."""
    wanted = re.sub(r"[ _-]", "", name.lower())
    return next((c for c in palette if wanted in (c.name.replace(" ", ""), *c.aliases)), None)
