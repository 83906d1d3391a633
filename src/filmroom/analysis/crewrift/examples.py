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


def picture_of(warehouse: Warehouse, metric: Metric, example: Example) -> Picture:
    """A picture of the example's game. Raises as `named_picture` does."""
    name = next((name for name, marks in _PICTURES.items() if marks & metric.words), "paths")
    tick = example.tick if name in ("kills", "paths") else None
    subject = Subject(example.policy, example.episode_id, tick, example.slot)
    picture = named_picture(warehouse, name, subject)
    return replace(picture, caption=f"An example. {picture.caption}")
