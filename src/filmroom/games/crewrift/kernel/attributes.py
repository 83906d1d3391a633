"""Reading and writing a NumPy record by attribute from plain Python, as compiled code does."""

from functools import cache, cached_property
from typing import Any

import numpy as np

from filmroom.games.crewrift.kernel.state import Array


class _Record:
    def __init__(self, one: Array) -> None:
        self._one, self._integers = one, one.view(np.int64).data


def with_attributes(array: Array) -> Any:
    """Returns a list of objects for an array of records, and a memoryview for any other array.

    They share its memory, and are many times quicker to use than it is.
    """
    if not array.dtype.fields:
        return array.data
    kind = _class_for(array.dtype)
    return [kind(array[place : place + 1]) for place in range(len(array))]


@cache
def _class_for(dtype: np.dtype[Any]) -> type[_Record]:
    members: dict[str, Any] = {}
    for name, (kind, offset, *_) in (dtype.fields or {}).items():
        is_integer = kind == np.int64
        members[name] = _integer_at(offset // 8) if is_integer else _part(name, bool(kind.shape))
    return type("Record", (_Record,), members)


def _integer_at(place: int) -> property:
    def write(record: _Record, value: int) -> None:
        record._integers[place] = value

    return property(lambda record: record._integers[place], write)


def _part(name: str, is_array: bool) -> cached_property[Any]:
    if is_array:
        return cached_property(lambda record: with_attributes(record._one[name][0]))
    return cached_property(lambda record: with_attributes(record._one[name])[0])
