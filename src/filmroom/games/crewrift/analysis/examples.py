"""Which picture shows an example of a pattern best."""

from dataclasses import replace

from filmroom.analysis.metrics import Metric
from filmroom.analysis.pictures import Picture, Subject, named_picture
from filmroom.analysis.readings import Example
from filmroom.warehouse.store import Warehouse

# A metric is about what its query reads. The first match wins, and paths show all the rest.
_PICTURES = {
    "modes": {"mode"},
    "votes": {"ballots", "accusations", "chat"},
    "kills": {"kill_scenes"},
}
_TICKS_AFTER = 192


def picture_of(warehouse: Warehouse, metric: Metric, example: Example) -> Picture:
    """A picture of the example's game. Raises as `named_picture` does."""
    name = next((name for name, marks in _PICTURES.items() if marks & metric.words), "paths")
    tick = example.tick if name in ("kills", "paths") else None
    if name == "paths" and tick is not None:
        tick = _soon_after(warehouse, example.episode_id, tick)
    subject = Subject(example.policy, example.episode_id, tick, example.slot)
    picture = named_picture(warehouse, name, subject)
    return replace(picture, caption=f"An example. {picture.caption}")


def _soon_after(warehouse: Warehouse, episode_id: str, tick: int) -> int:
    """An example's tick is where the behaviour starts, and paths lead up to theirs."""
    with warehouse.open([episode_id]) as tables:
        ends = tables.rows("SELECT min(tick_end) AS tick FROM rounds WHERE tick_end >= $1", [tick])
    return min(tick + _TICKS_AFTER, ends[0]["tick"] or tick)
