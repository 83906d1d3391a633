"""Running an application on a port."""

import socket
import threading
import time
from types import TracebackType
from typing import Self

import uvicorn
from starlette.types import ASGIApp

from filmroom.errors import FilmroomError
from filmroom.platform.local import LocalPlatform
from filmroom.server.app import Pages, create_app
from filmroom.server.context import ServerParts, ServerSettings
from filmroom.server.viewers import session_url

_GRACE_SECONDS = 3
# Longer than clients keep a connection, or the official one would meet resets it never retries.
_KEEP_ALIVE_SECONDS = 65
# Room for the official CLI's longest request: 200 ids in one address.
_MAX_HEADER_BYTES = 64 << 10


class WebServer:
    """Serves an application from a thread, for as long as the `with` block lasts.

    Port 0 takes any free one, and `url` then has it.
    """

    def __init__(self, app: ASGIApp, host: str = "127.0.0.1", port: int = 0) -> None:
        self._socket = _listen(host, port)
        name = f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # Paths hold signatures.
            lifespan="off",
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
            h11_max_incomplete_event_size=_MAX_HEADER_BYTES,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), daemon=True
        )

    def __enter__(self) -> Self:
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                raise FilmroomError(f"The server at {self.url} failed to start.")
            time.sleep(0.005)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()


class Host(WebServer):
    """Serves a platform from a thread, for as long as the `with` block lasts.

    Args:
        platform: What to serve.
        settings: The operator's choices.
        host: The address to listen on.
        port: The port; 0 takes any free one.
        pages: See `create_app`.

    Attributes:
        url: What clients give as `--server`.
    """

    def __init__(
        self,
        platform: LocalPlatform,
        settings: ServerSettings | None = None,
        host: str = "127.0.0.1",
        port: int = 0,
        pages: Pages | None = None,
    ) -> None:
        self.app = create_app(platform, settings, pages)
        self._parts: ServerParts = self.app.state.parts
        super().__init__(self.app, host, port)

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        self._parts.closing.set()
        super().__exit__(kind, error, traceback)

    def viewer_url(self, episode_id: str, *, game_viewer: bool = False) -> str:
        """A viewer session for the platform's own user, who needs no token."""
        user = self._parts.platform.user
        return session_url(self._parts, user, self.url, episode_id, game_viewer=game_viewer)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise FilmroomError(
            f"Cannot listen on {host}:{port}: {reason}. Choose another --port."
        ) from None
    # Accepted sockets inherit this. Without it, each small answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
