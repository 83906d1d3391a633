"""Turning NumPy arrays into the columns of Crewrift's tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.kernel.state import Array
from filmroom.games.crewrift.tables.schemas import SCHEMAS

_TYPES = {name: [(field.name, field.type) for field in schema] for name, schema in SCHEMAS.items()}


def table_from(name: str, columns: Mapping[str, Array | pa.Array]) -> pa.Table:
    """Returns the table of that name, from all of its columns. NaN becomes null."""
    arrays = [_as_arrow(columns[column], kind) for column, kind in _TYPES[name]]
    return pa.Table.from_arrays(arrays, schema=SCHEMAS[name])


def _as_arrow(values: Array | pa.Array, kind: pa.DataType) -> pa.Array:
    if not isinstance(values, np.ndarray):
        return values
    # NumPy converts a short array many times more quickly than Arrow does.
    if values.dtype.kind == "i":
        return pa.array(values.astype(np.int32, copy=False))
    if values.dtype.kind == "f":
        values = values.astype(np.float64)
    return pa.array(values, kind, from_pandas=True)


def null_if_negative(values: Array) -> pa.Array:
    """Returns a column of integers, with null for the kernel's -1."""
    numbers = values.astype(np.int32)
    return pa.array(numbers, mask=numbers < 0)


def names_of(ids: Array, names: Sequence[str]) -> pa.Array:
    """Returns the name of each id, and null for a negative one."""
    return pa.array(names, pa.string()).take(null_if_negative(ids))
