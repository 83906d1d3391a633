"""When to try again, and when to give up."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

from filmroom._util.backoff import backoff
from filmroom.platform.errors import DeadlineError


@dataclass(frozen=True)
class RetryPolicy:
    """The limits on retrying one request.

    Attributes:
        attempts: How many faults in a row end the request.
        first_pause_seconds: The pause after the first fault. Each next one is twice as long.
        patience_seconds: How long, in all, to wait when a server says how long to wait.
        sleep: Is called in place of `time.sleep`.
    """

    attempts: int = 5
    first_pause_seconds: float = 0.25
    patience_seconds: float = 300
    sleep: Callable[[float], None] = time.sleep


class TransientError(Exception):
    """An attempt failed for a reason that may be temporary."""

    def __init__(
        self, cause: str, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(cause)
        self.status = status
        self.retry_after = retry_after


def is_transient(status: int) -> bool:
    """Whether an HTTP status is worth another attempt."""
    return status in (408, 429) or (status >= 500 and status not in (501, 505))


def retry_after(response: httpx2.Response) -> float | None:
    """Returns the seconds that a response asks to wait, given as a number or as a date."""
    value = response.headers.get("Retry-After", "").strip()
    try:
        if value.isdecimal():
            return float(value)
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None


def describe_network_error(error: httpx2.RequestError) -> str:
    """Returns a network error in a few words, without its address, which may be signed."""
    if isinstance(error, httpx2.TimeoutException):
        return "no answer in time"
    return str(error).rstrip(".") or type(error).__name__


class Attempts:
    """The faults that one request has met so far."""

    def __init__(self, policy: RetryPolicy, deadline: float | None = None) -> None:
        self._policy = policy
        self._deadline = deadline
        self._faults = 0
        self._waited = 0.0
        self._pauses = backoff(policy.first_pause_seconds)

    def time_left(self, most: float) -> float:
        """Returns how many seconds the next step may take, up to `most`.

        Raises:
            DeadlineError: No time is left.
        """
        if self._deadline is None:
            return most
        if (left := self._deadline - time.monotonic()) <= 0:
            raise DeadlineError("The deadline came before the server answered.")
        return min(most, left)

    def pause_after(self, fault: TransientError) -> bool:
        """Waits before the next attempt. False means that there should be none."""
        if fault.retry_after:
            # A rate limit is not a failure, so it counts against the time and not the attempts.
            pause = max(fault.retry_after, 1.0)
            self._waited += pause
            is_exhausted = self._waited > self._policy.patience_seconds
            pause += random.uniform(0, 0.25)
        else:
            self._faults += 1
            is_exhausted = self._faults >= self._policy.attempts
            pause = next(self._pauses)
        if self.time_left(pause) < pause:
            raise DeadlineError(f"The next attempt would pass the deadline ({fault}).")
        if not is_exhausted:
            self._policy.sleep(pause)
        return not is_exhausted
