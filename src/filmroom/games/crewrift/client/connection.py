"""The player's WebSocket. With no thread, it answers a ping only after the frames before it."""

import select
import socket
import time
from collections.abc import Iterable
from contextlib import suppress

from websockets.client import ClientProtocol
from websockets.exceptions import InvalidStatus
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.uri import WebSocketURI

from filmroom.errors import FilmroomError

_MOST_FRAME_BYTES = 16 * 2**20
_HANDSHAKE_SECONDS, _RETRY_SECONDS = 10, 0.2
_SILENT_SECONDS = 600  # the game speaks 24 times a second, unless it waits for a slow player


class RefusedError(FilmroomError):
    """The server will not seat this player."""


class Connection:
    """An open socket.

    Attributes:
        is_open: False once it is closed or lost.
        was_closed: Whether the server ended it with a close frame.
    """

    def __init__(self, address: WebSocketURI) -> None:
        self._protocol = protocol = ClientProtocol(address, max_size=_MOST_FRAME_BYTES)
        self._socket = socket.create_connection((address.host, address.port), _HANDSHAKE_SECONDS)
        self.is_open, self.was_closed = True, False
        self._frames: list[bytes] = []
        self._parts: list[bytes] = []
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        protocol.send_request(protocol.connect())
        self.send(())
        while self.is_open and protocol.state is State.CONNECTING and not protocol.handshake_exc:
            self._read()
        if (error := protocol.handshake_exc) or not (self.is_open or self._frames):
            self.close()
            if isinstance(error, InvalidStatus) and 400 <= error.response.status_code < 500:
                raise RefusedError(
                    f"The game refused this player with HTTP {error.response.status_code}. "
                    "Check the slot and the token in its address."
                )
            raise ConnectionError("it did not finish the WebSocket handshake")
        self._socket.settimeout(_SILENT_SECONDS)

    def receive(self) -> list[bytes]:
        """Waits for a frame, and returns all that have arrived. None are left once it closes."""
        while self.is_open and not self._frames:
            self.send(())  # any pongs
            self._read()
        while self.is_open and select.select([self._socket], [], [], 0)[0]:
            self._read()
        frames, self._frames = self._frames, []
        return frames

    def send(self, messages: Iterable[bytes]) -> None:
        """A lost socket shows on the next `receive`."""
        for message in messages:
            if self._protocol.state is State.OPEN:
                self._protocol.send_binary(message)
        with suppress(OSError):
            if data := b"".join(self._protocol.data_to_send()):
                self._socket.sendall(data)

    def close(self) -> None:
        self.send(())  # the answer to a close frame
        self._socket.close()
        self.is_open = False

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = self._socket.recv(2**20)
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if isinstance(event, Frame):
                self._take(event)
        self.is_open = bool(data) and not (self.was_closed or self._protocol.parser_exc)

    def _take(self, frame: Frame) -> None:
        if frame.opcode is Opcode.BINARY or (frame.opcode is Opcode.CONT and self._parts):
            self._parts.append(bytes(frame.data))
            if frame.fin:
                self._frames.append(b"".join(self._parts))
                self._parts = []
        self.was_closed |= frame.opcode is Opcode.CLOSE


def connect(address: WebSocketURI, patience_seconds: float) -> Connection:
    """Tries until the server answers, or that time has passed.

    Raises:
        RefusedError: It turned the player away.
        FilmroomError: It never answered.
    """
    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            return Connection(address)
        except OSError as error:
            if time.monotonic() >= deadline:
                where = f"{address.host}:{address.port}"
                raise FilmroomError(f"Cannot connect to the game at {where}: {error}") from None
        time.sleep(_RETRY_SECONDS)
