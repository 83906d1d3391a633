"""The queue that delays a seat's button presses before the game gets them."""

import numpy as np

from filmroom.games.crewrift.kernel.actions import INPUT
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.state import GameState, KernelRecord, layout
from filmroom.games.crewrift.kernel.tick import press

DELAY_PERIOD = 4096  # the ticks after which a seat's delays repeat
MOST_PRESSES_A_TICK = 3
_TICKS_AHEAD = 64  # above the longest delay

# All that acts on one tick: each button that went down, and those held in the end.
_CHANGE = layout("is_waiting fresh keys")
# `held` is what the seat last sent. `delays` is by the tick on which an input is sent.
INPUT_QUEUE = layout(
    "held last_due",
    ("changes", _CHANGE, _TICKS_AHEAD),
    ("delays", np.uint8, DELAY_PERIOD),
)


@inner
def next_due(queue: KernelRecord, clock: int) -> int:
    """The tick after which an input that is sent now acts. Inputs keep their order."""
    queue.last_due = max(queue.last_due, clock + queue.delays[clock % DELAY_PERIOD])
    return int(queue.last_due)


@inner
def send(queue: KernelRecord, clock: int, keys: int) -> None:
    if keys != queue.held:
        change = queue.changes[next_due(queue, clock) % _TICKS_AHEAD]
        change.is_waiting, change.keys = 1, keys
        change.fresh |= keys & ~queue.held
        queue.held = keys


@inner
def _press(game: GameState, index: int, keys: int, log: KernelRecord) -> None:
    if keys != game.keys[index]:
        press(game, index, keys)
        action = log.inputs[log.input_count]
        action.tick, action.kind, action.index, action.value = game.clock, INPUT, index, keys
        log.input_count += 1


@inner
def deliver(game: GameState, index: int, queue: KernelRecord, log: KernelRecord) -> None:
    """Presses and logs the buttons that are due, so that a tap within one tick still counts."""
    change = queue.changes[game.clock % _TICKS_AHEAD]
    if change.is_waiting:
        if change.fresh != change.keys & ~game.keys[index]:
            _press(game, index, change.keys & ~change.fresh, log)
            _press(game, index, change.keys | change.fresh, log)
        _press(game, index, change.keys, log)
        change.is_waiting = change.fresh = 0
