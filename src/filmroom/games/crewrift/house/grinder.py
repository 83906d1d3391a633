"""Grinder wins on the clock: the shortest tour of tasks, and as an imposter, patience."""

import math

from filmroom.games.crewrift.house.regular import Regular
from filmroom.games.crewrift.policy import Follow, PlayIntent, View, Work


class Grinder(Regular):
    """As crew it never leaves its tasks but to report, and votes with the room.

    As an imposter it fakes tasks beside those who work, kills only when unwatched, and says little.
    """

    credulity, vote_bar, herd_bar, patience = 1.0, 0.8, 0.35, 190

    def as_crew(self, view: View) -> PlayIntent | None:
        return (
            self.work(view) if view.tasks else self.raise_alarm(view) or self.roam(view, "patrol")
        )

    def as_imposter(self, view: View) -> PlayIntent | None:
        if escape := self.slip_away(view, vent_within=40):
            return escape
        crew = self.crew_in_view(view)
        if view.kill_cooldown <= 60 or (crew and view.kill_cooldown <= 250):
            return self.hunt(view)
        if not crew:
            return self.hunt(view) if view.kill_cooldown <= 400 else self.pretend(view)
        self.mode = "pretend"
        if not crew[0].still_ticks:
            return Follow(crew[0].slot, distance=45)
        tasks = self.ship.tasks
        beside = sorted(
            range(len(tasks)), key=lambda task: math.dist(tasks[task], crew[0].position)
        )
        return Work(beside[0]) if beside else None
