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
    """Returns a schema from lists of column names, separated by spaces, one list for each type.

    The columns in `order` come first, and are integers unless another list has them. `integer`
    is 32 bits, and `big` is 64.
    """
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
