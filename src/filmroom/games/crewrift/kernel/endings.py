"""The ways in which a game ends, and the reset that follows."""

from filmroom.games.crewrift.kernel.basics import log
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.roster import index_of, link_account
from filmroom.games.crewrift.kernel.state import (
    CREW,
    GAME_OVER,
    IMPOSTER,
    LOBBY,
    MAX_ACCOUNTS,
    MAX_TASKS,
    NOBODY,
    EventKind,
    GameState,
)

WIN_REWARD = 100
_TIMEOUT_REWARD = -100
_DRAW = -1


@inner
def _end(game: GameState, winner: int) -> None:
    game.phase = GAME_OVER
    game.game_over_timer = game.rules.game_over_ticks
    game.draw = winner == _DRAW
    game.winner = CREW if game.draw else winner
    if game.draw:
        return
    for index in range(game.player_count):
        player = game.players[index]
        game.accounts[player.account].role = player.role
        if player.role == winner:
            log(game, EventKind.WIN, index)
    for account in game.accounts:
        if account.role == winner:
            account.reward += WIN_REWARD
            account.won = 1


@inner
def end_if_won(game: GameState) -> None:
    imposters = living_imposters = living_crew = tasks_left = 0
    for index in range(game.player_count):
        player = game.players[index]
        if player.role == IMPOSTER:
            imposters += 1
            living_imposters += player.alive
        else:
            living_crew += player.alive
            tasks_left += player.assigned_count - player.tasks_done
    if imposters and living_imposters:
        if living_imposters >= living_crew:
            _end(game, IMPOSTER)
        elif tasks_left == 0:
            _end(game, CREW)
    elif imposters or (game.player_count and tasks_left == 0):
        _end(game, CREW)


@inner
def end_if_out_of_time(game: GameState) -> None:
    if game.phase != GAME_OVER and 0 < game.rules.max_ticks <= game.play_ticks:
        _end(game, _DRAW if game.rules.time_limit_is_draw else CREW)


@inner
def end_if_never_connected(game: GameState) -> bool:
    rules = game.rules
    if not (rules.closed_roster and 0 < rules.connect_timeout_ticks <= game.tick):
        return False
    missing = False
    for slot in range(rules.slot_count):
        if index_of(game, slot) != NOBODY:
            continue
        missing = True
        account = rules.slots[slot].account
        for other in range(MAX_ACCOUNTS):
            if game.accounts[other].slot == slot:
                account = other
        link_account(game, account, slot)
        game.accounts[account].connect_timeout += 1
        game.accounts[account].reward = _TIMEOUT_REWARD
    if missing:
        _end(game, _DRAW)
    return missing


@inner
def end_if_gone_too_long(game: GameState) -> bool:
    gone = False
    for index in range(game.player_count):
        player = game.players[index]
        away = game.tick - player.disconnect_tick
        if not player.connected and 0 < game.rules.disconnect_timeout_ticks <= away:
            gone = True
            account = game.accounts[player.account]
            log(game, EventKind.TIMED_OUT, index).value = _TIMEOUT_REWARD - account.reward
            account.disconnect_timeout += 1
            account.reward = _TIMEOUT_REWARD
    if gone:
        _end(game, _DRAW)
    return gone


@inner
def reset(game: GameState) -> None:
    game.phase = LOBBY
    game.tick = game.next_slot = game.player_count = game.body_count = game.draw = 0
    game.lobby_timer = game.reveal_timer = game.info_timer = 0
    game.call_timer = game.grace_timer = game.play_ticks = 0
    game.play_start_tick = -1
    game.was_reset = 1
    for task in range(MAX_TASKS):
        game.done[task] = 0
    for account in game.accounts:
        account.role, account.won = NOBODY, 0
