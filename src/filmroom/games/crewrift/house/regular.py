"""The skills that every house policy has. Each style decides how to use them."""

import math
from collections import Counter
from collections.abc import Iterable

from filmroom.games.crewrift.house import casebook
from filmroom.games.crewrift.house.casebook import Casebook
from filmroom.games.crewrift.policy import (
    Accuse,
    CallMeeting,
    GoTo,
    Kill,
    Meeting,
    MeetingIntent,
    PlayIntent,
    Point,
    Policy,
    Report,
    Sighting,
    Vent,
    View,
    Vote,
    Wait,
    Work,
)


class Regular(Policy):
    """A competent player with no style yet.

    Attributes:
        credulity: How much hearsay counts beside what it saw.
        vote_bar: The chance above which it votes for someone.
        herd_bar: The lower chance at which it joins votes that others have cast.
        patience: How many ticks it listens before voting.
    """

    credulity = 1.0
    vote_bar = 0.7
    herd_bar = 0.4
    patience = 150

    def start(self) -> None:
        self.book = Casebook(self, self.credulity)
        self.meetings_held = 0
        self.route: list[int] = []
        self.victim: int | None = None
        self.scene: Point | None = None
        self.witnesses: list[int] = []
        self._cooldown = self.rules.kill_cooldown_ticks
        self._said: set[int] = set()
        self._speak_at: int | None = None
        self._deaths_traced: set[int] = set()
        self._vote_traced = False

    # What each style fills in.

    def as_crew(self, view: View) -> PlayIntent | None:
        raise NotImplementedError

    def as_imposter(self, view: View) -> PlayIntent | None:
        raise NotImplementedError

    def cover_story(self, meeting: Meeting) -> Accuse | None:
        """What an imposter says unprompted. If it was seen, it gets its accusation in first."""
        return Accuse(self.witnesses[0], casebook.KILLED) if self.witnesses else None

    # Play.

    def play(self, view: View) -> PlayIntent | None:
        if not view.alive:
            self.mode = "ghost"
            return self.work(view) if view.tasks else Wait(10_000)
        self._trace_deaths((body.slot for body in view.bodies), "body")
        if self.role == "crew":
            self.book.watch(view)
            if view.bodies:
                self.mode = "report_body"
                return Report(view.bodies[0].slot)
            if self.mode == "report_body" and not view.idle:
                return None
            return self.as_crew(view)
        self.book.dead.update(body.slot for body in view.bodies)
        if view.kill_cooldown > self._cooldown and view.bodies:
            fresh = min(view.bodies, key=lambda body: math.dist(body.position, view.position))
            self.victim, self.scene = fresh.slot, fresh.position
            self.witnesses = [player.slot for player in self.crew_in_view(view)]
            self.trace.event("kill_landed", target_color=self.colours[fresh.slot])
        self._cooldown = view.kill_cooldown
        return self.as_imposter(view)

    def work(self, view: View) -> PlayIntent | None:
        """Does the tasks in the order of a short tour."""
        self.mode = "tasks" if view.alive else "ghost"
        if view.idle or not self.route:
            self.route = self.short_tour(view, view.tasks)
        self.route = [task for task in self.route if task in view.tasks]
        return Work(self.route[0]) if self.route else None

    def short_tour(self, view: View, tasks: Iterable[int]) -> list[int]:
        """Nearest first, then mended by reversing any stretch that shortens the whole."""
        gap = self.ship.distance if view.alive else math.dist
        points, order = [view.position], []
        left = {task: self.ship.tasks[task] for task in tasks}
        if set(self.route) >= set(left) and self.route and self.route[0] not in left:
            return [task for task in self.route if task in left]
        while left:
            order.append(min(left, key=lambda task: gap(points[-1], left[task])))
            points.append(left.pop(order[-1]))
        for _ in range(2):
            for first in range(1, len(points) - 1):
                for last in range(first + 1, len(points)):
                    gain = gap(points[first - 1], points[first]) - gap(
                        points[first - 1], points[last]
                    )
                    if last + 1 < len(points):
                        after = points[last + 1]
                        gain += gap(points[last], after) - gap(points[first], after)
                    if gain > 0:
                        points[first : last + 1] = points[last : first - 1 : -1]
                        order[first - 1 : last] = reversed(order[first - 1 : last])
        return order

    def raise_alarm(self, view: View) -> CallMeeting | None:
        """Runs for the button with proof against someone."""
        if view.button_calls and self.book.caught():
            self.mode = "call_button"
            return CallMeeting()
        return None

    def roam(self, view: View, mode: str) -> PlayIntent | None:
        """Walks from room to room, preferring near ones."""
        if self.mode == mode and not view.idle:
            return None
        self.mode = mode
        rooms = sorted(
            self.ship.rooms.values(), key=lambda at: self.ship.distance(view.position, at)
        )
        return GoTo(self.rng.choice(rooms[1:6] or rooms or [self.ship.button]))

    def pretend(self, view: View) -> PlayIntent | None:
        """Stands at task stations as crew do."""
        if (self.mode == "pretend" and not view.idle) or not self.ship.tasks:
            return None
        self.mode = "pretend"
        some = self.rng.sample(range(len(self.ship.tasks)), min(4, len(self.ship.tasks)))
        return Work(
            min(some, key=lambda at: self.ship.distance(view.position, self.ship.tasks[at]))
        )

    def crew_in_view(self, view: View) -> list[Sighting]:
        """Those who may be crew, the nearest first."""
        others = [player for player in view.players if player.slot not in self.partners]
        return sorted(others, key=lambda player: math.dist(player.position, view.position))

    def one_kill_from_winning(self) -> bool:
        imposters = 1 + sum(partner not in self.book.dead for partner in self.partners)
        return self.rules.players - len(self.book.dead) - 1 <= 2 * imposters

    def hunt(self, view: View) -> PlayIntent | None:
        """Closes on the nearest of those in view, or else follows its trail or searches."""
        if crew := self.crew_in_view(view):
            self.mode = "hunt"
            return Kill(crew[0].slot, self.rules.players if self.one_kill_from_winning() else 0)
        if self.mode == "hunt" and not view.idle:
            return None
        return self.roam(view, "search")

    def slip_away(self, view: View, vent_within: int) -> PlayIntent | None:
        """Leaves the scene of a kill, through a vent if one is near and nobody is looking."""
        if self.scene is None:
            return None if self.mode != "evade" or view.idle else self._escape
        scene, self.scene, self.mode = self.scene, None, "evade"
        vents = {n: self.ship.distance(view.position, at) for n, at in enumerate(self.ship.vents)}
        nearest = min(vents, key=vents.__getitem__, default=None)
        rooms = sorted(self.ship.rooms.values(), key=lambda at: self.ship.distance(scene, at))
        self._escape: PlayIntent = GoTo(self.rng.choice(rooms[2:5] or [self.ship.button]))
        if nearest is not None and vents[nearest] <= vent_within and not self.witnesses:
            self._escape = Vent(nearest)
        return self._escape

    # Meetings.

    def meet(self, meeting: Meeting) -> MeetingIntent | None:
        self.mode = "attend_meeting"
        if self._speak_at is None:
            self._open(meeting)
        if self.role == "crew":
            self.book.listen(meeting)
        if meeting.can_speak and meeting.ticks_open >= (self._speak_at or 0):
            line = self._testimony(meeting) if self.role == "crew" else self._defence(meeting)
            if line and line.slot not in self._said and line.slot in meeting.living:
                self._said.add(line.slot)
                return line
        if self.slot in meeting.votes:
            return Wait(meeting.ticks_left)
        sure = self.role == "crew" and self.book.caught() and self._said
        if sure or meeting.ticks_open >= min(self.patience, self.rules.vote_timer_ticks // 2):
            if self.role == "crew" and not self._vote_traced:
                self._vote_traced = True
                self._trace_suspicions()
            return Vote(
                self._honest_vote(meeting) if self.role == "crew" else self._false_vote(meeting)
            )
        due = self._speak_at if meeting.ticks_open < (self._speak_at or 0) else self.patience
        return Wait(min(due or 0, self.rules.vote_timer_ticks // 2) - meeting.ticks_open)

    def _open(self, meeting: Meeting) -> None:
        # Lines sent together push each other off the screen, and whoever speaks first is believed.
        urgent = meeting.caller == self.slot or self.book.caught() or self.witnesses
        self._speak_at = self.rng.randint(1, 12) if urgent else self.rng.randint(20, 80)
        if self.role == "crew":
            self.book.open_meeting(meeting)
            self._trace_suspicions()
        dead = set(range(self.rules.players)) - set(meeting.living)
        self.book.dead.update(dead)
        self._trace_deaths(sorted(dead), "census")
        self._vote_traced = False

    def _trace_suspicions(self) -> None:
        ranking = sorted(self.book.chances().items(), key=lambda entry: -entry[1])
        colours = [{"color": self.colours[slot], "p": round(p, 3)} for slot, p in ranking]
        self.trace.event("suspicion_snapshot", ranking=colours, vote_bar=self.vote_bar)

    def _trace_deaths(self, slots: Iterable[int], source: str) -> None:
        for slot in slots:
            if slot not in self._deaths_traced:
                self._deaths_traced.add(slot)
                self.trace.event("player_died", color=self.colours[slot], source=source)

    def after_meeting(self, meeting: Meeting, ejected: int | None) -> None:
        self.book.close_meeting(ejected)
        self.meetings_held += 1
        self.route, self.victim, self.scene, self.witnesses = [], None, None, []
        self._said, self._speak_at, self._cooldown = set(), None, self.rules.kill_cooldown_ticks

    def _suspects(self, meeting: Meeting) -> dict[int, float]:
        return {slot: p for slot, p in self.book.chances().items() if slot in meeting.living}

    def _testimony(self, meeting: Meeting) -> Accuse | None:
        suspects = self._suspects(meeting)
        for slot in sorted(suspects, key=lambda slot: -suspects[slot]):
            if slot in self.book.reasons and suspects[slot] >= 0.5 and slot not in self._said:
                return Accuse(slot, self.book.reasons[slot])
        for line in meeting.chat:
            if (
                line.about in suspects
                and suspects[line.about] < 0.12
                and not casebook.vouches(line)
            ):
                return Accuse(line.about, casebook.CLEAR)
        return None

    def _honest_vote(self, meeting: Meeting) -> int | None:
        suspects = self._suspects(meeting)
        if not suspects:
            return None
        tally = Counter(meeting.votes.values())
        # With the game about to be lost anyway, a guess beats a skip.
        last_chance = len(meeting.living) <= 2 * self.rules.imposters + 1
        top = max(suspects, key=lambda slot: suspects[slot] + 0.15 * tally[slot])
        bar = self.herd_bar if tally[top] or last_chance else self.vote_bar
        return top if suspects[top] >= bar else None

    def _defence(self, meeting: Meeting) -> Accuse | None:
        for line in meeting.chat:
            attack = line.about == self.slot and not casebook.vouches(line)
            if attack and line.speaker not in self.partners:
                return Accuse(
                    line.speaker, casebook.KILLED if casebook.claims_proof(line) else "is sus"
                )
        return None if self._said else self.cover_story(meeting)

    def _false_vote(self, meeting: Meeting) -> int | None:
        heat = Counter(vote for vote in meeting.votes.values() if vote is not None)
        heat.update(
            line.about
            for line in meeting.chat
            if line.about is not None and not casebook.vouches(line)
        )
        crew = [slot for slot in meeting.living if slot != self.slot and slot not in self.partners]
        target = max(crew, key=heat.__getitem__, default=None)
        return target if target is not None and heat[target] else None
