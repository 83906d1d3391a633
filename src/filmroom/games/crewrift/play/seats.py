"""What may take a seat in a `Simulation`, and the one loop that plays any mix of them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Protocol

from filmroom.games.crewrift.replays.verification import Verification
from filmroom.games.crewrift.simulation import Simulation


class Seat(Protocol):
    """Anything that answers a tick.

    Attributes:
        every_tick: Whether it sees and acts on every tick. If not, it sees each new phase, and
            acts when the pilot asks.
    """

    slot: int
    every_tick: bool

    def sit_down(self, game: Simulation) -> None:
        """Takes its slot in a game, which may be under way."""
        ...

    def see(self) -> None:
        """Takes in the latest tick. Every seat has seen it before any acts."""
        ...

    def act(self) -> None:
        """Gives the game its buttons, its chat or its orders to the pilot."""
        ...


def play_out(
    game: Simulation, seats: Sequence[Seat], on_phase: Callable[[], None] = lambda: None
) -> None:
    """Plays a game to its end. Seats act in the order given. `on_phase` hears each new phase."""
    for seat in seats:
        seat.sit_down(game)
    watching = [seat for seat in seats if seat.every_tick]
    while not game.is_over:
        if watching:
            game.step()
        else:
            game.advance()
        if game.phase_changed:
            on_phase()
        for seat in seats if game.phase_changed else watching:
            seat.see()
        for seat in seats:
            if seat.every_tick or game.asked >> seat.slot & 1:
                seat.act()


class RecordedSeat:
    """A `Seat` that presses and says what the player in that slot did, whatever happens now."""

    every_tick = True

    def __init__(self, slot: int, recording: Verification) -> None:
        self.slot = slot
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
        game.orders[self.slot]["piloted"] = 0
        self.act()

    def see(self) -> None:
        """A recording sees nothing."""

    def act(self) -> None:
        for keys in self._keys.get(self._game.tick, ()):
            self._game.press(self.slot, keys)
        for text in self._lines.get(self._game.tick, ()):
            self._game.say(self.slot, text)
