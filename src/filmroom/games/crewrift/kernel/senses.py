"""What a seat has perceived, from one frame of play after another."""

import numpy as np

from filmroom.games.crewrift.kernel.basics import walkable, within
from filmroom.games.crewrift.kernel.frame import (
    TASK_WORDS,
    TASKS_A_WORD,
    bubble_corner,
    has_task,
    is_bubble_on_screen,
)
from filmroom.games.crewrift.kernel.jit import inner, inner_once
from filmroom.games.crewrift.kernel.sight import is_in_window, is_unshaded, sees_spot
from filmroom.games.crewrift.kernel.state import MAX_PLAYERS, Array, Board, KernelRecord, layout

# Why a policy is asked.
ROUTINE, IDLE, PLAYER_SEEN, BODY_SEEN, VENT_SEEN, TASK_SEEN, KILL_READY, DIED, VOTE_SEEN = (
    1 << bit for bit in range(9)
)
PATH_TICKS = 128
LONGEST_STEP = 4

OTHER = layout("x y tick still_ticks ticks_in_view body_x body_y")
_DETAILS = layout(
    "task_percent ghosts facing_left ever_shown",  # the last three hold a bit per slot
    ("tasks", np.int64, TASK_WORDS),
    ("finished_tasks", np.int64, TASK_WORDS),
    ("body_numbers", np.uint8, MAX_PLAYERS),
    # By tick and slot: 0 for a player out of view, or else its `place`.
    ("paths", np.int32, (PATH_TICKS, MAX_PLAYERS)),
)
SENSES = layout(
    "reasons x y alive kill_cooldown vent_cooldown button_uses tasks_done team_tasks_left "
    "players bodies vent_users bodies_known",  # the last four hold a bit per slot
    ("others", OTHER, MAX_PLAYERS),
    ("details", _DETAILS),
)

_FORGOTTEN_AFTER_TICKS = 48


@inner
def _place(x: int, y: int) -> int:
    return 1 << 30 | y << 16 | x


@inner_once
def point_of(place: int) -> tuple[int, int]:
    return place & 0xFFFF, place >> 16 & 0xFFF


@inner
def _is_lit(seat: KernelRecord, board: Board, shadow: Array, x: int, y: int) -> bool:
    """Whether a pixel of floor is seen. A client knows the shadow, and the engine the walls."""
    me = seat.frame
    if len(shadow):
        dx, dy = x - me.x, y - me.y
        return is_in_window(dx, dy) and not shadow[dy + 64][dx + 64]
    return sees_spot(board, me, x, y) if seat.is_privileged else is_unshaded(board, me, x, y)


@inner
def _in_plain_view_of_vent(
    seat: KernelRecord, board: Board, shadow: Array, spot: KernelRecord
) -> bool:
    """Whether a spot is at a vent, and the viewer would see anyone walk onto or off it."""
    at_vent = False
    for vent in range(board.vent_count):
        at_vent = at_vent or within(spot, board.vents[vent], seat.rules.vent_range + LONGEST_STEP)
    if not at_vent:
        return False
    margin = 2 * LONGEST_STEP  # the viewer moves too
    for x in (spot.x - margin, spot.x, spot.x + margin):
        for y in (spot.y - margin, spot.y, spot.y + margin):
            if walkable(board, x, y) and not _is_lit(seat, board, shadow, x, y):
                return False
    return True


@inner
def _notice_bodies(frame: KernelRecord, senses: KernelRecord) -> None:
    senses.bodies = frame.bodies
    for slot in range(MAX_PLAYERS if frame.bodies else 0):
        if frame.bodies >> slot & 1:
            other, shown = senses.others[slot], frame.others[slot]
            other.body_x, other.body_y = shown.body_x, shown.body_y
            senses.details.body_numbers[slot] = shown.body_number
    if senses.bodies & ~senses.bodies_known:
        senses.bodies_known |= senses.bodies
        senses.reasons |= BODY_SEEN


