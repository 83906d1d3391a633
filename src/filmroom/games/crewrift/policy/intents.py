"""What a policy can ask to do. An intent lasts until it is finished or replaced."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Wait:
    """Stand still, and be asked again after `ticks`, or sooner if something happens."""

    ticks: int = 24


@dataclass(frozen=True, slots=True)
class GoTo:
    """Walk to a point. A ghost flies straight there."""

    point: tuple[float, float]


@dataclass(frozen=True, slots=True)
class Work:
    """Walk to a task and finish it. If it is not yours, stand there for as long as it would take.

    Starting work beside a body reports it, because the game uses one button for both.
    """

    task: int


@dataclass(frozen=True, slots=True)
class Follow:
    """Keep within `distance` pixels of a player. It ends where that player was last seen."""

    slot: int
    distance: int = 30


@dataclass(frozen=True, slots=True)
class Kill:
    """Close in on a player, and kill once the cooldown allows.

    The kill waits while more than `witnesses` others, known partners aside, are in view. As in
    the game, it hits the nearest crewmate in range.
    """

    slot: int
    witnesses: int = 0


@dataclass(frozen=True, slots=True)
class Vent:
    """Walk to a vent and go through it. Only a living imposter can."""

    vent: int


@dataclass(frozen=True, slots=True)
class Report:
    """Walk to a body that you have seen since the last meeting, and report it."""

    slot: int


@dataclass(frozen=True, slots=True)
class CallMeeting:
    """Walk to the button and press it."""


@dataclass(frozen=True, slots=True)
class Say:
    """Send a line of chat in a meeting."""

    text: str


@dataclass(frozen=True, slots=True)
class Accuse:
    """Say a player's colour and then the reason, as in "red vented"."""

    slot: int
    reason: str = "is sus"


@dataclass(frozen=True, slots=True)
class Vote:
    """Cast your one vote, for a living player or, with None, to skip."""

    slot: int | None


PlayIntent = Wait | GoTo | Work | Follow | Kill | Vent | Report | CallMeeting
MeetingIntent = Wait | Say | Accuse | Vote
