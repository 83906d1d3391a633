"""Calling policies' code, so that one which raises or hangs fails its own seat and no other.

This guards against accidents. It is not a sandbox: a policy is code that runs as you.
"""

import faulthandler
import io
import mmap
import os
import signal
import struct
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple, Self, TypeVar

from filmroom.wire.headings import FAULT_HEADING, WARNING_HEADING

_T = TypeVar("_T")
_PACKAGE = str(Path(__file__).parents[1]) + os.sep
_MOST_FRAMES = 30

_TIMER_SECONDS = 0.1
_LOADING_SECONDS = 30.0
_GRACE_SECONDS = 3.0
_SLOW_SECONDS = 0.5  # of CPU time, which a busy machine does not stretch
_MOST_LOG_CHARACTERS = 1_000_000
_MARK = struct.Struct("qq")  # the slot being called, or -1, and which of its calls this is


class _Hung(BaseException):
    """Not an Exception, so that a policy's own `except Exception` does not swallow it."""


class FatalCall(NamedTuple):
    """A call that kills the worker process: its number, and the process's last error output."""

    call: int
    traceback: str


def _policy_traceback(error: BaseException) -> str:
    """The traceback from the policy's own first frame on, cut to a readable length."""
    found = traceback.TracebackException.from_exception(error)
    own = (n for n, frame in enumerate(found.stack) if not frame.filename.startswith(_PACKAGE))
    del found.stack[: next(own, 0)]
    return "".join(line[:2000].rstrip("\n") + "\n" for line in [*found.format()][-_MOST_FRAMES:])


class _Log(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(_MOST_LOG_CHARACTERS - self.tell(), 0)])
        return len(text)


def last_call(mark_file: Path) -> tuple[int, int] | None:
    """The slot and the number of the call that a lost process was in, if it was in one."""
    mark = mark_file.read_bytes() if mark_file.exists() else b""
    slot, number = _MARK.unpack(mark) if len(mark) == _MARK.size else (-1, 0)
    return (slot, number) if slot >= 0 else None


class TimedPolicyCaller:
    """A `PolicyCaller` with a time limit, for one episode. Use it in a worker's main thread.

    Code that cannot be interrupted, or that kills the process, is found from `mark_file`, which
    always names the running call. The episode is then played again, skipping the `fatal` calls.

    Attributes:
        faults: Why each failed seat failed. Anyone may read this; details go to the seat's own log.
    """

    def __init__(
        self, mark_file: Path, limit_seconds: float, fatal: Mapping[int, FatalCall]
    ) -> None:
        self.faults: dict[int, str] = {}
        self.warned: set[int] = set()
        self.logs: defaultdict[int, _Log] = defaultdict(_Log)
        self._mark_file, self._limit_seconds, self._fatal = mark_file, limit_seconds, fatal
        self._calls: dict[int, int] = {}
        self._current: tuple[int, int] | None = None
        self._watched: tuple[int, int] | None = None
        self._waited_seconds = self._cpu_seconds_before = 0.0
        self._slow: set[int] = set()

    def __enter__(self) -> Self:
        with self._mark_file.open("w+b", buffering=0) as file:
            file.write(_MARK.pack(-1, 0))
            self._mapped = mmap.mmap(file.fileno(), _MARK.size)
        self._mark = memoryview(self._mapped).cast("q")
        self._streams = sys.stdout, sys.stderr
        signal.signal(signal.SIGALRM, self._on_timer)
        signal.setitimer(signal.ITIMER_REAL, _TIMER_SECONDS, _TIMER_SECONDS)
        self._end_process_after(self._limit_seconds + _GRACE_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout, sys.stderr = self._streams
        for slot in sorted(self._slow - self.faults.keys()):
            self.warn(
                slot,
                f"took over {_SLOW_SECONDS:g} s for one decision. This engine waits for it, but in "
                "the league the game would go on, with its last buttons held.",
            )
        self._mark.release()
        self._mapped.close()
        self._mark_file.unlink()

    def call(self, slot: int, action: Callable[..., _T], *arguments: Any) -> _T | None:
        """See `PolicyCaller.call`. What the code prints goes to its seat's log."""
        if slot in self.faults:
            return None
        number = self._calls[slot] = self._calls.get(slot, 0) + 1
        if slot in self._fatal and self._fatal[slot].call == number:
            reason = "ended its process, or hung beyond interruption"
            self._fault(slot, reason, self._fatal[slot].traceback)
            return None
        sys.stdout = sys.stderr = self.logs[slot]
        mark = self._mark
        mark[1], mark[0] = number, slot
        try:
            try:
                self._current = slot, number
                return action(*arguments)
            finally:
                self._current = None
        except BaseException as error:  # a policy's sys.exit() is its own fault too
            self._current = None
            # An exception's message and a custom class's name are private to the policy's owner.
            kind = next(k for k in type(error).__mro__ if k.__module__ == "builtins").__name__
            reason = str(error) if isinstance(error, _Hung) else f"raised {kind}"
            self._fault(slot, reason, _policy_traceback(error))
            return None
        finally:
            mark[0] = -1

    @property
    def slot(self) -> int | None:
        """The seat whose code is running."""
        return self._current and self._current[0]

    def warn(self, slot: int, text: str) -> None:
        """Adds a warning to a seat's log. `text` continues the words "this policy"."""
        self.warned.add(slot)
        self._add_to_log(slot, f"{WARNING_HEADING} {text}\n")

    def _fault(self, slot: int, reason: str, where: str) -> None:
        self.faults[slot] = reason
        self._add_to_log(slot, f"{FAULT_HEADING} it {reason}.\n{where}")

    def _add_to_log(self, slot: int, text: str) -> None:
        log = self.logs[slot]
        if log.closed:
            log = self.logs[slot] = _Log()
        io.StringIO.write(log, text if log.getvalue()[-1:] in "\n" else f"\n{text}")

    def _on_timer(self, _signal: int, _frame: FrameType | None) -> None:
        """Counts timer signals, not clock time, so that a suspended machine times no policy out."""
        stuck = self._current is not None and self._current == self._watched
        self._waited_seconds = self._waited_seconds + _TIMER_SECONDS if stuck else 0.0
        self._watched = self._current
        loading = self._current is not None and self._current[1] == 1
        limit = max(_LOADING_SECONDS, self._limit_seconds) if loading else self._limit_seconds
        if not stuck:
            self._cpu_seconds_before = time.thread_time()
        elif not loading:
            self._note_if_slow()
        if self._waited_seconds >= limit + _GRACE_SECONDS:
            os._exit(1)
        self._end_process_after(limit + _GRACE_SECONDS)
        if self._waited_seconds >= limit:
            raise _Hung(f"did not answer within {limit:g} s")

    def _note_if_slow(self) -> None:
        if self._current and time.thread_time() - self._cpu_seconds_before > _SLOW_SECONDS:
            self._slow.add(self._current[0])

    def _end_process_after(self, seconds: float) -> None:
        """Needs no help from the interpreter, so it works on a hang inside compiled code."""
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
