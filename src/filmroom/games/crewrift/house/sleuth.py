"""Sleuth wins the meetings: it watches, speaks first, and as an imposter frames people."""

from filmroom.games.crewrift.house.casebook import KILLED
from filmroom.games.crewrift.house.regular import Regular
from filmroom.games.crewrift.policy import Accuse, Follow, Meeting, PlayIntent, Report, View


class Sleuth(Regular):
    """As crew it runs for the button with proof, leads the vote, and tails suspects when free.

    As an imposter it risks a witness, reports the body first, and names the witness as the killer.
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
        if self.victim is not None and self.witnesses:
            self.mode = "report_body"
            return Report(self.victim)
        if escape := self.slip_away(view, vent_within=80):
            return escape
        if view.kill_cooldown > 200:
            return self.pretend(view)
        return self.hunt(view, witnesses=int(len(self.book.dead) >= 1))

    def cover_story(self, meeting: Meeting) -> Accuse | None:
        return Accuse(self.witnesses[0], KILLED) if self.witnesses else None
