"""The versions of the built-in engine.

A version names how games are played: equal jobs give equal replays on it, in every release. So a
change that would alter any game needs a new entry here, and golden games in the tests.
"""

import re
from dataclasses import dataclass, replace

from filmroom.errors import FilmroomError


@dataclass(frozen=True)
class EngineVersion:
    """How games are played.

    Attributes:
        seeded_joins: Whether seats join in an order drawn from the seed, and not by slot.
        house: The version of the house policies that came with it.
        delay_ticks: The least and the most ticks by which an input is late.
    """

    name: str
    seeded_joins: bool
    house: int
    delay_ticks: tuple[int, int] = (0, 0)

    @property
    def version(self) -> str:
        """The name, and any delay: games with a delay must not be pooled with those without."""
        low, high = self.delay_ticks
        return f"{self.name}+delay.{low}.{high}" if high else self.name


# The oldest first. The first was named after a hash of its source.
ENGINES = (
    EngineVersion("builtin-23e19f401163", seeded_joins=False, house=1),
    EngineVersion("builtin-2", seeded_joins=True, house=2),
)
NEWEST = ENGINES[-1]


def engine_of(version: str) -> EngineVersion:
    """The engine whose `version` this is."""
    name, _, rest = version.partition("+")
    delay = re.fullmatch(r"delay\.(\d+)\.(\d+)", rest or "delay.0.0")
    for engine in ENGINES:
        if engine.name == name and delay:
            return replace(engine, delay_ticks=(int(delay[1]), int(delay[2])))
    known = ", ".join(engine.name for engine in ENGINES)
    raise FilmroomError(
        f"This filmroom has no engine {version!r}, only {known}. A later one needs an upgrade."
    )
