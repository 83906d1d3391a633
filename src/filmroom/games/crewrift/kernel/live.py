"""Playing a game forward until a policy must be asked. Here a player's index is its slot."""

import numpy as np

from filmroom.games.crewrift.kernel.hashing import state_hash
from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.pilot import FINISHED, STAND, World, play_keys, vote_keys
from filmroom.games.crewrift.kernel.senses import IDLE, ROUTINE, VOTE_SEEN, perceive
from filmroom.games.crewrift.kernel.state import (
    GAME_OVER,
    MAX_PLAYERS,
    NOT_CAST,
    PLAYING,
    VOTING,
    Array,
    Board,
    Game,
    Record,
    layout,
)
from filmroom.games.crewrift.kernel.tape import CUE, INPUT, apply_cue
from filmroom.games.crewrift.kernel.tick import press, step

_LOG_TICKS = 512
# What has been played since Python last emptied it.
LOG = layout(
    "input_count hash_count",
    ("inputs", CUE, _LOG_TICKS * MAX_PLAYERS),
    ("hashes", np.uint64, _LOG_TICKS),
)
# The bits of an answer above those of the seats to ask.
PHASE_CHANGED, LOG_FULL, ENDED = 1 << MAX_PLAYERS, 2 << MAX_PLAYERS, 4 << MAX_PLAYERS
RETIRED = -1  # the `think_every` of a seat that is never asked again


@entry
def apply_now(games: Array, boards: Array, cues: Array) -> None:
    """Applies joins or chat between two ticks."""
    for cue in cues:
        apply_cue(games[0], boards[0], cue)


@inner
def _hold_keys(game: Game, world: World, orders: Array, senses: Array, log: Record) -> None:
    for seat in range(game.player_count):
        keys = 0
        if game.phase == PLAYING:
            keys = play_keys(game, world, seat, orders[seat], senses[seat])
        elif game.phase == VOTING:
            keys = vote_keys(game, seat, orders[seat])
        if keys == FINISHED:
            keys, orders[seat].intent = 0, STAND
            senses[seat].reasons |= IDLE
        if keys != game.keys[seat]:
            press(game, seat, keys)
            cue = log.inputs[log.input_count]
            cue.tick, cue.kind, cue.index, cue.value = game.clock, INPUT, seat, keys
            log.input_count += 1


@inner
def _votes_cast(game: Game) -> int:
    cast = 0
    for seat in range(game.vote_count):
        cast += game.votes[seat] != NOT_CAST
    return cast


@inner
def _seats_to_ask(game: Game, board: Board, orders: Array, senses: Array, new_vote: bool) -> int:
    tasks_left = asked = 0
    for seat in range(game.player_count):
        tasks_left += game.players[seat].assigned_count - game.players[seat].tasks_done
    for seat in range(game.player_count):
        order, sensed = orders[seat], senses[seat]
        if order.think_every == RETIRED:
            continue
        if game.phase == PLAYING:
            perceive(game, board, seat, sensed, tasks_left)
        elif game.phase != VOTING or not game.players[seat].alive or game.grace_timer > 0:
            continue
        elif new_vote and game.votes[seat] == NOT_CAST:
            sensed.reasons |= VOTE_SEEN
        if game.clock >= order.next_ask:
            sensed.reasons |= ROUTINE
        if sensed.reasons:
            order.next_ask = game.clock + order.think_every
            asked |= 1 << seat
    return asked


@entry
def advance(
    games: Array,
    boards: Array,
    charts: Array,
    distances: Array,
    orders: Array,
    senses: Array,
    logs: Array,
) -> int:
    """Plays at least one tick. Returns a bit per seat to ask, and the three flags."""
    game, board, log, world = games[0], boards[0], logs[0], World(boards, charts, distances)
    for seat in range(game.player_count):
        senses[seat].reasons = senses[seat].vent_users = 0
    answer = 0
    while answer == 0:
        phase, votes = game.phase, _votes_cast(game)
        _hold_keys(game, world, orders, senses, log)
        step(game, board)
        log.hashes[log.hash_count] = state_hash(game, board)
        log.hash_count += 1
        if game.phase != phase:
            answer = PHASE_CHANGED
            for seat in range(game.player_count):
                orders[seat].intent, orders[seat].next_ask = STAND, game.clock
                senses[seat].reasons = senses[seat].players = senses[seat].bodies_known = 0
        answer |= _seats_to_ask(game, board, orders, senses, _votes_cast(game) > votes)
        ending = game.phase == GAME_OVER and game.game_over_timer <= 1
        if ending or log.hash_count == _LOG_TICKS:
            answer |= ENDED if ending else LOG_FULL
    return answer
