"""The moments behind a number: the cases that make up a metric, and how they are spread."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filmroom._util.display import Displayed, Summary
from filmroom._util.units import amount, counted, level, subject
from filmroom.analysis.metrics import Catalog, Metric
from filmroom.analysis.pattern_timing import PatternTiming
from filmroom.analysis.scope import Selection, select
from filmroom.errors import InputError, did_you_mean
from filmroom.warehouse.store import Tables, Warehouse

_MOST_BINS, _MOST_SUSPECTS = 12, 3
_SEAT = ["episode_id", "slot"]
_SPREAD_BY = ("group", "policy", "role")


class Suspicion(NamedTuple):
    """The chance `p` that a seat gave a player of being against it, and that player's true role."""

    slot: int
    name: str
    role: str | None
    p: float


@dataclass(frozen=True)
class Case:
    """One occurrence of what a number counts, or one seat's total.

    Attributes:
        tick: Where to watch it. None if the episode has no events.
        value: Its `numerator` over its `denominator`.
        ticks: For a seat's total, the tick of each thing that was counted, where that is known.
        what: What happened at `tick`, if the game can say.
        believed: For a vote, the seat's last logged suspicions, the strongest first. Each has a
            player's `slot`, `name` and true `role`, and the chance `p`.
    """

    episode_id: str
    slot: int
    tick: int | None
    value: float
    numerator: float = 1
    denominator: float = 1
    policy: str | None = None
    role: str | None = None
    won: bool | None = None
    group: str | None = None
    has_replay: bool = True
    ticks: Sequence[int] = ()
    what: str | None = None
    believed: list[dict[str, Any]] | None = None

    @property
    def belief(self) -> str:
        """The strongest of those suspicions, in a sentence."""
        rated = [
            ("itself" if each["slot"] == self.slot else "{name} ({role})".format_map(each))
            + f" {each['p']:.2f}"
            for each in (self.believed or [])[:_MOST_SUSPECTS]
        ]
        return f"Its top suspects: {', '.join(rated)}." if rated else ""


@dataclass(frozen=True)
class Bin:
    """The number of cases with a value from `low` to `high`."""

    low: float
    high: float
    cases: int


@dataclass(frozen=True)
class Spread:
    """One figure of `survey`, and how the values of its cases are spread.

    Attributes:
        quartiles: The least value, the three quartiles and the greatest.
        bins: One for each value if there are few, or else equal steps.
    """

    policy: str | None
    role: str | None
    group: str | None
    value: float
    numerator: float
    denominator: float
    cases: int
    quartiles: list[float]
    bins: list[Bin]

    def sentence(self, unit: str) -> str:
        """Such as "330 ticks over 5 cases: 2, 13, 85, 166, 1,383"."""
        values = [plain(value, unit) for value in self.quartiles]
        parts = "least {}, quartiles {}, {} and {}, most {}".format(*values)
        if all(each.low == each.high for each in self.bins):
            times = (f" ({each.cases:,} times)" * (each.cases > 1) for each in self.bins)
            parts = ", ".join(plain(b.low, unit) + n for b, n in zip(self.bins, times, strict=True))
        return f"{amount(self.value, unit)} over {counted(self.cases, 'case')}: {parts}"


@dataclass(frozen=True, repr=False)
class Moments(Displayed):
    """The cases behind a number, the worst first.

    Attributes:
        about: What is counted, in a sentence.
        per: Whether a case is one occurrence (`case`), or a `seat`'s total.
        total: How many cases there are. `moments` may list fewer.
        spreads: One for each group of episodes, policy and role, the largest first.
    """

    name: str
    about: str
    unit: str
    per: str
    total: int
    spreads: list[Spread]
    moments: list[Case]
    warnings: list[str] = field(default_factory=list)

    def summary(self) -> Summary:
        lines = [f"{self.name}: {self.about}" + " Each case is a seat." * (self.per == "seat")]
        for each in self.spreads:
            who = " as ".join(filter(None, (each.policy, each.role)))
            where = f" ({each.group})" if len({s.group for s in self.spreads}) > 1 else ""
            lines.append(f"{who}{where}: {each.sentence(self.unit)}.")
        rows = [
            (c.episode_id, c.slot, c.tick, plain(c.value, self.unit), c.what) for c in self.moments
        ]
        header = ("Episode", "Slot", "Tick", "Value", "What happened")
        return Summary("\n".join(lines), header, rows, self.warnings)


class Note(NamedTuple):
    """What happened to a seat at a tick and, for a vote, what the seat believed."""

    what: str
    believed: Sequence[Suspicion] = ()


