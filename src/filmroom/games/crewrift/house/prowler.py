"""Prowler plays alone: it believes only its eyes, and as an imposter never stops hunting."""

import math
from collections.abc import Iterable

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
        if self._cornered(view):
            self.mode = "flee"
            return GoTo(self.ship.button)
        return self.work(view) or self.roam(view, "patrol")

    def short_tour(self, view: View, tasks: Iterable[int]) -> list[int]:
        tour = super().short_tour(view, tasks)
        return tour if self.route or self.meetings_held else tour[::-1]

    def _cornered(self, view: View) -> bool:
        if len(view.players) != 1 or math.dist(view.position, self.ship.button) < 100:
            return False
        other = view.players[0]
        close = math.dist(other.position, view.position) < 50
        return close and self.book.chances().get(other.slot, 0) > 0.6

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
