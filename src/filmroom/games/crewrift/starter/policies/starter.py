"""A first Crewrift policy, for you to improve.

As crew it does its nearest task, reports what it finds, and keeps a simple score of suspicion.
As an imposter it fakes tasks, stalks someone as its cooldown ends, and kills when unwatched.

`filmroom optimize` tries other values for the knobs. After editing the code, run
`filmroom policy add policies/starter.py` to make a new version.
"""

import math
from collections import Counter, defaultdict

from filmroom.games.crewrift.policy import (
    Accuse,
    CallMeeting,
    Follow,
    GoTo,
    Kill,
    Knob,
    Meeting,
    MeetingIntent,
    PlayIntent,
    Policy,
    Report,
    Vent,
    View,
    Vote,
    Wait,
    Work,
)

PROOF = 1.0  # the suspicion that seeing a kill or a vent earns


class Starter(Policy):
    vote_bar = Knob(0.6, "Suspicion needed to vote", low=0.1, high=1.0, role="crew", faculty="vote")
    hearsay = Knob(0.25, "Suspicion added by another's accusation", low=0.0, high=1.0, role="crew")
    near_body = Knob(0.3, "Suspicion added by being near a body", low=0.0, high=1.0, role="crew")
    follow_votes = Knob(0.1, "Suspicion added by each vote cast", low=0.0, high=0.6, role="crew")
    use_button = Knob(True, "Call a meeting on having proof", role="crew", faculty="play")
    when_done = Knob(
        "patrol",
        "What to do once the tasks are done",
        choices=["patrol", "escort", "wait"],
        role="crew",
        faculty="play",
    )
    stalk_ticks = Knob(
        100,
        "How long before the kill is ready to start stalking",
        low=0,
        high=500,
        role="imposter",
        faculty="play",
    )
    witnesses = Knob(
        0, "How many onlookers a kill may have", low=0, high=2, role="imposter", faculty="play"
    )
    after_kill = Knob(
        "walk",
        "How to leave a kill",
        choices=["walk", "vent", "report"],
        role="imposter",
        faculty="play",
    )
    bluff = Knob(0.3, "How often to blame a body on a crewmate", low=0.0, high=1.0, role="imposter")
    listen_ticks = Knob(120, "How long to listen before voting", low=20, high=300, faculty="vote")

    def start(self) -> None:
        self.suspicion: dict[int, float] = defaultdict(float)
        self.proof: dict[int, str] = {}
        self.bodies_seen: set[int] = set()
        self.deaths_traced: set[int] = set()
        self.after_meeting(None, None)

    def after_meeting(self, meeting: Meeting | None, ejected: int | None) -> None:
        if ejected is not None:
            self.proof.pop(ejected, None)
        self.lines_heard = 0
        self.has_spoken = self.has_voted = False
        self.last_cooldown = self.rules.kill_cooldown_ticks

    def play(self, view: View) -> PlayIntent | None:
        if view.bodies:
            self.trace_deaths({body.slot for body in view.bodies}, "body")
        if self.role == "crew":
            return self.play_crew(view)
        return self.play_imposter(view) if view.alive else None

    # Crew

    def play_crew(self, view: View) -> PlayIntent | None:
        if view.alive:
            self.look_for_clues(view)
            if view.bodies:
                self.mode = "report_body"
                return Report(view.bodies[0].slot)
            if self.use_button and self.proof and view.button_calls:
                self.mode = "call_button"
                return CallMeeting()
        if view.tasks:
            self.mode = "tasks"
            return Work(
                min(view.tasks, key=lambda task: self.steps_to(view, self.ship.tasks[task]))
            )
        if self.when_done == "wait" or not view.alive:
            self.mode = "idle"
            return Wait(240)
        if self.when_done == "escort" and view.players:
            self.mode = "escort"
            return Follow(min(view.players, key=lambda player: self.suspicion[player.slot]).slot)
        return self.wander(view, "patrol")

    def look_for_clues(self, view: View) -> None:
        for slot in view.vent_users:
            self.convict(slot, "vented")
        for body in view.bodies:
            if body.slot in self.bodies_seen:
                continue
            self.bodies_seen.add(body.slot)
            victim = view.last_seen(body.slot)
            just_now = victim is not None and view.tick - victim.tick <= 1
            closest = min(
                view.players, key=lambda p: math.dist(p.position, body.position), default=None
            )
            if just_now and closest:
                self.convict(closest.slot, "killed in front of me")
            else:
                for player in view.players:
                    self.suspicion[player.slot] += self.near_body

    def convict(self, slot: int, reason: str) -> None:
        self.suspicion[slot] += PROOF
        self.proof[slot] = reason
        self.trace.event("imposter_confirmed", color=self.colours[slot], reason=reason)

    # Imposter

    def play_imposter(self, view: View) -> PlayIntent | None:
        just_killed = view.kill_cooldown > self.last_cooldown
        self.last_cooldown = view.kill_cooldown
        if just_killed:
            return self.leave_the_scene(view)
        if self.mode == "evade" and not view.idle:
            return None
        if view.kill_cooldown > self.stalk_ticks:
            return self.fake_a_task(view)
        crew = [player for player in view.players if player.slot not in self.partners]
        if not crew:
            return self.wander(view, "search")
        self.mode = "hunt"
        victim = min(crew, key=lambda player: math.dist(player.position, view.position))
        return Kill(victim.slot, witnesses=self.witnesses)

    def leave_the_scene(self, view: View) -> PlayIntent | None:
        self.trace.event("kill_landed", witnesses=len(view.players))
        if self.after_kill == "report" and view.bodies:
            self.mode = "evade"
            return Report(view.bodies[0].slot)
        if self.after_kill == "vent":
            self.mode = "evade"
            vents = range(len(self.ship.vents))
            return Vent(min(vents, key=lambda vent: self.steps_to(view, self.ship.vents[vent])))
        return self.wander(view, "evade")

    def fake_a_task(self, view: View) -> PlayIntent | None:
        if self.mode == "pretend" and not view.idle:
            return None
        self.mode = "pretend"
        return Work(self.rng.randrange(len(self.ship.tasks)))

    # Meetings

    def meet(self, meeting: Meeting) -> MeetingIntent | None:
        self.mode = "attend_meeting"
        self.trace_deaths(set(range(self.rules.players)) - set(meeting.living), "census")
        for line in meeting.chat[self.lines_heard :]:
            if line.about is not None and line.speaker != self.slot and "clear" not in line.text:
                self.suspicion[line.about] += self.hearsay if self.role == "crew" else PROOF
        self.lines_heard = len(meeting.chat)

        others = [slot for slot in meeting.living if slot not in (self.slot, *self.partners)]
        votes = Counter(meeting.votes.values())
        weight = self.follow_votes if self.role == "crew" else PROOF
        scores = {slot: self.suspicion[slot] + weight * votes[slot] for slot in others}
        suspect = max(others, key=lambda slot: (scores[slot], self.rng.random()), default=None)

        if not self.has_spoken and suspect is not None:
            self.has_spoken = True
            if (
                self.role == "imposter"
                and meeting.body is not None
                and self.rng.random() < self.bluff
            ):
                self.suspicion[suspect] += PROOF
                return Accuse(suspect, "killed in front of me")
            if self.role == "crew":
                self.trace_suspicions(scores)
                if scores[suspect] > 0:
                    return Accuse(suspect, self.proof.get(suspect, "is sus"))
        if meeting.ticks_open < self.listen_ticks:
            return Wait(self.listen_ticks - meeting.ticks_open)
        if self.role == "crew" and not self.has_voted:
            self.has_voted = True
            self.trace_suspicions(scores)
        bar = self.vote_bar if self.role == "crew" else PROOF
        return Vote(suspect if suspect is not None and scores[suspect] >= bar else None)

    # What `filmroom audit` checks against the replay

    def trace_deaths(self, slots: set[int], source: str) -> None:
        for slot in sorted(slots - self.deaths_traced):
            self.trace.event("player_died", color=self.colours[slot], source=source)
        self.deaths_traced |= slots

    def trace_suspicions(self, scores: dict[int, float]) -> None:
        ranking = sorted(scores, key=lambda slot: -scores[slot])
        self.trace.event(
            "suspicion_snapshot",
            ranking=[
                {"color": self.colours[slot], "p": min(scores[slot], 1.0)} for slot in ranking
            ],
        )

    # Getting around

    def steps_to(self, view: View, point: tuple[int, int]) -> float:
        return (
            self.ship.distance(view.position, point)
            if view.alive
            else math.dist(view.position, point)
        )

    def wander(self, view: View, mode: str) -> PlayIntent | None:
        if self.mode == mode and not view.idle:
            return None
        self.mode = mode
        return GoTo(self.rng.choice(list(self.ship.rooms.values())))
