"""Playing a game forward until a policy must decide. Seats and queues are by slot."""

import numpy as np

from filmroom.games.crewrift.kernel.actions import ACTION, apply_action
from filmroom.games.crewrift.kernel.basics import walkable
from filmroom.games.crewrift.kernel.frame import fill_play, fill_vote
from filmroom.games.crewrift.kernel.hashing import state_hash
from filmroom.games.crewrift.kernel.inputs import (
    INPUT_QUEUE,
    MOST_PRESSES_A_TICK,
    deliver,
    next_due,
    send,
)
from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.seat import SEAT, choose_keys, observe
from filmroom.games.crewrift.kernel.sight import is_unshaded
from filmroom.games.crewrift.kernel.state import (
    GAME_OVER,
    MAX_PLAYERS,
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
    "shows_arrows",
    ("seats", SEAT, MAX_PLAYERS),
    ("queues", INPUT_QUEUE, MAX_PLAYERS),
    ("log", LOG),
)
# The bits of an answer above those of the slots to ask.
PHASE_CHANGED, LOG_FULL, ENDED = 1 << MAX_PLAYERS, 2 << MAX_PLAYERS, 4 << MAX_PLAYERS
_NO_SHADOW = np.zeros((0, 0), np.uint8)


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


@entry
def shows_floor(boards: Array, viewers: Array, x: int, y: int) -> bool:
    """Whether a pixel is floor that the one player in `viewers` is shown without a shadow."""
    return walkable(boards[0], x, y) and is_unshaded(boards[0], viewers[0], x, y)


@inner
def _slots_to_ask(
    game: GameState, board: Board, graph: KernelRecord, controls: KernelRecord
) -> int:
    """Shows each seat its frame."""
    tasks_left = asked = 0
    for index in range(game.player_count):
        tasks_left += game.players[index].assigned_count - game.players[index].tasks_done
    for index in range(game.player_count):
        player = game.players[index]
        seat = controls.seats[player.slot]
        frame = seat.frame
        frame.tick, frame.phase, frame.slot = game.clock, game.phase, player.slot
        if game.phase == PLAYING:
            fill_play(game, board, index, controls.shows_arrows != 0, frame)
            frame.team_tasks_left = tasks_left
        elif game.phase == VOTING:
            fill_vote(game, index, frame)
        if seat.is_privileged:
            frame.kill_cooldown, frame.vent_cooldown = player.kill_cooldown, player.vent_cooldown
            me = seat.prediction.player
            me.x, me.y, me.alive = player.x, player.y, player.alive
            me.vel_x, me.vel_y = player.vel_x, player.vel_y
        asked |= observe(seat, board, graph, _NO_SHADOW) << player.slot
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
    seats, queues = controls[0].seats, controls[0].queues
    while True:
        phase = game.phase
        for index in range(game.player_count):
            seat, queue = seats[game.players[index].slot], queues[game.players[index].slot]
            seat.order.held = queue.held
            keys = choose_keys(seat, board, graph, distances)
            if seat.order.on_autopilot:
                send(queue, game.clock, keys)
                seat.order.held = keys
            deliver(game, index, queue, log)
        step(game, board)
        log.hashes[log.hash_count] = state_hash(game, board)
        log.hash_count += 1
        answer = _slots_to_ask(game, board, graph, controls[0])
        if game.phase != phase:
            answer |= PHASE_CHANGED
        if game.phase == GAME_OVER and game.game_over_timer <= 1:
            answer |= ENDED
        if log.hash_count == _LOG_TICKS or log.input_count >= _LOG_INPUTS:
            answer |= LOG_FULL
        if answer or game.clock >= until:
            return answer, game.clock
