"""The tick and the picture that show an example of a pattern best."""

from dataclasses import replace

from filmroom.analysis.metrics import Metric
from filmroom.analysis.pictures import Picture, Subject, named_picture
from filmroom.analysis.readings import Example
from filmroom.errors import InputError
from filmroom.games.crewrift.tables.stints import COMPANY_PIXELS
from filmroom.warehouse.store import Warehouse

# A metric is about what its query reads. The first match wins, and None is for what is said or
# believed, which no picture shows.
_PICTURES = {
    "modes": {"mode"},
    None: {"accusations", "trace_events"},
    "votes": {"ballots"},
    "paths": {"spells", "ready_windows", "positions", "sightings"},
    "kills": {"kill_scenes"},
}
_COMPANY = {
    "alone_ticks": "near = 0",
    "one_crewmate_ticks": "near = 1 AND imposters = 0",
    "one_imposter_ticks": "near = 1 AND imposters = 1",
    "crowd_ticks": "near >= 2",
}
_TICKS_AFTER = 72


def picture_of(warehouse: Warehouse, metric: Metric, example: Example) -> Picture:
    """A picture of the example. Raises as `named_picture` does, and if none would show it."""
    other = "paths" if "stints" in metric.words and "events" not in metric.words else None
    name = next((name for name, marks in _PICTURES.items() if marks & metric.words), other)
    if name is None:
        raise InputError(f"No picture shows {metric.name}.")
    tick = example.tick if name in ("kills", "paths") else None
    if name == "paths" and tick is not None:
        tick = _soon_after(warehouse, example.episode_id, tick)
    subject = Subject(example.policy, example.episode_id, tick, example.slot)
    picture = named_picture(warehouse, name, subject)
    return replace(picture, caption=f"The same example. {picture.caption}")


def best_tick(warehouse: Warehouse, metric: Metric, example: Example) -> int | None:
    """For a share of time in some company, the middle of the seat's longest such time."""
    if not (columns := metric.words & _COMPANY.keys()):
        return example.tick
    with warehouse.open([example.episode_id]) as tables:
        longest = tables.tuples(
            f"""
            WITH company AS (
                SELECT own.tick, count(other.slot) AS near, count_if(role = 'imposter') AS imposters
                FROM positions own LEFT JOIN (FROM positions JOIN seats USING (slot)) other
                    ON other.tick = own.tick AND other.slot != own.slot AND other.alive
                    AND (other.x - own.x) ** 2 + (other.y - own.y) ** 2 <= {COMPANY_PIXELS**2}
                WHERE own.slot = $1 AND own.alive GROUP BY own.tick
            )
            SELECT (min(tick) + max(tick)) // 2 FROM (
                SELECT tick, tick - row_number() OVER (ORDER BY tick) AS run
                FROM company WHERE {_COMPANY[min(columns)]}
            ) GROUP BY run ORDER BY count(*) DESC, run LIMIT 1
            """,
            [example.slot],
        )
        return next((tick for (tick,) in longest), example.tick)


def _soon_after(warehouse: Warehouse, episode_id: str, tick: int) -> int:
    """An example's tick is where the behaviour starts, and paths lead up to theirs."""
    with warehouse.open([episode_id]) as tables:
        ends = tables.rows("SELECT min(tick_end) AS tick FROM rounds WHERE tick_end >= $1", [tick])
    return min(tick + _TICKS_AFTER, ends[0]["tick"] or tick)
