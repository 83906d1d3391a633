"""The engine's WebSocket server on loopback, served from the thread that plays the game."""

import os
import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

from filmroom.runners.process.network import HOST

MOST_MESSAGE_BYTES = 64 * 2**10  # as in the real game
PING = b"fr"
_PING_BYTES = Frame(Opcode.PING, PING).serialize(mask=False)  # two go out on every tick
_POLL_SECONDS = 0.02


class WebSocket:
    """One client. Nothing here blocks, and its pings are answered whenever the server waits.

    Attributes:
        on_frame: Is called with each WebSocket frame, once the client has been given a seat.
    """

    def __init__(self, connected: socket.socket, server: "SocketServer") -> None:
        connected.setblocking(False)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket, self._server = connected, server
        self.protocol = ServerProtocol(max_size=MOST_MESSAGE_BYTES)
        self.on_frame: Callable[[Frame], None] = lambda frame: None
        self.is_open = True
        self._unsent, self._awaits_room = b"", False
        server.clients[connected.fileno()] = self
        server.poller.register(connected, select.POLLIN)

    def read(self) -> None:
        try:
            data = self._socket.recv(2**17)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self.close()
            return
        self.protocol.receive_data(data)
        for event in self.protocol.events_received():
            if isinstance(event, Frame):
                self.on_frame(event)
            elif isinstance(event, Request):
                self._answer(event)
        self.flush()

    def _answer(self, request: Request) -> None:
        response = self.protocol.accept(request)
        if request.path == "/healthz":
            response = self.protocol.reject(HTTPStatus.OK, "ok\n")
        elif response.status_code == HTTPStatus.SWITCHING_PROTOCOLS and (
            not self._server.admit(request.path, self)
        ):
            response = self.protocol.reject(HTTPStatus.FORBIDDEN, "Wrong slot, token or name.\n")
        self.protocol.send_response(response)

    def send(self, frame: bytes | None, with_ping: bool) -> None:
        """Queues a binary message, a ping or both, for the next `flush`."""
        if self.protocol.state is State.OPEN:
            if frame is not None:
                self._unsent += Frame(Opcode.BINARY, frame).serialize(mask=False)
            if with_ping:
                self._unsent += _PING_BYTES

    def flush(self) -> None:
        """Sends what the protocol has ready. What does not fit goes when there is room."""
        parts = self.protocol.data_to_send()
        self._unsent += b"".join(parts)
        if self._unsent and self.is_open:
            try:
                self._unsent = self._unsent[self._socket.send(self._unsent) :]
            except BlockingIOError:
                pass
            except OSError:  # reading still gives what it sent before it went
                self._unsent = b""
        if b"" in parts:  # the protocol has nothing more to say
            self.close()
        elif self.is_open and self._awaits_room != bool(self._unsent):
            self._awaits_room = bool(self._unsent)
            events = select.POLLIN | (select.POLLOUT if self._awaits_room else 0)
            self._server.poller.modify(self._socket, events)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._server.poller.unregister(self._socket)
            del self._server.clients[self._socket.fileno()]
            self._socket.close()


class SocketServer:
    """Listens on a free port. `admit` gets a request's path, and says whether it has a seat."""

    def __init__(self, admit: Callable[[str, WebSocket], bool]) -> None:
        self.admit, self.poller = admit, select.poll()
        self.clients: dict[int, WebSocket] = {}
        self._listener = socket.create_server((HOST, 0))
        self._listener.setblocking(False)
        self.port: int = self._listener.getsockname()[1]
        self.poller.register(self._listener, select.POLLIN)

    def serve_until(
        self,
        done: Callable[[], bool],
        seconds: float,
        periodically: Callable[[], None] = lambda: None,
        *,
        by_the_clock: bool = False,
    ) -> bool:
        """Serves every socket until `done`, and returns whether that was in time.

        Args:
            done: Asked after each message.
            seconds: The limit. It stretches with the machine's load, and if the machine sleeps.
            periodically: Is called every 20 ms or so, to check on anything but the sockets.
            by_the_clock: The limit is in plain seconds.
        """
        looked = time.monotonic()
        while not done():
            if seconds <= 0:
                return False
            for descriptor, events in self.poller.poll(1000 * min(seconds, _POLL_SECONDS)):
                if (client := self.clients.get(descriptor)) is None:
                    with suppress(OSError):
                        WebSocket(self._listener.accept()[0], self)
                elif events == select.POLLOUT:
                    client.flush()
                else:
                    client.read()
            if (passed := time.monotonic() - looked) >= min(seconds, _POLL_SECONDS):
                seconds -= passed if by_the_clock else min(passed, 1) / _load_per_core()
                looked += passed
                periodically()
        return True

    def close(self) -> None:
        for client in [*self.clients.values()]:
            client.close()
        self._listener.close()


def _load_per_core() -> float:
    """How many processes want each core."""
    return max(os.getloadavg()[0] / (os.cpu_count() or 1), 1)
