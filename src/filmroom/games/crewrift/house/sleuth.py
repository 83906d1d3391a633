"""Sleuth wins the meetings: it watches, speaks first, and as an imposter frames people."""

from filmroom.games.crewrift.house.casebook import KILLED
from filmroom.games.crewrift.house.regular import Regular
from filmroom.games.crewrift.policy import Accuse, Follow, Meeting, PlayIntent, Report, View


class Sleuth(Regular):
    """As crew it runs for the button with proof, leads the vote, and tails suspects when free.

    As an imposter it reports its own kills, and names a witness, or anyone, as the killer.
    """

    credulity, vote_bar, herd_bar, patience = 0.9, 0.62, 0.45, 110

    def as_crew(self, view: View) -> PlayIntent | None:
        if intent := self.raise_alarm(view) or self.work(view):
            return intent
        chances = self.book.chances()
        suspect = max(view.players, key=lambda player: chances.get(player.slot, 0), default=None)
        if suspect and chances.get(suspect.slot, 0) > 0.4:
            self.mode = "tail"
            return Follow(suspect.slot, distance=50)  # in view, and out of reach
        return self.roam(view, "patrol")

    def as_imposter(self, view: View) -> PlayIntent | None:
        if self.victim is not None:
            self.mode = "report_body"
            return Report(self.victim)
        if view.kill_cooldown > 380:
            return self.pretend(view)
        return self.hunt(view)

    def cover_story(self, meeting: Meeting) -> Accuse | None:
        crew = [slot for slot in meeting.living if slot not in (self.slot, *self.partners)]
        if meeting.caller != self.slot or not crew:
            return None
        return Accuse(self.rng.choice(self.witnesses or crew), KILLED)
