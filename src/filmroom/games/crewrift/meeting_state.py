"""A meeting in the engine: the chat that the game has accepted, and what seats see of it."""

from collections.abc import Sequence
from dataclasses import replace

from filmroom.games.crewrift.briefing import KnownSettings
from filmroom.games.crewrift.kernel.state import NOBODY, NOT_CAST, TIMER_COLUMNS, GameState
from filmroom.games.crewrift.kernel.text import lines_that_fit
from filmroom.games.crewrift.meeting import SeenMeeting
from filmroom.games.crewrift.policy.views import Line, Meeting


class MeetingState(SeenMeeting):
    """The parts of a meeting that the kernel does not store. A shallow copy is independent.

    Attributes:
        lines: Every line that the game has accepted, with the tick on which it first shows.
    """

    def __init__(self, game: GameState, colours: Sequence[str], settings: KnownSettings) -> None:
        players = game["players"][: game["player_count"]]
        order, caller, body = players["slot"].tolist(), game["caller"], game["reported"]["slot"]
        super().__init__(
            int(game["clock"]),
            NOBODY if caller == NOBODY else order[caller],
            None if body == NOBODY else int(body),
            colours,
            settings,
        )
        self.order = tuple(order)
        self.living = tuple(sorted(players["slot"][players["alive"] != 0].tolist()))
        self._chat_cooldown = int(game["rules"]["message_cooldown_ticks"])
        self._timer = int(game["rules"]["vote_timer_ticks"])
        self._spoke: dict[int, int] = {}
        self.lines: tuple[Line, ...] = ()

    def accepts(self, slot: int, tick: int) -> bool:
        """Whether the game takes a line that arrives after this tick."""
        cooldown = self._chat_cooldown
        return slot in self.living and tick - self._spoke.get(slot, -cooldown) >= cooldown

    def add_line(self, tick: int, slot: int, text: str) -> None:
        self._spoke = self._spoke | {slot: tick}
        self.lines += (self._line(tick + 1, slot, text),)

    def show_new_lines(self, tick: int) -> bool:
        """Shows the lines of the coming tick's frame, and returns whether a seat sees a new one."""
        if not self.lines or self.lines[-1].tick != tick:
            return False
        count = lines_that_fit([line.text for line in self.lines], len(self.order))
        shown = self.lines[len(self.lines) - count :]
        return self.see_chat(tick, [(line.speaker, line.text) for line in shown])

    def close(self, tick: int) -> None:
        """The result takes the screen on this tick, so the lines that came with it never show."""
        self.chat = tuple(line for line in self.chat if line.tick < tick)

    def remove_player(self, slot: int) -> None:
        self.order = tuple(other for other in self.order if other != slot)
        self.living = tuple(other for other in self.living if other != slot)

    def view_of(self, choices: Sequence[int], slot: int, tick: int, is_timed: bool) -> Meeting:
        """`choices` are the game record's `votes`, and `is_timed` is whether its timer runs."""
        order = self.order
        votes = {
            voter: order[vote] if 0 <= vote < len(order) else None
            for voter, vote in sorted(zip(order, choices, strict=False))
            if vote != NOT_CAST
        }
        columns = (self._timer - tick + self._opened) * TIMER_COLUMNS // self._timer
        return self.view(slot, tick, votes, columns if is_timed else None)


class PrivilegedMeetingState(MeetingState):
    """That of the early engine versions, which show the newest few lines whatever their length."""

    def add_line(self, tick: int, slot: int, text: str) -> None:
        super().add_line(tick, slot, text)
        players = len(self.order)
        room = 4 if players < 8 else 3 if players <= 14 else 2
        earlier = tuple(line for line in self.chat if line.tick <= tick)
        self.chat = earlier + (*self.chat[len(earlier) :], self.lines[-1])[-room:]

    def show_new_lines(self, tick: int) -> bool:
        return False

    def close(self, tick: int) -> None:
        pass

    def can_speak(self, slot: int, tick: int) -> bool:
        return self.accepts(slot, tick)

    def view_of(self, choices: Sequence[int], slot: int, tick: int, is_timed: bool) -> Meeting:
        meeting = super().view_of(choices, slot, tick, is_timed)
        if self.chat and self.chat[-1].tick > tick:
            return replace(meeting, chat=tuple(line for line in self.chat if line.tick <= tick))
        return meeting
