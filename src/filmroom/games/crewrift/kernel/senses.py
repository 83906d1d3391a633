"""What each seat has perceived since its policy was last asked.

Everything here could be read off the pictures that a real player gets. No role, kill or vent of
another player is consulted: only positions that the seat can see.
"""

from filmroom.games.crewrift.kernel.basics import walkable, within
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.sight import sees_player, sees_spot
from filmroom.games.crewrift.kernel.state import (
    IMPOSTER,
    MAX_PLAYERS,
    Board,
    GameState,
    KernelRecord,
    PlayerState,
    layout,
)

# Why a policy is asked.
ROUTINE, IDLE, PLAYER_SEEN, BODY_SEEN, VENT_SEEN, TASK_SEEN, KILL_READY, DIED, VOTE_SEEN = (
    1 << bit for bit in range(9)
)

OTHER = layout("x y tick still_ticks ticks_in_view body_x body_y")
SENSES = layout(
    "reasons x y alive kill_cooldown vent_cooldown button_uses tasks_done team_tasks_left "
    "players bodies vent_users bodies_known",  # these four hold a bit per slot
    ("others", OTHER, MAX_PLAYERS),
)

_FORGOTTEN_AFTER_TICKS = 48
_LONGEST_STEP = 4


@inner
def _in_plain_view_of_vent(
    game: GameState, board: Board, viewer: PlayerState, spot: KernelRecord
) -> bool:
    """Whether a spot is at a vent, and the viewer would see anyone walk onto or off it."""
    at_vent = False
    for vent in range(board.vent_count):
        at_vent = at_vent or within(spot, board.vents[vent], game.rules.vent_range + _LONGEST_STEP)
    if not at_vent:
        return False
    margin = 2 * _LONGEST_STEP  # the viewer moves too
    for x in (spot.x - margin, spot.x, spot.x + margin):
        for y in (spot.y - margin, spot.y, spot.y + margin):
            if walkable(board, x, y) and not sees_spot(board, viewer, x, y):
                return False
    return True


@inner
def _notice_bodies(game: GameState, board: Board, me: PlayerState, senses: KernelRecord) -> None:
    senses.bodies = 0
    for place in range(game.body_count):
        body = game.bodies[place]
        if sees_spot(board, me, body.x, body.y):
            senses.bodies |= 1 << body.slot
            senses.others[body.slot].body_x, senses.others[body.slot].body_y = body.x, body.y
    if senses.bodies & ~senses.bodies_known:
        senses.bodies_known |= senses.bodies
        senses.reasons |= BODY_SEEN


@inner
def _notice_players(
    game: GameState, board: Board, me: PlayerState, senses: KernelRecord, steady: bool
) -> None:
    before, senses.players = senses.players, 0
    for index in range(game.player_count):
        player = game.players[index]
        other, bit = senses.others[player.slot], 1 << player.slot
        if player.slot == me.slot:
            continue
        if player.alive and sees_player(board, me, player):
            senses.players |= bit
            stood = before & bit != 0 and (player.x, player.y) == (other.x, other.y)
            if game.clock - other.tick > _FORGOTTEN_AFTER_TICKS and me.alive:
                senses.reasons |= PLAYER_SEEN
            other.still_ticks = other.still_ticks + 1 if stood else 0
            other.x, other.y, other.tick = player.x, player.y, game.clock
            other.ticks_in_view += 1
        changed = (before ^ senses.players) & ~senses.bodies & bit
        if changed and steady and _in_plain_view_of_vent(game, board, me, other):
            senses.vent_users |= bit
            senses.reasons |= VENT_SEEN


@inner
def perceive(
    game: GameState, board: Board, index: int, senses: KernelRecord, tasks_left: int
) -> None:
    """Brings a seat's senses up to date after a tick that ended in play."""
    me = game.players[index]
    jumped = max(abs(me.x - senses.x), abs(me.y - senses.y)) > _LONGEST_STEP
    looked_before = senses.others[me.slot].tick == game.clock - 1
    senses.others[me.slot].tick = game.clock
    if senses.alive and not me.alive:
        senses.reasons |= DIED
    if me.role == IMPOSTER and senses.kill_cooldown > 0 and me.kill_cooldown == 0:
        senses.reasons |= KILL_READY

    _notice_bodies(game, board, me, senses)
    _notice_players(game, board, me, senses, me.alive != 0 and looked_before and not jumped)
    if tasks_left < senses.team_tasks_left and me.alive and me.tasks_done == senses.tasks_done:
        for slot in range(MAX_PLAYERS):
            busy = senses.others[slot].still_ticks >= game.rules.task_complete_ticks * 3 // 4
            if senses.players >> slot & 1 and busy:
                senses.reasons |= TASK_SEEN

    senses.x, senses.y, senses.alive = me.x, me.y, me.alive
    senses.kill_cooldown, senses.vent_cooldown = me.kill_cooldown, me.vent_cooldown
    senses.button_uses, senses.tasks_done = me.button_uses, me.tasks_done
    senses.team_tasks_left = tasks_left
