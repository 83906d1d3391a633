"""The state hash that a replay records after each tick: FNV-1a over whole 64-bit words.

Each word costs a multiplication that must wait for the one before, and that chain is most of the
time spent verifying. Most words are zero, and mixing a zero only multiplies. So the running hash
is a pair, a value and a count of pending multiplications, so that a run of zeros costs only one.
"""

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.state import (
    MAX_PLAYERS,
    MAX_TASKS,
    Board,
    GameState,
    PlayerState,
)

Running = tuple[np.uint64, int]

_BASIS = np.uint64(14695981039346656037)
_PRIME = 1099511628211
_LONGEST_RUN = MAX_TASKS + 2 * MAX_PLAYERS
_PRIME_POWERS = np.array([pow(_PRIME, n, 2**64) for n in range(_LONGEST_RUN)], np.uint64)


@inner
def _mix(h: Running, word: int) -> Running:
    value, pending = h
    if word == 0:
        return value, pending + 1
    return value * _PRIME_POWERS[pending] ^ np.uint64(word), 1


@inner
def _mix_player(h: Running, p: PlayerState, reward: int) -> Running:
    h = _mix(_mix(_mix(_mix(h, p.x), p.y), p.home_x), p.home_y)
    h = _mix(_mix(_mix(_mix(h, p.vel_x), p.vel_y), p.carry_x), p.carry_y)
    h = _mix(_mix(_mix(_mix(h, p.last_move_tick), p.facing_left), p.role), p.alive)
    h = _mix(_mix(_mix(_mix(h, p.connected), p.disconnect_tick), p.kill_cooldown), p.slot)
    h = _mix(_mix(_mix(_mix(h, p.colour), p.task_progress), p.active_task), p.tasks_done)
    h = _mix(_mix(_mix(_mix(h, p.vent_cooldown), p.button_uses), p.last_chat_tick), reward)
    h = _mix(h, p.assigned_count)
    for place in range(p.assigned_count):
        h = _mix(h, p.assigned[place])
    return h


@inner
def _mix_flags(h: Running, flags: int, count: int) -> Running:
    """Mixes `count`, and then that many flags."""
    h = _mix(h, count)
    while flags:
        h = _mix(h, flags & 1)
        flags >>= 1
        count -= 1
    return h[0], h[1] + count


@inner
def state_hash(game: GameState, board: Board) -> np.uint64:
    h = _mix(
        _mix(_mix(_mix((_BASIS, 0), game.tick), game.phase), game.winner), game.game_over_timer
    )
    h = _mix(_mix(_mix(h, game.reveal_timer), game.play_start_tick), game.lobby_timer)
    h = _mix(_mix(_mix(_mix(h, game.draw), game.was_reset), game.next_slot), game.player_count)
    for index in range(game.player_count):
        player = game.players[index]
        h = _mix_player(h, player, game.accounts[player.account].reward)
    h = _mix(h, game.body_count)
    for index in range(game.body_count):
        body = game.bodies[index]
        h = _mix(_mix(_mix(_mix(h, body.x), body.y), body.colour), body.slot)
    h = _mix(h, board.task_count)
    for task in range(board.task_count):
        h = _mix_flags(h, game.done[task], game.player_count)
    for choices in (game.votes, game.cursors):
        h = _mix(h, game.vote_count)
        for index in range(game.vote_count):
            h = _mix(h, choices[index])
    value, pending = _mix(_mix(_mix(h, game.result_timer), game.vote_timer), game.ejected)
    return np.uint64(value * _PRIME_POWERS[pending])
