"""Checking a policy's intent and writing it in the autopilot's terms."""

import operator
from collections.abc import Mapping, Sized
from typing import Any

from filmroom.games.crewrift.kernel import autopilot
from filmroom.games.crewrift.policy import intents
from filmroom.games.crewrift.policy.ship import Point, Ship
from filmroom.games.crewrift.policy.views import Rules, View

Order = tuple[int, int, int, int, int, int]
STAND: Order = (autopilot.STAND, 0, 0, 0, 0, 0)

# The names that crewborg's traces give to the same things.
TRACE_NAMES: Mapping[type, str] = {
    intents.Wait: "idle",
    intents.GoTo: "navigate_to",
    intents.Work: "complete_task",
    intents.Follow: "follow",
    intents.Kill: "kill",
    intents.Vent: "vent",
    intents.Report: "report",
    intents.CallMeeting: "call_meeting",
    intents.Say: "chat",
    intents.Accuse: "chat",
    intents.Vote: "vote",
}


def checked_id(value: Any, among: Sized, what: str) -> int:
    """Returns an id from a policy, once it is known to be in range. The kernel checks no bounds."""
    if not 0 <= operator.index(value) < len(among):
        raise ValueError(f"there is no {what} {value}")
    return int(value)


def checked_amount(value: Any) -> int:
    """Returns a count or a distance from a policy, limited so that the kernel can square it."""
    return min(max(int(value), 0), 2**30)


def play_order(
    intent: object,
    view: View,
    ship: Ship,
    rules: Rules,
    is_imposter: bool,
    bodies: Mapping[int, Point],
) -> Order:
    """Returns the order for an intent, or STAND if the game would ignore it, as a ghost's kill."""
    can_kill, slots = is_imposter and view.alive, range(rules.players)
    match intent:
        case intents.Work(task):
            task = checked_id(task, ship.tasks, "task")
            kind = autopilot.WORK if task in view.tasks else autopilot.PRETEND
            return kind, task, *ship.tasks[task], rules.task_ticks, 0
        case intents.GoTo(point):
            return autopilot.GO_TO, 0, *ship.on_floor(point), 0, 0
        case intents.Follow(slot, distance):
            return (
                autopilot.FOLLOW,
                checked_id(slot, slots, "slot"),
                0,
                0,
                checked_amount(distance),
                0,
            )
        case intents.Kill(slot, witnesses) if can_kill:
            return (
                autopilot.KILL,
                checked_id(slot, slots, "slot"),
                0,
                0,
                checked_amount(witnesses),
                0,
            )
        case intents.Vent(vent) if can_kill:
            return autopilot.VENT, 0, *ship.vents[checked_id(vent, ship.vents, "vent")], 0, 0
        case intents.Report(slot) if view.alive and slot in bodies:
            return autopilot.REPORT, 0, *bodies[slot], 0, 0
        case intents.CallMeeting() if view.alive:
            return autopilot.CALL, 0, *ship.button, 0, 0
    if not isinstance(intent, intents.PlayIntent):
        raise TypeError(f"play() returned a {type(intent).__name__}, which is no intent for play")
    return STAND
