"""Playing as crew."""

import math
from collections import Counter

from filmroom.games.crewrift.house.v2.reading import Stance, read
from filmroom.games.crewrift.policy import (
    Body,
    CallMeeting,
    Follow,
    Meeting,
    MeetingIntent,
    PlayIntent,
    Report,
    Say,
    View,
    Vote,
    Wait,
    Work,
)

from .knobs import Knobs
from .odds import Odds
from .routes import Search, shortest_route

_LISTEN_TICKS = 150


class Crewmate:
    def __init__(self, me: Knobs) -> None:
        self.me, self.search = me, Search(me.ship)
        self.others = [slot for slot in range(me.rules.players) if slot != me.slot]
        self.odds = Odds(self.others, me.rules.imposters)
        self.dead: set[int] = set()
        self.proof: dict[int, str] = {}
        self.heard: set[tuple[int, int, Stance]] = set()
        self.route: list[int] = []
        self.was_alive = True
        self.has_spoken = False

    def play(self, view: View) -> PlayIntent | None:
        me = self.me
        if view.alive:
            self.watch(view)
            if view.bodies or (me.mode == "report_body" and not view.idle):
                me.mode = "report_body"
                return Report(view.bodies[0].slot) if view.bodies else None
            if self.proof.keys() - self.dead and view.button_calls and me.use_button:
                me.mode = "call_button"
                return CallMeeting()
        if view.alive != self.was_alive and not view.task_progress:
            self.route, self.was_alive = [], view.alive
        if view.tasks:
            me.mode = "tasks"
            self.route = [task for task in self.route if task in view.tasks]
            self.route = self.route or shortest_route(me.ship, view)
            return Work(self.route[0])
        if not view.alive:
            me.mode = "idle"
            return Wait(10_000)
        self.search.look(view)
        if view.players and me.when_done == "guard":
            me.mode = "guard"
            trusted = min(view.players, key=lambda player: self.odds.chance(player.slot))
            return Follow(trusted.slot, distance=45)
        me.mode = "patrol"
        return self.search.go(view)

    def watch(self, view: View) -> None:
        for slot in view.vent_users:
            self.convict(slot, "vent")
        for body in view.bodies:
            if body.slot not in self.dead:
                self.examine(body, view)
        if view.task_finished_nearby:
            ticks = self.me.rules.task_ticks
            on_time = [p.slot for p in view.players if -4 <= ticks - p.still_ticks <= 8]
            if len(on_time) == 1:
                self.odds.scale(on_time, 0.1)

    def examine(self, body: Body, view: View) -> None:
        """Weighs who could have made a body that has just come into view."""
        victim, reach = view.last_seen(body.slot), self.me.rules.kill_range + 6
        near = [p.slot for p in view.players if math.dist(p.position, body.position) <= reach]
        if victim and view.tick - victim.tick <= 1 and near:
            if len(near) == 1:
                self.convict(near[0], "kill in front of me")
            else:
                self.odds.scale(near, 50)
        else:
            for slot in self.others:
                if any(math.dist(at, body.position) < 110 for _, at in view.path(slot)):
                    self.odds.scale([slot], 3)
        self.bury(body.slot, "body")

    def bury(self, slot: int, source: str) -> None:
        self.dead.add(slot)
        self.odds.scale([slot], 0)
        self.me.trace.event("player_died", color=self.me.colours[slot], source=source)

    def convict(self, slot: int, deed: str) -> None:
        self.odds.scale([slot], 200)
        self.proof[slot] = deed
        self.me.trace.event("imposter_confirmed", color=self.me.colours[slot], reason=deed)

    def meet(self, meeting: Meeting) -> MeetingIntent | None:
        me = self.me
        for slot in sorted(set(self.others) - self.dead - set(meeting.living)):
            self.bury(slot, "census")
        self.listen(meeting)
        chances = {slot: self.odds.chance(slot) for slot in meeting.living if slot != me.slot}
        votes = Counter(meeting.votes.values())
        suspect = max(chances, key=lambda slot: chances[slot] + 0.1 * votes[slot])
        is_sure = suspect in self.proof
        # Lines that are sent together push each other off the screen.
        if not self.has_spoken and meeting.ticks_open >= 3 * me.slot and meeting.can_speak:
            self.has_spoken, colour = True, me.colours[suspect]
            if is_sure:
                return Say(f"I saw {colour} {self.proof[suspect]}, vote {colour}")
            if chances[suspect] >= 0.5 and not any(about == suspect for _, about, _ in self.heard):
                return Say(f"{colour} is sus, was seen near the body")
        is_time = meeting.ticks_open >= _LISTEN_TICKS + 10 * me.slot or meeting.ticks_left < 80
        if me.slot in meeting.votes or not (is_time or (is_sure and self.has_spoken)):
            return None
        ranking = sorted(chances, key=lambda slot: -chances[slot])
        me.trace.event(
            "suspicion_snapshot",
            ranking=[{"color": me.colours[slot], "p": round(chances[slot], 3)} for slot in ranking],
        )
        return Vote(suspect if chances[suspect] >= me.vote_bar else None)

    def listen(self, meeting: Meeting) -> None:
        """Weighs each accusation once. A vote counts as one."""
        me = self.me
        claims = {
            (line.speaker, *claim)
            for line in meeting.chat
            for claim in read(line.text, line.speaker, me.colours)
        }
        claims |= {
            (voter, slot, Stance.SUSPECTS)
            for voter, slot in meeting.votes.items()
            if slot is not None
        }
        for speaker, slot, stance in sorted(claims - self.heard):
            if speaker == me.slot or slot not in meeting.living:
                continue
            if stance is Stance.WITNESSED:
                self.odds.hear(speaker, slot, 50, me.liars)
            elif stance is Stance.SUSPECTS:
                self.odds.hear(speaker, slot, 2, 1)
        self.heard |= claims

    def after_meeting(self, meeting: Meeting, ejected: int | None) -> None:
        self.listen(meeting)
        if ejected is not None:
            self.dead.add(ejected)
        # The game goes on, so an imposter is still alive.
        self.odds.weigh(lambda team: not self.dead.issuperset(team))
        self.route, self.has_spoken = [], False
