"""Deciding whether a table with its own game numbers continues an earlier one, or is a new run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from filmroom.warehouse.parts import Entry
from filmroom.warehouse.seat_tables import TableGame
from filmroom.warehouse.store import Warehouse
from filmroom.warehouse.stored_games import StoredGame, stored_games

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

    equal, endings = Counter[str](), defaultdict[str, Counter[int]](Counter)
    for batch in in_batches(games):
        pairs = [
            (series, ids[game.number], game)
            for series, ids in numbered.items()
            for game in batch
            if game.number in ids
        ]
        stored = stored_games(warehouse, [key for _, key, _ in pairs])
        for series, key, game in pairs:
            equal[series] += stored[key].difference(game, entries[key]) is None
            endings[series][_ending(game, stored[key])] += 1
    found = []
    for series, counts in endings.items():
        shared = counts.total()
        # The chance that two games end alike. Two runs may well seat their games alike.
        chance = min(sum((count / shared) ** 2 for count in counts.values()), 1)
        is_beyond = bool(bdtrc(equal[series] - 1, shared, chance) < _BEYOND_CHANCE)
        found.append(Overlap(series, shared, equal[series], is_beyond))
    return sorted(found, key=lambda o: (not o.is_same_run, -o.equal, -o.equal / o.shared))


def _ending(game: TableGame, stored: StoredGame) -> int:
    """A hash of a game's outcome, in the columns that the stored game has too."""
    known = [key for key, value in stored.seats[0].items() if isinstance(value, int | float)]
    facts = ([seat.get(key) for key in known if key != "slot"] for seat in game.account.seats)
    return hash((game.account.episode["winner"], *sorted(map(repr, facts))))
