"""How quickly `filmroom view` answers in a lab of 20,000 episodes."""

import json
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from filmroom.warehouse.parts import read_index, seal


def multiply(lab: Path, times: int) -> None:
    """Copies each part of the warehouse under new ids, so that nothing has to be played."""
    catalog = lab / ".filmroom/warehouse/catalog.json"
    listing = json.loads(catalog.read_text())
    originals = [catalog.with_name("parts") / name for name in listing["parts"]]
    for number in range(1, times):
        for part in originals:
            (copy := part.with_name(uuid.uuid4().hex)).mkdir()
            for path in part.glob("*.parquet"):
                table = pq.read_table(path)
                for name in {"episode_id", "block", "batch_id", "replay_digest"}:
                    if (place := table.schema.get_field_index(name)) >= 0:
                        renamed = pc.binary_join_element_wise(table[name], str(number), "-")
                        table = table.set_column(place, name, renamed.cast(pa.string()))
                pq.write_table(table, copy / path.name, compression="zstd", store_schema=False)
            seal(copy, {f"{key}-{number}": entry for key, entry in read_index(part).items()})
            listing["parts"].append(copy.name)
    catalog.write_text(json.dumps(listing))
