"""How kernel functions are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])
_HERE = Path(__file__).parent


@cache
def _source_digest(folder: Path) -> str:
    paths = sorted({*_HERE.glob("*.py"), *folder.glob("*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def inner(function: _Function) -> _Function:
    """Compiles a function that only other kernel functions call, which is quicker to build."""
    compiler = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return cast(_Function, compiler(function))


def inner_once(function: _Function) -> _Function:
    """Like `inner`, but compiled once, and not again for each constant that it is called with."""
    return cast(_Function, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def entry(function: _Function) -> _Function:
    """Compiles a function that Python calls, and keeps the machine code on disk.

    Numba notices a change only in the function's own file, and would go on running old rules
    after an upgrade. So the cache folder is named after the source of the whole kernel, and of
    the function's own package. Where it cannot be written, Numba falls back to the user's cache.
    """
    configured = numba.config.CACHE_DIR
    digest = _source_digest(Path(function.__code__.co_filename).parent)
    numba.config.CACHE_DIR = str(Path(configured or _HERE / "__pycache__") / digest)
    try:
        compiler = numba.njit(error_model="numpy", cache=True, no_cfunc_wrapper=True)
        return cast(_Function, compiler(function))
    finally:
        numba.config.CACHE_DIR = configured
