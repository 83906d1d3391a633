"""The `Seat` protocol, and the loop that plays a `Simulation` with any mix of seats."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

from filmroom.games.crewrift.replays.format import MAX_TICKS
from filmroom.games.crewrift.replays.verification import Verification
from filmroom.games.crewrift.simulation import Simulation


class Seat(Protocol):
    """A player in a `Simulation`: a built-in policy, a process, or a recording.

    Attributes:
        number: Its slot, unless it is a slot's second player.
        every_tick: Whether it sees and acts on every tick. If not, it sees each new phase, and
            acts when the autopilot asks.
    """

    number: int
    every_tick: bool

    def sit_down(self, game: Simulation) -> None:
        """Takes its slot in a game, which may be under way."""
        ...

    def see(self) -> None:
        """Observes the latest tick. Every seat has seen it before any acts."""
        ...

    def act(self) -> None:
        """Gives the game its buttons, its chat or its orders to the autopilot."""
        ...


def play_out(
    game: Simulation, seats: Sequence[Seat], on_phase: Callable[[], None] = lambda: None
) -> None:
    """Plays a game to its end, calling `on_phase` at each new phase. Seats act in this order."""
    for seat in seats:
        seat.sit_down(game)
    play_on(game, seats, MAX_TICKS + 1, on_phase)


def play_on(
    game: Simulation, seats: Sequence[Seat], until: int, on_phase: Callable[[], None] = lambda: None
) -> None:
    """Like `play_out`, for seats that have sat down. It stops once they have acted on that tick."""
    watching = [seat for seat in seats if seat.every_tick]

    @cache
    def acting(asked: int) -> list[Seat]:
        return [seat for seat in seats if seat.every_tick or asked >> seat.number & 1]

    while not game.is_over and game.tick < until:
        if watching:
            game.step()
        else:
            game.advance(until)
        if game.phase_changed:
            on_phase()
        for seat in seats if game.phase_changed else watching:
            seat.see()
        for seat in acting(game.asked):
            seat.act()


class RecordedSeat:
    """A `Seat` that presses and says what the player in that slot did, whatever happens now."""

    every_tick = True

    def __init__(self, slot: int, recording: Verification) -> None:
        self.number = self.slot = slot
        indices = [game.indices.get(slot) for game in Simulation.replaying(recording)]
        self._keys, self._lines = (
            defaultdict[int, list[int]](list),
            defaultdict[int, list[str]](list),
        )
        for tick, _, index, keys, _ in recording.replay.inputs.tolist():
            if indices[tick : tick + 1] == [index]:
                self._keys[tick].append(keys)
        for tick, index, text in recording.replay.chats:
            if indices[tick : tick + 1] == [index]:
                self._lines[tick].append(text)

    def sit_down(self, game: Simulation) -> None:
        self._game = game
        game.orders[self.slot]["on_autopilot"] = 0
        self.act()

    def see(self) -> None:
        """Does nothing, as a recording does not react."""

    def act(self) -> None:
        for keys in self._keys.get(self._game.tick, ()):
            self._game.press(self.slot, keys)
        for text in self._lines.get(self._game.tick, ()):
            self._game.say(self.slot, text)
