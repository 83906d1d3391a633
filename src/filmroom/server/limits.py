"""The limits on each caller's requests a minute, and on the size of a request's body."""

import math
import threading
import time

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1 << 20

_TOO_LARGE = f"A request body may hold {MAX_BODY_BYTES} bytes at most."
_MOST_CALLERS = 10_000


class RateLimiter:
    """A token bucket per caller, which holds one minute's requests."""

    def __init__(self, per_minute: int) -> None:
        self._interval = 60 / per_minute
        self._full_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def admit(self, caller: str) -> None:
        """Counts a request, or refuses it with 429 before it has done anything."""
        with self._lock:
            now = time.monotonic()
            if len(self._full_at) > _MOST_CALLERS:
                self._full_at = {who: at for who, at in self._full_at.items() if at > now}
            debt = max(self._full_at.get(caller, now) - now, 0) + self._interval
            if debt <= 60:
                self._full_at[caller] = now + debt
                return
        wait = math.ceil(debt - 60)
        raise HTTPException(
            429,
            {
                "type": "api_rate_limit_exceeded",
                "message": f"Too many requests. Try again in {wait} s.",
                "retry_after_seconds": wait,
            },
            {"Retry-After": str(wait), "X-RateLimit-Outcome": "rejected"},
        )


class BodyLimit:
    """Refuses a request as soon as its body is announced or seen to outgrow `MAX_BODY_BYTES`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0
        announced = dict(scope.get("headers", ())).get(b"content-length", b"")

        async def counted() -> Message:
            nonlocal size
            if announced.isdigit() and int(announced[:20]) > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        await self._app(scope, counted, send)
