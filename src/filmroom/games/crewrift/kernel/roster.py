"""Joining, leaving, losing a connection, and where each player's home is."""

import math

from filmroom.games.crewrift.kernel.basics import log, walkable
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.state import (
    CREW,
    MAX_ACCOUNTS,
    MAX_PLAYERS,
    MEETING_CALL,
    NOBODY,
    VOTE_RESULT,
    VOTING,
    Board,
    EventKind,
    GameState,
    PlayerState,
)

_HOME_RADIUS = 28
_GAME_PI = 3.14159265  # the game's own short value; the full one moves some homes by a pixel


@inner
def index_of(game: GameState, slot: int) -> int:
    """The list index of the player in a slot, or NOBODY."""
    for index in range(game.player_count):
        if game.players[index].slot == slot:
            return index
    return NOBODY


@inner
def halt(player: PlayerState) -> None:
    player.vel_x = player.vel_y = player.carry_x = player.carry_y = 0


@inner
def drop_task(player: PlayerState) -> None:
    player.active_task = -1
    player.task_progress = 0


@inner
def send_home(game: GameState, player: PlayerState) -> None:
    player.x, player.y = player.home_x, player.home_y
    player.last_move_tick = game.tick
    halt(player)
    drop_task(player)


@inner
def place_around_table(game: GameState, board: Board) -> None:
    """Spreads everyone's home around the table, and sends them there."""
    seats = 0
    for index in range(game.player_count):
        seats = max(seats, game.players[index].slot + 1)
    for index in range(game.player_count):
        player = game.players[index]
        angle = player.slot * 2.0 * _GAME_PI / seats
        x = board.home_x + int(_HOME_RADIUS * math.cos(angle))
        y = board.home_y + int(_HOME_RADIUS * math.sin(angle))
        if not walkable(board, x, y):
            x, y = board.home_x, board.home_y
        player.home_x, player.home_y = x, y
        send_home(game, player)


@inner
def _choose_slot(game: GameState, account: int, wanted: int) -> int:
    limit = game.rules.slot_count if game.rules.closed_roster else MAX_PLAYERS
    if wanted >= 0:
        return wanted if wanted < limit and index_of(game, wanted) == NOBODY else NOBODY
    for slot in range(limit):
        if game.rules.slots[slot].account == account and index_of(game, slot) == NOBODY:
            return slot
    for offset in range(limit):
        slot = (min(game.next_slot, limit) + offset) % limit
        if not game.rules.slots[slot].reserved and index_of(game, slot) == NOBODY:
            return slot
    return NOBODY


@inner
def link_account(game: GameState, account: int, slot: int) -> None:
    for other in range(MAX_ACCOUNTS):
        if game.accounts[other].slot == slot:
            game.accounts[other].slot = NOBODY
    game.accounts[account].slot = slot


@inner
def join(game: GameState, board: Board, account: int, wanted_slot: int) -> bool:
    """Appends the player who owns `account`. False if the game would refuse it."""
    for index in range(game.player_count):
        if game.players[index].account == account:
            return False
    slot = _choose_slot(game, account, wanted_slot)
    if slot == NOBODY:
        return False

    player = game.players[game.player_count]
    game.player_count += 1
    player.slot, player.account, player.colour = slot, account, game.rules.slots[slot].colour
    player.role, player.alive, player.connected, player.disconnect_tick = CREW, 1, 1, -1
    player.kill_cooldown = game.rules.kill_cooldown_ticks
    player.last_chat_tick = game.tick - game.rules.message_cooldown_ticks
    player.facing_left = player.tasks_done = player.vent_cooldown = player.button_uses = 0
    player.assigned_count, player.room = 0, -1

    link_account(game, account, slot)
    game.accounts[account].role, game.accounts[account].won = NOBODY, 0
    while game.next_slot < MAX_PLAYERS and index_of(game, game.next_slot) != NOBODY:
        game.next_slot += 1
    place_around_table(game, board)
    log(game, EventKind.JOIN, game.player_count - 1).value = account
    return True


@inner
def _drop_from_vote(game: GameState, gone: int) -> None:
    if gone < game.vote_count:
        game.vote_count -= 1
        for index in range(gone, game.vote_count):
            game.votes[index] = game.votes[index + 1]
            game.cursors[index] = game.cursors[index + 1]
    for index in range(game.vote_count):
        game.votes[index] -= game.votes[index] > gone
        game.cursors[index] -= game.cursors[index] > gone


@inner
def leave(game: GameState, board: Board, gone: int) -> bool:
    """Deletes the player at index `gone`. False if there is none."""
    if gone >= game.player_count:
        return False
    log(game, EventKind.LEAVE, gone)
    game.player_count -= 1
    for index in range(gone, game.player_count):
        game.players[index] = game.players[index + 1]
    for index in range(gone, len(game.keys) - 1):
        game.keys[index] = game.keys[index + 1]
    game.keys[-1] = 0
    below = (1 << gone) - 1
    for task in range(board.task_count):
        game.done[task] = game.done[task] & below | game.done[task] >> 1 & ~below

    voting = game.phase == VOTING or game.phase == VOTE_RESULT
    if voting or game.phase == MEETING_CALL:
        game.caller = NOBODY if game.caller == gone else game.caller - (game.caller > gone)
    if voting:
        _drop_from_vote(game, gone)
    return True


@inner
def flip_connections(game: GameState, indices: int) -> None:
    """Disconnects or reconnects each player whose bit is set in `indices`."""
    for index in range(game.player_count):
        if indices >> index & 1:
            player = game.players[index]
            player.connected = 1 - player.connected
            player.disconnect_tick = -1 if player.connected else game.tick
            log(game, EventKind.RECONNECT if player.connected else EventKind.DISCONNECT, index)
