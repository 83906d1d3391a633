"""The house's lines, worded for the league players' parsers.

A line's words depend on its claim, on what is public, and on luck: never on the speaker's role or
real reason, which would give an imposter away.

Each claim names one player, because crewborg-aaln suspects every colour in an accusation, the
victim's too. Each accusation has "sus" or "vote", without which crewborg ignores it, and a word of
evidence ("saw", "seen", "body"), without which crewborg-aaln suspects the speaker. Only an
eyewitness says "kill" or "vent", which notsus and the first house take for proof.
"""

from random import Random

from filmroom.games.crewrift.house import casebook

SUSPECTED = "is sus"
_AT_ANY_MEETING = ("{0} is sus, was seen acting odd", "{0} is sus, was seen acting odd near there")
LINES = {
    casebook.KILLED: ("I saw {0} kill in front of me, vote {0}",),
    casebook.VENTED: ("I saw {0} vent, vote {0}",),
    casebook.CLEAR: ("{0} is clear, we were together",),
    SUSPECTED: (
        *_AT_ANY_MEETING,
        "{0} is sus, was right on the body",
        "{0} is sus, was seen near the body",
        "{0} is sus, was seen leaving beside the victim",
    ),
}
NOTHING_TO_SAY = ("nothing to add", "no idea", "I was doing my tasks")


def word(colour: str, reason: str, has_body: bool, rng: Random) -> str:
    """A line for one of the first house's reasons. All that are no proof or alibi sound alike."""
    hunches = LINES[SUSPECTED] if has_body else _AT_ANY_MEETING
    return rng.choice(hunches if reason == SUSPECTED else LINES.get(reason, hunches)).format(colour)
