"""Exponential back-off: how long to wait between the attempts at something that keeps failing."""

import math
import random
from collections.abc import Iterator


def backoff(first_seconds: float, longest_seconds: float = math.inf) -> Iterator[float]:
    """Yields pauses for ever. Each doubles the last, up to `longest_seconds`, before its jitter."""
    seconds = first_seconds
    while True:
        yield with_jitter(seconds)
        seconds = min(2 * seconds, longest_seconds)


def with_jitter(seconds: float) -> float:
    """Returns a pause up to a tenth longer, so that many clients do not all retry at once."""
    return seconds * random.uniform(1, 1.1)
