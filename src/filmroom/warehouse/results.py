"""A query's result as values that JSON can hold."""

import math
from decimal import Decimal
from typing import Any

import pyarrow as pa


def plain_rows(result: pa.Table) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The column names, made distinct, and the rows."""
    names: list[str] = []
    for name in result.column_names:
        while name in names:
            name += "_"
        names.append(name)
    columns = (map(_plain, column.to_pylist()) for column in result.columns)
    return names, list(zip(*columns, strict=True))


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):  # which is what DuckDB's sums of integers are
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
