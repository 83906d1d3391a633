"""A meeting as the players see it: who is there, the chat on screen, and the votes."""

import re
from collections.abc import Sequence

from filmroom.games.crewrift.kernel.state import NOBODY, NOT_CAST, SKIP, Game
from filmroom.games.crewrift.play.views import Line, Meeting


class Table:
    """One meeting, from the opening of the vote."""

    def __init__(self, game: Game, colours: Sequence[str]) -> None:
        self._colours = list(colours)
        self._opened, self._caller = int(game["clock"]), int(game["caller"])
        body = int(game["reported"]["slot"])
        self._body = None if body == NOBODY else body
        self._living = tuple(game["players"]["alive"][: len(colours)].nonzero()[0].tolist())
        self._votes, self._spoke = game["votes"][: len(colours)], game["players"]["last_chat_tick"]
        self._rest = int(game["rules"]["message_cooldown_ticks"])
        self._timer = int(game["rules"]["vote_timer_ticks"])
        self._lines_on_screen = 4 if len(colours) < 8 else 3 if len(colours) <= 14 else 2
        self._shown: tuple[Line, ...] = ()

    def can_speak(self, slot: int, tick: int) -> bool:
        return slot in self._living and tick - int(self._spoke[slot]) >= self._rest

    def show(self, tick: int, accepted: Sequence[tuple[int, str]]) -> None:
        """Puts one tick's lines on screen. Those that scroll off at once are never seen."""
        newest = accepted[-self._lines_on_screen :]
        self._shown += tuple(
            Line(tick, slot, text, self._about(slot, text)) for slot, text in newest
        )

    def _about(self, speaker: int, text: str) -> int | None:
        words = re.findall("[a-z]+", text.lower())
        named = (self._colours.index(word) for word in words if word in self._colours)
        return next((slot for slot in named if slot != speaker), None)

    def view(self, slot: int, tick: int) -> Meeting:
        cast = enumerate(self._votes.tolist())
        votes = {voter: None if vote == SKIP else vote for voter, vote in cast if vote != NOT_CAST}
        elapsed = tick - self._opened
        return Meeting(
            tick,
            elapsed,
            max(self._timer - elapsed, 0),
            self._caller,
            self._body,
            self._living,
            self._shown,
            votes,
            self.can_speak(slot, tick),
        )
