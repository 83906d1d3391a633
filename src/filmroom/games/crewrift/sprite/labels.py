"""Labels, and how much room the game's font gives a text."""

from enum import IntEnum

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner_once
from filmroom.games.crewrift.kernel.state import KernelRecord

ROW_HEIGHT = 7
_ROW_PIXELS, _MOST_ROWS = 107, 10
_SPACE, _NUMBER, _COLOUR, _ZERO = b" #@0"
_WORDINGS: list[bytes] = []


def _worded(text: str) -> int:
    _WORDINGS.append(text.encode().ljust(24, b"\0"))
    return len(_WORDINGS) - 1


class LabelText(IntEnum):
    """The fixed texts. `#` stands for a number, and `@` for a colour's name."""

    TICK = _worded("tick #")
    SHADOW = _worded("shadow")
    NAME = _worded("player label|")
    PROGRESS = _worded("progress bar #%")
    TASKS_LEFT = _worded("task counter #")
    VOTE_TIMER = _worded("vote timer")
    CHAT_BACKDROP = _worded("vote chat background")
    WAITING = _worded("WAITING")
    NEED_MORE = _worded("NEED MORE!")
    GAME = _worded("GAME")
    STARTING = _worded("STARTING")
    STARTS_IN = _worded("IN #")
    GAME_INFO = _worded("GAME INFO")
    KILL_COOLDOWN = _worded("KILL COOLDOWN #T")
    IMPOSTERS = _worded("IMPOSTERS #")
    TASKS_EACH = _worded("TASKS # EACH")
    VOTE_TIME = _worded("VOTE TIMER #T")
    GAME_TIME = _worded("GAME TIMER #T")
    NO_GAME_TIME = _worded("GAME TIMER NONE")
    IMPS = _worded("IMPS")
    CREWMATE = _worded("CREWMATE")
    REPORTED = _worded("@ reported")
    SOMEONE_REPORTED = _worded("Someone reported")
    BODY = _worded("@'s body")
    PRESSED = _worded("@ pressed")
    SOMEONE_PRESSED = _worded("Someone pressed")
    BUTTON = _worded("the button")
    SKIP = _worded("SKIP")
    NO_ONE = _worded("NO ONE")
    DIED = _worded("DIED")
    WAS_KILLED = _worded("WAS KILLED")
    CREW_WINS = _worded("CREW WINS")
    IMPS_WIN = _worded("IMPS WIN")
    DRAW = _worded("DRAW")
    IMP = _worded("IMP")
    CREW = _worded("CREW")


_PHRASES = np.array([list(wording) for wording in _WORDINGS], np.uint8)

_GLYPHS_BY_WIDTH = {1: b"!'./:Iil|", 2: b"(),1;[\\]fjrt~`", 4: b"%&@ABCDGHKNOPQRSU", 5: b"#MWmw"}
_WIDTHS = {glyph: width for width, glyphs in _GLYPHS_BY_WIDTH.items() for glyph in glyphs}
_ADVANCE = np.array([_WIDTHS.get(glyph, 3) + 1 for glyph in range(256)])  # with a pixel's gap


@inner_once
def add_text(stream: KernelRecord, word: KernelRecord) -> None:
    """Adds a name, a colour or a line of chat to the label."""
    for place in range(word.size):
        stream.label[stream.label_size + place] = word.text[place]
    stream.label_size += word.size


@inner_once
def set_label(stream: KernelRecord, phrase: LabelText, value: int) -> None:
    """Makes a phrase the label. `value` is its number, or the id of its colour."""
    stream.label_size = 0
    for letter in _PHRASES[phrase.value]:
        at = stream.label_size
        if letter == _COLOUR:
            add_text(stream, stream.colours[stream.colour_rows[value]])
        elif letter == _NUMBER:
            power = 1
            while power * 10 <= value:
                power *= 10
            while power:
                stream.label[stream.label_size] = _ZERO + value // power % 10
                stream.label_size, power = stream.label_size + 1, power // 10
        elif letter:
            stream.label[at], stream.label_size = letter, at + 1


@inner_once
def label_width(stream: KernelRecord, start: int, stop: int) -> int:
    """The width of that part of the label."""
    width = -1
    for place in range(start, stop):
        width += _ADVANCE[stream.label[place]]
    return max(width, 1)


@inner_once
def wrap_line(stream: KernelRecord, line: KernelRecord) -> tuple[int, int]:
    """Makes a line of chat the label, and gives the width and the rows that it takes."""
    stream.label_size = 0
    add_text(stream, line)
    start = widest = rows = 0
    while start < line.size and rows < _MOST_ROWS:
        stop, used, after_space = start, 0, start
        while stop < line.size and used + _ADVANCE[line.text[stop]] <= _ROW_PIXELS:
            used, stop = used + _ADVANCE[line.text[stop]], stop + 1
            after_space = stop if line.text[stop - 1] == _SPACE else after_space
        if stop < line.size and after_space > start:
            stop = after_space
        end = stop
        while end > start and line.text[end - 1] == _SPACE:
            end -= 1
        widest, rows, start = max(widest, label_width(stream, start, end)), rows + 1, stop
        while start < line.size and line.text[start] == _SPACE:
            start += 1
    return widest, rows
