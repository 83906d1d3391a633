"""A meeting as the players see it: who is there, the chat on screen, and the votes."""

import re
from collections.abc import Iterable, Sequence

from filmroom.games.crewrift.kernel.state import NOBODY, NOT_CAST, GameState
from filmroom.games.crewrift.policy.views import Line, Meeting


class MeetingState:
    """The parts of a meeting that the kernel does not store. A shallow copy is independent.

    Attributes:
        lines: Every line that the game has accepted, with the tick on which it first shows.
    """

    def __init__(self, game: GameState, colours: Sequence[str]) -> None:
        self._colours, self._opened = list(colours), int(game["clock"])
        players = game["players"][: game["player_count"]]
        self._slots: list[int] = players["slot"].tolist()
        self._living = tuple(sorted(players["slot"][players["alive"] != 0].tolist()))
        caller, body = int(game["caller"]), int(game["reported"]["slot"])
        self._caller = NOBODY if caller == NOBODY else self._slots[caller]
        self._body = None if body == NOBODY else body
        self._chat_cooldown = int(game["rules"]["message_cooldown_ticks"])
        self._timer = int(game["rules"]["vote_timer_ticks"])
        self._lines_on_screen = 4 if len(players) < 8 else 3 if len(players) <= 14 else 2
        self._spoke: dict[int, int] = {}
        self.lines: tuple[Line, ...] = ()
        self._seen: tuple[Line, ...] = ()

    def can_speak(self, slot: int, tick: int) -> bool:
        return (
            slot in self._living
            and tick - self._spoke.get(slot, -self._chat_cooldown) >= self._chat_cooldown
        )

    def add_line(self, tick: int, slot: int, text: str) -> None:
        """Adds a line that is said after this tick. One that scrolls off at once is never seen."""
        line = Line(tick + 1, slot, text, self._about(slot, text))
        self._spoke = self._spoke | {slot: tick}
        self.lines += (line,)
        earlier = tuple(each for each in self._seen if each.tick < line.tick)
        self._seen = earlier + (*self._seen[len(earlier) :], line)[-self._lines_on_screen :]

    def remove_player(self, slot: int) -> None:
        self._slots = [other for other in self._slots if other != slot]
        self._living = tuple(other for other in self._living if other != slot)

    def _about(self, speaker: int, text: str) -> int | None:
        words = re.findall("[a-z]+", text.lower())
        named = (self._colours.index(word) for word in words if word in self._colours)
        return next((slot for slot in named if slot != speaker), None)

    def view(self, choices: Iterable[int], slot: int, tick: int) -> Meeting:
        """Returns the meeting as a seat sees it. `choices` are the game record's `votes`."""
        slots, chat = self._slots, self._seen
        cast = sorted(zip(slots, choices, strict=False))
        votes = {
            voter: slots[vote] if 0 <= vote < len(slots) else None
            for voter, vote in cast
            if vote != NOT_CAST
        }
        while chat and chat[-1].tick > tick:
            chat = chat[:-1]
        elapsed = tick - self._opened
        return Meeting(
            tick,
            elapsed,
            max(self._timer - elapsed, 0),
            self._caller,
            self._body,
            self._living,
            chat,
            votes,
            self.can_speak(slot, tick),
        )
