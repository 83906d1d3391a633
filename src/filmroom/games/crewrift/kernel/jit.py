"""How kernel functions are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])
_HERE = Path(__file__).parent

SOURCE_DIGEST = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(_HERE.glob("*.py")))
).hexdigest()[:16]


def inner(function: _Function) -> _Function:
    """Compiles a function that only other kernel functions call, which is quicker to build."""
    compiler = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return cast(_Function, compiler(function))


def entry(function: _Function) -> _Function:
    """Compiles a function that Python calls, and keeps the machine code on disk.

    Numba notices a change only in the function's own file, and would go on running old rules
    after an upgrade. So the cache folder is named after the source of the whole kernel. Where
    that folder cannot be written, Numba falls back to the user's cache.
    """
    configured = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(configured or _HERE / "__pycache__") / SOURCE_DIGEST)
    try:
        compiler = numba.njit(error_model="numpy", cache=True, no_cfunc_wrapper=True)
        return cast(_Function, compiler(function))
    finally:
        numba.config.CACHE_DIR = configured
