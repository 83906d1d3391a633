"""A stronger Crewrift policy than the starter, and an example of one that is a folder.

As crew it takes the shortest route through its tasks, and votes on the odds of each possible team
of imposters. As an imposter it shadows a victim, so that it kills as soon as its cooldown ends.
"""

from filmroom.games.crewrift.policy import Meeting, MeetingIntent, PlayIntent, View

from .crew import Crewmate
from .imposter import Imposter
from .knobs import Knobs


class Veteran(Knobs):
    think_every = 8

    def start(self) -> None:
        self.part = Crewmate(self) if self.role == "crew" else Imposter(self)

    def play(self, view: View) -> PlayIntent | None:
        return self.part.play(view)

    def meet(self, meeting: Meeting) -> MeetingIntent | None:
        self.mode = "attend_meeting"
        return self.part.meet(meeting)

    def after_meeting(self, meeting: Meeting, ejected: int | None) -> None:
        self.part.after_meeting(meeting, ejected)
