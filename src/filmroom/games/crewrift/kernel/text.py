"""How much room the game's font gives a text, and so which lines of chat are on screen."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner_once

ROW_HEIGHT, ICON_SIZE = 7, 18
LINES_KEPT, NAME_BYTES = 6, 16
_ROW_PIXELS, _MOST_ROWS = 107, 10
_SPACE = ord(" ")

_GLYPHS_BY_WIDTH = {1: b"!'./:Iil|", 2: b"(),1;[\\]fjrt~`", 4: b"%&@ABCDGHKNOPQRSU", 5: b"#MWmw"}
_WIDTHS = {glyph: width for width, glyphs in _GLYPHS_BY_WIDTH.items() for glyph in glyphs}
_ADVANCE = np.array([_WIDTHS.get(glyph, 3) + 1 for glyph in range(256)])  # with a pixel's gap


@inner_once
def width_of(letters: Any, start: int, stop: int) -> int:
    """The width of that part of a text."""
    width = -1
    for place in range(start, stop):
        width += _ADVANCE[letters[place]]
    return max(width, 1)


@inner_once
def wrapped_size(letters: Any, size: int) -> tuple[int, int]:
    """The width and the rows that a line of chat takes."""
    start = widest = rows = 0
    while start < size and rows < _MOST_ROWS:
        stop, used, after_space = start, 0, start
        while stop < size and used + _ADVANCE[letters[stop]] <= _ROW_PIXELS:
            used, stop = used + _ADVANCE[letters[stop]], stop + 1
            after_space = stop if letters[stop - 1] == _SPACE else after_space
        if stop < size and after_space > start:
            stop = after_space
        end = stop
        while end > start and letters[end - 1] == _SPACE:
            end -= 1
        widest, rows, start = max(widest, width_of(letters, start, end)), rows + 1, stop
        while start < size and letters[start] == _SPACE:
            start += 1
    return widest, rows


@inner_once
def line_height(rows: int) -> int:
    return max(ICON_SIZE, ROW_HEIGHT * rows) + 1


@inner_once
def skip_row(players: int) -> int:
    """Where the word SKIP is, below the rows of players and above the chat."""
    return 3 + 22 * ((players + 6) // 7)


@inner_once
def room_for_chat(players: int) -> int:
    return 113 - skip_row(players)


@lru_cache(maxsize=4096)
def _height_of(text: str) -> int:
    letters = text.encode()
    return line_height(wrapped_size(letters, len(letters))[1])


def lines_that_fit(texts: Sequence[str], players: int) -> int:
    """Returns how many of the newest lines of chat are on the screen."""
    heights = accumulate(map(_height_of, reversed(texts[-LINES_KEPT:])))
    return sum(height <= room_for_chat(players) for height in heights)
