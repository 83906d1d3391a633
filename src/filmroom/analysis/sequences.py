"""Sequence queries, such as "A follows B, B dies": the result types, and a game's protocol."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from filmroom.plugin.protocol import Game, missing_part
from filmroom.warehouse.store import Tables


class Phrase(NamedTuple):
    """Something that A does, perhaps to B.

    Attributes:
        rows: SQL for its `episode_id`, two slots, first tick, exclusive last tick, and room
            or text.
        lasts: Whether it lasts for some ticks, and is not a single event.
        has_room: Whether a single event happens in a room.
    """

    words: str
    rows: str
    lasts: bool
    has_room: bool = True


@dataclass(frozen=True)
class Match:
    """One occurrence: the slot behind each letter, and the tick at which each step holds."""

    episode_id: str
    tick: int
    policy: str | None
    players: dict[str, int]
    ticks: tuple[int, ...]


@dataclass(frozen=True)
class Frequency:
    """Matches per seat, with a 95% interval."""

    policy: str | None
    role: str | None
    seats: int
    matches: int
    per_seat: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Matches:
    """What a query found. `total` counts every match, and `matches` lists the first of them."""

    steps: tuple[str, ...]
    roles: dict[str, str | None]
    episodes: int
    total: int
    frequencies: list[Frequency]
    matches: list[Match]


@runtime_checkable
class SequenceQueries(Protocol):
    """An optional part of a game's analysis: its language of sequence queries.

    The methods raise `InputError` for a query that they cannot read.
    """

    def phrases(self) -> list[Phrase]:
        """The phrases that a query can be made of."""
        ...

    def check_query(self, tables: Tables, query: str) -> None:
        """Checks a query's grammar, and that the names in it occur in these episodes."""
        ...

    def find_matches(
        self, tables: Tables, query: str, policy: str | None, limit: int | None
    ) -> Matches:
        """The matches whose subject is that policy, or any. At most `limit` are listed."""
        ...

    def sequence_metric(self, query: str, per: str | None) -> tuple[str, str | None]:
        """A metric's SQL, for matches a seat or per match of `per`, and the subject's role."""
        ...


def sequence_queries(game: Game) -> SequenceQueries:
    """Returns the game's sequence queries, or raises `InputError` if it has none."""
    if not isinstance(part := game.analysis, SequenceQueries):
        raise missing_part(game, "sequences")
    return part
