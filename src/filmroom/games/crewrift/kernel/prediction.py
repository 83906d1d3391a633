"""Predicting where a seat will be when its next buttons act.

The game sends neither a player's velocity nor how late its buttons act. But velocity follows from
the buttons alone, walls or no walls. So the seat works out its motion as if there were no delay,
and takes as its delay the shift that best fits that to the positions that it is shown.
"""

import numpy as np

from filmroom.games.crewrift.kernel.basics import is_all_set
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.movement import accelerate, move, steering
from filmroom.games.crewrift.kernel.senses import LONGEST_STEP
from filmroom.games.crewrift.kernel.state import (
    HEIGHT,
    PLAYER,
    WIDTH,
    Board,
    KernelRecord,
    layout,
)

_LONGEST_DELAY = 15
_SPAN = 4  # the ticks over which motion is compared, which evens out the rounding to pixels
_KEPT = 32  # above the sum of those two
_FORGETTING = 7  # each new error replaces 1 part in 2**7 of the sum

# One tick: the buttons, the velocity and the distance covered with no delay, and the true position.
_STEP = layout("keys vel_x vel_y covered_x covered_y x y")
PREDICTION = layout(
    "delay clear_ticks changed_at",
    ("steps", _STEP, _KEPT),
    ("errors", np.int64, _LONGEST_DELAY + 1),
    ("player", PLAYER),
)


@inner
def _is_clear_of_walls(graph: KernelRecord, at: KernelRecord) -> bool:
    reach = LONGEST_STEP
    if not (reach <= at.x < WIDTH - reach and reach <= at.y < HEIGHT - reach):
        return False
    left, top, right, bottom = at.x - reach, at.y - reach, at.x + reach, at.y + reach
    return not at.alive or is_all_set(graph.walkable, left, top, right, bottom)


@inner
def _fit_delay(prediction: KernelRecord, scale: int, tick: int) -> None:
    steps, errors = prediction.steps, prediction.errors
    now, before = steps[tick % _KEPT], steps[(tick - _SPAN) % _KEPT]
    moved_x, moved_y, best = (now.x - before.x) * scale, (now.y - before.y) * scale, 0
    for delay in range(_LONGEST_DELAY + 1):
        end, start = steps[(tick - delay) % _KEPT], steps[(tick - delay - _SPAN) % _KEPT]
        off_x = moved_x - (end.covered_x - start.covered_x)
        off_y = moved_y - (end.covered_y - start.covered_y)
        errors[delay] += off_x * off_x + off_y * off_y - (errors[delay] >> _FORGETTING)
        best = delay if errors[delay] < errors[best] else best
    prediction.delay = best


@inner
def follow_motion(seat: KernelRecord, graph: KernelRecord, was_halted: bool) -> None:
    """Takes in a frame of play, and the buttons that were held in answer to the one before."""
    frame, prediction, rules = seat.frame, seat.prediction, seat.rules
    if was_halted:
        prediction.clear_ticks = 0
        for step in prediction.steps:
            step.vel_x = step.vel_y = step.covered_x = step.covered_y = 0
    step, last = prediction.steps[frame.tick % _KEPT], prediction.steps[(frame.tick - 1) % _KEPT]
    step.keys, step.x, step.y = seat.order.held, frame.x, frame.y
    if not was_halted:
        steer_x, steer_y = steering(step.keys)
        step.vel_x = accelerate(rules, last.vel_x, steer_x)
        step.vel_y = accelerate(rules, last.vel_y, steer_y)
        step.covered_x, step.covered_y = last.covered_x + step.vel_x, last.covered_y + step.vel_y
    if (step.vel_x, step.vel_y) != (last.vel_x, last.vel_y):
        prediction.changed_at = frame.tick
    prediction.clear_ticks = prediction.clear_ticks + 1 if _is_clear_of_walls(graph, frame) else 0
    # At a steady velocity every delay fits alike.
    if prediction.clear_ticks > _SPAN and frame.tick - prediction.changed_at <= _LONGEST_DELAY:
        _fit_delay(prediction, rules.motion_scale, frame.tick)


@inner
def predicted(seat: KernelRecord, board: Board) -> KernelRecord:
    """The seat's player, once the buttons that are on their way have acted."""
    frame, prediction = seat.frame, seat.prediction
    player, acted = prediction.player, prediction.steps[(frame.tick - prediction.delay) % _KEPT]
    player.x, player.y, player.alive = frame.x, frame.y, frame.alive
    player.vel_x, player.vel_y, player.carry_x, player.carry_y = acted.vel_x, acted.vel_y, 0, 0
    for tick in range(frame.tick - prediction.delay + 1, frame.tick + 1):
        move(seat.rules, board, player, prediction.steps[tick % _KEPT].keys)
    return player
