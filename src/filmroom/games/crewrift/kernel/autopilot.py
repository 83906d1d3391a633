"""The autopilot: turns a policy's intent into buttons, using only what that seat perceives."""

from filmroom.games.crewrift.kernel.basics import contains, div, within
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.routes import straight_walk, waypoint
from filmroom.games.crewrift.kernel.state import (
    DOWN,
    KEY_A,
    KEY_B,
    LEFT,
    MAX_PLAYERS,
    NOT_CAST,
    RIGHT,
    SKIP,
    UP,
    Array,
    Board,
    GameState,
    KernelRecord,
    PlayerState,
    layout,
)

STAND, GO_TO, WORK, PRETEND, FOLLOW, KILL, VENT, REPORT, CALL, VOTE = range(10)
FINISHED = -1
# What to do on one tick: keys to press, or FINISHED, and a point to walk toward, or NOWHERE twice.
Move = tuple[int, int, int]
NOWHERE = -1

# Python writes the first six fields. `target` is a slot or a task; `amount` is a distance to
# keep, a number of witnesses to accept, or ticks left to pretend. `held` is the buttons last sent.
ORDER = layout("intent target x y amount acted next_ask think_every partners on_autopilot held")

_ARRIVED = 4
_SLACK = 1  # pixels off course that are not worth a press
_DIRECT_REACH = 40


@inner
def _axis_key(rules: KernelRecord, offset: int, velocity: int, back: int, forward: int) -> int:
    """Presses toward a point until friction alone would get there."""
    braking = rules.friction_den - rules.friction_num
    coast = div(velocity * rules.friction_num, braking * rules.motion_scale) if braking > 0 else 0
    if min(offset, offset - coast) > _SLACK:
        return forward
    return back if max(offset, offset - coast) < -_SLACK else 0


@inner
def walk_keys(
    game: GameState,
    board: Board,
    graph: KernelRecord,
    distances: Array,
    me: PlayerState,
    x: int,
    y: int,
) -> int:
    """The direction buttons that take a player toward a point."""
    near = max(abs(x - me.x), abs(y - me.y)) <= _DIRECT_REACH
    if me.alive and not (near and straight_walk(board, graph, me.x, me.y, x, y)):
        node = waypoint(board, graph, distances, me, x, y)
        x, y = node.x, node.y
    across = _axis_key(game.rules, x - me.x, me.vel_x, LEFT, RIGHT)
    return across | _axis_key(game.rules, y - me.y, me.vel_y, UP, DOWN)


@inner
def _tap(order: KernelRecord, key: int) -> int:
    """A button counts once per press, so this releases it on every other tick."""
    return int(key & ~order.held)


@inner
def _may_kill(
    game: GameState, board: Board, me: PlayerState, order: KernelRecord, senses: KernelRecord
) -> bool:
    """Whether pressing A would kill, with few enough witnesses, and not call a meeting."""
    if me.kill_cooldown > 1 or (
        me.button_uses < game.rules.button_calls and contains(board.button, me)
    ):
        return False
    witnesses = 0
    for slot in range(MAX_PLAYERS):
        other = senses.others[slot]
        gap = max(abs(other.body_x - me.x), abs(other.body_y - me.y))
        if senses.bodies >> slot & 1 and gap <= game.rules.report_range + _ARRIVED:
            return False
        witnesses += slot != order.target and (senses.players & ~order.partners) >> slot & 1 != 0
    return bool(witnesses <= order.amount)


@inner
def _pursue(
    game: GameState, board: Board, index: int, order: KernelRecord, senses: KernelRecord
) -> Move:
    me, other = game.players[index], senses.others[order.target]
    visible = senses.players >> order.target & 1 != 0
    lost = not visible and (other.tick == 0 or within(me, other, 2 * _ARRIVED))
    if lost or senses.bodies >> order.target & 1:
        return FINISHED, NOWHERE, NOWHERE
    if order.intent == FOLLOW and visible and within(me, other, order.amount):
        return 0, NOWHERE, NOWHERE
    key = 0
    close = order.intent == KILL and visible and within(me, other, game.rules.kill_range + 2)
    if close and _may_kill(game, board, me, order, senses):
        order.acted = 1
        key = _tap(order, KEY_A)
    return key, other.x, other.y


@inner
def _work(game: GameState, board: Board, index: int, order: KernelRecord) -> Move:
    me = game.players[index]
    if game.done[order.target] >> index & 1:
        return FINISHED, NOWHERE, NOWHERE
    if not contains(board.tasks[order.target], me):
        return 0, order.x, order.y
    if order.intent == WORK:
        return KEY_A, NOWHERE, NOWHERE
    order.amount -= 1
    return FINISHED if order.amount < 0 else 0, NOWHERE, NOWHERE


@inner
def next_move(
    game: GameState, board: Board, index: int, order: KernelRecord, senses: KernelRecord
) -> Move:
    """What an order calls for on the next tick of play."""
    me, rules, intent = game.players[index], game.rules, order.intent
    if intent == STAND:
        return 0, NOWHERE, NOWHERE
    if intent == WORK or intent == PRETEND:  # noqa: SIM109
        return _work(game, board, index, order)
    if intent == KILL and order.acted and me.kill_cooldown > 1:
        return FINISHED, NOWHERE, NOWHERE
    if intent == FOLLOW or intent == KILL:  # noqa: SIM109
        return _pursue(game, board, index, order, senses)

    key = 0
    if intent == VENT:
        if order.acted:
            return FINISHED, NOWHERE, NOWHERE
        if me.vent_cooldown <= 1 and within(me, order, max(rules.vent_range - _ARRIVED, 1)):
            order.acted = key = _tap(order, KEY_B)
    elif intent == REPORT:
        key = KEY_A if within(me, order, rules.report_range) else 0
    elif intent == CALL:
        if me.button_uses >= rules.button_calls:
            return FINISHED, NOWHERE, NOWHERE
        key = KEY_A if contains(board.button, me) else 0
    elif within(me, order, _ARRIVED):
        return FINISHED, NOWHERE, NOWHERE
    return _tap(order, key), order.x, order.y


@inner
def vote_keys(game: GameState, index: int, order: KernelRecord) -> int:
    """The buttons that move the cursor to the chosen player, or to skip, and confirm."""
    if order.intent != VOTE or game.votes[index] != NOT_CAST:
        return 0
    cursor = game.cursors[index]
    pointed_at = SKIP if cursor >= game.player_count else game.players[cursor].slot
    return _tap(order, KEY_A if pointed_at == order.target else DOWN)
