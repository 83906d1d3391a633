"""Playing as an imposter."""

import math
from collections import Counter

from filmroom.games.crewrift.house.v2.reading import Stance, read
from filmroom.games.crewrift.policy import (
    Follow,
    Kill,
    Meeting,
    MeetingIntent,
    PlayIntent,
    Point,
    Report,
    Say,
    Sighting,
    View,
    Vote,
    Wait,
)

from .knobs import Knobs
from .routes import Search

_CLOSE_IN_TICKS = 40
_ESCAPE_TICKS = 90
_LISTEN_TICKS = 200


class Imposter:
    def __init__(self, me: Knobs) -> None:
        self.me, self.search = me, Search(me.ship)
        self.dead: set[int] = set()
        self.victim: int | None = None
        self.ready_since: int | None = None
        self.bodies: dict[int, Point] = {}
        self.killed: int | None = None
        self.killed_at = -_ESCAPE_TICKS
        self.witnesses: list[int] = []
        self.cooldown = me.rules.kill_cooldown_ticks
        self.has_spoken = False

    def play(self, view: View) -> PlayIntent | None:
        me = self.me
        if not view.alive:
            me.mode = "idle"
            return Wait(10_000)
        crew = [player for player in view.players if player.slot not in me.partners]
        self.watch(view, crew)
        if self.killed is not None and me.after_kill == "report":
            me.mode = "report_body"
            return Report(self.killed)
        if view.tick - self.killed_at < _ESCAPE_TICKS or view.kill_cooldown > me.stalk_ticks:
            me.mode = "evade"
            return self.search.go(view, away_from=list(self.bodies.values()))
        if victim := self.choose_victim(view, crew):
            self.victim = victim.slot
        elif view.idle or me.mode not in ("stalk", "hunt"):
            self.victim = None
        if self.victim is None:
            me.mode = "search"
            return self.search.go(view, away_from=list(self.bodies.values()))
        if view.kill_cooldown > _CLOSE_IN_TICKS:
            me.mode = "stalk"
            return Follow(self.victim, distance=35)
        me.mode = "hunt"
        return Kill(self.victim, self.onlookers_to_accept(view))

    def watch(self, view: View, crew: list[Sighting]) -> None:
        self.search.look(view)
        self.bodies.update(view.bodies)
        self.dead.update(self.bodies)
        if view.kill_cooldown > self.cooldown and view.bodies:
            body = min(view.bodies, key=lambda body: math.dist(body.position, view.position))
            self.killed, self.killed_at = body.slot, view.tick
            self.witnesses = [player.slot for player in crew]
            self.me.trace.event("kill_landed", witnesses=len(crew))
        self.cooldown = view.kill_cooldown
        self.ready_since = None if view.kill_cooldown else self.ready_since or view.tick

    def choose_victim(self, view: View, crew: list[Sighting]) -> Sighting | None:
        """The nearest who has no company, and whom a partner is not already after."""
        partners = [player for player in view.players if player.slot in self.me.partners]

        def is_taken(player: Sighting) -> bool:
            mine = math.dist(player.position, view.position)
            # Between two who are about as near, the lower slot goes first.
            return any(
                math.dist(player.position, partner.position)
                < min(mine + (40 if partner.slot < self.me.slot else -40), 60)
                for partner in partners
            )

        def cost(player: Sighting) -> float:
            company = sum(math.dist(player.position, other.position) < 70 for other in crew)
            stays = player.slot == self.victim
            return math.dist(player.position, view.position) + 40 * company - 30 * stays

        free = [player for player in crew if not is_taken(player)]
        return min(free or (crew if not view.kill_cooldown else []), key=cost, default=None)

    def onlookers_to_accept(self, view: View) -> int:
        me = self.me
        imposters = 1 + len(set(me.partners) - self.dead)
        wins_the_game = me.rules.players - len(self.dead) - 1 <= 2 * imposters
        if wins_the_game or not me.patience_ticks:
            return me.rules.players
        return (view.tick - (self.ready_since or view.tick)) // me.patience_ticks

    def meet(self, meeting: Meeting) -> MeetingIntent | None:
        me = self.me
        self.dead.update(set(range(me.rules.players)) - set(meeting.living))
        crew = [slot for slot in meeting.living if slot not in (me.slot, *me.partners)]
        blame = Counter(meeting.votes.values())
        for line in meeting.chat:
            for slot, stance in read(line.text, line.speaker, me.colours):
                blame[slot] += stance is not Stance.DEFENDS
        witness = next((slot for slot in self.witnesses if slot in crew), None)
        if witness is not None and me.deny and not self.has_spoken:
            self.has_spoken, colour = True, me.colours[witness]
            return Say(f"I saw {colour} kill in front of me, vote {colour}")
        if meeting.ticks_open < _LISTEN_TICKS and meeting.ticks_left > 80:
            return None
        scapegoat = max(crew, key=lambda slot: blame[slot], default=None)
        return Vote(scapegoat if blame[scapegoat] else None)

    def after_meeting(self, meeting: Meeting, ejected: int | None) -> None:
        if ejected is not None:
            self.dead.add(ejected)
        self.bodies, self.witnesses, self.has_spoken = {}, [], False
        self.victim = self.killed = self.ready_since = None
        self.killed_at, self.cooldown = -_ESCAPE_TICKS, self.me.rules.kill_cooldown_ticks
