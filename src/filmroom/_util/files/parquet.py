"""Reading untrusted Parquet within limits, since a few bytes can expand to billions of values."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from filmroom._util.files.disk import MAX_FILE_BYTES, check_size
from filmroom.errors import InputError

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 4096, 128 * 2**20


def parquet_rows(
    content: bytes, source: str, most_rows: int, choose: Callable[[list[str]], dict[str, str]]
) -> Iterator[dict[str, Any]]:
    """Yields the rows of a file. Columns of lists and records are left out.

    Args:
        content: The file.
        source: What to call it in errors.
        most_rows: The limit on its rows.
        choose: Given the file's column names, maps those to read to the keys that they get.
    """
    try:
        file = pq.ParquetFile(io.BytesIO(content))
        keys = choose(file.schema_arrow.names)
        groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
        if sum(abs(group.num_rows) for group in groups) > most_rows:
            raise InputError(f"{source} has more than the limit of {most_rows:,} rows.")
        unpacked = f"{source}, unpacked,"
        stored = [abs(group.total_byte_size) for group in groups]
        check_size(sum(stored), MAX_FILE_BYTES, unpacked)
        flat = [f.name for f in file.schema_arrow if f.name in keys and not f.type.num_fields]
        # Every row may repeat one text that fills its group, so the whole is measured first.
        at_once = min(_ROWS_AT_ONCE, 1 + _BYTES_AT_ONCE // max([1, *stored]))
        batches = partial(file.iter_batches, at_once, columns=flat, use_threads=False)
        size = 0
        for batch in batches():
            batch.validate(full=True)
            check_size(size := size + sum(map(_size, batch.columns)), MAX_FILE_BYTES, unpacked)
        for batch in batches():
            yield from batch.rename_columns([keys[n] for n in batch.schema.names]).to_pylist()
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"{source} is not readable Parquet: {cause}.") from None


def _size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)
