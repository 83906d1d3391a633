"""Playing a game forward until a seat must be asked. Orders, senses and queues are by slot."""

import numpy as np

from filmroom.games.crewrift.kernel.hashing import state_hash
from filmroom.games.crewrift.kernel.inputs import MOST_PRESSES_A_TICK, deliver, next_due, send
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
    GameState,
    KernelRecord,
    layout,
)
from filmroom.games.crewrift.kernel.tape import CUE, apply_cue
from filmroom.games.crewrift.kernel.tick import step

_LOG_TICKS = 512
_LOG_INPUTS = 2048
# What has been played since Python last emptied it.
LOG = layout(
    "input_count hash_count",
    ("inputs", CUE, _LOG_INPUTS + MOST_PRESSES_A_TICK * MAX_PLAYERS),
    ("hashes", np.uint64, _LOG_TICKS),
)
# The bits of an answer above those of the slots to ask.
PHASE_CHANGED, LOG_FULL, ENDED = 1 << MAX_PLAYERS, 2 << MAX_PLAYERS, 4 << MAX_PLAYERS


@entry
def apply_now(games: Array, boards: Array, cues: Array) -> None:
    """Applies cues between two ticks."""
    for cue in cues:
        apply_cue(games[0], boards[0], cue)


@entry
def send_keys(queues: Array, slot: int, clock: int, keys: int) -> None:
    """Sends the buttons of a seat that has no pilot."""
    send(queues[slot], clock, keys)


@entry
def chat_due(queues: Array, slot: int, clock: int) -> int:
    """The tick after which a line that is sent now arrives."""
    return next_due(queues[slot], clock)


@inner
def _fly(
    game: GameState, world: World, index: int, order: KernelRecord, senses: KernelRecord
) -> int:
    keys = 0
    if game.phase == PLAYING:
        keys = play_keys(game, world, index, order, senses)
    elif game.phase == VOTING:
        keys = vote_keys(game, index, order)
    if keys == FINISHED:
        keys, order.intent = 0, STAND
        senses.reasons |= IDLE
    return keys


@inner
def _votes_cast(game: GameState) -> int:
    cast = 0
    for index in range(game.vote_count):
        cast += game.votes[index] != NOT_CAST
    return cast


@inner
def _slots_to_ask(
    game: GameState, board: Board, orders: Array, senses: Array, new_vote: bool
) -> int:
    tasks_left = asked = 0
    for index in range(game.player_count):
        tasks_left += game.players[index].assigned_count - game.players[index].tasks_done
    for index in range(game.player_count):
        player = game.players[index]
        order, sensed = orders[player.slot], senses[player.slot]
        if game.phase == PLAYING:
            perceive(game, board, index, sensed, tasks_left)
        elif game.phase != VOTING or not player.alive or game.grace_timer > 0:
            continue
        elif new_vote and game.votes[index] == NOT_CAST:
            sensed.reasons |= VOTE_SEEN
        if game.clock >= order.next_ask:
            sensed.reasons |= ROUTINE
        if sensed.reasons and order.piloted:
            order.next_ask = game.clock + order.think_every
            asked |= 1 << player.slot
    return asked


@entry
def advance(
    games: Array,
    boards: Array,
    charts: Array,
    distances: Array,
    orders: Array,
    senses: Array,
    queues: Array,
    logs: Array,
    until: int,
) -> int:
    """Plays at least one tick, and at most to `until`. Returns a bit per slot to ask, and flags."""
    game, board, log, world = games[0], boards[0], logs[0], World(boards, charts, distances)
    while True:
        phase, votes = game.phase, _votes_cast(game)
        for index in range(game.player_count):
            slot = game.players[index].slot
            order, sensed, queue = orders[slot], senses[slot], queues[slot]
            sensed.reasons = sensed.vent_users = 0
            if order.piloted:
                order.held = queue.held
                send(queue, game.clock, _fly(game, world, index, order, sensed))
            deliver(game, index, queue, log)
        step(game, board)
        log.hashes[log.hash_count] = state_hash(game, board)
        log.hash_count += 1
        answer = 0
        if game.phase != phase:
            answer = PHASE_CHANGED
            for slot in range(MAX_PLAYERS):
                orders[slot].intent, orders[slot].next_ask = STAND, game.clock
                senses[slot].reasons = senses[slot].players = senses[slot].bodies_known = 0
        answer |= _slots_to_ask(game, board, orders, senses, _votes_cast(game) > votes)
        if game.phase == GAME_OVER and game.game_over_timer <= 1:
            answer |= ENDED
        if log.hash_count == _LOG_TICKS or log.input_count >= _LOG_INPUTS:
            answer |= LOG_FULL
        if answer or game.clock >= until:
            return answer
