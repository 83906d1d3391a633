"""One tick of the game, whatever its phase."""

from filmroom.games.crewrift.kernel.assignment import assign_roles_and_tasks
from filmroom.games.crewrift.kernel.basics import log
from filmroom.games.crewrift.kernel.endings import (
    end_if_gone_too_long,
    end_if_never_connected,
    end_if_out_of_time,
    end_if_won,
    reset,
)
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.meetings import carry_out_result, open_voting, voting_tick
from filmroom.games.crewrift.kernel.state import (
    GAME_INFO,
    GAME_OVER,
    LOBBY,
    MAX_PLAYERS,
    MEETING_CALL,
    NOBODY,
    PLAYING,
    ROLE_REVEAL,
    VOTING,
    Board,
    EventKind,
    GameState,
)
from filmroom.games.crewrift.kernel.turns import playing_tick


@inner
def press(game: GameState, index: int, keys: int) -> None:
    """Sets the buttons that a player holds. A press and a release within a tick still counts."""
    if index < MAX_PLAYERS:
        game.fresh[index] |= keys & ~game.keys[index]
    game.keys[index] = keys


@inner
def _begin_play(game: GameState) -> None:
    game.phase = PLAYING
    game.play_start_tick = game.tick
    for index in range(game.player_count):
        game.players[index].last_move_tick = game.tick


@inner
def _reveal(game: GameState) -> None:
    game.phase = ROLE_REVEAL
    game.reveal_timer = game.rules.role_reveal_ticks
    if game.reveal_timer == 0:
        _begin_play(game)


@inner
def _count_down_lobby(game: GameState, board: Board) -> None:
    rules = game.rules
    if game.player_count < (rules.slot_count if rules.closed_roster else rules.min_players):
        game.lobby_timer = 0
        return
    waits = rules.start_wait_ticks > 0
    if waits:
        game.lobby_timer = (game.lobby_timer or rules.start_wait_ticks) - 1
        if game.lobby_timer > 0:
            return
    assign_roles_and_tasks(game, board)
    if waits and rules.game_info_ticks > 0:
        game.phase = GAME_INFO
        game.info_timer = rules.game_info_ticks
    else:
        _reveal(game)


@inner
def _game_tick(game: GameState, board: Board) -> None:
    if game.phase == PLAYING:
        playing_tick(game, board)
    elif game.phase == VOTING:
        voting_tick(game)
    elif game.phase == GAME_INFO:
        game.info_timer -= 1
        if game.info_timer <= 0:
            _reveal(game)
    elif game.phase == ROLE_REVEAL:
        game.reveal_timer -= 1
        if game.reveal_timer <= 0:
            _begin_play(game)
    elif game.phase == MEETING_CALL:
        game.call_timer -= 1
        if game.call_timer <= 0:
            open_voting(game)
        end_if_out_of_time(game)
    else:
        game.result_timer -= 1
        if game.result_timer <= 0:
            carry_out_result(game)
            end_if_won(game)


@inner
def _log_room_changes(game: GameState, board: Board) -> None:
    for index in range(game.player_count):
        player = game.players[index]
        room = board.room[player.y, player.x]
        if room != player.room:
            if player.room >= 0:
                log(game, EventKind.ROOM_LEFT, index).value = player.room
            if room >= 0:
                log(game, EventKind.ROOM_ENTERED, index).value = room
            player.room = room


@inner
def step(game: GameState, board: Board) -> None:
    """Runs one tick on the buttons that were pressed since the last."""
    game.tick += 1
    phase = game.phase
    if phase == LOBBY:
        if not end_if_never_connected(game):
            _count_down_lobby(game, board)
    elif phase == GAME_OVER:
        game.game_over_timer -= 1
        if game.game_over_timer <= 0:
            reset(game)
    elif not end_if_gone_too_long(game):
        _game_tick(game, board)
    if game.phase != phase:
        log(game, EventKind.PHASE, NOBODY).value = game.phase
    _log_room_changes(game, board)
    for index in range(MAX_PLAYERS):
        game.fresh[index] = 0
    game.clock += 1
