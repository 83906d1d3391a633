"""Putting the league's chat in front of a style of the first house."""

from dataclasses import replace

from filmroom.games.crewrift.house import casebook
from filmroom.games.crewrift.house.regular import Regular
from filmroom.games.crewrift.house.v2.reading import Stance, read
from filmroom.games.crewrift.house.v2.wording import word
from filmroom.games.crewrift.policy import Accuse, Line, Meeting, MeetingIntent, Say

_AS_THE_STYLES_HEAR_IT = {
    Stance.DEFENDS: casebook.CLEAR,
    Stance.SUSPECTS: "is sus",
    Stance.WITNESSED: casebook.KILLED,
}


class LeagueChat(Regular):
    """Translates what a style hears and says, and leaves every decision to it.

    List it before the style among a policy's bases.
    """

    def meet(self, meeting: Meeting) -> MeetingIntent | None:
        intent = super().meet(replace(meeting, chat=self._translate(meeting)))
        if isinstance(intent, Accuse):
            return Say(word(self.colours[intent.slot], intent.reason))
        return intent

    def _translate(self, meeting: Meeting) -> tuple[Line, ...]:
        """A line for each new claim about a living player.

        The result only grows during a meeting, as the casebook counts the lines it has weighed.
        """
        lines: list[Line] = []
        said: dict[tuple[int, int, bool], Stance] = {}
        for line in meeting.chat:
            for slot, stance in read(line.text, line.speaker, self.colours):
                # League players repeat an accusation that drew no votes. That is no new evidence.
                key = line.speaker, slot, stance is Stance.DEFENDS
                if slot in meeting.living and stance > said.get(key, 0):
                    said[key] = stance
                    lines.append(line._replace(text=_AS_THE_STYLES_HEAR_IT[stance], about=slot))
        return tuple(lines)
