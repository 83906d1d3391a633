"""Playing a game forward until a policy must decide. Orders, senses and queues are by slot."""

import numpy as np

from filmroom.games.crewrift.kernel.actions import ACTION, apply_action
from filmroom.games.crewrift.kernel.autopilot import (
    FINISHED,
    NOWHERE,
    ORDER,
    STAND,
    next_move,
    vote_keys,
    walk_keys,
)
from filmroom.games.crewrift.kernel.hashing import state_hash
from filmroom.games.crewrift.kernel.inputs import (
    INPUT_QUEUE,
    MOST_PRESSES_A_TICK,
    deliver,
    next_due,
    send,
)
from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.senses import IDLE, ROUTINE, SENSES, VOTE_SEEN, perceive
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
from filmroom.games.crewrift.kernel.tick import step

_LOG_TICKS = 2048
_LOG_INPUTS = 2048
# What has been played since Python last emptied it.
LOG = layout(
    "input_count hash_count",
    ("inputs", ACTION, _LOG_INPUTS + MOST_PRESSES_A_TICK * MAX_PLAYERS),
    ("hashes", np.uint64, _LOG_TICKS),
)
# All that live play needs beside the game. It is one record, as each argument slows every call.
CONTROLS = layout(
    "",
    ("orders", ORDER, MAX_PLAYERS),
    ("senses", SENSES, MAX_PLAYERS),
    ("queues", INPUT_QUEUE, MAX_PLAYERS),
    ("log", LOG),
)
# The bits of an answer above those of the slots to ask.
PHASE_CHANGED, LOG_FULL, ENDED = 1 << MAX_PLAYERS, 2 << MAX_PLAYERS, 4 << MAX_PLAYERS


@entry
def apply_now(games: Array, boards: Array, actions: Array) -> None:
    """Applies actions between two ticks."""
    for action in actions:
        apply_action(games[0], boards[0], action)


@entry
def send_keys(controls: Array, slot: int, clock: int, keys: int) -> None:
    """Sends the buttons of a seat that has no autopilot."""
    send(controls[0].queues[slot], clock, keys)


@entry
def chat_due(controls: Array, slot: int, clock: int) -> int:
    """The tick after which a line that is sent now arrives."""
    return next_due(controls[0].queues[slot], clock)


@inner
def _votes_cast(game: GameState) -> int:
    cast = 0
    for index in range(game.vote_count):
        cast += game.votes[index] != NOT_CAST
    return cast


@inner
def _slots_to_ask(game: GameState, board: Board, controls: KernelRecord, new_vote: bool) -> int:
    tasks_left = asked = 0
    for index in range(game.player_count):
        tasks_left += game.players[index].assigned_count - game.players[index].tasks_done
    for index in range(game.player_count):
        player = game.players[index]
        order, sensed = controls.orders[player.slot], controls.senses[player.slot]
        if game.phase == PLAYING:
            perceive(game, board, index, sensed, tasks_left)
        elif game.phase != VOTING or not player.alive or game.grace_timer > 0:
            continue
        elif new_vote and game.votes[index] == NOT_CAST:
            sensed.reasons |= VOTE_SEEN
        if game.clock >= order.next_ask:
            sensed.reasons |= ROUTINE
        if sensed.reasons and order.on_autopilot:
            order.next_ask = game.clock + order.think_every
            asked |= 1 << player.slot
    return asked


@entry
def advance(
    games: Array, boards: Array, graphs: Array, distances: Array, controls: Array, until: int
) -> tuple[int, int]:
    """Plays at least one tick, and at most to `until`.

    Returns:
        A bit for each slot to ask, with the flags above; and the tick that was reached.
    """
    game, board, graph, log = games[0], boards[0], graphs[0], controls[0].log
    orders, senses, queues = controls[0].orders, controls[0].senses, controls[0].queues
    while True:
        phase, votes = game.phase, _votes_cast(game)
        for index in range(game.player_count):
            player = game.players[index]
            order, sensed, queue = orders[player.slot], senses[player.slot], queues[player.slot]
            sensed.reasons = sensed.vent_users = 0
            if order.on_autopilot:
                keys, order.held = 0, queue.held
                if phase == VOTING:
                    keys = vote_keys(game, index, order)
                elif phase == PLAYING:
                    keys, x, y = next_move(game, board, index, order, sensed)
                    if keys == FINISHED:
                        keys, order.intent = 0, STAND
                        sensed.reasons |= IDLE
                    elif x != NOWHERE:
                        keys |= walk_keys(game, board, graph, distances, player, x, y)
                send(queue, game.clock, keys)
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
        answer |= _slots_to_ask(game, board, controls[0], _votes_cast(game) > votes)
        if game.phase == GAME_OVER and game.game_over_timer <= 1:
            answer |= ENDED
        if log.hash_count == _LOG_TICKS or log.input_count >= _LOG_INPUTS:
            answer |= LOG_FULL
        if answer or game.clock >= until:
            return answer, game.clock
