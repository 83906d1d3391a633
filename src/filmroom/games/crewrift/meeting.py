"""A meeting as a player follows it on its screen."""

import re
from collections.abc import Mapping, Sequence

from filmroom.games.crewrift.briefing import KnownSettings
from filmroom.games.crewrift.kernel.state import TIMER_COLUMNS
from filmroom.games.crewrift.policy.views import Line, Meeting

_LATE_LINE_TICKS = 16  # how late a line that never showed is taken to have arrived


class SeenMeeting:
    """What the frames of a vote have shown so far. A shallow copy is independent.

    Attributes:
        order: The slots of the living and the dead, in the order of the ballot.
        chat: The lines that have been on screen.
    """

    def __init__(
        self,
        opened: int,
        caller: int,
        body: int | None,
        colours: Sequence[str],
        settings: KnownSettings,
    ) -> None:
        self._opened, self._caller, self._body = opened, caller, body
        self._colours, self._settings = list(colours), settings
        self.order: tuple[int, ...] = ()
        self.living: tuple[int, ...] = ()
        self.chat: tuple[Line, ...] = ()
        self._on_screen: list[tuple[int, str]] = []
        self._sent: dict[int, int] = {}

    def see_chat(self, tick: int, on_screen: list[tuple[int, str]]) -> bool:
        """Takes in each line's speaker and text, and returns whether any line is new."""
        before, self._on_screen = self._on_screen, on_screen
        old = next(
            len(before) - start
            for start in range(len(before) + 1)
            if before[start:] == on_screen[: len(before) - start]
        )
        self.chat += tuple(self._line(tick, *said) for said in on_screen[old:])
        return old < len(on_screen)

    def note_sent(self, slot: int, tick: int) -> None:
        """A line may arrive late, and may never show, so its sender counts from now."""
        if self.can_speak(slot, tick):
            self._sent = self._sent | {slot: tick}

    def can_speak(self, slot: int, tick: int) -> bool:
        cooldown = self._settings.message_cooldown_ticks
        spoke = next((line.tick - 1 for line in self.chat[::-1] if line.speaker == slot), -cooldown)
        if self._sent.get(slot, spoke) > spoke:
            spoke = self._sent[slot] + _LATE_LINE_TICKS
        return slot in self.living and tick - spoke >= cooldown

    def view(
        self, slot: int, tick: int, votes: Mapping[int, int | None], columns: int | None
    ) -> Meeting:
        """`columns` is how much of the timer's bar is left, or None once all have voted."""
        elapsed, timer = tick - self._opened, self._settings.vote_timer_ticks
        if columns is not None and columns != (timer - elapsed) * TIMER_COLUMNS // timer:
            # The game never showed its timer. This is the shortest one that fits the bar.
            timer = -(-elapsed * TIMER_COLUMNS // max(TIMER_COLUMNS - columns, 1))
        return Meeting(
            tick,
            elapsed,
            max(timer - elapsed, 0),
            self._caller,
            self._body,
            self.living,
            self.chat,
            votes,
            self.can_speak(slot, tick),
            self.order,
        )

    def _line(self, tick: int, speaker: int, text: str) -> Line:
        words = re.findall("[a-z]+", text.lower())
        named = (self._colours.index(word) for word in words if word in self._colours)
        return Line(tick, speaker, text, next((slot for slot in named if slot != speaker), None))
