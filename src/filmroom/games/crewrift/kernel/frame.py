"""What one frame tells a seat. The engine fills it from the game, and a client from the wire.

Perception and the autopilot read nothing else, so a policy knows the same in both places.
"""

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.sight import sees_player, sees_spot
from filmroom.games.crewrift.kernel.state import (
    IMPOSTER,
    MAX_PLAYERS,
    MAX_TASKS,
    NOBODY,
    NOT_CAST,
    SKIP,
    Array,
    Board,
    GameState,
    KernelRecord,
    PlayerState,
    layout,
)

TASKS_A_WORD = 32
TASK_WORDS = MAX_TASKS // TASKS_A_WORD
_BOB = (0, 0, -1, -1, -1, 0, 0, 1, 1, 1)
_BUBBLE_SIZE = 12

_SHOWN = layout("x y body_x body_y body_number")
FRAME = layout(
    "tick phase slot "
    # In play. The last four hold a bit for each slot, and `facing_left` has the seat's own.
    "x y alive is_imposter kill_percent task_percent team_tasks_left has_arrows "
    "players ghosts bodies facing_left "
    # Never shown, but a seat can count them.
    "kill_cooldown vent_cooldown button_uses "
    # Of the latest meeting: whether the seat had its turn on the tick of the call.
    "was_report had_last_turn "
    # In a vote. `cursor` is a slot or SKIP, and `choices` has them all in the cursor's order.
    "cursor has_voted votes_cast everyone_voted choice_count",
    ("tasks", np.int64, TASK_WORDS),  # a bit for each that has a bubble or an arrow
    ("others", _SHOWN, MAX_PLAYERS),
    ("choices", np.int64, MAX_PLAYERS + 1),
)


@inner
def has_task(words: Array, task: int) -> bool:
    return bool(words[task // TASKS_A_WORD] >> task % TASKS_A_WORD & 1)


@inner
def bubble_bob(tick: int) -> int:
    """How far below its resting place a task's bubble is drawn."""
    return _BOB[tick // 3 % len(_BOB)]


@inner
def bubble_corner(area: KernelRecord, viewer: KernelRecord, bob: int) -> tuple[int, int]:
    """Where a task's bubble is, in pixels of the viewer's screen."""
    return area.x + area.w // 2 - 6 - viewer.x + 64, area.y - 14 + bob - viewer.y + 64


@inner
def is_bubble_on_screen(corner: tuple[int, int]) -> bool:
    return -_BUBBLE_SIZE < corner[0] < 128 and -_BUBBLE_SIZE < corner[1] < 128


@inner
def percent_of(done: int, total: int) -> int:
    """The number on a progress bar."""
    return max(min(done * 100 // max(total, 1), 100), 0)


@inner
def _fill_tasks(
    game: GameState, board: Board, index: int, shows_arrows: bool, frame: KernelRecord
) -> None:
    me = game.players[index]
    frame.has_arrows = frame.task_percent = 0
    for word in range(TASK_WORDS):
        frame.tasks[word] = 0
    for place in range(me.assigned_count):
        task = np.int64(me.assigned[place])
        if game.done[task] >> index & 1:
            continue
        is_active = task == me.active_task
        corner = bubble_corner(board.tasks[task], me, 0 if is_active else bubble_bob(game.tick))
        on_screen = is_bubble_on_screen(corner)
        if on_screen or shows_arrows:
            frame.tasks[task // TASKS_A_WORD] |= 1 << task % TASKS_A_WORD
            frame.has_arrows |= not on_screen
        if on_screen and is_active:
            frame.task_percent = percent_of(me.task_progress, game.rules.task_complete_ticks)


@inner
def _fill_people(game: GameState, board: Board, me: PlayerState, frame: KernelRecord) -> None:
    players = ghosts = bodies = left = 0
    for place in range(game.body_count):
        body = game.bodies[place]
        if sees_spot(board, me, body.x, body.y):
            bodies |= 1 << body.slot
            shown = frame.others[body.slot]
            shown.body_x, shown.body_y, shown.body_number = body.x, body.y, place + 1
    for index in range(game.player_count):
        player = game.players[index]
        bit = 1 << player.slot
        if player.slot != me.slot:
            if (me.alive and not player.alive) or not sees_player(board, me, player):
                continue
            players |= bit * player.alive
            ghosts |= bit * (1 - player.alive)
        left |= bit * player.facing_left
        frame.others[player.slot].x, frame.others[player.slot].y = player.x, player.y
    frame.players, frame.ghosts, frame.bodies, frame.facing_left = players, ghosts, bodies, left


@inner
def fill_play(
    game: GameState, board: Board, index: int, shows_arrows: bool, frame: KernelRecord
) -> None:
    """Fills in a frame of play, but for the team's tasks and the cooldowns."""
    me, cooldown = game.players[index], max(game.rules.kill_cooldown_ticks, 1)
    frame.x, frame.y, frame.alive, frame.button_uses = me.x, me.y, me.alive, me.button_uses
    frame.is_imposter = me.role == IMPOSTER
    if me.alive and frame.is_imposter:
        frame.kill_percent = percent_of(cooldown - me.kill_cooldown, cooldown)
    frame.was_report, frame.had_last_turn = game.reported.slot != NOBODY, index <= game.caller
    _fill_tasks(game, board, index, shows_arrows, frame)
    _fill_people(game, board, me, frame)


@inner
def fill_vote(game: GameState, index: int, frame: KernelRecord) -> None:
    cursor, count, cast = game.cursors[index], 0, 0
    frame.alive, frame.has_voted = game.players[index].alive, game.votes[index] != NOT_CAST
    frame.cursor = SKIP if cursor >= game.player_count else game.players[cursor].slot
    for voter in range(game.player_count):
        cast += game.votes[voter] != NOT_CAST
        if game.players[voter].alive:
            frame.choices[count] = game.players[voter].slot
            count += 1
    frame.choices[count], frame.choice_count = SKIP, count + 1
    frame.votes_cast, frame.everyone_voted = cast, game.grace_timer > 0
