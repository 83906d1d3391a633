"""A short way to write the Arrow schema of a warehouse table."""

import pyarrow as pa


def schema(
    order: str = "",
    *,
    text: str = "",
    integer: str = "",
    real: str = "",
    boolean: str = "",
    big: str = "",
) -> pa.Schema:
    """Each argument lists column names. Those in `order` come first, as integers by default."""
    groups = (
        (text, pa.string()),
        (integer, pa.int32()),
        (big, pa.int64()),
        (real, pa.float64()),
        (boolean, pa.bool_()),
    )
    types = dict.fromkeys(order.split(), pa.int32())
    types |= {name: kind for names, kind in groups for name in names.split()}
    return pa.schema(types.items())


SEAT_RESULTS = schema("slot name value", text="name", real="value")
