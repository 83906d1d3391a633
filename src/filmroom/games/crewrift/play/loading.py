"""Turning a policy's build into its class."""

import linecache
import sys
import threading
import traceback
from concurrent.futures import Future, wait
from contextlib import redirect_stdout
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, ModuleType

from filmroom.errors import InputError
from filmroom.games.crewrift.engines import ENGINES
from filmroom.games.crewrift.house.builds import house_builds
from filmroom.games.crewrift.policy.base import Knob, Policy
from filmroom.games.crewrift.policy.loading import PACKAGE, load_folder, policy_in
from filmroom.plugin.knobs import KnobSpec
from filmroom.policies.copies import stored_copy
from filmroom.policies.folders import ENTRY
from filmroom.wire.jobs import PolicyBuild

LOADING_SECONDS = 30  # as in a game
_one_at_a_time = threading.Lock()


@lru_cache(maxsize=64)
def _compiled(source: str, filename: str) -> tuple[CodeType, list[str]]:
    """Returns the code, and its lines for tracebacks."""
    return compile(source, filename, "exec", dont_inherit=True), source.splitlines(keepends=True)


@cache
def _house_sources() -> set[str]:
    return {build.source for engine in ENGINES for build in house_builds(engine).values()}


def load_policy(build: PolicyBuild, filename: str) -> type[Policy]:
    """Returns the class of a built-in policy. Tracebacks call a single file `filename`.

    Its code is run afresh, so that nothing is shared between seats or games. The house policies
    keep no state outside their instances, so each of them is run only once.
    """
    if build.folder:
        return load_folder(stored_copy(build), build.folder.entry)
    return (_run_once if build.source in _house_sources() else _run)(build.source, filename)


def _run(source: str, filename: str) -> type[Policy]:
    code, lines = _compiled(source, filename)
    # Tracebacks then show the version's own lines, whatever is on disk now.
    linecache.cache[filename] = (len(source), None, lines, filename)
    module = sys.modules[PACKAGE] = ModuleType(PACKAGE)  # dataclasses look their module up
    if source:
        module.__file__ = str(stored_copy(PolicyBuild(source=source)) / ENTRY)
    exec(code, vars(module))
    return policy_in(module)


_run_once = lru_cache(maxsize=64)(_run)


def _load_in_time(build: PolicyBuild, filename: str) -> type[Policy] | None:
    """None if it is still loading after the limit. It is then left behind, on its own thread."""
    loaded = Future[type[Policy]]()

    def load() -> None:
        try:
            loaded.set_result(load_policy(build, filename))
        except BaseException as error:
            loaded.set_exception(error)

    threading.Thread(target=load, daemon=True).start()
    if wait([loaded], LOADING_SECONDS).not_done:
        return None
    if "main thread" in str(loaded.exception()):  # it sets a signal's handler, as it may in a game
        return load_policy(build, filename)
    return loaded.result()


def declared_knobs(build: PolicyBuild, filename: str) -> dict[str, KnobSpec]:
    """Returns the knobs of a built-in policy, inherited ones included."""
    try:
        with _one_at_a_time, redirect_stdout(sys.stderr):  # stdout holds only a command's result
            policy = _load_in_time(build, filename)
    except (Exception, SystemExit) as error:
        raise InputError(_why_not_loaded(error, build, filename)) from None
    if policy is None:
        raise InputError(
            f"Cannot load {filename}: it is still running after {LOADING_SECONDS} s. The top level "
            "of a policy's file must only define things."
        )
    members = {name: value for at in reversed(policy.__mro__) for name, value in vars(at).items()}
    return {name: value.spec for name, value in members.items() if isinstance(value, Knob)}


def _why_not_loaded(error: BaseException, build: PolicyBuild, filename: str) -> str:
    """Names the place in the user's own files, and not in the stored copy."""
    top = str(stored_copy(build)) if build.folder else filename
    frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    cause = f"{type(error).__name__}: {error}"
    if build.folder and isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
        cause = f"{type(error).__name__}: {error.msg}"
    places = [top, *(f"{name}, line {line}" for name, line in frames if name.startswith(top))]
    message = f"Cannot load {places[-1]}: {cause}".replace(top, filename)
    if not build.folder and _is_beside(error, Path(filename)):
        message += ". To bring the files beside it along, give their folder as the policy."
    return message


def _is_beside(error: BaseException, path: Path) -> bool:
    """Whether a single file failed for want of a module or a file in its own folder."""
    if isinstance(error, FileNotFoundError) and error.filename:
        names = [Path(str(error.filename)).name]
    elif isinstance(error, ImportError):
        if "relative import" in str(error):
            return True
        names = [error.name, f"{error.name}.py"] if error.name else []
    else:
        return False
    return path.is_file() and any((path.parent / name).exists() for name in names)
