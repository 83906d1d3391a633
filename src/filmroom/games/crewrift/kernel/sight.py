"""Who can see what: the 128-pixel window, and sight lines through the wall mask."""

from filmroom.games.crewrift.kernel.basics import is_all_set, part_of, slope
from filmroom.games.crewrift.kernel.jit import inner, inner_once, unsigned
from filmroom.games.crewrift.kernel.state import Board, KernelRecord, PlayerState


@inner
def _clear_line(board: Board, viewer: PlayerState, dx: int, dy: int) -> bool:
    """Whether no wall is on the line from the viewer. Both of its ends must be inside the map."""
    if is_all_set(board.transparent, viewer.x, viewer.y, viewer.x + dx, viewer.y + dy):
        return True
    steps = max(abs(dx), abs(dy))
    slope_x, slope_y = slope(dx, steps), slope(dy, steps)
    for step in range(1, steps + 1):
        x, y = viewer.x + part_of(slope_x, step), viewer.y + part_of(slope_y, step)
        if board.wall[unsigned(y), unsigned(x)]:
            return False
    return True


@inner_once
def is_in_window(dx: int, dy: int) -> bool:
    """Whether the pixel at that offset from a viewer is on its screen."""
    return -64 <= dx <= 63 and -64 <= dy <= 63


@inner
def sees_spot(board: Board, viewer: PlayerState, x: int, y: int) -> bool:
    """Whether a pixel of the map, and so a body on it, is shown to the viewer."""
    dx, dy = x - viewer.x, y - viewer.y
    if not is_in_window(dx, dy):
        return False
    return not viewer.alive or _clear_line(board, viewer, dx, dy)


@inner
def is_unshaded(board: Board, viewer: PlayerState, x: int, y: int) -> bool:
    """Like `sees_spot`, as a player can tell it from the shadow, which leaves out the walls."""
    if board.wall[y, x]:
        return is_in_window(x - viewer.x, y - viewer.y)
    return sees_spot(board, viewer, x, y)


@inner
def sees_player(board: Board, viewer: PlayerState, target: KernelRecord) -> bool:
    """Whether a living player is shown. Any part of its sprite counts, which widens the window."""
    dx, dy = target.x - viewer.x, target.y - viewer.y
    if not (-72 <= dx <= 72 and -68 <= dy <= 76):
        return False
    return not viewer.alive or _clear_line(
        board, viewer, max(-64, min(dx, 63)), max(-64, min(dy, 63))
    )
