"""Listing what a seat tries to do, so that two policies can be compared on one recording."""

from filmroom.games.crewrift.kernel import state
from filmroom.games.crewrift.play.policy_seat import PolicySeat
from filmroom.games.crewrift.play.seats import Seat
from filmroom.games.crewrift.policy import intents
from filmroom.games.crewrift.simulation import Simulation

_KEYS = {
    state.UP: "up",
    state.DOWN: "down",
    state.LEFT: "left",
    state.RIGHT: "right",
    state.KEY_A: "A",
    state.KEY_B: "B",
}


class ActionLog:
    """A `Seat` that plays nothing, and notes another's actions. It must come after that one.

    Attributes:
        entries: In order, a tick, the action or None, and what the seat is doing, in words.
    """

    every_tick = True

    def __init__(self, seat: Seat) -> None:
        self.number, self._seat = seat.number, seat
        self.entries: list[tuple[int, str | None, str]] = []
        self._keys, self._doing, self._has_voted = 0, "nothing", False

    def sit_down(self, game: Simulation) -> None:
        self._game, self._player = game, game.players[self.number]

    def see(self) -> None:
        """The autopilot chose its buttons after the tick before."""
        self._has_voted &= not self._game.phase_changed
        # A recording does not move the cursor for it, so its vote is noted in their place.
        if isinstance(self._seat, PolicySeat) and self._game.phase == state.PLAYING:
            self._note_keys(self._game.tick - 1)

    def act(self) -> None:
        game, seat = self._game, self._seat
        if line := game.unsent_lines.pop(self.number, None):
            self._note(game.tick, f"say {line}", f"says {line!r}")
        if not isinstance(seat, PolicySeat):
            self._note_keys(game.tick)
        elif isinstance(seat.intent, intents.Vote) and not self._has_voted:
            self._has_voted, words = True, _in_words(seat.intent, game)
            self._note(game.tick, words, words)
        elif (words := _in_words(seat.intent, game)) != self._doing and not line:
            self._note(game.tick, None, words)

    def _note_keys(self, tick: int) -> None:
        if (keys := int(self._player["keys"])) != self._keys:
            self._keys = keys
            held = " and ".join(name for key, name in _KEYS.items() if keys & key) or "no button"
            words = self._doing if isinstance(self._seat, PolicySeat) else f"holds {held}"
            self._note(tick, f"keys {keys}", words)

    def _note(self, tick: int, action: str | None, words: str) -> None:
        self.entries.append((tick, action, words))
        self._doing = words


def _in_words(intent: object, game: Simulation) -> str:
    def named(slot: int) -> str:
        return f"{game.colours[slot]} ({slot})"

    match intent:
        case intents.Vote(slot):
            return "skips the vote" if slot is None else f"votes for {named(slot)}"
        case intents.GoTo((x, y)):
            return f"walks to {game.setup.map.nearest_room(*_on_map(x, y))} ({x:.0f}, {y:.0f})"
        case intents.Work(task):
            return f"works on task {task}"
        case intents.Follow(slot, distance):
            return f"follows {named(slot)} at {distance} pixels"
        case intents.Kill(slot, witnesses):
            return f"hunts {named(slot)}, and allows {witnesses} to watch"
        case intents.Vent(vent):
            return f"takes vent {vent}"
        case intents.Report(slot) if slot in range(len(game.colours)):
            return f"reports the body of {named(slot)}"
        case intents.CallMeeting():
            return "goes for the button"
    return "waits"


def _on_map(x: float, y: float) -> tuple[int, int]:
    return min(max(int(x), 0), state.WIDTH - 1), min(max(int(y), 0), state.HEIGHT - 1)
