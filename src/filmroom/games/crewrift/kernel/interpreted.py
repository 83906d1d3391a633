"""`jit` without Numba. An exported player has this file under that name.

Compiling would take longer than the league gives a player to start, and machine code suits only
one processor. One seat's share of the kernel is quick enough as plain Python.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from filmroom.games.crewrift.kernel.attributes import with_attributes

_Function = TypeVar("_Function", bound=Callable[..., Any])
# By id. Keeping the array keeps its id from being used again.
_converted: dict[int, tuple[Any, Any]] = {}
unsigned: Callable[[int], Any] = int


def inner(function: _Function) -> _Function:
    return function


inner_once = inner


def entry(function: _Function) -> _Function:
    """Has a function take its arrays in the form in which compiled code sees them."""
    return cast(_Function, wraps(function)(lambda *given: function(*map(_convert, given))))


def _convert(argument: Any) -> Any:
    if not isinstance(argument, np.ndarray):
        return argument
    if id(argument) not in _converted:
        rows = [row.data for row in argument] if argument.ndim == 2 else with_attributes(argument)
        _converted[id(argument)] = argument, rows
    return _converted[id(argument)][1]
