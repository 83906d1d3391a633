"""Faulting the seat of a policy that raises or hangs, and no other.

This guards against accidents. It is not a sandbox: a policy is code that runs as you.
"""

import faulthandler
import io
import mmap
import os
import signal
import struct
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FrameType
from typing import Any, Self, TypeVar

_T = TypeVar("_T")

_PULSE_SECONDS = 0.1
_LOADING_SECONDS = 30.0
_GRACE_SECONDS = 3.0
_MOST_LOG_CHARACTERS = 1_000_000
_MARK = struct.Struct("<qq")  # the slot being called, or -1, and which of its calls this is


class _Hung(BaseException):
    """Not an Exception, so that a policy's own `except Exception` does not swallow it."""


class _Log(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(_MOST_LOG_CHARACTERS - self.tell(), 0)])
        return len(text)


def last_call(mark_file: Path) -> tuple[int, int] | None:
    """The slot and the number of the call that a lost process was in, if it was in one."""
    mark = mark_file.read_bytes() if mark_file.exists() else b""
    slot, number = _MARK.unpack(mark) if len(mark) == _MARK.size else (-1, 0)
    return (slot, number) if slot >= 0 else None


class SeatReferee:
    """Watches one episode, from the main thread of a process that it may have to end.

    Code that cannot be interrupted, or that kills the process, is found by the mark file. The
    episode is then played again with that call among the `fatal` ones, which are not made.
    """

    def __init__(self, mark_file: Path, limit_seconds: float, fatal: Mapping[int, int]) -> None:
        self.faults: dict[int, str] = {}
        self.logs: defaultdict[int, _Log] = defaultdict(_Log)
        self._mark_file, self._limit_seconds, self._fatal = mark_file, limit_seconds, fatal
        self._calls: Counter[int] = Counter()
        self._current: tuple[int, int] | None = None
        self._watched: tuple[int, int] | None = None
        self._waited_seconds = 0.0

    def __enter__(self) -> Self:
        with self._mark_file.open("w+b", buffering=0) as file:
            file.write(_MARK.pack(-1, 0))
            self._mark = mmap.mmap(file.fileno(), _MARK.size)
        self._streams = sys.stdout, sys.stderr
        signal.signal(signal.SIGALRM, self._pulse)
        signal.setitimer(signal.ITIMER_REAL, _PULSE_SECONDS, _PULSE_SECONDS)
        self._end_process_after(self._limit_seconds + _GRACE_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout, sys.stderr = self._streams
        self._mark.close()
        self._mark_file.unlink()

    def call(self, slot: int, action: Callable[..., _T], *arguments: Any) -> _T | None:
        """See `Referee.call`. What the code prints goes to its seat's log."""
        if slot in self.faults:
            return None
        number = self._calls[slot] = self._calls[slot] + 1
        if self._fatal.get(slot) == number:
            self._fault(slot, "the policy ended its process, or hung beyond interruption", "")
            return None
        sys.stdout = sys.stderr = self.logs[slot]
        _MARK.pack_into(self._mark, 0, slot, number)
        try:
            try:
                self._current = slot, number
                return action(*arguments)
            finally:
                self._current = None
        except BaseException as error:  # a policy's sys.exit() is its own fault too
            self._current = None
            hung = isinstance(error, _Hung)
            reason = str(error) if hung else traceback.format_exception_only(error)[-1].strip()
            self._fault(slot, reason, "".join(traceback.format_tb(error.__traceback__)))
            return None
        finally:
            _MARK.pack_into(self._mark, 0, -1, 0)

    def _fault(self, slot: int, reason: str, where: str) -> None:
        self.faults[slot] = reason[:2000]
        log = self.logs[slot]
        if log.closed:
            log = self.logs[slot] = _Log()
        io.StringIO.write(log, f"{where}Seat faulted: {self.faults[slot]}\n")

    def _pulse(self, _signal: int, _frame: FrameType | None) -> None:
        """Counts pulses, not time, so that a machine that slept blames nobody."""
        stuck = self._current is not None and self._current == self._watched
        self._waited_seconds = self._waited_seconds + _PULSE_SECONDS if stuck else 0.0
        self._watched = self._current
        loading = self._current is not None and self._current[1] == 1
        limit = max(_LOADING_SECONDS, self._limit_seconds) if loading else self._limit_seconds
        if self._waited_seconds >= limit + _GRACE_SECONDS:
            os._exit(1)
        self._end_process_after(limit + _GRACE_SECONDS)
        if self._waited_seconds >= limit:
            raise _Hung(f"the policy did not answer within {limit:g} s")

    def _end_process_after(self, seconds: float) -> None:
        """Needs no help from the interpreter, so it works on a hang inside compiled code."""
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
