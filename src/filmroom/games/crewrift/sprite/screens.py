"""A frame in each phase but play and the vote: its texts, and then its icons."""

from filmroom.games.crewrift.kernel import state
from filmroom.games.crewrift.kernel.jit import inner_once
from filmroom.games.crewrift.kernel.state import (
    IMPOSTER,
    NOBODY,
    GameState,
    KernelRecord,
    PlayerState,
)
from filmroom.games.crewrift.kernel.text import ROW_HEIGHT
from filmroom.games.crewrift.sprite import ids
from filmroom.games.crewrift.sprite.labels import LabelText, label_width, set_label
from filmroom.games.crewrift.sprite.writer import body_of, define, icon_of, place

ICON_Z, TEXT_Z = 30008, 30010


@inner_once
def place_label(stream: KernelRecord, x: int, y: int, width: int, rows: int, always: bool) -> None:
    """Shows the present label as the screen's next text."""
    text = ids.TEXTS + stream.text_count
    stream.text_count += 1
    define(stream, text, width, rows * ROW_HEIGHT, always)
    place(stream, text, x, y, TEXT_Z, text)


@inner_once
def add_phrase(stream: KernelRecord, phrase: LabelText, x: int, y: int, always: bool) -> None:
    set_label(stream, phrase, 0)
    place_label(stream, x, y, label_width(stream, 0, stream.label_size), 1, always)


@inner_once
def _centred(stream: KernelRecord, phrase: LabelText, value: int, y: int, shift: int = 0) -> None:
    set_label(stream, phrase, value)
    width = label_width(stream, 0, stream.label_size)
    place_label(stream, (ids.SCREEN_SIZE - width) // 2 + shift, y, width, 1, False)


@inner_once
def _add_icon(stream: KernelRecord, thing: int, player: PlayerState, x: int, y: int) -> None:
    place(stream, thing, x, y, ICON_Z, icon_of(stream, player.colour, player.slot))


@inner_once
def _lobby(stream: KernelRecord, game: GameState) -> None:
    top, wait = 25, game.rules.start_wait_ticks
    if game.player_count < game.rules.min_players:
        _centred(stream, LabelText.WAITING, 0, 4)
        _centred(stream, LabelText.NEED_MORE, 0, 14)
    else:
        top += 6
        _centred(stream, LabelText.GAME, 0, 2)
        _centred(stream, LabelText.STARTING, 0, 11)
        if wait > 0:
            seconds = -(-(game.lobby_timer or wait) // state.TICKS_PER_SECOND)
            _centred(stream, LabelText.STARTS_IN, seconds, 20)
    across = min(game.player_count, 6)
    for index in range(game.player_count):
        x, y = 63 - 9 * across + 18 * (index % across), top + 18 * (index // across)
        _add_icon(stream, ids.LOBBY_OBJECTS + index, game.players[index], x, y)


@inner_once
def _game_info(stream: KernelRecord, game: GameState) -> None:
    rules, imposters = game.rules, 0
    for index in range(game.player_count):
        imposters += game.players[index].role == IMPOSTER
    _centred(stream, LabelText.GAME_INFO, 0, 33)
    _centred(stream, LabelText.KILL_COOLDOWN, rules.kill_cooldown_ticks, 44)
    _centred(stream, LabelText.IMPOSTERS, imposters, 55)
    _centred(stream, LabelText.TASKS_EACH, rules.tasks_per_player, 66)
    _centred(stream, LabelText.VOTE_TIME, rules.vote_timer_ticks, 77)
    _centred(
        stream,
        LabelText.GAME_TIME if rules.max_ticks else LabelText.NO_GAME_TIME,
        rules.max_ticks,
        88,
    )


@inner_once
def _role_reveal(stream: KernelRecord, game: GameState, me: PlayerState) -> None:
    """Imposters are shown each other, and crew are shown everyone."""
    _centred(stream, LabelText.IMPS if me.role == IMPOSTER else LabelText.CREWMATE, 0, 14)
    shown = at = 0
    for index in range(game.player_count):
        shown += me.role != IMPOSTER or game.players[index].role == IMPOSTER
    across = min(shown, 7)
    for index in range(game.player_count):
        if me.role != IMPOSTER or game.players[index].role == IMPOSTER:
            x, y = 64 - 9 * across + 18 * (at % across), 41 + 20 * (at // across)
            _add_icon(stream, ids.REVEAL_OBJECTS + at, game.players[index], x, y)
            at += 1


@inner_once
def _meeting_call(stream: KernelRecord, game: GameState) -> None:
    body, is_here = game.reported.slot, game.caller != NOBODY
    caller, colour = game.players[max(game.caller, 0)], game.rules.slots[max(body, 0)].colour
    if body == NOBODY:
        _centred(
            stream, LabelText.PRESSED if is_here else LabelText.SOMEONE_PRESSED, caller.colour, 36
        )
        _centred(stream, LabelText.BUTTON, 0, 43)
    else:
        _centred(
            stream, LabelText.REPORTED if is_here else LabelText.SOMEONE_REPORTED, caller.colour, 36
        )
        _centred(stream, LabelText.BODY, colour, 43)
    if is_here:
        _add_icon(stream, ids.CALLER_OBJECT, caller, 29, 73)
    if body == NOBODY:
        place(stream, ids.CAUSE_OBJECT, 81, 75, ICON_Z, ids.MEETING_BUTTON)
    else:
        place(stream, ids.CAUSE_OBJECT, 79, 73, ICON_Z, body_of(stream, colour, body))


@inner_once
def _vote_result(stream: KernelRecord, game: GameState) -> None:
    if 0 <= game.ejected < game.player_count:
        _centred(stream, LabelText.WAS_KILLED, 0, 46)
        _add_icon(stream, ids.EJECTED_OBJECT, game.players[game.ejected], 55, 55)
    else:
        _centred(stream, LabelText.NO_ONE, 0, 54, 3)
        _centred(stream, LabelText.DIED, 0, 64, 3)


@inner_once
def _game_over(stream: KernelRecord, game: GameState) -> None:
    winner = LabelText.IMPS_WIN if game.winner == IMPOSTER else LabelText.CREW_WINS
    _centred(stream, LabelText.DRAW if game.draw else winner, 0, 2)
    for index in range(game.player_count):
        player = game.players[index]
        role = LabelText.IMP if player.role == IMPOSTER else LabelText.CREW
        add_phrase(stream, role, 19 + 64 * (index // 8), 20 + 14 * (index % 8), not player.alive)
    for index in range(game.player_count):
        x, y = 3 + 64 * (index // 8), 14 + 14 * (index % 8)
        _add_icon(stream, ids.GAME_OVER_OBJECTS + index, game.players[index], x, y)


@inner_once
def add_screen(stream: KernelRecord, game: GameState, index: int) -> None:
    if game.phase == state.LOBBY:
        _lobby(stream, game)
    elif game.phase == state.GAME_INFO:
        _game_info(stream, game)
    elif game.phase == state.ROLE_REVEAL:
        _role_reveal(stream, game, game.players[index])
    elif game.phase == state.MEETING_CALL:
        _meeting_call(stream, game)
    elif game.phase == state.VOTE_RESULT:
        _vote_result(stream, game)
    else:
        _game_over(stream, game)
