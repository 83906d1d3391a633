"""Whether a table that numbers its own games goes on with an earlier table, or is another run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from filmroom.warehouse.parts import Entry
from filmroom.warehouse.seat_tables import TableGame
from filmroom.warehouse.store import Warehouse
from filmroom.warehouse.stored_games import stored_games

_T = TypeVar("_T")
_GAMES_AT_ONCE = 2000
_BEYOND_CHANCE = 1e-6


class Overlap(NamedTuple):
    """Of the `shared` numbers that a table has in common with a series, `equal` are equal games.

    Attributes:
        is_beyond_chance: Whether two separate runs would hardly ever agree in so many.
    """

    series: str
    shared: int
    equal: int
    is_beyond_chance: bool

    @property
    def is_same_run(self) -> bool:
        return self.equal == self.shared or self.is_beyond_chance


def in_batches(items: Iterable[_T]) -> Iterator[list[_T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _GAMES_AT_ONCE)):
        yield batch


def overlaps(
    warehouse: Warehouse,
    entries: Mapping[str, Entry],
    numbered: Mapping[str, Mapping[str, str]],
    games: Iterable[TableGame],
) -> list[Overlap]:
    """A table's overlap with each series, the likeliest first.

    `numbered` has each series' episode ids by their number.
    """
    from scipy.special import bdtrc

    shared, equal, endings = Counter[str](), Counter[str](), Counter[int]()
    for batch in in_batches(games):
        pairs = [
            (series, ids[game.number], game)
            for series, ids in numbered.items()
            for game in batch
            if game.number in ids
        ]
        stored = stored_games(warehouse, [key for _, key, _ in pairs])
        for series, key, game in pairs:
            shared[series] += 1
            equal[series] += stored[key].difference(game, entries[key]) is None
        endings.update(map(_ending, batch))
    # The chance that two games end alike. Two runs may well seat their games alike.
    chance = sum((count / endings.total()) ** 2 for count in endings.values())
    found = [
        Overlap(s, n, equal[s], bool(bdtrc(equal[s] - 1, n, min(chance, 1)) < _BEYOND_CHANCE))
        for s, n in shared.items()
    ]
    return sorted(found, key=lambda o: (not o.is_same_run, -o.equal, -o.equal / o.shared))


def _ending(game: TableGame) -> int:
    seats = game.account.seats
    facts = (
        [v for k, v in seat.items() if k != "slot" and not isinstance(v, str)] for seat in seats
    )
    return hash((game.account.episode["winner"], *sorted(map(repr, facts))))
