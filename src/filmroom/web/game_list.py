"""Finding games: the filters and the order of the list, as one query."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import pyarrow as pa
from pydantic import BeforeValidator, Field

from filmroom.analysis.metrics import Metric
from filmroom.analysis.sequences import sequence_queries
from filmroom.analysis.survey import natural_order
from filmroom.errors import InputError, did_you_mean
from filmroom.warehouse.store import Tables
from filmroom.web.pages import LARGEST_NUMBER, Fields
from filmroom.web.site import LabView

PAGE_SIZE = 50
# In a game without sides, every other seat is an opponent.
_OPPOSES = """
    o.episode_id = s.episode_id AND o.slot != s.slot
    AND (o.role IS DISTINCT FROM s.role OR s.episode_id IN (FROM one_sided))
"""
_ONE_SIDED = (
    "SELECT episode_id FROM seats GROUP BY ALL HAVING min(role) IS NOT DISTINCT FROM max(role)"
)
_OPPONENTS = f"(SELECT list_sort(list(DISTINCT o.policy)) FROM seats o WHERE {_OPPOSES})"
_IS_DRAWN = "e.valid AND e.episode_id NOT IN (SELECT episode_id FROM seats WHERE win)"
_IS_OWN = "coalesce(s.subject, s.policy = $own)"
_ORDERS = {
    "played": "e.created_at",
    "policy": "s.policy",
    "role": "s.role",
    "outcome": "s.win",
    "score": "s.score",
    "opponent": _OPPONENTS,
    "batch": "e.batch_id",
    "validity": "coalesce(e.invalid_reason, '')",
    "metric": "v.value",
    "sequence": "m.matches",
}


def _from_percent(text: object) -> object:
    return float(text[:-1]) / 100 if isinstance(text, str) and text.endswith("%") else text


_Bound = Annotated[float, BeforeValidator(_from_percent), Field(allow_inf_nan=False)]


class GameQuery(Fields):
    """The list's address. A game is listed if one of its seats passes every filter."""

    ORDERS: ClassVar[list[str]] = list(_ORDERS)

    policy: str | None = None
    role: str | None = None
    outcome: Literal["won", "lost", "drawn"] | None = None
    opponent: str | None = None
    batch: str | None = None
    validity: str | None = None
    metric: str | None = None
    low: _Bound | None = None
    high: _Bound | None = None
    sequence: str | None = None
    failed: bool = False
    replay: str | None = None
    group: str | None = None
    test: int | None = Field(None, ge=0, le=LARGEST_NUMBER)
    sort: str = "played"
    order: Literal["asc", "desc"] = "desc"
    page: int = Field(1, ge=1, le=LARGEST_NUMBER)

    @property
    def is_about_own_seats(self) -> bool:
        """Some seat won every game, so an outcome alone means that of the user's own seats."""
        names_a_seat = self.policy or self.role or self.sequence
        return self.outcome in ("won", "lost") and not names_a_seat


class Choices(NamedTuple):
    """The values that the filters can take. `batches` maps each id to what it was played for."""

    policies: list[str]
    roles: list[str]
    batches: dict[str, str | None]
    invalid_reasons: list[str]
    has_imported: bool


@dataclass(frozen=True)
class GameList:
    """One page of games, each with one of its seats that pass the filters.

    Attributes:
        games: How many games pass, on all pages.
        seats: How many seats do.
        wins: How many of those won.
    """

    rows: list[dict[str, Any]]
    games: int
    seats: int
    wins: int
    metric: Metric | None

    @property
    def pages(self) -> int:
        return max(math.ceil(self.games / PAGE_SIZE), 1)


def choices_in(view: LabView) -> Choices:
    def read() -> Choices:
        with view.snapshot.open() as tables:
            [seats] = tables.tuples("SELECT list(DISTINCT policy), list(DISTINCT role) FROM seats")
            [(reasons, has_imported)] = tables.tuples(
                "SELECT list(DISTINCT invalid_reason), count(arm) < count(*) FROM episodes"
            )
            batches = tables.tuples(
                "SELECT batch_id, min(purpose) FROM episodes WHERE batch_id IS NOT NULL "
                "GROUP BY ALL ORDER BY max(created_at) DESC, batch_id"
            )
            policies, roles, reasons = (
                sorted(filter(None, each or ()), key=natural_order) for each in (*seats, reasons)
            )
            return Choices(policies, roles, dict(batches), reasons, has_imported)

    return view.kept("choices", read)


