"""A metric's definition."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

import pyarrow as pa

from filmroom.analysis.metrics.text import (
    Each,
    compiled,
    each_of,
    header_of,
    limits_of,
    statement_of,
    words_of,
)
from filmroom.analysis.metrics.totals import (
    Needs,
    at_covered_seats,
    for_one_value,
    need_of,
    summed,
    unsummed,
)
from filmroom.errors import InputError
from filmroom.plugin.protocol import Game
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.store import Tables

SeatValues = dict[tuple[str, int], tuple[float, float]]
_MOST_VARIANTS = 12


@dataclass(frozen=True)
class Metric:
    """A metric, parsed from its SQL file.

    Attributes:
        source: The whole file, which a registered test stores.
        query: The SQL to run.
        limits: The range that the value has by definition. None is open.
        needs: The kinds of evidence that its tables come from.
        outcome: Whether it restates winning or failing, and so cannot explain them.
        all_episodes: Whether it counts invalid episodes too.
        view: `sequential` if it depends on the order of events, else `static`.
        lever: The part of a policy that affects it.
        each: For a family of metrics named `name:value`, the column and this one's value.
        better: `higher`, `lower` or `either`, if its header says.
        house_is_fixed: Whether the house policies' value is fixed by design, so not worth copying.
    """

    name: str
    source: str = field(repr=False)
    query: str = field(repr=False)
    about: str
    numerator: str
    denominator: str
    unit: str
    role: str | None
    limits: tuple[float | None, float | None]
    higher_is_better: bool
    outcome: bool
    all_episodes: bool
    needs: tuple[Needs, ...]
    view: str
    lever: str | None
    each: Each | None
    better: str | None = None
    house_is_fixed: bool = False

    @classmethod
    def parse(cls, name: str, source: str, game: Game) -> Self:
        """Parses a metric's file. A name such as `mode_share:hunt` picks a value for its `each`."""
        header = header_of(name, source)
        role = game.role_named(header["role"]) if header.get("role") else None
        query = statement_of(source)
        if "sequence" in header:
            query, asked = compiled(name, header, query, game)
            role = role or asked
        words = words_of(query)
        return cls(
            name=name,
            source=source,
            query=query,
            about=header.get("about", name.replace("_", " ")),
            numerator=header.get("numerator", "numerator"),
            denominator=header.get(
                "denominator", "denominator" if "denominator" in words else "seats"
            ),
            unit=header.get("unit", ""),
            role=role,
            limits=limits_of(name, header.get("range", "any to any")),
            higher_is_better=header.get("better") != "lower",
            outcome=header.get("kind") == "outcome",
            all_episodes=header.get("episodes") == "all",
            needs=tuple(
                sorted({need_of(table) for table in table_schemas(game) if table in words})
            ),
            view=header.get("view", "sequential" if "sequence" in header else "static"),
            lever=header.get("lever"),
            each=each_of(name, header["each"]) if "each" in header else None,
            better=header.get("better"),
            house_is_fixed="house" in header,
        )

    @property
    def has_direction(self) -> bool:
        """Whether higher or lower values count as better."""
        return self.better != "either"

    @property
    def words(self) -> set[str]:
        """The words of its query, which include the tables and columns that it reads."""
        return words_of(self.query)

    def over(self, stand_ins: Mapping[str, str]) -> Self:
        """Returns the same metric, reading these queries in place of the tables of those names."""
        read = {table: query for table, query in stand_ins.items() if table in self.words}
        tables = ", ".join(f"{table} AS NOT MATERIALIZED ({q})" for table, q in read.items())
        needs = tuple(sorted({*self.needs, "replay"}))
        prelude = f"WITH {tables} " if read else ""
        return replace(self, query=f"{prelude}FROM (\n{self.query}\n)", needs=needs)

    def variant_names(self, tables: Tables) -> list[str]:
        """For a metric with an `each`, returns `name:value` for the most common values."""
        with self._named_in_errors():
            counts = Counter(self._sums(tables)["value"].drop_null().to_pylist())
        values = sorted(filter(None, counts), key=lambda value: (-counts[value], value))
        return [f"{self.name.partition(':')[0]}:{value}" for value in values[:_MOST_VARIANTS]]

    def values(self, tables: Tables) -> SeatValues:
        """Returns the numerator and denominator of each seat with data, by episode and slot."""
        columns = self.per_seat(tables).columns[:4]
        episodes, slots, ys, ms = (column.to_pylist() for column in columns)
        return dict(zip(zip(episodes, slots, strict=True), zip(ys, ms, strict=True), strict=True))

    def per_seat(self, tables: Tables) -> pa.Table:
        """Returns `values` as a table: `episode_id`, `slot`, `numerator` and `denominator`.

        `low_tick` and `high_tick` follow: the `tick` of the seat's rows with the least and the
        greatest value. They are null if the query has no such column.
        """
        with self._named_in_errors():
            sums = self._sums(tables)
            if self.each:
                sums = for_one_value(sums, self.each.value)
            return at_covered_seats(tables, sums, self.needs)

    def rows(self, tables: Tables) -> pa.Table:
        """Returns the query's own rows that have a numerator, whatever their seat's evidence.

        The columns are `episode_id`, `slot`, `numerator`, `denominator` and `tick`. The last two
        are null if the query has none. With an `each`, only the rows of this value are given.
        """
        with self._named_in_errors():
            return unsummed(tables, self.query, self.each)

    def _sums(self, tables: Tables) -> pa.Table:
        return summed(tables, self.query, self.each.column if self.each else None)

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"Metric {self.name}: {error}") from None
