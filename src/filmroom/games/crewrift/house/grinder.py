"""Grinder wins on the clock: the shortest tour of tasks, and as an imposter, patience."""

from filmroom.games.crewrift.house.regular import Regular
from filmroom.games.crewrift.policy import PlayIntent, View


class Grinder(Regular):
    """As crew it never leaves its tasks but to report, and votes with the room.

    As an imposter it fakes tasks, kills only with nobody looking, and keeps quiet.
    """

    credulity, vote_bar, herd_bar, patience = 1.0, 0.8, 0.35, 190

    def as_crew(self, view: View) -> PlayIntent | None:
        return (
            self.work(view) if view.tasks else self.raise_alarm(view) or self.roam(view, "patrol")
        )

    def as_imposter(self, view: View) -> PlayIntent | None:
        if escape := self.slip_away(view, vent_within=40):
            return escape
        return self.hunt(view) if view.kill_cooldown <= 120 else self.pretend(view)
