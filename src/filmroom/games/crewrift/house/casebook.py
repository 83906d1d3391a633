"""Weighing what a crewmate saw and heard into a chance that each player is an imposter."""

import math

from filmroom.games.crewrift.policy import Body, Line, Meeting, Policy, View

# Weights are log-odds.
_CAUGHT, _AMONG_THE_KILLERS, _AWAY_FROM_A_KILL = 7.0, 3.0, -1.0
_NEAR_BODY, _LAST_COMPANION, _FINISHED_TASK, _FULL_ALIBI = 1.3, 1.2, -2.2, -2.0
_HEARD_PROOF, _HEARD_HUNCH, _HEARD_VOUCH, _LIED_ABOUT_ME = 3.0, 1.0, -0.8, 6.0
_MADE_A_CLAIM, _BYSTANDER_SHARE, _SURELY_CREW = 1.2, 0.4, 0.08
_RECENT_TICKS, _NEARBY_PIXELS = 150, 130

KILLED, VENTED, CLEAR = "killed in front of me", "vented", "is clear, we were together"


def claims_proof(line: Line) -> bool:
    return any(word in line.text.lower() for word in ("kill", "vent"))


def vouches(line: Line) -> bool:
    return any(word in line.text.lower() for word in ("clear", "safe"))


class Casebook:
    """One player's evidence. `credulity` scales what it hears against what it sees."""

    def __init__(self, me: Policy, credulity: float) -> None:
        self._me, self._credulity = me, credulity
        self.scores = {slot: 0.0 for slot in range(me.rules.players) if slot != me.slot}
        self.reasons: dict[int, str] = {}
        self.dead: set[int] = set()
        self._company: dict[int, list[int]] = {}
        self._lines_weighed = 0
        self._watch_from: View | None = None
        self._latest: View | None = None
        self._round_began: int | None = None
        self._known: tuple[tuple[float, ...], dict[int, float]] = ((), {})

    def add(self, slot: int, weight: float, reason: str | None = None) -> None:
        if slot in self.scores:
            self.scores[slot] += weight
            if reason and self.reasons.get(slot) not in (KILLED, VENTED):
                self.reasons[slot] = reason

    def caught(self) -> list[int]:
        """The living players whom it saw kill or vent."""
        proven = (slot for slot, reason in self.reasons.items() if reason in (KILLED, VENTED))
        return [slot for slot in proven if slot not in self.dead]

    def watch(self, view: View) -> None:
        """Takes in a moment of play."""
        rules = self._me.rules
        self._latest = view
        if self._round_began is None:
            self._round_began = view.tick
        if view.tick - self._round_began <= rules.kill_cooldown_ticks:
            self._watch_from = view  # nobody needs an alibi until a kill is possible
        for slot in view.vent_users:
            self.add(slot, _CAUGHT, VENTED)
        for body in view.bodies:
            if body.slot not in self.dead:
                self._examine(body, view)
        if view.task_finished_nearby:
            on_time = [p for p in view.players if 0 <= rules.task_ticks - p.still_ticks <= 8]
            if len(on_time) == 1:
                self.add(on_time[0].slot, _FINISHED_TASK)
        slots = [player.slot for player in view.players]
        for slot in slots:
            self._company[slot] = slots

    def _examine(self, body: Body, view: View) -> None:
        victim = view.last_seen(body.slot)
        if victim is not None and view.tick - victim.tick <= 1:
            reach = self._me.rules.kill_range + 6
            near = [p.slot for p in view.players if math.dist(p.position, body.position) <= reach]
            for player in view.players:
                if player.slot not in near:
                    self.add(player.slot, _AWAY_FROM_A_KILL)
                elif len(near) == 1:
                    self.add(player.slot, _CAUGHT, KILLED)
                else:
                    self.add(player.slot, _AMONG_THE_KILLERS, "was right on the body")
        else:
            for slot in self.scores:
                seen = view.last_seen(slot)
                recent = seen is not None and view.tick - seen.tick <= _RECENT_TICKS
                if (
                    seen
                    and recent
                    and self._me.ship.distance(seen.position, body.position) < _NEARBY_PIXELS
                ):
                    self.add(slot, _NEAR_BODY, "was near the body")
        self._bury(body.slot)

    def _bury(self, slot: int) -> None:
        """Only crew can be killed, so the victim leaves the list of suspects."""
        self.dead.add(slot)
        self.scores.pop(slot, None)
        company = [other for other in self._company.get(slot, ()) if other != slot]
        if len(company) == 1:
            self.add(company[0], _LAST_COMPANION, f"left with {self._me.colours[slot]}")

    def open_meeting(self, meeting: Meeting) -> None:
        """Counts the dead, and credits those who were in view while they died."""
        for slot in [slot for slot in self.scores if slot not in (*meeting.living, *self.dead)]:
            self._bury(slot)
        first, last = self._watch_from, self._latest
        if meeting.body is not None and first and last and last.tick > first.tick:
            for slot in self.scores:
                before, after = first.last_seen(slot), last.last_seen(slot)
                ticks = (after.ticks_in_view if after else 0) - (
                    before.ticks_in_view if before else 0
                )
                self.add(slot, _FULL_ALIBI * (ticks / (last.tick - first.tick)) ** 2)

    def listen(self, meeting: Meeting) -> None:
        """Weighs each new line by how far its speaker is trusted."""
        for line in meeting.chat[self._lines_weighed :]:
            if line.about is None or line.speaker == self._me.slot:
                continue
            trust = self._credulity * (1 - self.chances().get(line.speaker, 0.0))
            if vouches(line):
                self.add(line.about, _HEARD_VOUCH * trust)
            elif line.about == self._me.slot:
                proof = claims_proof(line)
                self.add(
                    line.speaker, _LIED_ABOUT_ME if proof else 0.3, "is lying" if proof else None
                )
            elif not claims_proof(line):
                self.add(line.about, _HEARD_HUNCH * trust)
            elif self.chances().get(line.about, 0.0) < _SURELY_CREW:
                self.add(line.speaker, _HEARD_PROOF, "is lying")
            else:
                # A real witness would have called the meeting. And one of the two is an imposter.
                first_hand = 1.0 if line.speaker == meeting.caller else _BYSTANDER_SHARE
                self.add(line.about, _HEARD_PROOF * trust * first_hand)
                self.add(line.speaker, _MADE_A_CLAIM)
        self._lines_weighed = len(meeting.chat)

    def close_meeting(self, ejected: int | None) -> None:
        if ejected is not None:
            self.dead.add(ejected)
        self._lines_weighed, self._round_began, self._company = 0, None, {}

    def chances(self) -> dict[int, float]:
        """Each suspect's chance, scaled so that the chances add up to the number of imposters."""
        key = tuple(self.scores.values())
        if key != self._known[0]:
            odds = {slot: math.exp(max(min(score, 20), -20)) for slot, score in self.scores.items()}
            scale = 0.4
            for _ in range(8):
                total = sum(scale * odd / (1 + scale * odd) for odd in odds.values())
                scale *= self._me.rules.imposters / total if total else 1
            self._known = key, {slot: scale * odd / (1 + scale * odd) for slot, odd in odds.items()}
        return self._known[1]
