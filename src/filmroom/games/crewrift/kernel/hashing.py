"""The state hash that a replay records after each tick: FNV-1a over whole 64-bit words."""

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.state import MAX_PLAYERS, Board, Game, Player

_BASIS = np.uint64(14695981039346656037)
_PRIME = np.uint64(1099511628211)
_PRIME_POWERS = np.array([pow(int(_PRIME), n, 2**64) for n in range(MAX_PLAYERS + 2)], np.uint64)


@inner
def _mix(h: np.uint64, value: int) -> np.uint64:
    return (h ^ np.uint64(value)) * _PRIME


@inner
def _mix_player(h: np.uint64, p: Player, reward: int) -> np.uint64:
    # fmt: off
    for value in (
        p.x, p.y, p.home_x, p.home_y, p.vel_x, p.vel_y, p.carry_x, p.carry_y, p.last_move_tick,
        p.facing_left, p.role, p.alive, p.connected, p.disconnect_tick, p.kill_cooldown, p.slot,
        p.colour, p.task_progress, p.active_task, p.tasks_done, p.vent_cooldown, p.button_uses,
        p.last_chat_tick, reward, p.assigned_count,
    ):
        h = _mix(h, value)
    # fmt: on
    for place in range(p.assigned_count):
        h = _mix(h, p.assigned[place])
    return h


@inner
def _mix_flags(h: np.uint64, flags: int, count: int) -> np.uint64:
    """Mixes `count` and then that many flags. Mixing a zero only multiplies, so a trailing run of
    them is one step; most of the hashed words are such zeros."""
    h ^= np.uint64(count)
    while flags:
        h = h * _PRIME ^ np.uint64(flags & 1)
        flags >>= 1
        count -= 1
    return np.uint64(h * _PRIME_POWERS[count + 1])


@inner
def state_hash(game: Game, board: Board) -> np.uint64:
    h = _BASIS
    # fmt: off
    for value in (
        game.tick, game.phase, game.winner, game.game_over_timer, game.reveal_timer,
        game.play_start_tick, game.lobby_timer, game.draw, game.was_reset, game.next_slot,
        game.player_count,
    ):
        h = _mix(h, value)
    # fmt: on
    for index in range(game.player_count):
        player = game.players[index]
        h = _mix_player(h, player, game.accounts[player.account].reward)
    h = _mix(h, game.body_count)
    for index in range(game.body_count):
        body = game.bodies[index]
        for value in (body.x, body.y, body.colour, body.slot):
            h = _mix(h, value)
    h = _mix(h, board.task_count)
    for task in range(board.task_count):
        h = _mix_flags(h, game.done[task], game.player_count)
    for choices in (game.votes, game.cursors):
        h = _mix(h, game.vote_count)
        for index in range(game.vote_count):
            h = _mix(h, choices[index])
    for value in (game.result_timer, game.vote_timer, game.ejected):
        h = _mix(h, value)
    return h
