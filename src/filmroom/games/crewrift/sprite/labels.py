"""The labels of sprites."""

from enum import IntEnum

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner_once
from filmroom.games.crewrift.kernel.state import KernelRecord
from filmroom.games.crewrift.kernel.text import width_of

_NUMBER, _COLOUR, _ZERO = b"#@0"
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
    return width_of(stream.label, start, stop)
