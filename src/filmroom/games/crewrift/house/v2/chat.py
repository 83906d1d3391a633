"""How the second house behaves in a meeting: it speaks the league's chat, alike in both roles."""

from dataclasses import replace

from filmroom.games.crewrift.house import casebook
from filmroom.games.crewrift.house.regular import Regular
from filmroom.games.crewrift.house.v2.reading import Stance, read
from filmroom.games.crewrift.house.v2.wording import NOTHING_TO_SAY, SUSPECTED, word
from filmroom.games.crewrift.policy import Accuse, Line, Meeting, MeetingIntent, Say, Vote, Wait

_AS_THE_STYLES_HEAR_IT = {
    Stance.DEFENDS: casebook.CLEAR,
    Stance.SUSPECTS: SUSPECTED,
    Stance.WITNESSED: casebook.KILLED,
}
_LATEST_VOTE_TICKS = 300
# These chances make an imposter's claims of each kind about as common as a crewmate's.
_CLAIMS_PROOF, _VOUCHES, _OVERSTATES, _NAMES_A_VENT = 0.4, 0.1, 0.5, 0.3
_SURE = 0.8


class LeagueChat(Regular):
    """A style's meetings. List it before the style among a policy's bases.

    Every player speaks twice and then votes, at times that it draws before it has thought. So
    neither when it speaks or votes, nor how often, says anything of its role.
    """

    def meet(self, meeting: Meeting) -> MeetingIntent | None:
        self.mode = "attend_meeting"
        if self._speak_at is None:
            self._open(meeting)
            self._draw_times(meeting)
        if self.slot in meeting.votes or self._vote_traced:
            return Wait(meeting.ticks_left)
        if (early := min([*self._turns, self._vote_at]) - meeting.ticks_open) > 0:
            return Wait(early)
        is_vote_due = meeting.ticks_open >= self._vote_at
        if not (is_vote_due or meeting.can_speak):
            return Wait(8)
        heard = replace(meeting, chat=self._translate(meeting))
        if self.role == "crew":
            self.book.listen(heard)
        if not is_vote_due:
            del self._turns[0]
            return self._speak(heard)
        self._vote_traced = True
        if self.role != "crew":
            return Vote(self._false_vote(heard))
        self._trace_suspicions()
        return Vote(self._honest_vote(heard))

    def _draw_times(self, meeting: Meeting) -> None:
        draw = self.rng.randint
        first = draw(1, 12) if meeting.caller == self.slot else draw(15, 70)
        second = first + draw(105, 125)  # the league allows a line every 100 ticks
        vote = max(second + draw(5, 30), self.patience + draw(50, 110))
        scale = min(self.rules.vote_timer_ticks / 2 / _LATEST_VOTE_TICKS, 1)
        *self._turns, self._vote_at = (round(tick * scale) for tick in (first, second, vote))

    def _speak(self, meeting: Meeting) -> Say:
        claim = self._account(meeting) if self.role == "crew" else self._story(meeting)
        if not (claim and claim.slot not in self._said and claim.slot in meeting.living):
            return Say(self.rng.choice(NOTHING_TO_SAY))
        self._said.add(claim.slot)
        return Say(word(self.colours[claim.slot], claim.reason, meeting.body is not None, self.rng))

    def _account(self, meeting: Meeting) -> Accuse | None:
        """What a crewmate says. Like an imposter, it answers back, and may overstate its case."""
        luck, claim = self.rng.random, self._testimony(meeting)
        if claim and claim.slot not in self._said:
            is_hunch = claim.reason not in (casebook.KILLED, casebook.VENTED, casebook.CLEAR)
            if is_hunch and self.book.chances()[claim.slot] >= _SURE and luck() < _OVERSTATES:
                return Accuse(claim.slot, self._proof())
            return claim
        accusers = (
            n.speaker for n in meeting.chat if n.about == self.slot and not casebook.vouches(n)
        )
        accuser = next((slot for slot in accusers if slot not in self._said), None)
        return None if accuser is None else Accuse(accuser, SUSPECTED)

    def _story(self, meeting: Meeting) -> Accuse | None:
        """What an imposter says. It makes every kind of claim that crew do."""
        luck, claim = self.rng.random, self._defence(meeting)
        if claim and claim.slot not in self._said:
            if claim.reason != casebook.KILLED:
                return claim
            return Accuse(claim.slot, self._proof() if luck() < _CLAIMS_PROOF else SUSPECTED)
        accused = {line.about for line in meeting.chat if not casebook.vouches(line)}
        others = [slot for slot in meeting.living if slot != self.slot and slot not in self._said]
        if (defended := [slot for slot in others if slot in accused]) and luck() < _VOUCHES:
            return Accuse(self.rng.choice(defended), casebook.CLEAR)
        return None

    def _proof(self) -> str:
        return casebook.VENTED if self.rng.random() < _NAMES_A_VENT else casebook.KILLED

    def _translate(self, meeting: Meeting) -> tuple[Line, ...]:
        """A line for each new claim about a living player.

        The result only grows during a meeting, as the casebook counts the lines it has weighed.
        """
        lines: list[Line] = []
        said: dict[tuple[int, int, bool], Stance] = {}
        for line in meeting.chat:
            for slot, stance in read(line.text, line.speaker, self.colours):
                # League players repeat an accusation that drew no votes. That is no new evidence.
                key = line.speaker, slot, stance is Stance.DEFENDS
                if slot in meeting.living and stance > said.get(key, 0):
                    said[key] = stance
                    lines.append(line._replace(text=_AS_THE_STYLES_HEAR_IT[stance], about=slot))
        return tuple(lines)
