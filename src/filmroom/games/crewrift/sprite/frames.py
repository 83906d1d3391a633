"""The frames that one seat is sent, tick by tick."""

from collections.abc import Iterator

import numpy as np

from filmroom.errors import InputError
from filmroom.games.crewrift.kernel.jit import entry
from filmroom.games.crewrift.kernel.state import PLAYING, VOTING, Array, KernelRecord
from filmroom.games.crewrift.kernel.text import LINES_KEPT
from filmroom.games.crewrift.policy.views import Line
from filmroom.games.crewrift.replays.verification import Verification
from filmroom.games.crewrift.simulation import Simulation
from filmroom.games.crewrift.sprite import ids
from filmroom.games.crewrift.sprite.labels import LabelText, set_label
from filmroom.games.crewrift.sprite.messages import echo_of
from filmroom.games.crewrift.sprite.opening import opening
from filmroom.games.crewrift.sprite.screens import add_screen
from filmroom.games.crewrift.sprite.shadow import Shading, shading_of
from filmroom.games.crewrift.sprite.voting import add_voting
from filmroom.games.crewrift.sprite.world_view import add_world
from filmroom.games.crewrift.sprite.writer import (
    STREAM,
    define,
    keep,
    place,
    remove_the_rest,
)

_NOTHING_DRAWN = np.zeros(0, np.int64)


@entry
def _build(
    streams: Array,
    games: Array,
    boards: Array,
    walls: Array,
    behind: Array,
    starts: Array,
    index: int,
    drawn: Array,
) -> tuple[int, int]:
    """Writes a frame. Returns where a debug drawing is to be inserted, and the frame's size."""
    stream, game = streams[0], games[0]
    stream.size = stream.text_count = 0
    if game.phase == PLAYING:
        add_world(stream, game, boards[0], Shading(walls, behind, starts), index)
    else:
        place(stream, ids.BACKGROUND, 0, 0, 0, ids.BACKGROUND)
        if game.phase == VOTING:
            add_voting(stream, game, index)
        else:
            add_screen(stream, game, index)
    set_label(stream, LabelText.TICK, game.tick)
    define(stream, ids.TICK_MARKER, 1, 1, True)
    place(stream, ids.TICK_MARKER, 0, 0, -32768, ids.TICK_MARKER)
    echo_at = stream.size
    for thing in drawn:
        keep(stream, thing)
    remove_the_rest(stream)
    return echo_at, stream.size


class FrameStream:
    """One socket's frames. Each builds on those before, so none may be left out."""

    def __init__(self, game: Simulation, slot: int) -> None:
        self._game, self._slot, setup = game, slot, game.setup
        streams = np.zeros(1, STREAM)
        self._stream = stream = streams[0]
        self._frame = memoryview(stream["frame"])
        self._arrays = (streams, game.games, setup.map.board, *shading_of(setup.map))
        self._opening = opening(setup.map, setup.era.palette)
        self._lines: tuple[Line, ...] = ()
        stream["shows_names"] = setup.config.show_player_labels
        stream["shows_arrows"] = setup.config.show_task_arrows
        for row, colour in enumerate(setup.era.palette):
            stream["colour_rows"][colour.id] = row
            _set_text(stream["colours"][row], colour.name.capitalize())
        for account, name in enumerate(setup.names):
            _set_text(stream["names"][account], name or "?")

    def next_frame(self) -> bytes:
        """The frame of the game's latest tick."""
        game = self._game
        if (lines := game.meeting.lines if game.meeting else ()) is not self._lines:
            self._lines, self._stream["line_count"] = lines, min(len(lines), LINES_KEPT)
            for kept, line in zip(self._stream["lines"], lines[-LINES_KEPT:], strict=False):
                kept["slot"] = line.speaker
                _set_text(kept, line.text)
        echo, drawn = b"", _NOTHING_DRAWN
        if drawing := game.drawing(self._slot):
            echo, placed = echo_of(drawing)
            drawn = np.array(placed, np.int64)
        echo_at, size = _build(*self._arrays, game.indices[self._slot], drawn)
        parts = self._opening, self._frame[:echo_at], echo, self._frame[echo_at:size]
        self._opening = b""
        return b"".join(parts)


def frames_of(verified: Verification, slot: int) -> Iterator[bytes]:
    """The frames that a seat was sent, as far as the replay is verified.

    Raises:
        InputError: Nobody ever had that slot.
    """
    stream, ever_seated = None, False
    for game in Simulation.replaying(verified):
        if slot not in game.indices or not game.player(slot)["connected"]:
            stream = None  # a player that comes back gets the opening again
        elif game.tick % verified.setup.config.speed == 0 or game.tick == verified.last_tick:
            stream, ever_seated = stream or FrameStream(game, slot), True
            yield stream.next_frame()
    if not ever_seated:
        raise InputError(f"Nobody played in slot {slot} of this replay.")


def _set_text(word: KernelRecord, text: str) -> None:
    letters = text.encode()[: len(word["text"])]
    word["size"], word["text"][: len(letters)] = len(letters), list(letters)
