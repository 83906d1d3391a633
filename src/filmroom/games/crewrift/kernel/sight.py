"""Who can see what: the 128-pixel window, and sight lines through the wall mask."""

from filmroom.games.crewrift.kernel.basics import sign
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.state import Board, KernelRecord, PlayerState


@inner
def _clear_line(board: Board, viewer: PlayerState, dx: int, dy: int) -> bool:
    """Both ends lie inside the map. Error terms stand in for the game's two divisions a pixel."""
    steps = max(abs(dx), abs(dy))
    x, y, owed_x, owed_y = viewer.x, viewer.y, 0, 0
    for _ in range(steps):
        owed_x += abs(dx)
        owed_y += abs(dy)
        if owed_x >= steps:
            owed_x -= steps
            x += sign(dx)
        if owed_y >= steps:
            owed_y -= steps
            y += sign(dy)
        if board.wall[y, x]:
            return False
    return True


@inner
def sees_spot(board: Board, viewer: PlayerState, x: int, y: int) -> bool:
    """Whether a pixel of the map, and so a body on it, is shown to the viewer."""
    dx, dy = x - viewer.x, y - viewer.y
    if not (-64 <= dx <= 63 and -64 <= dy <= 63):
        return False
    return not viewer.alive or _clear_line(board, viewer, dx, dy)


@inner
def sees_player(board: Board, viewer: PlayerState, target: KernelRecord) -> bool:
    """Whether a living player is shown. Any part of its sprite counts, which widens the window."""
    dx, dy = target.x - viewer.x, target.y - viewer.y
    if not (-72 <= dx <= 72 and -68 <= dy <= 76):
        return False
    return not viewer.alive or _clear_line(
        board, viewer, max(-64, min(dx, 63)), max(-64, min(dy, 63))
    )