@runtime_checkable
class Commentator(Protocol):
    """An optional part of a game's analysis: says what happened in a case."""

    def notes(self, tables: Tables, cases: Sequence[Case]) -> list[Note | None]:
        """A note for each case, or None where nothing happened at its tick."""
        ...


def plain(value: float, unit: str) -> str:
    """Formats one case's value, such as "1,383", "0.25" or "100%"."""
    if value != round(value):
        return level(value, unit)
    return f"{value:.0%}" if unit == "share" else f"{value:,.0f}"


def moments(
    warehouse: Warehouse,
    catalog: Catalog,
    metric: str,
    policies: Sequence[str] = (),
    role: str | None = None,
    limit: int | None = None,
    *,
    best_first: bool = False,
    group: str | None = None,
    selection: Selection | None = None,
) -> Moments:
    """Returns the cases that make up a metric, the worst first.

    For each policy, role and group, their numerators over their denominators give the value that
    `survey` does. A metric that is neither better high nor low has its highest cases first.

    Args:
        warehouse: The episodes.
        catalog: The metrics.
        metric: A name in the catalog.
        policies: Exact labels. By default all.
        role: Only seats in this role.
        limit: How many cases to list. The spreads count them all.
        best_first: Reverses the order.
        group: Only the group of episodes with this name.
        selection: The warehouse's episodes to use. By default all.

    Raises:
        InputError: The metric or the group is unknown, or the metric is of another role.
    """
    chosen, selection = catalog[metric], selection or select(warehouse)
    if role and chosen.role not in (None, role):
        raise InputError(f"{metric} is measured only as {chosen.role}. Leave out the role.")
    groups = selection.episode_ids
    if group is not None and group not in groups:
        raise InputError(f"There is no group {group!r}. {did_you_mean(group, groups)}")
    names = {key: name for key, name in selection.group_names().items() if group in (None, name)}
    with selection.warehouse.open() as tables:
        seats = seats_of(tables, chosen, policies, role)
        places = pc.index_in(seats["episode_id"], pa.array(list(names), pa.string()))
        seats = seats.append_column("group", pa.array([*names.values()], pa.string()).take(places))
        cases, per = cases_of(tables, chosen, seats.filter(places.is_valid()))
    is_high_worst = not (chosen.higher_is_better and chosen.has_direction)
    found = listed(warehouse, chosen, cases, per, limit, is_high_worst != best_first)
    by = [key for key in _SPREAD_BY if not (key == "role" and chosen.all_episodes and not role)]
    missing = [] if len(cases) else [_why_none(chosen, role, len(seats))]
    return replace(found, spreads=spreads_of(cases, by), warnings=selection.warnings + missing)


def seats_of(tables: Tables, metric: Metric, policies: Sequence[str], role: str | None) -> pa.Table:
    """Returns these policies' seats that `survey` counts for a metric."""
    counts = "invalid_reason IS DISTINCT FROM 'unfinished'" if metric.all_episodes else "valid"
    return tables.query(
        f"""
        SELECT episode_id, slot::INT AS slot, policy, role, win AS won,
            coalesce(replay_status != 'unreadable', false) AS has_replay
        FROM seats JOIN episodes USING (episode_id)
        WHERE {counts} AND policy IS NOT NULL AND ($role::TEXT IS NULL OR role = $role)
            AND (len($policies::TEXT[]) = 0 OR list_contains($policies, policy))
        """,
        {"policies": list(policies), "role": role or metric.role},
    )


def cases_of(tables: Tables, metric: Metric, seats: pa.Table) -> tuple[pa.Table, str]:
    """Returns a row for each case at these seats, and whether it is per `case` or per `seat`.

    A row of the metric's query is a case if it has a denominator of its own. A count for each seat
    has none, and neither has an event that is divided by the time played.
    """
    totals = seats.join(metric.per_seat(tables), _SEAT, join_type="inner")
    totals = totals.filter(pc.field("denominator") > 0)
    rows = metric.rows(tables)
    y, m = (rows[name].fill_null(0).to_numpy() for name in ("numerator", "denominator"))
    own = totals.select(seats.column_names)
    if m.any() and not metric.each and ((m > 0) | ((m == 0) & (y == 0))).all():
        return own.join(rows.filter(m > 0), _SEAT, join_type="inner"), "case"
    events = rows.filter((y != 0) & rows["tick"].is_valid().to_numpy())
    events = events.join(own.select(_SEAT), _SEAT, join_type="left semi").sort_by("tick")
    ticks = events.group_by(_SEAT, use_threads=False).aggregate([("tick", "list"), ("tick", "min")])
    # A join cannot carry a list, so it carries the list's place.
    places = ticks.drop_columns("tick_list").append_column("at", pa.array(np.arange(len(ticks))))
    totals = totals.join(places, _SEAT)
    tick = pc.coalesce(
        totals["high_tick"] if metric.each else totals["tick_min"], totals["low_tick"]
    )
    cases = totals.select([*seats.column_names, "numerator", "denominator"])
    cases = cases.append_column("ticks", ticks["tick_list"].take(totals["at"]))
    return cases.append_column("tick", tick), "seat"


