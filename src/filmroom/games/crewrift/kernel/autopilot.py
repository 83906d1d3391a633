"""The autopilot: turns a policy's intent into buttons, using only what that seat perceives.

Buttons may act late. So it steers `me`, the player as it will be by then, and it waits to see a
tap land wherever a second one would do harm.
"""

from filmroom.games.crewrift.kernel.basics import contains, div, within
from filmroom.games.crewrift.kernel.frame import has_task
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.routes import straight_walk, waypoint
from filmroom.games.crewrift.kernel.senses import PATH_TICKS, point_of
from filmroom.games.crewrift.kernel.state import (
    DOWN,
    KEY_A,
    KEY_B,
    LEFT,
    MAX_PLAYERS,
    RIGHT,
    UP,
    Array,
    Board,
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
# Of the latest tap that is waited for: its tick, or in a vote the choice that it moves away from.
TAPS = layout("tick cursor is_cursor_moving")

_ARRIVED = 4
_VENT_TRIES, _BUTTON_TRIES = 3, 40
_HEADING_TICKS = 3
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
    rules: KernelRecord,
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
    across = _axis_key(rules, x - me.x, me.vel_x, LEFT, RIGHT)
    return across | _axis_key(rules, y - me.y, me.vel_y, UP, DOWN)


@inner
def _tap(order: KernelRecord, key: int) -> int:
    """A button counts once per press, so this releases it on every other tick."""
    return int(key & ~order.held)


@inner
def _has_tap_landed(seat: KernelRecord) -> bool:
    """A tap that misses leaves no sign, so this allows for twice the usual delay."""
    return bool(seat.is_privileged or seat.tick - seat.taps.tick > 2 * seat.prediction.delay + 2)


@inner
def _tap_once(seat: KernelRecord, key: int) -> int:
    """For a kill or a vent: a second tap would report the body, or take the next vent."""
    key = _tap(seat.order, key) if _has_tap_landed(seat) else 0
    if key:
        seat.taps.tick = seat.tick
    return key


@inner
def _may_kill(seat: KernelRecord, board: Board, me: PlayerState) -> bool:
    """Whether pressing A would kill, with few enough witnesses, and not call a meeting."""
    order, senses, rules = seat.order, seat.senses, seat.rules
    if senses.kill_cooldown > 1 or (
        senses.button_uses < rules.button_calls and contains(board.button, me)
    ):
        return False
    witnesses = 0
    for slot in range(MAX_PLAYERS):
        other = senses.others[slot]
        gap = max(abs(other.body_x - me.x), abs(other.body_y - me.y))
        if senses.bodies >> slot & 1 and gap <= rules.report_range + _ARRIVED:
            return False
        witnesses += slot != order.target and (senses.players & ~order.partners) >> slot & 1 != 0
    return bool(witnesses <= order.amount)


@inner
def _is_in_reach(seat: KernelRecord, me: PlayerState) -> bool:
    """Whether the victim, if it keeps its heading, will be in range when a tap lands."""
    slot, delay = seat.order.target, seat.prediction.delay
    other = seat.senses.others[slot]
    dx, dy = other.x - me.x, other.y - me.y
    earlier = seat.senses.details.paths[(seat.tick - _HEADING_TICKS) % PATH_TICKS, slot]
    if earlier:
        x, y = point_of(earlier)
        dx += div((other.x - x) * delay, _HEADING_TICKS)
        dy += div((other.y - y) * delay, _HEADING_TICKS)
    # A privileged seat taps early, as it can tap again at once.
    reach = seat.rules.kill_range + (2 if seat.is_privileged else -min(delay, 2))
    return bool(dx * dx + dy * dy <= reach * reach)


@inner
def _pursue(seat: KernelRecord, board: Board, me: PlayerState) -> Move:
    order, senses = seat.order, seat.senses
    other = senses.others[order.target]
    visible = senses.players >> order.target & 1 != 0
    lost = not visible and (other.tick == 0 or within(me, other, 2 * _ARRIVED))
    if lost or senses.bodies >> order.target & 1:
        return FINISHED, NOWHERE, NOWHERE
    if order.intent == FOLLOW and visible and within(me, other, order.amount):
        return 0, NOWHERE, NOWHERE
    key = 0
    if order.intent == KILL and visible and _is_in_reach(seat, me) and _may_kill(seat, board, me):
        order.acted = 1
        key = _tap_once(seat, KEY_A)
    return key, other.x, other.y


@inner
def _work(seat: KernelRecord, board: Board, me: PlayerState) -> Move:
    order, area = seat.order, board.tasks[seat.order.target]
    if has_task(seat.senses.details.finished_tasks, order.target):
        return FINISHED, NOWHERE, NOWHERE
    if not contains(area, me):
        return 0, order.x, order.y
    if order.intent == WORK:
        return KEY_A, NOWHERE, NOWHERE
    order.amount -= 1
    return FINISHED if order.amount < 0 else 0, NOWHERE, NOWHERE


@inner
def _vent(seat: KernelRecord, me: PlayerState) -> Move:
    order, cooldown, key = seat.order, seat.senses.vent_cooldown, 0
    gave_up = order.acted >= _VENT_TRIES and _has_tap_landed(seat)
    if order.acted and (seat.is_privileged or cooldown > 1 or gave_up):
        return FINISHED, NOWHERE, NOWHERE
    if cooldown <= 1 and within(me, order, max(seat.rules.vent_range - _ARRIVED, 1)):
        key = _tap_once(seat, KEY_B)
        order.acted += key != 0
    return key, order.x, order.y


@inner
def _call(seat: KernelRecord, board: Board, me: PlayerState) -> Move:
    order, senses = seat.order, seat.senses
    if order.acted > _BUTTON_TRIES and not seat.is_privileged:
        senses.button_uses = seat.rules.button_calls  # the game never says how many it allows
    if senses.button_uses >= seat.rules.button_calls:
        return FINISHED, NOWHERE, NOWHERE
    key = _tap(order, KEY_A) if contains(board.button, me) else 0
    order.acted += key != 0
    return key, order.x, order.y


@inner
def next_move(seat: KernelRecord, board: Board, me: PlayerState) -> Move:
    """What an order calls for on the next tick of play."""
    order, intent = seat.order, seat.order.intent
    if intent == WORK or intent == PRETEND:  # noqa: SIM109
        return _work(seat, board, me)
    if intent == KILL and order.acted and seat.senses.kill_cooldown > 1:
        return FINISHED, NOWHERE, NOWHERE
    if intent == FOLLOW or intent == KILL:  # noqa: SIM109
        return _pursue(seat, board, me)
    if intent == VENT:
        return _vent(seat, me)
    if intent == CALL:
        return _call(seat, board, me)
    if intent == REPORT:
        is_near = within(me, order, seat.rules.report_range)
        return _tap(order, KEY_A) if is_near else 0, order.x, order.y
    return (FINISHED, NOWHERE, NOWHERE) if within(me, order, _ARRIVED) else (0, order.x, order.y)


@inner
def _shorter_way(frame: KernelRecord, target: int) -> int:
    steps = 0
    for place in range(frame.choice_count):
        choice = frame.choices[place]
        steps += place * ((choice == target) - (choice == frame.cursor))
    return DOWN if steps % frame.choice_count <= frame.choice_count // 2 else UP


@inner
def vote_keys(seat: KernelRecord) -> int:
    """The buttons that move the cursor to the chosen player, or to skip, and confirm."""
    order, frame, taps = seat.order, seat.frame, seat.taps
    if order.intent != VOTE or frame.has_voted:
        return 0
    if seat.is_privileged:
        return _tap(order, KEY_A if frame.cursor == order.target else DOWN)
    if taps.is_cursor_moving and frame.cursor == taps.cursor:
        return 0
    if frame.cursor == order.target:
        return _tap(order, KEY_A)
    key = _tap(order, _shorter_way(frame, order.target))
    taps.cursor, taps.is_cursor_moving = frame.cursor, key != 0
    return key
