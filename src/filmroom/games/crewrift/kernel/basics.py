"""Arithmetic, geometry and the event log, as the rest of the kernel needs them."""

from filmroom.games.crewrift.kernel.jit import inner, unsigned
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

_FRACTION_BITS = 32


@inner
def div(dividend: int, divisor: int) -> int:
    """Division that rounds toward zero, as the game's does. The divisor is positive."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


@inner
def sign(value: int) -> int:
    return (value > 0) - (value < 0)


@inner
def slope(offset: int, steps: int) -> tuple[int, int]:
    """How a line that covers `offset` pixels in so many steps moves, in a form for `part_of`."""
    start = (1 << _FRACTION_BITS) - 1 if offset < 0 else 0  # so that it rounds toward zero
    return start, sign(offset) * ((abs(offset) << _FRACTION_BITS) // max(steps, 1) + 1)


@inner
def part_of(line: tuple[int, int], step: int) -> int:
    """Exactly `div(offset * step, steps)`, without a division, for up to 65,535 steps."""
    return (line[0] + line[1] * step) >> _FRACTION_BITS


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
def is_all_set(counts: KernelRecord, x: int, y: int, to_x: int, to_y: int) -> bool:
    """Whether a mask is set all over the rectangle with these corners. False if that is huge."""
    left, right = unsigned(min(x, to_x)), unsigned(max(x, to_x) + 1)
    top, bottom = unsigned(min(y, to_y)), unsigned(max(y, to_y) + 1)
    sums = counts.sums
    count = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
    return bool(unsigned(count & 0xFFFF) == (right - left) * (bottom - top))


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
def set_target(event: KernelRecord, target: KernelRecord) -> None:
    """Makes a player or a body the target of an event."""
    event.target, event.target_x, event.target_y = target.slot, target.x, target.y
