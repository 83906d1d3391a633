"""A frame during play: the world around one player, and its gauges."""

import numpy as np

from filmroom.games.crewrift.kernel.frame import (
    bubble_bob,
    bubble_corner,
    is_bubble_on_screen,
    percent_of,
)
from filmroom.games.crewrift.kernel.jit import inner_once
from filmroom.games.crewrift.kernel.sight import sees_player, sees_spot
from filmroom.games.crewrift.kernel.state import CREW, Board, GameState, KernelRecord, PlayerState
from filmroom.games.crewrift.kernel.text import ROW_HEIGHT
from filmroom.games.crewrift.sprite import ids
from filmroom.games.crewrift.sprite.labels import (
    LabelText,
    add_text,
    label_width,
    set_label,
)
from filmroom.games.crewrift.sprite.shadow import Shading, define_shadow
from filmroom.games.crewrift.sprite.writer import body_of, define, icon_of, place

_CENTRE, _LAST = ids.SCREEN_SIZE // 2, ids.SCREEN_SIZE - 1
_BAR_WIDTH = 14


@inner_once
def _add_shadow(stream: KernelRecord, shading: Shading, me: PlayerState) -> None:
    if not (stream.has_shadow and stream.shadow_x == me.x and stream.shadow_y == me.y):
        set_label(stream, LabelText.SHADOW, 0)
        define_shadow(stream, shading, me.x, me.y)
        stream.shadow_x, stream.shadow_y = me.x, me.y
    place(stream, ids.SHADOW_OBJECT, 0, 0, -32767, ids.SHADOW)


@inner_once
def _add_people(stream: KernelRecord, game: GameState, board: Board, me: PlayerState) -> None:
    left, top = me.x - _CENTRE + 9, me.y - _CENTRE + 13  # a sprite's corner is (9, 13) off its feet
    for at in range(game.body_count):
        body = game.bodies[at]
        if sees_spot(board, me, body.x, body.y):
            sprite = body_of(stream, body.colour, body.slot)
            place(stream, ids.BODY_OBJECTS + at, body.x - left, body.y - top, body.y, sprite)
    for index in range(game.player_count):
        other = game.players[index]
        if (me.alive and not other.alive) or not sees_player(board, me, other):
            continue
        sprite = icon_of(stream, other.colour, other.slot)
        if not other.alive:
            sprite = ids.GHOSTS + 2 * stream.colour_rows[other.colour]
        x, y = other.x - left, other.y - top
        place(stream, ids.PLAYER_OBJECTS + other.slot, x, y, other.y, sprite + other.facing_left)
        if stream.shows_names:
            set_label(stream, LabelText.NAME, 0)
            start, name = stream.label_size, ids.NAMES + other.slot
            add_text(stream, stream.names[other.account])
            width = label_width(stream, start, stream.label_size)
            define(stream, name, width, ROW_HEIGHT, False)
            place(stream, name, x + int((18 - width) / 2), y - 8, 30002, name)


@inner_once
def _define_bar(stream: KernelRecord, sprite: int, done: int, total: int) -> None:
    set_label(stream, LabelText.PROGRESS, percent_of(done, total))
    define(stream, sprite, _BAR_WIDTH, 1, True)


@inner_once
def _on_edge(along: int, across: int) -> tuple[int, int]:
    """Where a ray from the centre leaves the screen, on its longer axis and on the other."""
    edge = _LAST if along > 0 else 0
    return edge, int(min(max(_CENTRE + across * (edge - _CENTRE) / along, 0), _LAST))


@inner_once
def _add_tasks(
    stream: KernelRecord, game: GameState, board: Board, index: int, as_arrows: bool
) -> None:
    """Each unfinished task has a bubble if that is on screen, and otherwise an arrow."""
    me = game.players[index]
    for at in range(me.assigned_count):
        task = np.int64(me.assigned[at])
        is_active = me.active_task == task
        x, y = bubble_corner(board.tasks[task], me, 0 if is_active else bubble_bob(game.tick))
        on_screen = is_bubble_on_screen((x, y))
        if game.done[task] >> index & 1 or on_screen == as_arrows:
            continue
        if on_screen:
            place(stream, ids.BUBBLE_OBJECTS + int(task), x, y, 30000, ids.TASK_BUBBLE)
            if is_active and me.task_progress > 0:
                _define_bar(stream, ids.TASK_BAR, me.task_progress, game.rules.task_complete_ticks)
                place(stream, ids.TASK_BAR_OBJECT, x - 1, y + 13, 30001, ids.TASK_BAR)
            continue
        dx, dy = x + 6 - _CENTRE, y + 6 - _CENTRE
        if abs(dx) > abs(dy):
            x, y = _on_edge(dx, dy)
        else:
            y, x = _on_edge(dy, dx)
        place(stream, ids.ARROW_OBJECTS + int(task), x, y, 30000, ids.TASK_ARROW)


@inner_once
def _add_gauges(stream: KernelRecord, game: GameState, me: PlayerState) -> None:
    if not me.alive:
        place(stream, ids.ROLE_OBJECT, 1, 115, 30002, ids.GHOST_ICON)
    elif me.role != CREW:
        icon = ids.KILL_COOLING if me.kill_cooldown > 0 else ids.KILL_READY
        place(stream, ids.ROLE_OBJECT, 1, 115, 30002, icon)
        total = max(game.rules.kill_cooldown_ticks, 1)
        _define_bar(stream, ids.KILL_BAR, total - me.kill_cooldown, total)
        place(stream, ids.KILL_BAR_OBJECT, 14, 121, 30003, ids.KILL_BAR)
    left = 0
    for index in range(game.player_count):
        left += game.players[index].assigned_count - game.players[index].tasks_done
    set_label(stream, LabelText.TASKS_LEFT, left)
    width = label_width(stream, len("task counter "), stream.label_size)
    define(stream, ids.TASK_COUNTER, width, ROW_HEIGHT, False)
    place(stream, ids.COUNTER_OBJECT, ids.SCREEN_SIZE - width, 0, 30003, ids.TASK_COUNTER)


@inner_once
def add_world(
    stream: KernelRecord, game: GameState, board: Board, shading: Shading, index: int
) -> None:
    me = game.players[index]
    place(stream, ids.MAP, _CENTRE - me.x, _CENTRE - me.y, -32768, ids.MAP)
    if me.alive:
        _add_shadow(stream, shading, me)
    stream.has_shadow = me.alive
    _add_people(stream, game, board, me)
    _add_tasks(stream, game, board, index, False)
    if stream.shows_arrows:
        _add_tasks(stream, game, board, index, True)
    _add_gauges(stream, game, me)
