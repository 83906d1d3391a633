"""Requests to the Observatory API: the token, retries, redirects, and refusals as errors."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import httpx2
from pydantic import ValidationError

from filmroom.platform import errors
from filmroom.platform.remote.credentials import (
    Login,
    load_login,
    server_key,
    session_ended,
    sign_in_advice,
)
from filmroom.platform.remote.retry import (
    Attempts,
    RetryPolicy,
    TransientError,
    describe_network_error,
    is_transient,
    retry_after,
)
from filmroom.wire.base import first_problem
from filmroom.wire.league import SELECTION_REFUSED

Parsed = TypeVar("Parsed")

_MAX_REDIRECTS = 5
_REFUSALS: dict[int, type[errors.PlatformError]] = {
    400: errors.RejectedError,
    401: errors.UnauthorizedError,
    402: errors.OutOfCreditsError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    410: errors.CursorExpiredError,
    413: errors.RejectedError,
    422: errors.RejectedError,
}


class Api:
    """One server's API. Every request must be safe to send twice."""

    def __init__(
        self, client: httpx2.Client, server: str, login: Login, retry: RetryPolicy
    ) -> None:
        self._client = client
        self._server = server_key(server)
        self._login = login
        self._retry = retry

    def login(self) -> Login:
        """The login to send. A session that ends gives way only to a new one of its player."""
        if self._login.player and self._login.has_expired:
            if (renewed := load_login(self._server)).player != self._login.player:
                raise session_ended(self._server, self._login.player)
            self._login = renewed
        return self._login

    def call(
        self,
        path: str,
        parse: Callable[[bytes], Parsed],
        query: Mapping[str, Any] | None = None,
        *,
        method: str = "GET",
        body: Mapping[str, Any] | None = None,
        timeout: float = 30,
        deadline: float | None = None,
    ) -> Parsed:
        """Sends a request until it is answered, refused or given up on."""
        params = {name: value for name, value in (query or {}).items() if value is not None}
        attempts = Attempts(self._retry, deadline)
        while True:
            try:
                request = self._client.build_request(
                    method,
                    f"{self._server}/observatory{path}",
                    params=params,
                    json=body,
                    headers={"Authorization": f"Bearer {self.login().token}"},
                    timeout=attempts.time_left(timeout),
                )
            except (httpx2.InvalidURL, ValueError) as error:
                raise errors.RejectedError(f"That request cannot be sent: {error}.") from None
            try:
                return self._parse(self._exchange(request, attempts), parse)
            except TransientError as fault:
                if not attempts.pause_after(fault):
                    raise errors.UnreachableError(self._gave_up(fault)) from None

    def _exchange(self, request: httpx2.Request, attempts: Attempts) -> bytes:
        response, content = self._send(request, attempts)
        redirects = 0
        while response.next_request and redirects < _MAX_REDIRECTS:
            request, redirects = response.next_request, redirects + 1
            # Not even the same host gets the token after a redirect: storage may live there.
            request.headers.pop("Authorization", None)
            response, content = self._send(request, attempts)
        if response.is_success:
            return content
        if is_transient(response.status_code):
            cause = f"HTTP {response.status_code}: {_detail(response, content)}".rstrip(".")
            raise TransientError(cause, response.status_code, retry_after(response))
        raise self._refusal(response, content, redirected=redirects > 0)

    def _send(self, request: httpx2.Request, attempts: Attempts) -> tuple[httpx2.Response, bytes]:
        try:
            response = self._client.send(request, stream=True)
            try:
                chunks = []
                for chunk in response.iter_bytes():
                    attempts.time_left(1)  # A slow trickle never trips the read time-out.
                    chunks.append(chunk)
                return response, b"".join(chunks)
            finally:
                response.close()
        except httpx2.RequestError as error:
            raise TransientError(describe_network_error(error)) from None

    def _parse(self, content: bytes, parse: Callable[[bytes], Parsed]) -> Parsed:
        try:
            return parse(content)
        except ValidationError as error:
            if error.errors()[0]["type"] == "json_invalid":
                raise TransientError("it answered with something other than JSON") from None
            raise errors.PlatformError(
                f"{self._server} sent an answer that filmroom cannot read "
                f"({_one_line(first_problem(error))}). Check the address, or upgrade filmroom."
            ) from None

    def _refusal(
        self, response: httpx2.Response, content: bytes, *, redirected: bool
    ) -> errors.PlatformError:
        status = response.status_code
        message = f"{_detail(response, content)} (HTTP {status} from {self._server}"
        request_id = response.headers.get("X-Request-Id")
        message += f", request {_one_line(request_id)})" if request_id else ")"
        if redirected and status == 401:
            moved = f"{response.url.scheme}://{response.url.netloc.decode()}"
            message += f"\nIt redirects to {moved}, which is sent no token. Use that address."
        elif status == 401 and (player := self._login.player):
            return errors.SessionExpiredError(f"{message}\n{session_ended(self._server, player)}")
        elif status == 401:
            message += f"\n{sign_in_advice(self._server)}"
        elif status == 409 and SELECTION_REFUSED.encode() in content:
            return errors.SelectionError(message, content.decode(errors="replace"))
        return _REFUSALS.get(status, errors.PlatformError)(message)

    def _gave_up(self, fault: TransientError) -> str:
        if fault.retry_after:
            return f"{self._server} is busy ({fault}). Try again in {fault.retry_after:.0f} s."
        return f"Gave up on {self._server}: {fault}. Check the address and that the server is up."


def _detail(response: httpx2.Response, content: bytes) -> str:
    """The server's reason, in one line."""
    try:
        detail = json.loads(content)["detail"]
    except (ValueError, TypeError, KeyError, RecursionError):
        detail = response.reason_phrase or "No reason given"
    if isinstance(detail, dict):
        detail = detail.get("message") or detail.get("type") or detail
    return _one_line(detail if isinstance(detail, str) else json.dumps(detail))


def _one_line(text: str) -> str:
    """Returns a server's text, made safe for an error message on a terminal."""
    return "".join(each if each.isprintable() else " " for each in text[:500]).strip()
