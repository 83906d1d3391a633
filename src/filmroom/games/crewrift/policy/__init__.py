"""Everything that a policy for the built-in engine imports. docs/policies.md is the guide."""

from filmroom.games.crewrift.policy.base import Knob, Policy
from filmroom.games.crewrift.policy.intents import (
    Accuse,
    CallMeeting,
    Follow,
    GoTo,
    Kill,
    MeetingIntent,
    PlayIntent,
    Report,
    Say,
    Vent,
    Vote,
    Wait,
    Work,
)
from filmroom.games.crewrift.policy.ship import Point, Ship
from filmroom.games.crewrift.policy.views import Body, Line, Meeting, Rules, Sighting, View

__all__ = [
    "Accuse",
    "Body",
    "CallMeeting",
    "Follow",
    "GoTo",
    "Kill",
    "Knob",
    "Line",
    "Meeting",
    "MeetingIntent",
    "PlayIntent",
    "Point",
    "Policy",
    "Report",
    "Rules",
    "Say",
    "Ship",
    "Sighting",
    "Vent",
    "View",
    "Vote",
    "Wait",
    "Work",
]
