"""Running a metric's query, and adding up its rows by seat."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filmroom.errors import InputError
from filmroom.warehouse.store import Tables

Needs = Literal["results", "replay", "trace_counts", "trace"]

# What a seat must have for a missing row to mean zero, and not "unknown".
_COVERED: Mapping[Needs, str] = {
    "results": "true",
    "replay": "e.replay_status IN ('verified', 'reported')",
    "trace_counts": "(s.episode_id, s.slot) IN (SELECT (episode_id, slot) FROM traces)",
    "trace": (
        "(s.episode_id, s.slot) IN "
        "(SELECT (episode_id, slot) FROM traces WHERE source != 'summary')"
    ),
}
_SEAT = ["episode_id", "slot"]
_answers = WeakKeyDictionary[Tables, dict[str, pa.Table]]()


def need_of(table: str) -> Needs:
    """Returns the kind of evidence that a table comes from."""
    if table in ("episodes", "seats", "seat_results"):
        return "results"
    if table in ("trace_counts", "traces"):
        return "trace_counts"
    return "trace" if table.startswith("trace") else "replay"


def summed(tables: Tables, query: str, each: str | None) -> pa.Table:
    """Returns the query's rows summed by seat, and by the column `each` if there is one."""
    rows, ask = f"(\n{query}\n)", partial(_cached_query, tables) if each else tables.query
    columns = {name.lower() for name in ask(f"FROM {rows} LIMIT 0").column_names}
    if missing := {*_SEAT, "numerator"} - columns:
        raise InputError(f"its query must return {', '.join(sorted(missing))}.")
    keys = ["episode_id::VARCHAR AS episode_id", "slot::INT AS slot"]
    keys += [f"{each}::VARCHAR AS value"] if each else []
    return ask(f"SELECT {', '.join([*keys, *_aggregates(columns)])} FROM {rows} GROUP BY ALL")


def unsummed(tables: Tables, query: str, each: tuple[str, str] | None) -> pa.Table:
    """See `Metric.rows`. `each` is a column, and the value that it must have."""
    rows = f"(\n{query}\n)"
    columns = {name.lower() for name in tables.query(f"FROM {rows} LIMIT 0").column_names}
    m, tick = (name if name in columns else "NULL" for name in ("denominator", "tick"))
    return tables.query(
        f"""
        SELECT episode_id::VARCHAR AS episode_id, slot::INT AS slot, numerator::DOUBLE AS numerator,
            {m}::DOUBLE AS denominator, try_cast({tick} AS BIGINT) AS tick
        FROM {rows} WHERE numerator IS NOT NULL {f"AND {each[0]}::VARCHAR = $1" if each else ""}
        """,
        [each[1]] if each else None,
    )


def at_covered_seats(tables: Tables, sums: pa.Table, needs: Sequence[Needs]) -> pa.Table:
    """Returns a row for each seat that has the evidence. One that the query left out is 0."""
    covered = " AND ".join(_COVERED[need] for need in needs) or "true"
    seats = "SELECT episode_id, slot FROM seats s JOIN episodes e USING (episode_id)"
    found = _cached_query(tables, f"{seats} WHERE {covered}").join(sums, _SEAT, use_threads=False)
    found = found.filter(found["known"].fill_null(True))
    y = found["y"].fill_null(0).to_numpy()
    m = found["m"].fill_null(0).to_numpy() if "m" in found.column_names else np.ones(len(y))
    if not ((m >= 0) & (m < np.inf)).all():
        raise InputError("a denominator is negative or infinite.")
    return pa.table(
        {name: found[name] for name in _SEAT}
        | {"numerator": np.where(m > 0, y, 0), "denominator": m}
        | {name: found[name] for name in ("low_tick", "high_tick")}
    )


def for_one_value(sums: pa.Table, value: str) -> pa.Table:
    """Returns one member of a family: its own numerator, over the family's denominator."""
    totals = [("known", "all"), ("m", "sum")] if "m" in sums.column_names else [("known", "all")]
    whole = sums.group_by(_SEAT).aggregate(totals)
    whole = whole.rename_columns({f"{name}_{how}": name for name, how in totals})
    own = sums.filter(pc.field("value") == value).select([*_SEAT, "y", "low_tick", "high_tick"])
    return whole.join(own, _SEAT)


def _aggregates(columns: set[str]) -> Iterator[str]:
    yield "sum(numerator::DOUBLE) AS y"
    yield "coalesce(isfinite(sum(numerator::DOUBLE)), false) AS known"
    value, tick = "numerator::DOUBLE", "try_cast(tick AS BIGINT)"
    if "denominator" in columns:
        value += " / denominator::DOUBLE"
        yield "sum(denominator::DOUBLE) FILTER (numerator IS NOT NULL) AS m"
    for end, sign in (("low", ""), ("high", "-")):
        least = f"arg_min({tick}, ({sign}{value}, {tick})) FILTER (NOT isnan({value}))"
        yield f"{least if 'tick' in columns else 'NULL::BIGINT'} AS {end}_tick"


def _cached_query(tables: Tables, sql: str) -> pa.Table:
    """Caches a query that many metrics share. An open `Tables` never changes."""
    answers = _answers.setdefault(tables, {})
    if sql not in answers:
        answers[sql] = tables.query(sql)
    return answers[sql]