def find_games(view: LabView, query: GameQuery) -> GameList:
    """Returns the page of games that the query asks for.

    Raises:
        InputError: It names something that the lab does not have, or cannot be read.
    """
    if query.sort not in _ORDERS:
        known = did_you_mean(query.sort, _ORDERS)
        raise InputError(f"The list cannot be sorted by {query.sort!r}. {known}")
    if query.sort in ("metric", "sequence") and not getattr(query, query.sort):
        raise InputError(f"To sort by a {query.sort}, give one.")
    metric = view.parts.catalog[query.metric] if query.metric else None
    _check_range(query, metric)
    own = view.report().focus if choices_in(view).has_imported and not query.policy else None
    with view.snapshot.open() as tables:
        joins = _join_values(view, tables, query, metric)
        filters = list(_filters(view, tables, query, metric))
        values = {name: value for _, named in filters for name, value in named.items()}
        passing = _passing(joins, [test for test, _ in filters], query)
        tables.add("_passing", tables.query(passing, values | {"own": own}))
        [(games, seats, wins)] = tables.tuples(
            "SELECT count(*), sum(seats)::INT, sum(wins)::INT FROM _passing"
        )
        rows = tables.rows(_one_page(joins, query))
    return GameList(rows, games, seats or 0, wins or 0, metric)


def _check_range(query: GameQuery, metric: Metric | None) -> None:
    bounds = [bound for bound in (query.low, query.high) if bound is not None]
    if bounds and metric is None:
        raise InputError("Choose the metric that the range is for.")
    if bounds != sorted(bounds):
        raise InputError(f"The range starts at {query.low:g}, which is above its end.")
    if metric and metric.unit == "share" and metric.limits == (0, 1) and max(bounds, default=0) > 1:
        raise InputError(f"{metric.name} is a share. Write 40 percent as 0.4 or as 40%.")


def _join_values(view: LabView, tables: Tables, query: GameQuery, metric: Metric | None) -> str:
    """Returns the joins that leave only the seats with a value, as `v`, and a match, as `m`."""
    joins = []
    if metric:
        tables.add("_values", view.kept(("values", metric.name), lambda: metric.per_seat(tables)))
        tick = "high_tick" if query.order == "desc" else "low_tick"
        joins.append(
            f"""
            JOIN (
                SELECT episode_id, slot, numerator / denominator AS value, {tick} AS tick
                FROM _values WHERE denominator > 0
            ) v ON v.episode_id = s.episode_id AND v.slot = s.slot
            """
        )
    if text := query.sequence:
        tables.add("_matches", view.kept(("matches", text), lambda: _matches(view, tables, text)))
        joins.append("JOIN _matches m ON m.episode_id = s.episode_id AND m.slot = s.slot")
    return " ".join(joins)


def _matches(view: LabView, tables: Tables, text: str) -> pa.Table:
    """Each seat's matches, in the games that `filmroom sequence` searches."""
    language = sequence_queries(view.parts.game)
    language.check_query(tables, text)
    rows, _ = language.sequence_metric(text, None)
    return tables.query(
        f"""
        SELECT episode_id, slot, sum(numerator)::INT AS matches, min(tick) AS tick
        FROM ({rows}) SEMI JOIN (FROM episodes WHERE valid AND replay_status = 'verified')
            USING (episode_id)
        GROUP BY ALL
        """
    )


