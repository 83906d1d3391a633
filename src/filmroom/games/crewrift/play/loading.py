"""Turning a policy's source into its class."""

import linecache
import sys
import threading
import traceback
from concurrent.futures import Future, wait
from contextlib import redirect_stdout
from functools import cache, lru_cache
from types import CodeType, ModuleType

from filmroom.errors import InputError
from filmroom.games.crewrift.engines import ENGINES
from filmroom.games.crewrift.house.builds import house_builds
from filmroom.games.crewrift.policy.base import Knob, Policy
from filmroom.plugin.knobs import KnobSpec

_MODULE = "filmroom_policy"
LOADING_SECONDS = 30  # as in a game


@lru_cache(maxsize=64)
def _compiled(source: str, filename: str) -> tuple[CodeType, list[str]]:
    """Returns the code, and its lines for tracebacks."""
    return compile(source, filename, "exec", dont_inherit=True), source.splitlines(keepends=True)


@cache
def _house_sources() -> set[str]:
    return {build.source for engine in ENGINES for build in house_builds(engine).values()}


def load_policy(source: str, filename: str) -> type[Policy]:
    """Returns the last `Policy` subclass that the source defines.

    The source is run afresh, so that nothing is shared between seats or games. The house policies
    keep no state outside their instances, so each of them is run only once.
    """
    return (_run_once if source in _house_sources() else _run)(source, filename)


def _run(source: str, filename: str) -> type[Policy]:
    code, lines = _compiled(source, filename)
    # Tracebacks then show the version's own lines, whatever is on disk now.
    linecache.cache[filename] = (len(source), None, lines, filename)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses look their module up
    exec(code, vars(module))
    defined = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Policy) and value.__module__ == _MODULE
    ]
    if not defined:
        raise TypeError("it defines no subclass of filmroom.games.crewrift.policy.Policy")
    return defined[-1]


_run_once = lru_cache(maxsize=64)(_run)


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
    """Returns the knobs of the policy in this source, inherited ones included."""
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
