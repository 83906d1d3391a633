"""Turning a policy's source into its class."""

import linecache
import sys
import threading
import traceback
from concurrent.futures import Future, wait
from contextlib import redirect_stdout
from functools import lru_cache
from types import CodeType, ModuleType

from filmroom.errors import InputError
from filmroom.games.crewrift.policy.base import Knob, Policy
from filmroom.plugin.knobs import KnobSpec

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


def _load_in_time(source: str, filename: str) -> type[Policy] | None:
    """None if it is still loading after the limit. It is then left behind, on its own thread."""
    loaded = Future[type[Policy]]()

    def load() -> None:
        try:
            loaded.set_result(load_policy(source, filename))
        except BaseException as error:
            loaded.set_exception(error)

    threading.Thread(target=load, daemon=True).start()
    if wait([loaded], LOADING_SECONDS).not_done:
        return None
    if "main thread" in str(loaded.exception()):  # it sets a signal's handler, as it may in a game
        return load_policy(source, filename)
    return loaded.result()


def declared_knobs(source: str, filename: str) -> dict[str, KnobSpec]:
    """The knobs of the policy in this source, inherited ones included."""
    try:
        with redirect_stdout(sys.stderr):  # a command's stdout holds only its result
            policy = _load_in_time(source, filename)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == filename]
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"Cannot load {filename}{''.join(lines[-1:])}: {cause}") from None
    if policy is None:
        raise InputError(
            f"Cannot load {filename}: it is still running after {LOADING_SECONDS} s. The top level "
            "of a policy's file must only define things."
        )
    members = {name: value for at in reversed(policy.__mro__) for name, value in vars(at).items()}
    return {name: value.spec for name, value in members.items() if isinstance(value, Knob)}