def _filters(
    view: LabView, tables: Tables, query: GameQuery, metric: Metric | None
) -> Iterator[tuple[str, dict[str, object]]]:
    """Yields conditions on a game `e` and a seat `s`, each with its parameters."""
    choices = choices_in(view)
    if query.policy:
        labels = view.parts.versions(tables, query.policy)
        yield "list_contains($policy, s.policy)", {"policy": labels}
    if query.opponent:
        opposed = f"EXISTS (FROM seats o WHERE {_OPPOSES} AND list_contains($opponent, o.policy))"
        yield opposed, {"opponent": view.parts.versions(tables, query.opponent)}
    if query.role:
        yield "s.role = $role", {"role": _one_of(query.role, choices.roles, "role")}
    if query.outcome == "drawn":
        yield _IS_DRAWN, {}
    elif query.outcome:
        yield "s.win" if query.outcome == "won" else f"NOT s.win AND NOT ({_IS_DRAWN})", {}
        if query.is_about_own_seats:
            yield _IS_OWN, {}
    if query.failed:
        yield "s.failure IS NOT NULL", {}
    if query.batch:
        yield "e.batch_id = $batch", {"batch": _one_of(query.batch, choices.batches, "batch")}
    if query.validity in ("valid", "invalid"):
        yield "e.valid = $valid", {"valid": query.validity == "valid"}
    elif query.validity:
        known = ["valid", "invalid", *choices.invalid_reasons]
        yield "e.invalid_reason = $reason", {"reason": _one_of(query.validity, known, "validity")}
    if query.replay:
        yield "coalesce(e.replay_status, 'absent') = $replay", {"replay": query.replay}
    if query.test is not None:
        purposes = [f"test {query.test}", f"smoke {query.test}"]
        yield "list_contains($purposes, e.purpose)", {"purposes": purposes}
    if query.group:
        groups = view.selection.episode_ids
        ids = groups[_one_of(query.group, groups, "group")]
        tables.add("_group", pa.table({"episode_id": ids}))
        yield "e.episode_id IN (FROM _group)", {}
    if metric and metric.role:
        yield "s.role = $metric_role", {"metric_role": metric.role}
    if query.low is not None:
        yield "v.value >= $low", {"low": query.low}
    if query.high is not None:
        yield "v.value <= $high", {"high": query.high}


def _one_of(value: str, known: Collection[str], what: str) -> str:
    if value not in known:
        raise InputError(f"No game has the {what} {value!r}. {did_you_mean(value, known)}")
    return value


def _passing(joins: str, tests: list[str], query: GameQuery) -> str:
    """For each game, the seat to show: the user's own, unless the order asks for another."""
    rank = f"({_IS_OWN} IS NOT true)::INT * 1000 + s.slot"
    if query.sort in ("metric", "sequence"):
        rank = f"({'-' if query.order == 'desc' else ''}{_ORDERS[query.sort]}, {rank})"
    return f"""
        WITH one_sided AS ({_ONE_SIDED})
        SELECT e.episode_id, arg_min(s.slot, {rank}) AS slot,
            count(s.slot) AS seats, count(*) FILTER (s.win) AS wins
        FROM episodes e LEFT JOIN seats s ON s.episode_id = e.episode_id {joins}
        WHERE {" AND ".join(tests) or "true"} GROUP BY e.episode_id
    """


def _one_page(joins: str, query: GameQuery) -> str:
    tick = "m.tick" if query.sequence else "v.tick" if query.metric else "NULL"
    order = f"sorted_by {query.order} NULLS LAST, created_at DESC NULLS LAST, episode_id"
    return f"""
        WITH one_sided AS ({_ONE_SIDED}), shown AS MATERIALIZED (
            SELECT e.episode_id AS episode_id, e.created_at AS created_at, e.batch_id, e.purpose,
                e.valid, e.invalid_reason, s.slot, s.policy, s.role, s.win, s.score, s.failure,
                {"v.value" if query.metric else "NULL"} AS value,
                {"m.matches" if query.sequence else "NULL"} AS matches,
                {tick} AS tick, {_ORDERS[query.sort]} AS sorted_by
            FROM _passing p JOIN episodes e ON e.episode_id = p.episode_id
                LEFT JOIN seats s ON s.episode_id = p.episode_id AND s.slot = p.slot {joins}
            ORDER BY {order} LIMIT {PAGE_SIZE} OFFSET {(query.page - 1) * PAGE_SIZE}
        )
        SELECT *, {_OPPONENTS} AS opponents,
            valid AND NOT EXISTS (FROM seats o WHERE o.episode_id = s.episode_id AND o.win) AS drawn
        FROM shown s ORDER BY {order}
    """
