"""Shepherd trusts in company: it keeps near others, and as an imposter hides among them."""

import math

from filmroom.games.crewrift.house.casebook import CLEAR, claims_proof
from filmroom.games.crewrift.house.regular import Regular
from filmroom.games.crewrift.policy import Accuse, Follow, Meeting, PlayIntent, View, Work

_DETOUR_PIXELS = 120


class Shepherd(Regular):
    """As crew it takes the tasks that keep it with others, and guards them once it has finished.

    As an imposter it tags along, joins the room's suspicions and vouches for its partner.
    """

    credulity, vote_bar, herd_bar, patience = 1.2, 0.75, 0.3, 170

    def as_crew(self, view: View) -> PlayIntent | None:
        if alarm := self.raise_alarm(view):
            return alarm
        chances = self.book.chances() if view.players else {}
        friend = min(view.players, key=lambda player: chances.get(player.slot, 0), default=None)
        if not view.tasks:
            if friend is None:
                return self.roam(view, "seek_crowd")
            self.mode = "guard"
            return Follow(friend.slot, distance=40)
        intent = self.work(view)
        if view.idle and friend and isinstance(intent, Work):
            limit = self.ship.distance(view.position, self.ship.tasks[intent.task]) + _DETOUR_PIXELS
            close = [
                t
                for t in view.tasks
                if self.ship.distance(view.position, self.ship.tasks[t]) <= limit
            ]
            task = min(close, key=lambda t: math.dist(friend.position, self.ship.tasks[t]))
            self.route = [task, *(other for other in self.route if other != task)]
            return Work(task)
        return intent

    def as_imposter(self, view: View) -> PlayIntent | None:
        if escape := self.slip_away(view, vent_within=60):
            return escape
        if view.kill_cooldown <= 60:
            return self.hunt(view)
        if crew := self.crew_in_view(view):
            self.mode = "blend"
            return Follow(crew[0].slot, distance=36)
        return None if self.mode == "blend" and not view.idle else self.roam(view, "search")

    def cover_story(self, meeting: Meeting) -> Accuse | None:
        for line in meeting.chat:
            if line.about in self.partners and not claims_proof(line):
                return Accuse(line.about, CLEAR)
            if line.about is not None and line.about not in (self.slot, *self.partners):
                return Accuse(line.about, "was acting odd near there")
        return super().cover_story(meeting)
