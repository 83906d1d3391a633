"""Playing a game forward until a policy must decide. Queues are by slot.

A slot has a `SEAT` record for its own player, and one at `SECOND + slot` for a second player that
may take over some of its faculties. Either's place in `seats` is that player's number.
"""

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
from filmroom.games.crewrift.kernel.tick import press, step

_LOG_TICKS = 2048
_LOG_INPUTS = 2048
# What has been played since Python last emptied it.
LOG = layout(
    "input_count hash_count",
    ("inputs", ACTION, _LOG_INPUTS + MOST_PRESSES_A_TICK * MAX_PLAYERS),
    ("hashes", np.uint64, _LOG_TICKS),
)
SECOND = MAX_PLAYERS
PLAY, TALK, VOTE = 1, 2, 4
# `faculties` has those bits, and `blocked` the buttons that are withheld from the game. The
# player or its autopilot wants `keys`, once it `has_pressed` any.
_PLAYER = layout("faculties blocked keys has_pressed")
# All that live play needs beside the game. It is one record, as each argument slows every call.
CONTROLS = layout(
    # Until `recorded_until`, the buttons are a replay's, of which `inputs_applied` have been.
    "shows_arrows recorded_until inputs_applied",
    ("seats", SEAT, 2 * MAX_PLAYERS),
    ("players", _PLAYER, 2 * MAX_PLAYERS),
    ("queues", INPUT_QUEUE, MAX_PLAYERS),
    ("log", LOG),
)
# The bits of an answer above those of the players to ask.
PHASE_CHANGED, LOG_FULL, ENDED = (1 << 2 * MAX_PLAYERS + bit for bit in range(3))
_NO_SHADOW = np.zeros((0, 0), np.uint8)


@entry
def apply_now(games: Array, boards: Array, actions: Array) -> None:
    """Applies actions between two ticks."""
    for action in actions:
        apply_action(games[0], boards[0], action)


@inner
def _send_for(game: GameState, controls: KernelRecord, number: int, keys: int) -> None:
    """Passes on a player's buttons, if they are the ones that count now."""
    player, faculty = controls.players[number], VOTE if game.phase == VOTING else PLAY
    if player.faculties & faculty and game.clock >= controls.recorded_until:
        send(controls.queues[number % SECOND], game.clock, keys & ~player.blocked)


@entry
def send_keys(games: Array, controls: Array, number: int, keys: int) -> None:
    """Sends the buttons of a player that has no autopilot."""
    player = controls[0].players[number]
    player.keys, player.has_pressed = keys, 1
    _send_for(games[0], controls[0], number, keys)


@entry
def chat_due(controls: Array, slot: int, clock: int) -> int:
    """The tick after which a line that is sent now arrives."""
    return next_due(controls[0].queues[slot], clock)


@entry
def shows_floor(boards: Array, viewers: Array, x: int, y: int) -> bool:
    """Whether a pixel is floor that the one player in `viewers` is shown without a shadow."""
    return walkable(boards[0], x, y) and is_unshaded(boards[0], viewers[0], x, y)


@inner
def _show_frames(game: GameState, board: Board, graph: KernelRecord, controls: KernelRecord) -> int:
    """Shows each seat its frame, and returns a bit for each player to ask."""
    tasks_left = asked = 0
    for index in range(game.player_count):
        tasks_left += game.players[index].assigned_count - game.players[index].tasks_done
    for index in range(game.player_count):
        player = game.players[index]
        for number in range(player.slot, 2 * SECOND, SECOND):
            seat = controls.seats[number]
            if number >= SECOND and not seat.order.on_autopilot:
                continue
            frame = seat.frame
            frame.tick, frame.phase, frame.slot = game.clock, game.phase, player.slot
            if game.phase == PLAYING:
                fill_play(game, board, index, controls.shows_arrows != 0, frame)
                frame.team_tasks_left = tasks_left
            elif game.phase == VOTING:
                fill_vote(game, index, frame)
            if seat.is_privileged:
                frame.kill_cooldown = player.kill_cooldown
                frame.vent_cooldown = player.vent_cooldown
                me = seat.prediction.player
                me.x, me.y, me.alive = player.x, player.y, player.alive
                me.vel_x, me.vel_y = player.vel_x, player.vel_y
            asked |= observe(seat, board, graph, _NO_SHADOW) << number
    return asked


@inner
def _press_recorded(game: GameState, controls: KernelRecord, recorded: Array) -> None:
    while controls.inputs_applied < len(recorded):
        action = recorded[controls.inputs_applied]
        if action.tick > game.clock:
            break
        press(game, action.index, action.value)
        controls.inputs_applied += 1
    for index in range(game.player_count):
        controls.queues[game.players[index].slot].held = game.keys[index]


@inner
def _steer(
    game: GameState, board: Board, graph: KernelRecord, distances: Array, controls: KernelRecord
) -> None:
    for index in range(game.player_count):
        slot = game.players[index].slot
        queue = controls.queues[slot]
        held = queue.held
        for number in range(slot, 2 * SECOND, SECOND):
            seat, player = controls.seats[number], controls.players[number]
            if number < SECOND or seat.order.on_autopilot:
                seat.order.held = held
                keys = choose_keys(seat, board, graph, distances)
                if seat.order.on_autopilot:
                    player.keys, player.has_pressed = keys, 1
            if player.has_pressed:
                _send_for(game, controls, number, player.keys)
        controls.seats[slot].order.held = controls.seats[SECOND + slot].order.held = queue.held
        deliver(game, index, queue, controls.log)


@entry
def advance(
    games: Array,
    boards: Array,
    graphs: Array,
    distances: Array,
    all_controls: Array,
    recorded: Array,
    until: int,
) -> tuple[int, int]:
    """Plays at least one tick, and at most to `until`. `recorded` is a replay's button presses.

    Returns:
        A bit for each player to ask, with the flags above; and the tick that was reached.
    """
    game, board, graph, controls = games[0], boards[0], graphs[0], all_controls[0]
    log = controls.log
    while True:
        phase = game.phase
        if game.clock < controls.recorded_until:
            _press_recorded(game, controls, recorded)
        _steer(game, board, graph, distances, controls)
        step(game, board)
        log.hashes[log.hash_count] = state_hash(game, board)
        log.hash_count += 1
        answer = _show_frames(game, board, graph, controls)
        if game.phase != phase:
            answer |= PHASE_CHANGED
        if game.phase == GAME_OVER and game.game_over_timer <= 1:
            answer |= ENDED
        if log.hash_count == _LOG_TICKS or log.input_count >= _LOG_INPUTS:
            answer |= LOG_FULL
        if answer or game.clock >= until:
            return answer, game.clock
