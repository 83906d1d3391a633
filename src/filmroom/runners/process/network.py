"""An episode's loopback traffic: free ports, health checks, and a relay for each seat."""

import asyncio
import random
import socket
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from filmroom.errors import FilmroomError, InputError

HOST = "127.0.0.1"
# Below those that the system gives to outgoing connections, one of which could take ours.
_PORTS = range(20000, 32000)
_ANSWER_SECONDS = 2.0
_RETRY_SECONDS = 3.0  # a league player may retry for over a second, then write its artifact


@contextmanager
def reserved_port(wanted: int | None = None) -> Iterator[int]:
    """A free TCP port, which no other episode on this machine gets during the block.

    The game must bind the port itself, so the reservation is the UDP port of the same number.
    """
    for port in [wanted] if wanted else random.SystemRandom().sample(_PORTS, 200):
        with socket.socket(type=socket.SOCK_DGRAM) as reservation:
            try:
                reservation.bind((HOST, port))
                with socket.socket() as trial:
                    trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, int(bool(wanted)))
                    trial.bind((HOST, port))
            except OSError:
                continue
            yield port
            return
    if wanted:
        raise InputError(
            f"A player's startup port, {wanted}, is taken. Leave `port` out and pass {{port}} to "
            "the player, or give it one seat and set workers = 1."
        )
    raise FilmroomError("No loopback port is free.")


async def is_healthy(port: int, path: str = "/healthz") -> bool:
    """Whether the address answers 200."""
    request = f"GET {path} HTTP/1.1\r\nHost: {HOST}:{port}\r\nConnection: close\r\n\r\n"
    with suppress(OSError, ValueError):
        async with asyncio.timeout(_ANSWER_SECONDS):
            reader, writer = await asyncio.open_connection(HOST, port)
            try:
                writer.write(request.encode())
                healthy = (await reader.readline()).split()[1:2] == [b"200"]
                await reader.read(2**16)  # a server may complain of a client that leaves early
                return healthy
            finally:
                writer.close()
    return False


class Reconnections:
    """A player's attempts to reconnect to a game that is over."""

    def __init__(self) -> None:
        self._first: float | None = None
        self.are_endless = False

    def add(self, *, counts: bool) -> None:
        if counts:
            self._first = self._first or time.monotonic()
            self.are_endless = time.monotonic() - self._first > _RETRY_SECONDS


class Relay:
    """Carries one seat's bytes unchanged. The contract has no other way to see who connects.

    Attributes:
        port: What the player is given in place of the game's.
        connected: Whether the player has ever asked the game for its seat.
        dropped_by_game: Whether it was the game that closed the latest such connection.
        game_is_over: Set it to have the player's `reconnections` counted.
    """

    def __init__(self, game_port: int) -> None:
        self.port = self._game_port = game_port
        self.connected = self.dropped_by_game = self.game_is_over = False
        self.reconnections = Reconnections()
        self._carrying: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._accept, HOST, 0)
        self.port = server.sockets[0].getsockname()[1]
        try:
            yield
        finally:
            server.close()
            for task in self._carrying:
                task.cancel()
            await asyncio.gather(*self._carrying, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._carry(reader, writer))
        self._carrying.add(task)
        task.add_done_callback(self._carrying.discard)

    async def _carry(self, player: asyncio.StreamReader, to_player: asyncio.StreamWriter) -> None:
        writers = [to_player]
        try:
            opening = await player.readline()
            self.reconnections.add(counts=self.game_is_over)
            game, to_game = await asyncio.open_connection(HOST, self._game_port)
            writers.append(to_game)
            to_game.write(opening)
            for_seat = b"/player" in opening and b"/client/" not in opening
            if for_seat:
                self.connected, self.dropped_by_game = True, False
            ended: list[asyncio.StreamReader] = []

            async def pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
                with suppress(OSError):
                    while data := await source.read(2**16):
                        sink.write(data)
                        await sink.drain()
                ended.append(source)
                if for_seat:
                    self.dropped_by_game = ended[0] is game
                with suppress(OSError):
                    sink.write_eof()

            await asyncio.gather(pump(player, to_game), pump(game, to_player))
        except (OSError, ValueError):
            pass  # the player sees its connection closed, as it would without a relay
        finally:
            for writer in writers:
                writer.close()
