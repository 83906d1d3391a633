"""The layout of a game in memory. A whole game is one record, so a snapshot is a copy."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy records have no static types; these names say which layout a function expects.
GameState = Any
PlayerState = Any
Board = Any
KernelRecord = Any
Array = NDArray[Any]

WIDTH, HEIGHT = 1235, 659
TICKS_PER_SECOND = 24
MAX_PLAYERS = 16
MAX_TASKS = 128
MAX_VENTS = 64
MAX_ROOMS = 127
MAX_BODIES = 64
MAX_ACCOUNTS = 64
MAX_TICK_EVENTS = 256
VENT_COOLDOWN_TICKS = 30
TIMER_COLUMNS = 124  # the width of the vote's timer on screen

CREW, IMPOSTER = 0, 1
NOBODY = -1
NOT_CAST, SKIP = -1, -2

UP, DOWN, LEFT, RIGHT, KEY_A, KEY_B = 0x01, 0x02, 0x04, 0x08, 0x20, 0x40

LOBBY, PLAYING, VOTING, VOTE_RESULT, GAME_OVER, ROLE_REVEAL, GAME_INFO, MEETING_CALL = range(8)
PHASE_NAMES = (
    "Lobby",
    "Playing",
    "Voting",
    "VoteResult",
    "GameOver",
    "RoleReveal",
    "GameInfo",
    "MeetingCall",
)
ROLE_NAMES = ("crew", "imposter")


class EventKind(IntEnum):
    """What an event is. The comment says what its `value` and `target` hold."""

    PHASE = 0  # the new phase
    JOIN = 1  # the account
    LEAVE = 2
    DISCONNECT = 3
    RECONNECT = 4
    ROLE_DEALT = 5  # the role
    KILL = 6  # target: the victim
    VENT = 7  # the vent entered; the target position is the exit
    TASK_STARTED = 8  # the task
    TASK_COMPLETED = 9  # the task
    MEETING_CALLED = 10  # target: the body, or nobody for the button
    VOTING_OPENED = 11  # likewise
    VOTE = 12  # target: the choice, or nobody for a skip
    BALLOT = 13  # a `Ballot`; target: the choice
    TALLY = 14  # target: who has the most votes, or nobody
    EJECTION = 15
    CHAT = 16  # the line's place among the replay's chat records
    CHAT_REJECTED = 17  # likewise
    IDLE_PENALTY = 18
    WIN = 19
    TIMED_OUT = 20  # the change in reward
    ROOM_LEFT = 21  # the room
    ROOM_ENTERED = 22  # the room


class Ballot(IntEnum):
    """How a living player's vote stood at the tally."""

    PLAYER = 0
    SKIP = 1
    MISSED = 2  # not cast in time, and penalised
    UNCAST = 3  # not cast, with no penalty
    VOID = 4  # cast for a player who then left


def layout(scalars: str, *others: tuple[Any, ...]) -> np.dtype[Any]:
    """A record of named 64-bit integers, followed by any other fields."""
    return np.dtype([*((name, np.int64) for name in scalars.split()), *others], align=True)


def snapshot_of(records: Array) -> Array:
    """A copy. NumPy copies a record field by field, which is far slower than copying its bytes."""
    return records.view(np.uint8).copy().view(records.dtype)


def pixel_counts(mask: Array) -> tuple[Array]:
    """Returns the `PIXEL_COUNTS` of a mask of the map."""
    return (np.pad(mask != 0, (1, 0)).cumsum(0, np.uint16).cumsum(1, np.uint16),)


# A summed-area table: how many pixels of a mask are set above and left of each, modulo 2**16.
PIXEL_COUNTS = layout("", ("sums", np.uint16, (HEIGHT + 1, WIDTH + 1)))
RECT = layout("x y w h")
VENT = layout("x y exit")
BOARD = layout(
    "home_x home_y task_count vent_count",
    ("button", RECT),
    ("tasks", RECT, MAX_TASKS),
    ("vents", VENT, MAX_VENTS),
    ("anchors", np.int64, (MAX_TASKS, 2)),
    ("steps_from_start", np.int64, MAX_TASKS),
    ("deck", np.int64, MAX_TASKS),
    ("walk", np.uint8, (HEIGHT, WIDTH)),
    ("wall", np.uint8, (HEIGHT, WIDTH)),
    ("room", np.int8, (HEIGHT, WIDTH)),
    ("transparent", PIXEL_COUNTS),  # of the pixels that are not wall
)

SETTINGS = (
    "motion_scale accel max_speed friction_num friction_den stop_threshold "
    "kill_range report_range vent_range kill_cooldown_ticks button_resets_kill_cooldowns "
    "task_complete_ticks tasks_per_player button_calls min_players imposter_count "
    "auto_imposter_count start_wait_ticks game_info_ticks role_reveal_ticks vote_timer_ticks "
    "vote_result_ticks message_cooldown_ticks game_over_ticks max_ticks connect_timeout_ticks "
    "disconnect_timeout_ticks closed_roster"
)
SLOT = layout("role colour account reserved")
RULES = layout(f"{SETTINGS} time_limit_is_draw slot_count", ("slots", SLOT, MAX_PLAYERS))

PLAYER = layout(
    "x y home_x home_y vel_x vel_y carry_x carry_y last_move_tick facing_left role alive "
    "connected disconnect_tick kill_cooldown slot colour task_progress active_task tasks_done "
    "vent_cooldown button_uses last_chat_tick account room assigned_count",
    ("assigned", np.uint8, MAX_TASKS),
)
BODY = layout("x y colour slot killer_slot kill_tick")
ACCOUNT = layout(
    "slot role won reward tasks kills vote_players vote_skip vote_timeout "
    "connect_timeout disconnect_timeout"
)
EVENT = layout("tick play_tick kind slot alive x y target target_x target_y value")

GAME = layout(
    # Hashed.
    "tick phase winner game_over_timer reveal_timer play_start_tick lobby_timer draw was_reset "
    "next_slot player_count body_count vote_count result_timer vote_timer ejected "
    # Not hashed. `clock` counts finished ticks and, unlike `tick`, never restarts.
    "clock next_action info_timer play_ticks call_timer grace_timer caller event_count",
    ("generator", np.uint64, 2),
    ("rules", RULES),
    ("players", PLAYER, MAX_PLAYERS),
    ("bodies", BODY, MAX_BODIES),
    ("reported", BODY),
    ("votes", np.int64, MAX_PLAYERS),
    ("cursors", np.int64, MAX_PLAYERS),
    ("done", np.int64, MAX_TASKS),  # per task, one bit per player index
    ("accounts", ACCOUNT, MAX_ACCOUNTS),
    ("keys", np.uint8, 256),  # a replay may hold keys for any index that fits in a byte
    ("fresh", np.uint8, MAX_PLAYERS),
    ("events", EVENT, MAX_TICK_EVENTS),
)
