"""Arithmetic, geometry and the event log, as the rest of the kernel needs them."""

from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.state import (
    HEIGHT,
    MAX_TICK_EVENTS,
    NOBODY,
    WIDTH,
    Board,
    EventKind,
    GameState,
    KernelRecord,
)


@inner
def div(dividend: int, divisor: int) -> int:
    """Division that rounds toward zero, as the game's does. The divisor is positive."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


@inner
def sign(value: int) -> int:
    return (value > 0) - (value < 0)


@inner
def squared_gap(one: KernelRecord, other: KernelRecord) -> int:
    return int((one.x - other.x) * (one.x - other.x) + (one.y - other.y) * (one.y - other.y))


@inner
def within(one: KernelRecord, other: KernelRecord, reach: int) -> bool:
    return squared_gap(one, other) <= reach * reach


@inner
def contains(rect: KernelRecord, point: KernelRecord) -> bool:
    return bool(rect.x <= point.x < rect.x + rect.w and rect.y <= point.y < rect.y + rect.h)


@inner
def walkable(board: Board, x: int, y: int) -> bool:
    return 0 <= x < WIDTH and 0 <= y < HEIGHT and bool(board.walk[y, x])


@inner
def log(game: GameState, kind: EventKind, index: int) -> KernelRecord:
    """Logs an event about the player at `index`, or nobody, and returns it to be filled in.

    No tick fills the buffer. Where nobody empties it, its last place is written over.
    """
    event = game.events[game.event_count]
    game.event_count = min(game.event_count + 1, MAX_TICK_EVENTS - 1)
    event.tick = game.clock + 1
    event.play_tick = game.play_ticks
    event.kind = kind.value
    event.slot = event.alive = event.x = event.y = NOBODY
    event.target = event.target_x = event.target_y = event.value = NOBODY
    if 0 <= index < game.player_count:
        player = game.players[index]
        event.slot, event.alive, event.x, event.y = player.slot, player.alive, player.x, player.y
    return event


@inner
def aim(event: KernelRecord, target: KernelRecord) -> None:
    """Makes a player or a body the target of an event."""
    event.target, event.target_x, event.target_y = target.slot, target.x, target.y
