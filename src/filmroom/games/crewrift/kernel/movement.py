"""Turning held buttons into motion, with sliding along walls."""

from filmroom.games.crewrift.kernel.basics import div, sign, walkable
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.state import (
    DOWN,
    HEIGHT,
    LEFT,
    RIGHT,
    UP,
    WIDTH,
    Board,
    KernelRecord,
    PlayerState,
)

_LONGEST_SLIDE = 3


@inner
def steering(held: int) -> tuple[int, int]:
    return (held & RIGHT != 0) - (held & LEFT != 0), (held & DOWN != 0) - (held & UP != 0)


@inner
def accelerate(rules: KernelRecord, velocity: int, steer: int) -> int:
    if steer == 0:
        velocity = div(velocity * rules.friction_num, rules.friction_den)
        return 0 if abs(velocity) < rules.stop_threshold else velocity
    velocity += steer * rules.accel
    return int(-rules.max_speed if velocity < -rules.max_speed else min(velocity, rules.max_speed))


@inner
def _slide(board: Board, player: PlayerState, dx: int, dy: int, reach: int, favoured: int) -> bool:
    """Steps forward by (dx, dy) around an edge, if one is within `reach` pixels sideways."""
    side_x, side_y = abs(dy), abs(dx)
    for size in range(1, reach + 1):
        for side in (favoured, -favoured):
            x, y, clear = player.x, player.y, True
            for _ in range(size):
                x, y = x + side * side_x, y + side * side_y
                clear = clear and walkable(board, x, y)
            if clear and walkable(board, x + dx, y + dy):
                player.x, player.y = x + dx, y + dy
                return True
    return False


@inner
def _walk_axis(
    board: Board, player: PlayerState, scale: int, along_x: bool, cross_steer: int
) -> int:
    """Spends one axis's velocity on whole pixels, and returns the carry that is left."""
    velocity = player.vel_x if along_x else player.vel_y
    carry: int = velocity + (player.carry_x if along_x else player.carry_y)
    while abs(carry) >= scale:
        forward = sign(carry)
        dx, dy = (forward, 0) if along_x else (0, forward)
        if walkable(board, player.x + dx, player.y + dy):
            player.x += dx
            player.y += dy
        else:
            pace = max(abs(carry) // scale, (abs(velocity) + scale - 1) // scale)
            favoured = cross_steer or sign(player.vel_y if along_x else player.vel_x) or -1
            if not _slide(board, player, dx, dy, min(pace, _LONGEST_SLIDE), favoured):
                return 0
        carry -= forward * scale
    return carry


@inner
def _drift_axis(at: int, velocity: int, carry: int, scale: int, size: int) -> tuple[int, int, int]:
    """A ghost's new position, velocity and carry on one axis. Only the map's edge stops it."""
    pixels = div(carry + velocity, scale)
    at += pixels
    if at < 0:
        return 0, max(velocity, 0), 0
    if at >= size:
        return size - 1, min(velocity, 0), 0
    return at, velocity, carry + velocity - pixels * scale


@inner
def move(rules: KernelRecord, board: Board, p: PlayerState, held: int) -> None:
    steer_x, steer_y = steering(held)
    p.vel_x = accelerate(rules, p.vel_x, steer_x)
    p.vel_y = accelerate(rules, p.vel_y, steer_y)
    if steer_x != 0:
        p.facing_left = steer_x < 0
    scale = rules.motion_scale
    if p.alive:
        p.carry_x = _walk_axis(board, p, scale, True, steer_y)
        p.carry_y = _walk_axis(board, p, scale, False, steer_x)
    else:
        p.x, p.vel_x, p.carry_x = _drift_axis(p.x, p.vel_x, p.carry_x, scale, WIDTH)
        p.y, p.vel_y, p.carry_y = _drift_axis(p.y, p.vel_y, p.carry_y, scale, HEIGHT)
