"""A frame during the vote: the players, their votes, the timer and the chat."""

from filmroom.games.crewrift.kernel.jit import inner_once
from filmroom.games.crewrift.kernel.meetings import GRACE_TICKS
from filmroom.games.crewrift.kernel.state import SKIP, TIMER_COLUMNS, GameState, KernelRecord
from filmroom.games.crewrift.kernel.text import (
    ICON_SIZE,
    ROW_HEIGHT,
    line_height,
    room_for_chat,
    skip_row,
    wrapped_size,
)
from filmroom.games.crewrift.sprite import ids
from filmroom.games.crewrift.sprite.labels import LabelText, add_text, set_label
from filmroom.games.crewrift.sprite.screens import ICON_Z, TEXT_Z, add_phrase, place_label
from filmroom.games.crewrift.sprite.writer import (
    add_pixels,
    begin_sprite,
    body_of,
    define,
    end_sprite,
    icon_of,
    place,
)

_MARK_Z = 30009
_TIME_LEFT, _TIME_GONE = 0xFF518700, 0xFFC7C3C2  # players can read the time only from these


@inner_once
def _cell(game: GameState, index: int) -> tuple[int, int]:
    across = min(game.player_count, 7)
    return 64 - 9 * across + 18 * (index % across), 2 + 22 * (index // across)


@inner_once
def _add_chat(stream: KernelRecord, game: GameState, skip_y: int, as_speakers: bool) -> None:
    """The newest lines that fit, the oldest first: their texts, or their speakers' icons."""
    first, room = stream.line_count, room_for_chat(game.player_count)
    while first > 0:
        line = stream.lines[first - 1]
        room -= line_height(wrapped_size(line.text, line.size)[1])
        if room < 0:
            break
        first -= 1
    y = skip_y + 11
    for at in range(first, stream.line_count):
        line = stream.lines[at]
        width, rows = wrapped_size(line.text, line.size)
        if as_speakers:
            icon = icon_of(stream, game.rules.slots[line.slot].colour, line.slot)
            middle = y - 1 + max(0, (ROW_HEIGHT * rows - ICON_SIZE) // 2)
            place(
                stream, ids.SPEAKER_OBJECTS + stream.line_count - 1 - at, 0, middle, _MARK_Z, icon
            )
        else:
            stream.label_size = 0
            add_text(stream, line)
            place_label(stream, 20, y, width, rows, False)
        y += line_height(rows)


@inner_once
def _add_votes(
    stream: KernelRecord, game: GameState, choice: int, first: int, x: int, y: int
) -> None:
    cast = 0
    for voter in range(game.vote_count):
        if game.votes[voter] == choice:
            dot = ids.VOTE_DOTS + stream.colour_rows[game.players[voter].colour]
            place(stream, first + voter, x + 2 * (cast % 8), y + cast // 8, _MARK_Z, dot)
            cast += 1


@inner_once
def _add_timer(stream: KernelRecord, game: GameState) -> None:
    left = game.vote_timer * TIMER_COLUMNS // game.rules.vote_timer_ticks
    if game.grace_timer > 0:
        left = game.grace_timer * TIMER_COLUMNS // GRACE_TICKS
    set_label(stream, LabelText.VOTE_TIMER, 0)
    begin_sprite(stream, ids.VOTE_TIMER, TIMER_COLUMNS, 2)
    for _ in range(2):
        add_pixels(stream, _TIME_LEFT, left)
        add_pixels(stream, _TIME_GONE, TIMER_COLUMNS - left)
    end_sprite(stream)
    place(stream, ids.TIMER_OBJECT, 2, 126, TEXT_Z, ids.VOTE_TIMER)


@inner_once
def add_voting(stream: KernelRecord, game: GameState, index: int) -> None:
    count = game.player_count
    skip_y = skip_row(count)
    add_phrase(stream, LabelText.SKIP, 50, skip_y, False)
    _add_chat(stream, game, skip_y, False)

    if game.cursors[index] >= count:
        place(stream, ids.CURSOR_OBJECT, 49, skip_y - 1, 30007, ids.SKIP_CURSOR)
    else:
        x, y = _cell(game, game.cursors[index])
        place(stream, ids.CURSOR_OBJECT, x, y - 1, 30007, ids.VOTE_CURSOR)
    x, y = _cell(game, index)
    marker = ids.SELF_MARKERS + stream.colour_rows[game.players[index].colour]
    place(stream, ids.SELF_OBJECT, x + 8, y - 2, _MARK_Z, marker)
    for target in range(count):
        x, y = _cell(game, target)
        _add_votes(stream, game, target, ids.VOTE_OBJECTS + 16 * target, x + 1, y + 19)
    _add_votes(stream, game, SKIP, ids.SKIP_OBJECTS, 80, skip_y)

    set_label(stream, LabelText.CHAT_BACKDROP, 0)
    define(stream, ids.CHAT_BACKDROP, ids.SCREEN_SIZE, 115 - skip_y, False)
    place(stream, ids.BACKDROP_OBJECT, 0, skip_y + 10, 30006, ids.CHAT_BACKDROP)
    _add_timer(stream, game)
    for at in range(count):
        player = game.players[at]
        sprite = icon_of(stream, player.colour, player.slot)
        if not player.alive:
            sprite = body_of(stream, player.colour, player.slot)
        x, y = _cell(game, at)
        place(stream, ids.BALLOT_OBJECTS + at, x, y, ICON_Z, sprite)
    _add_chat(stream, game, skip_y, True)
