"""The class that policies extend, and the knobs that they declare."""

import json
import random
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from filmroom.games.crewrift.kernel.state import ROLE_NAMES
from filmroom.games.crewrift.policy.intents import MeetingIntent, PlayIntent, Vote
from filmroom.games.crewrift.policy.ship import Ship
from filmroom.games.crewrift.policy.tracer import Journal, Tracer
from filmroom.games.crewrift.policy.views import Meeting, Rules, View
from filmroom.plugin.knobs import FACULTIES, KnobSpec

_Value = TypeVar("_Value", bool, int, float, str)


class Knob(Generic[_Value]):
    """A setting that filmroom may change between versions. In a game, it reads as its value.

    Args:
        default: The value in a version that does not set it.
        about: What it does, in a line. Hypotheses quote it.
        low: The least value of a number.
        high: The greatest.
        choices: The allowed values, in place of a range. A boolean needs neither.
        role: `crew` or `imposter` if it affects only that role.
        faculty: `play`, `talk` or `vote` if it affects only that.
    """

    def __init__(
        self,
        default: _Value,
        about: str = "",
        *,
        low: float | None = None,
        high: float | None = None,
        choices: Sequence[_Value] = (),
        role: str | None = None,
        faculty: str | None = None,
    ) -> None:
        allowed = (False, True) if isinstance(default, bool) else tuple(choices)
        self.spec = KnobSpec(default, about, role, low, high, allowed, faculty)
        if role not in (None, *ROLE_NAMES):
            raise ValueError(f"a knob's role is crew or imposter, not {role!r}")
        if faculty not in (None, *FACULTIES):
            raise ValueError(f"a knob's faculty is play, talk or vote, not {faculty!r}")
        if not allowed and (low is None or high is None or isinstance(default, str)):
            raise ValueError("a knob needs low= and high=, or choices=")
        if not self.spec.allows(default):
            raise ValueError(f"the default {default!r} is not {self.spec.range}")

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, policy: object, owner: Any = None) -> _Value:
        """The first read is logged, and leaves the value on the policy for later ones."""
        if policy is None:
            return self  # type: ignore[return-value]
        values, journal = vars(policy).get("_knob_supply", ({}, None))
        value: _Value = values.get(self._name, self.spec.default)
        if journal is not None:
            vars(policy)[self._name] = value
            journal.event(f"domain.knob.{self._name}={json.dumps(value)}", {})
        return value

    @staticmethod
    def supply(policy: "Policy", values: Mapping[str, object], journal: Journal) -> None:
        """For the engine: gives a new policy its version's values."""
        vars(policy)["_knob_supply"] = values, journal


class Policy:
    """A player on the built-in engine. Each seat of each game gets a new one.

    The attributes below are set before `start` is called, so keep set-up there.

    Attributes:
        slot: Your seat. Players are known by their slots throughout.
        role: `crew` or `imposter`.
        partners: The other imposters, if you are one and the game reveals them.
        colours: Each slot's colour, for chat and traces.
        ship: The map.
        rules: The game's public settings.
        rng: Your own seeded generator. Use no other, or games will not repeat.
        trace: Your log.
        mode: A word for what you are doing. Set it as you go; the trace records it.
        think_every: You are asked at least this often, in ticks.
    """

    slot: int
    role: str
    partners: tuple[int, ...]
    colours: tuple[str, ...]
    ship: Ship
    rules: Rules
    rng: random.Random
    trace: Tracer
    mode: str = "idle"
    think_every: int = 24

    def start(self) -> None:
        """Called once, as play begins."""

    def play(self, view: View) -> PlayIntent | None:
        """Returns what to do, or None to carry on with the present intent.

        Besides the regular interval, it is called when the intent has ended, a player or a new body
        comes into view, someone uses a vent or seems to finish a task in view, the kill becomes
        ready, and you die.
        """
        return None

    def meet(self, meeting: Meeting) -> MeetingIntent | None:
        """Returns what to say or how to vote. It is also called on each new line and vote."""
        return Vote(None)

    def after_meeting(self, meeting: Meeting, ejected: int | None) -> None:
        """Called on the living and the dead with the final votes. The game hides the role."""

    def after_game(self, winner: str | None, roles: Mapping[int, str]) -> None:
        """Called as the game ends, with the winning role, or None for a draw, and every role."""
