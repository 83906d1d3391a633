"""Turning a policy's intent into buttons, from the seat's own state and senses alone."""

from typing import NamedTuple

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

# Python writes the first six fields. `target` is a slot or a task; `amount` is a distance to
# keep, a number of witnesses to accept, or ticks left to pretend. `held` is the buttons last sent.
ORDER = layout("intent target x y amount acted next_ask think_every partners piloted held")

_ARRIVED = 4
_SLACK = 1  # pixels off course that are not worth a press
_DIRECT_REACH = 40


class World(NamedTuple):
    """What is the same for every game on a map."""

    boards: Array
    charts: Array
    distances: Array


@inner
def _axis_key(rules: KernelRecord, offset: int, velocity: int, back: int, forward: int) -> int:
    """Presses toward a point until friction alone would get there."""
    braking = rules.friction_den - rules.friction_num
    coast = div(velocity * rules.friction_num, braking * rules.motion_scale) if braking > 0 else 0
    if min(offset, offset - coast) > _SLACK:
        return forward
    return back if max(offset, offset - coast) < -_SLACK else 0


@inner
def _travel(game: GameState, world: World, me: PlayerState, x: int, y: int) -> int:
    board = world.boards[0]
    near = max(abs(x - me.x), abs(y - me.y)) <= _DIRECT_REACH
    if me.alive and not (near and straight_walk(board, me.x, me.y, x, y)):
        node = waypoint(board, world.charts, world.distances, me, x, y)
        x, y = node.x, node.y
    across = _axis_key(game.rules, x - me.x, me.vel_x, LEFT, RIGHT)
    return across | _axis_key(game.rules, y - me.y, me.vel_y, UP, DOWN)


@inner
def _tap(order: KernelRecord, key: int) -> int:
    """A button counts once per press, so it is let go on every other tick."""
    return int(key & ~order.held)


@inner
def _may_strike(
    game: GameState, board: Board, me: PlayerState, order: KernelRecord, senses: KernelRecord
) -> bool:
    """Whether pressing A would kill, unseen enough, and not call a meeting instead."""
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
    game: GameState, world: World, index: int, order: KernelRecord, senses: KernelRecord
) -> int:
    me, quarry = game.players[index], senses.others[order.target]
    visible = senses.players >> order.target & 1 != 0
    lost = not visible and (quarry.tick == 0 or within(me, quarry, 2 * _ARRIVED))
    if lost or senses.bodies >> order.target & 1:
        return FINISHED
    if order.intent == FOLLOW and visible and within(me, quarry, order.amount):
        return 0
    keys = _travel(game, world, me, quarry.x, quarry.y)
    close = order.intent == KILL and visible and within(me, quarry, game.rules.kill_range + 2)
    if close and _may_strike(game, world.boards[0], me, order, senses):
        order.acted = 1
        keys |= _tap(order, KEY_A)
    return keys


@inner
def _work(game: GameState, world: World, index: int, order: KernelRecord) -> int:
    me = game.players[index]
    if game.done[order.target] >> index & 1:
        return FINISHED
    if not contains(world.boards[0].tasks[order.target], me):
        return _travel(game, world, me, order.x, order.y)
    if order.intent == WORK:
        return KEY_A
    order.amount -= 1
    return FINISHED if order.amount < 0 else 0


@inner
def play_keys(
    game: GameState, world: World, index: int, order: KernelRecord, senses: KernelRecord
) -> int:
    """The buttons to hold for the next tick of play, or FINISHED if the intent is spent."""
    me, rules, intent = game.players[index], game.rules, order.intent
    if intent == STAND:
        return 0
    if intent == WORK or intent == PRETEND:  # noqa: SIM109
        return _work(game, world, index, order)
    if intent == KILL and order.acted and me.kill_cooldown > 1:
        return FINISHED
    if intent == FOLLOW or intent == KILL:  # noqa: SIM109
        return _pursue(game, world, index, order, senses)

    key = 0
    if intent == VENT:
        if order.acted:
            return FINISHED
        if me.vent_cooldown <= 1 and within(me, order, max(rules.vent_range - _ARRIVED, 1)):
            order.acted = key = _tap(order, KEY_B)
    elif intent == REPORT:
        key = KEY_A if within(me, order, rules.report_range) else 0
    elif intent == CALL:
        if me.button_uses >= rules.button_calls:
            return FINISHED
        key = KEY_A if contains(world.boards[0].button, me) else 0
    elif within(me, order, _ARRIVED):
        return FINISHED
    return _travel(game, world, me, order.x, order.y) | _tap(order, key)


@inner
def vote_keys(game: GameState, index: int, order: KernelRecord) -> int:
    """The buttons that move the cursor to the chosen player, or to skip, and confirm."""
    if order.intent != VOTE or game.votes[index] != NOT_CAST:
        return 0
    cursor = game.cursors[index]
    pointed_at = SKIP if cursor >= game.player_count else game.players[cursor].slot
    return _tap(order, KEY_A if pointed_at == order.target else DOWN)
