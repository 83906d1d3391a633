"""The house's lines, worded for the league players' parsers.

Each line names one player, because crewborg-aaln suspects every colour in an accusation, the
victim's too. Each accusation has "sus" or "vote", without which crewborg ignores it, and a word of
evidence ("saw", "seen", "body", "report"), without which crewborg-aaln suspects the speaker. Only
an eyewitness says "kill" or "vent", which notsus and the first house take for proof.
"""

from filmroom.games.crewrift.house import casebook

_LINES = {
    casebook.KILLED: "I saw {0} kill in front of me, vote {0}",
    casebook.VENTED: "I saw {0} vent, vote {0}",
    casebook.CLEAR: "{0} is clear, we were together",
    "was right on the body": "{0} is sus, was right on the body",
    "was near the body": "{0} is sus, was seen near the body",
    "left with": "{0} is sus, was seen leaving beside the victim",
    "is lying": "{0} is sus, that report is a lie",
    "was acting odd near there": "{0} is sus, was seen acting odd near there",
    "is sus": "{0} is sus, was seen acting odd",
}
REASONS = tuple(_LINES)


def word(colour: str, reason: str) -> str:
    """The line for one of the first house's reasons. A victim's colour at its end is dropped."""
    known = next((known for known in REASONS if reason.startswith(known)), "is sus")
    return _LINES[known].format(colour)
