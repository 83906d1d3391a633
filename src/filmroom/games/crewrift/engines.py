"""The versions of the built-in engine.

On one version, the same job gives the same replay in every release of filmroom. So a
change that would alter any game needs a new entry here, and golden games in the tests.
"""

import re
from dataclasses import dataclass, replace

from filmroom.errors import FilmroomError


@dataclass(frozen=True)
class EngineVersion:
    """One version of the built-in engine.

    Attributes:
        seeded_joins: Whether seats join in an order drawn from the seed, and not by slot.
        house: The version of the house policies that came with it.
        is_privileged: Whether built-in policies know more than a league player could, and
            their autopilot counts on its buttons acting at once.
        delay_ticks: The least and the most ticks by which an input is late.
    """

    name: str
    seeded_joins: bool
    house: int
    is_privileged: bool = False
    delay_ticks: tuple[int, int] = (0, 0)

    @property
    def version(self) -> str:
        """The name, and any delay: games with a delay must not be pooled with those without."""
        low, high = self.delay_ticks
        return f"{self.name}+delay.{low}.{high}" if high else self.name


# The oldest first. The first was named after a hash of its source.
ENGINES = (
    EngineVersion("builtin-23e19f401163", seeded_joins=False, house=1, is_privileged=True),
    EngineVersion("builtin-2", seeded_joins=True, house=2, is_privileged=True),
    EngineVersion("builtin-3", seeded_joins=True, house=2),
)
NEWEST = ENGINES[-1]


def engine_of(version: str) -> EngineVersion:
    """Returns the engine that has this `version`."""
    name, _, rest = version.partition("+")
    delay = re.fullmatch(r"delay\.(\d+)\.(\d+)", rest or "delay.0.0")
    for engine in ENGINES:
        if engine.name == name and delay:
            return replace(engine, delay_ticks=(int(delay[1]), int(delay[2])))
    known = ", ".join(engine.name for engine in ENGINES)
    raise FilmroomError(
        f"This filmroom has no engine {version!r}, only {known}. For a newer one, upgrade filmroom."
    )
