"""Turning a policy's source into its class."""

import linecache
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import redirect_stdout
from functools import lru_cache
from types import CodeType, ModuleType

from filmroom.errors import InputError
from filmroom.games.crewrift.play.base import Knob, Policy
from filmroom.games.protocol import KnobSpec

_MODULE = "filmroom_policy"
LOADING_SECONDS = 30  # as in a game


@lru_cache(maxsize=64)
def _compiled(source: str, filename: str) -> CodeType:
    return compile(source, filename, "exec", dont_inherit=True)


def load_policy(source: str, filename: str) -> type[Policy]:
    """Runs the source afresh, so that nothing is shared between seats or games.

    The policy is the last `Policy` subclass that the source defines.
    """
    # Tracebacks then show the version's own lines, whatever is on disk now.
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses look their module up
    exec(_compiled(source, filename), vars(module))
    defined = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Policy) and value.__module__ == _MODULE
    ]
    if not defined:
        raise TypeError("it defines no subclass of filmroom.games.crewrift.policy.Policy")
    return defined[-1]


class _StillLoading(BaseException):
    """Not an Exception, so that the policy's own `except Exception` does not swallow it."""


def _within(seconds: float, load: Callable[[], type[Policy]]) -> type[Policy]:
    """Interrupts `load` when its time is up. Off the main thread it can only be left behind."""
    if threading.current_thread() is not threading.main_thread():
        loaded = Future[type[Policy]]()

        def run() -> None:
            try:
                loaded.set_result(load())
            except BaseException as error:
                loaded.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        if wait([loaded], seconds).not_done:
            raise _StillLoading
        return loaded.result()

    def interrupt(*_: object) -> None:
        raise _StillLoading

    handler = signal.signal(signal.SIGALRM, interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return load()
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def declared_knobs(source: str, filename: str) -> dict[str, KnobSpec]:
    """The knobs of the policy in this source, inherited ones included."""
    try:
        with redirect_stdout(sys.stderr):  # a command's stdout holds only its result
            policy = _within(LOADING_SECONDS, lambda: load_policy(source, filename))
    except (Exception, SystemExit, _StillLoading) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == filename]
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, _StillLoading):
            cause = (
                f"it is still running after {LOADING_SECONDS} s. The top level of a policy's file "
                "must only define things."
            )
        raise InputError(f"Cannot load {filename}{''.join(lines[-1:])}: {cause}") from None
    members = {name: value for at in reversed(policy.__mro__) for name, value in vars(at).items()}
    return {name: value.spec for name, value in members.items() if isinstance(value, Knob)}
