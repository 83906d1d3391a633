"""Prowler plays alone: it believes only its eyes, and as an imposter never stops hunting."""

import math

from filmroom.games.crewrift.house.regular import Regular
from filmroom.games.crewrift.policy import GoTo, PlayIntent, Vent, View


class Prowler(Regular):
    """As crew it does its far tasks while no kill is possible, and backs away from suspects.

    As an imposter it stalks one victim through the whole cooldown, and crosses the ship by vent.
    """

    credulity, vote_bar, herd_bar, patience = 0.6, 0.6, 0.5, 130

    def as_crew(self, view: View) -> PlayIntent | None:
        if alarm := self.raise_alarm(view):
            return alarm
        if len(view.players) == 1 and math.dist(view.players[0].position, view.position) < 50:
            if self.book.chances().get(view.players[0].slot, 0) > 0.6:
                self.mode = "flee"
                return GoTo(self.ship.button)
        if not self.route and not self.book.dead and len(view.tasks) == self.rules.tasks_per_player:
            self.route = self.short_tour(view, view.tasks)[::-1]
            view.idle = False
        return self.work(view) or self.roam(view, "patrol")

    def as_imposter(self, view: View) -> PlayIntent | None:
        if escape := self.slip_away(view, vent_within=150):
            return escape
        if view.players or view.vent_cooldown or not view.idle:
            return self.hunt(view)
        near = [n for n, at in enumerate(self.ship.vents) if 30 < math.dist(at, view.position) < 70]
        if near and self.rng.random() < 0.5:
            self.mode = "search"
            return Vent(near[0])
        return self.hunt(view)
