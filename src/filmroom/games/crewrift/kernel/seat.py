"""A seat between two frames: it observes one, may have its policy asked, and chooses buttons.

The engine and the client both call these two steps, and nothing else, on a `SEAT` record.
"""

from filmroom.games.crewrift.kernel.autopilot import (
    FINISHED,
    NOWHERE,
    ORDER,
    STAND,
    TAPS,
    next_move,
    vote_keys,
    walk_keys,
)
from filmroom.games.crewrift.kernel.cooldowns import COOLDOWNS, count_cooldowns, has_vented
from filmroom.games.crewrift.kernel.frame import FRAME
from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.prediction import PREDICTION, follow_motion, predicted
from filmroom.games.crewrift.kernel.senses import IDLE, ROUTINE, SENSES, VOTE_SEEN, perceive
from filmroom.games.crewrift.kernel.state import (
    PLAYING,
    VOTE_RESULT,
    VOTING,
    Array,
    Board,
    KernelRecord,
    layout,
)

SEAT_SETTINGS = (
    "motion_scale accel max_speed friction_num friction_den stop_threshold "
    "kill_range report_range vent_range kill_cooldown_ticks task_complete_ticks button_calls"
)
SEAT = layout(
    # The first three are of the frame before. A privileged seat is one of an early engine version:
    # it is told its cooldowns and its velocity, and counts on its buttons acting at once.
    "tick phase votes_cast has_seen_arrows is_privileged",
    ("rules", layout(SEAT_SETTINGS)),
    ("order", ORDER),
    ("taps", TAPS),
    ("frame", FRAME),
    ("cooldowns", COOLDOWNS),
    ("prediction", PREDICTION),
    ("senses", SENSES),
)


@inner
def _observe_play(seat: KernelRecord, board: Board, graph: KernelRecord, shadow: Array) -> None:
    frame = seat.frame
    if not seat.is_privileged:
        was_playing, is_after_meeting = seat.phase == PLAYING, seat.phase == VOTE_RESULT
        turns = frame.tick - seat.tick if was_playing else is_after_meeting * frame.had_last_turn
        vented = was_playing and has_vented(seat, board)
        count_cooldowns(seat, turns, is_after_meeting, vented)
        follow_motion(seat, graph, vented or not was_playing or turns != 1)
    perceive(seat, board, shadow)


@inner
def observe(seat: KernelRecord, board: Board, graph: KernelRecord, shadow: Array) -> bool:
    """Takes in the seat's frame, and returns whether its policy is due to be asked."""
    frame, order, senses = seat.frame, seat.order, seat.senses
    if frame.phase != seat.phase:
        order.intent, order.next_ask = STAND, frame.tick
        senses.reasons = senses.players = senses.bodies_known = 0
        seat.votes_cast = seat.taps.is_cursor_moving = 0
    may_act = frame.phase == PLAYING
    if may_act:
        _observe_play(seat, board, graph, shadow)
    elif frame.phase == VOTING:
        may_act = frame.alive != 0 and not frame.everyone_voted
        if may_act and frame.votes_cast > seat.votes_cast and not frame.has_voted:
            senses.reasons |= VOTE_SEEN
        seat.votes_cast = frame.votes_cast
    seat.tick, seat.phase = frame.tick, frame.phase
    if may_act and frame.tick >= order.next_ask:
        senses.reasons |= ROUTINE
    is_due = may_act and senses.reasons != 0 and order.on_autopilot != 0
    if is_due:
        order.next_ask = frame.tick + order.think_every
    return bool(is_due)


@inner
def choose_keys(seat: KernelRecord, board: Board, graph: KernelRecord, distances: Array) -> int:
    """Returns the buttons for the seat's order, once its policy has been asked."""
    seat.senses.reasons = seat.senses.vent_users = 0
    if not seat.order.on_autopilot:
        return 0
    if seat.phase == VOTING:
        return vote_keys(seat)
    if seat.phase != PLAYING or seat.order.intent == STAND:
        return 0
    me = seat.prediction.player if seat.is_privileged else predicted(seat, board)
    keys, x, y = next_move(seat, board, me)
    if keys == FINISHED:
        seat.order.intent = STAND
        seat.senses.reasons |= IDLE
        return 0
    return keys if x == NOWHERE else keys | walk_keys(seat.rules, board, graph, distances, me, x, y)


@entry
def observe_one(seats: Array, boards: Array, graphs: Array, shadow: Array) -> bool:
    """`observe`, for a client."""
    return observe(seats[0], boards[0], graphs[0], shadow)


@entry
def choose_keys_of_one(seats: Array, boards: Array, graphs: Array, distances: Array) -> int:
    """`choose_keys`, for a client."""
    return choose_keys(seats[0], boards[0], graphs[0], distances)
