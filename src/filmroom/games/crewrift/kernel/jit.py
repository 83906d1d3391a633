"""How kernel functions are compiled and cached."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from filmroom._util.system import tell_once

_Function = TypeVar("_Function", bound=Callable[..., Any])
_HERE = Path(__file__).parent
# An unsigned index spares Numba's test for a negative one.
unsigned: Callable[[int], Any] = np.uint64


@cache
def _source_digest(folder: Path) -> str:
    paths = sorted({*_HERE.glob("*.py"), *folder.glob("*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def inner(function: _Function) -> _Function:
    """Compiles a function that only other kernel functions call, which is quicker to build."""
    compiler = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return cast(_Function, compiler(function))


def inner_once(function: _Function) -> _Function:
    """Like `inner`, but not compiled again for each constant, and Python can call it too."""
    return cast(_Function, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def entry(function: _Function) -> _Function:
    """Compiles a function that Python calls, and keeps the machine code on disk.

    Numba notices a change only in the function's own file, and would go on running old rules
    after an upgrade. So the cache folder is named after the source of the whole kernel, and of
    the function's own package.
    """
    compiled = numba.njit(error_model="numpy", no_cfunc_wrapper=True)(function)
    if folder := _cache_folder(_source_digest(Path(function.__code__.co_filename).parent)):
        configured, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = _QuickCache(function)
        finally:
            numba.config.CACHE_DIR = configured
    return cast(_Function, compiled)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing the rest of Numba's compiler.

    That import is half of a short command's time, and cached code needs only the runtime.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@cache
def _cache_folder(digest: str) -> Path | None:
    """The first place that can be written. Numba's own second choice would know no digest."""
    users = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "filmroom" / "numba"
    for parent in (Path(numba.config.CACHE_DIR or _HERE / "__pycache__"), users):
        with suppress(OSError, RuntimeError):  # the latter for a user with no home
            (folder := parent.expanduser() / digest).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why nothing seems to happen."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("filmroom."):
            later = "Later runs will not need to."
            if _cache_folder(_source_digest(_HERE)) is None:
                later = "To do so only once, set NUMBA_CACHE_DIR to a folder that you can write to."
            tell_once(f"Compiling the engine, which takes up to a minute. {later}")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
