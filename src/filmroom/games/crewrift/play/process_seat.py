"""The seat of a player that is its own process: it gets frames, and sends buttons and chat."""

from filmroom.games.crewrift.kernel.state import GAME_OVER, MAX_PLAYERS
from filmroom.games.crewrift.simulation import Simulation
from filmroom.games.crewrift.sprite.frames import FrameStream
from filmroom.games.crewrift.sprite.messages import read_answer
from filmroom.plugin.engine import PlayerConnection

# A replay keeps what its players draw, and must stay within the size that can be read.
_MOST_DRAWING_BYTES = 14 * 2**20


class ProcessSeat:
    """A `Seat`. If its player fails, it stays in the game and presses nothing."""

    every_tick = True

    def __init__(self, number: int, connection: PlayerConnection) -> None:
        self.number, self.slot, self._connection = number, number % MAX_PLAYERS, connection
        self._drawing_bytes = 0

    def sit_down(self, game: Simulation) -> None:
        self._game, self._frames = game, FrameStream(game, self.slot)
        game.orders[self.number]["on_autopilot"] = 0

    def see(self) -> None:
        if self._game.phase_changed and self._game.phase == GAME_OVER:
            self._connection.allow_leaving()
        if not self._connection.is_closed:
            self._connection.send(self._frames.next_frame())

    def act(self) -> None:
        game, line, drawing = self._game, b"", b""
        for message in self._connection.receive():
            answer = read_answer(message)
            for keys in answer.buttons:
                game.press(self.number, keys)
            line, drawing = answer.chat or line, drawing + answer.drawing
        if line:
            game.say(self.number, line)
        self._drawing_bytes += len(drawing)
        if self._drawing_bytes > _MOST_DRAWING_BYTES:
            self._connection.fail(f"sent over {_MOST_DRAWING_BYTES >> 20} MiB of debug drawings")
        elif drawing and self.number == self.slot:
            game.draw(self.slot, drawing)
        if self._connection.is_closed:
            game.press(self.number, 0)