@inner
def _notice_players(seat: KernelRecord, board: Board, shadow: Array, steady: bool) -> None:
    frame, senses = seat.frame, seat.senses
    before, senses.players = senses.players, frame.players
    slot, remaining = 0, before | frame.players
    while remaining >> slot:
        other, shown, bit = senses.others[slot], frame.others[slot], 1 << slot
        if frame.players & bit:
            stood = before & bit != 0 and (shown.x, shown.y) == (other.x, other.y)
            if frame.tick - other.tick > _FORGOTTEN_AFTER_TICKS and frame.alive:
                senses.reasons |= PLAYER_SEEN
            other.still_ticks = other.still_ticks + 1 if stood else 0
            other.x, other.y, other.tick = shown.x, shown.y, frame.tick
            other.ticks_in_view += 1
        changed = (before ^ frame.players) & ~senses.bodies & bit
        if changed and steady and _in_plain_view_of_vent(seat, board, shadow, other):
            senses.vent_users |= bit
            senses.reasons |= VENT_SEEN
        slot += 1


@inner
def _extend_paths(frame: KernelRecord, details: KernelRecord, looked_before: bool) -> None:
    paths, shown = details.paths, frame.players | frame.ghosts | 1 << frame.slot
    for row in range(0 if looked_before else PATH_TICKS):
        for slot in range(MAX_PLAYERS):
            paths[row, slot] = 0
    row = frame.tick % PATH_TICKS
    for slot in range(MAX_PLAYERS):
        other = frame.others[slot]
        paths[row, slot] = _place(other.x, other.y) if shown >> slot & 1 else 0
    details.ghosts, details.facing_left = frame.ghosts, frame.facing_left
    details.ever_shown |= shown


@inner
def _notice_tasks(seat: KernelRecord, board: Board) -> int:
    """Returns how many were finished. Without arrows, a task is known once its bubble shows."""
    frame, details, finished = seat.frame, seat.senses.details, 0
    seat.has_seen_arrows |= frame.has_arrows
    details.task_percent = frame.task_percent
    for word in range(TASK_WORDS):
        details.tasks[word] |= frame.tasks[word]
        if details.tasks[word] == frame.tasks[word]:
            continue
        for task in range(word * TASKS_A_WORD, (word + 1) * TASKS_A_WORD):
            if not has_task(details.tasks, task) or has_task(frame.tasks, task):
                continue
            area = board.tasks[task]
            if seat.has_seen_arrows or (
                is_bubble_on_screen(bubble_corner(area, frame, -1))
                and is_bubble_on_screen(bubble_corner(area, frame, 1))
            ):
                details.tasks[word] ^= 1 << task % TASKS_A_WORD
                details.finished_tasks[word] |= 1 << task % TASKS_A_WORD
                finished += 1
    return finished


@inner
def perceive(seat: KernelRecord, board: Board, shadow: Array) -> None:
    """Brings a seat's senses up to date with its frame of play."""
    frame, senses = seat.frame, seat.senses
    jumped = max(abs(frame.x - senses.x), abs(frame.y - senses.y)) > LONGEST_STEP
    looked_before = senses.others[frame.slot].tick == frame.tick - 1
    senses.others[frame.slot].tick = frame.tick
    if senses.alive and not frame.alive:
        senses.reasons |= DIED
    if frame.is_imposter and senses.kill_cooldown > 0 and frame.kill_cooldown == 0:
        senses.reasons |= KILL_READY

    _notice_bodies(frame, senses)
    _notice_players(seat, board, shadow, frame.alive != 0 and looked_before and not jumped)
    _extend_paths(frame, senses.details, looked_before)
    finished = _notice_tasks(seat, board)
    if frame.team_tasks_left < senses.team_tasks_left and frame.alive and not finished:
        for slot in range(MAX_PLAYERS):
            busy = senses.others[slot].still_ticks >= seat.rules.task_complete_ticks * 3 // 4
            if senses.players >> slot & 1 and busy:
                senses.reasons |= TASK_SEEN

    senses.x, senses.y, senses.alive = frame.x, frame.y, frame.alive
    senses.kill_cooldown, senses.vent_cooldown = frame.kill_cooldown, frame.vent_cooldown
    senses.button_uses = max(senses.button_uses, frame.button_uses)
    senses.tasks_done += finished
    senses.team_tasks_left = frame.team_tasks_left