def listed(
    warehouse: Warehouse,
    metric: Metric,
    cases: pa.Table,
    per: str,
    limit: int | None,
    highest_first: bool,
) -> Moments:
    """Returns the first of `cases_of` in order, each with a tick and a note, and no spread."""
    order = [
        ("value", "descending" if highest_first else "ascending"),
        ("has_replay", "descending"),
        ("won", "ascending"),
        ("denominator", "descending"),
        *((name, "ascending") for name in (*_SEAT, "tick")),
    ]
    ranked = cases.append_column("value", _values(cases)).sort_by(order)[: checked_limit(limit)]
    first = [Case(**row | {"ticks": row.get("ticks") or ()}) for row in ranked.to_pylist()]
    if untimed := {case.episode_id for case in first if case.tick is None}:
        first = _with_ticks(warehouse, metric, first, untimed)
    name = subject(metric.name, None)
    return Moments(name, metric.about, metric.unit, per, len(cases), [], noted(warehouse, first))


def checked_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise InputError("The limit must be 0 or more.")
    return limit


def noted(warehouse: Warehouse, cases: list[Case]) -> list[Case]:
    """Returns the cases with what happened in each, unless they say, and what the seat believed."""
    if not cases or not isinstance(commentator := warehouse.game.analysis, Commentator):
        return cases
    with warehouse.open({case.episode_id for case in cases}) as tables:
        notes = commentator.notes(tables, cases)
    return [
        _with_note(case, note) if note else case for case, note in zip(cases, notes, strict=True)
    ]


def _with_note(case: Case, note: Note) -> Case:
    case = replace(case, believed=[each._asdict() for each in note.believed] or None)
    return replace(case, what=f"{case.what or note.what} {case.belief}".strip())


def spreads_of(cases: pa.Table, by: Sequence[str]) -> list[Spread]:
    """Returns the spread of the cases that share each value of the columns `by`."""
    parts = cases.select([*by, "numerator", "denominator"]).append_column("value", _values(cases))
    totals = [("numerator", "sum"), ("denominator", "sum"), ("value", "list")]
    grouped, found = parts.group_by(by).aggregate(totals), []
    rows = grouped.drop_columns("value_list").to_pylist()
    for row, each in zip(rows, grouped["value_list"], strict=True):
        y, m, values = row["numerator_sum"], row["denominator_sum"], each.values.to_numpy()
        quartiles = np.quantile(values, np.linspace(0, 1, 5), method="inverted_cdf").tolist()
        names = row.get("policy"), row.get("role"), row.get("group")
        found.append(Spread(*names, y / m, y, m, len(values), quartiles, list(_bins(values))))
    return sorted(found, key=lambda s: (-s.cases, str(s.policy), str(s.role), str(s.group)))


def _values(cases: pa.Table) -> pa.ChunkedArray:
    return pc.divide(cases["numerator"], cases["denominator"])


def _bins(values: np.ndarray[Any, Any]) -> Iterator[Bin]:
    lows, counts = np.unique(values, return_counts=True)
    highs = lows
    if len(lows) > _MOST_BINS:
        counts, edges = np.histogram(values, _MOST_BINS)
        lows, highs = edges[:-1], edges[1:]
    return map(Bin, lows.tolist(), highs.tolist(), counts.tolist())


def _with_ticks(
    warehouse: Warehouse, metric: Metric, cases: list[Case], untimed: Collection[str]
) -> list[Case]:
    if not isinstance(timing := warehouse.game.analysis, PatternTiming):
        return cases
    with warehouse.open(untimed) as tables:
        tick_of = timing.start_ticks(tables, untimed)
    return [
        replace(c, tick=tick_of(metric, c.episode_id, c.slot)) if c.tick is None else c
        for c in cases
    ]


def _why_none(metric: Metric, role: str | None, seats: int) -> str:
    if not seats:
        return f"There is no valid game{f' as {who}' if (who := role or metric.role) else ''}."
    needs = {"replay": "a verified replay", "trace": "a trace", "trace_counts": "a trace"}
    evidence = " and ".join(dict.fromkeys(needs[n] for n in metric.needs if n in needs))
    return f"None of {counted(seats, 'seat')} has a case." + f" One needs {evidence}." * bool(
        evidence
    )
