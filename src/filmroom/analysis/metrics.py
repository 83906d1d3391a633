"""Metrics: a query for a numerator and a denominator per seat, under a header of comments."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filmroom.analysis.topics import game_topic
from filmroom.errors import InputError, did_you_mean
from filmroom.files import digest_of, read_text
from filmroom.games.protocol import Game
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.store import Tables

Needs = Literal["results", "replay", "trace_counts", "trace"]
SeatValues = dict[tuple[str, int], tuple[float, float]]

_CHOICES = {
    "better": ("higher", "lower"),
    "kind": ("behaviour", "outcome"),
    "episodes": ("valid", "all"),
    "view": ("static", "sequential"),
}
_WORDS = ("about", "numerator", "denominator", "unit", "lever")
_KEYS = (*_WORDS, "role", "range", "sequence", "per", "each", *_CHOICES)
_MOST_VARIANTS = 12
_HEADER_LINE = re.compile(r"\s*--\s*(\w+)\s*:\s*(.*?)\s*")
_NOT_CODE = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'", re.DOTALL)
# What a seat must have for a missing row to mean zero, and not "unknown".
_COVERED: Mapping[Needs, str] = {
    "results": "true",
    "replay": "e.replay_status = 'verified'",
    "trace_counts": "(s.episode_id, s.slot) IN (SELECT (episode_id, slot) FROM traces)",
    "trace": (
        "(s.episode_id, s.slot) IN "
        "(SELECT (episode_id, slot) FROM traces WHERE source != 'summary')"
    ),
}
_SEAT = ["episode_id", "slot"]
_answers = WeakKeyDictionary[Tables, dict[str, pa.Table]]()


class Each(NamedTuple):
    """The column whose values make a family of metrics, and the value that this one counts."""

    column: str
    value: str


@dataclass(frozen=True)
class Metric:
    """A definition. docs/metrics.md describes the file.

    Attributes:
        source: The whole file, which a registration freezes.
        query: The SQL that the file stands for.
        limits: The range that the value has by definition. None is open.
        needs: The kinds of evidence that its tables come from.
        outcome: Whether it restates winning or failing, and so cannot explain them.
        all_episodes: Whether it counts invalid episodes too.
        view: `sequential` if it depends on the order of events, else `static`.
        lever: What in a policy moves it.
        each: Its place in a family, whose members are named `name:value`.
    """

    name: str
    source: str
    query: str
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

    @classmethod
    def parse(cls, name: str, source: str, game: Game) -> Self:
        """Reads a definition. A name such as `mode_share:hunt` picks a value for its `each`."""
        header = _header(name, source)
        role = game.role_named(header["role"]) if header.get("role") else None
        query = _statement(source)
        if "sequence" in header:
            query, asked = _compiled(name, header, query, game)
            role = role or asked
        words = _words(query)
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
            limits=_limits(name, header.get("range", "any to any")),
            higher_is_better=header.get("better", "higher") == "higher",
            outcome=header.get("kind") == "outcome",
            all_episodes=header.get("episodes") == "all",
            needs=tuple(sorted({_need(table) for table in table_schemas(game) if table in words})),
            view=header.get("view", "sequential" if "sequence" in header else "static"),
            lever=header.get("lever"),
            each=_each(name, header["each"]) if "each" in header else None,
        )

    @property
    def digest(self) -> str:
        return digest_of(self.source)

    @property
    def words(self) -> set[str]:
        """The words of its query, among them each table and column that it names."""
        return _words(self.query)

    def over(self, stand_ins: Mapping[str, str]) -> Self:
        """The same metric, reading these queries in place of the tables of their names."""
        tables = ", ".join(f"{table} AS NOT MATERIALIZED ({q})" for table, q in stand_ins.items())
        needs = tuple(sorted({*self.needs, "replay"}))
        return replace(self, query=f"WITH {tables} FROM (\n{self.query}\n)", needs=needs)

    def variant_names(self, tables: Tables) -> list[str]:
        """For a metric with an `each`: its name with each of the commonest values."""
        counts = Counter(self._sums(tables)["value"].drop_null().to_pylist())
        values = sorted(filter(None, counts), key=lambda value: (-counts[value], value))
        return [f"{self.name.partition(':')[0]}:{value}" for value in values[:_MOST_VARIANTS]]

    def values(self, tables: Tables) -> SeatValues:
        """The numerator and denominator of each covered seat, by episode and slot."""
        columns = self.per_seat(tables).columns[:4]
        episodes, slots, ys, ms = (column.to_pylist() for column in columns)
        return dict(zip(zip(episodes, slots, strict=True), zip(ys, ms, strict=True), strict=True))

    def per_seat(self, tables: Tables) -> pa.Table:
        """The same as a table: `episode_id`, `slot`, `numerator` and `denominator`.

        `low_tick` and `high_tick` follow: the `tick` of the seat's rows with the least and the
        greatest value. They are null if the query has no such column.
        """
        sums = self._sums(tables)
        if self.each:
            sums = _for_one_value(sums, self.each.value)
        covered = " AND ".join(_COVERED[need] for need in self.needs) or "true"
        seats = "SELECT episode_id, slot FROM seats s JOIN episodes e USING (episode_id)"
        found = _asked_once(tables, f"{seats} WHERE {covered}").join(sums, _SEAT, use_threads=False)
        found = found.filter(found["known"].fill_null(True))
        y = found["y"].fill_null(0).to_numpy()
        m = found["m"].fill_null(0).to_numpy() if "m" in found.column_names else np.ones(len(y))
        if not ((m >= 0) & (m < np.inf)).all():
            raise InputError(f"Metric {self.name}: a denominator is negative or infinite.")
        return pa.table(
            {name: found[name] for name in _SEAT}
            | {"numerator": np.where(m > 0, y, 0), "denominator": m}
            | {name: found[name] for name in ("low_tick", "high_tick")}
        )

    def _sums(self, tables: Tables) -> pa.Table:
        """The query's rows, added up by seat. A family's are by value too, and all share them."""
        query, ask = f"(\n{self.query}\n)", _asked_once if self.each else Tables.query
        try:
            columns = {name.lower() for name in ask(tables, f"FROM {query} LIMIT 0").column_names}
            if missing := {*_SEAT, "numerator"} - columns:
                raise InputError(f"its query must return {', '.join(sorted(missing))}.")
            keys = ["episode_id::VARCHAR AS episode_id", "slot::INT AS slot"]
            keys += [f"{self.each.column}::VARCHAR AS value"] if self.each else []
            selected = ", ".join([*keys, *_aggregates(columns)])
            return ask(tables, f"SELECT {selected} FROM {query} GROUP BY ALL")
        except InputError as error:
            raise InputError(f"Metric {self.name}: {error}") from None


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


def _for_one_value(sums: pa.Table, value: str) -> pa.Table:
    """A family's sums by seat: the numerator and ticks of one value, over the whole denominator."""
    totals = [("known", "all"), *[("m", "sum")] * ("m" in sums.column_names)]
    whole = sums.group_by(_SEAT).aggregate(totals)
    whole = whole.rename_columns({f"{name}_{how}": name for name, how in totals})
    own = sums.filter(pc.field("value") == value).select([*_SEAT, "y", "low_tick", "high_tick"])
    return whole.join(own, _SEAT)


def _asked_once(tables: Tables, sql: str) -> pa.Table:
    """For what many metrics share. Tables never change, so an answer keeps as long as they do."""
    answers = _answers.setdefault(tables, {})
    if sql not in answers:
        answers[sql] = tables.query(sql)
    return answers[sql]


def _words(query: str) -> set[str]:
    return set(re.findall(r"\w+", _NOT_CODE.sub(" ", query).lower()))


def _compiled(
    name: str, header: Mapping[str, str], query: str, game: Game
) -> tuple[str, str | None]:
    """The query of a metric that is defined by a sequence, and the role that it asks for."""
    if _NOT_CODE.sub("", query).strip():
        raise InputError(f"Metric {name}: give a sequence or a query, not both.")
    try:
        sequences, text = game_topic(game, "sequences"), header["sequence"]
        return sequences.metric_sql(text, header.get("per")), sequences.subject_role(text)
    except InputError as error:
        raise InputError(f"Metric {name}: {error}") from None


def _each(name: str, text: str) -> Each:
    column, _, usual = (part.strip() for part in text.partition("="))
    if not (column.isidentifier() and usual):
        raise InputError(f"Metric {name}: write its each as 'column = usual value'.")
    return Each(column, name.partition(":")[2] or usual)


def _statement(source: str) -> str:
    """The query without its closing semicolon, so that it can stand inside another."""
    code = _NOT_CODE.sub(
        lambda found: " " * len(found[0]) if found[0][0] != "'" else "_" * len(found[0]), source
    )
    return source[: len(code.rstrip().rstrip(";"))]


def _need(table: str) -> Needs:
    if table in ("episodes", "seats"):
        return "results"
    if table in ("trace_counts", "traces"):
        return "trace_counts"
    return "trace" if table.startswith("trace") else "replay"


def _header(name: str, source: str) -> dict[str, str]:
    header = {}
    for line in source.splitlines():
        if line.strip() and not line.lstrip().startswith("--"):
            break
        if not (entry := _HEADER_LINE.fullmatch(line)):
            continue
        key, value = entry[1].lower(), entry[2]
        if key not in _KEYS and (hint := did_you_mean(key, _KEYS, listing=False)):
            raise InputError(f"Metric {name}: unknown header {key!r}. {hint}")
        if key in _CHOICES and (value := value.lower()) not in _CHOICES[key]:
            raise InputError(f"Metric {name}: {key} must be {' or '.join(_CHOICES[key])}.")
        header[key] = value
    return header


def _limits(name: str, text: str) -> tuple[float | None, float | None]:
    try:
        low, high = (
            None if end.strip() == "any" else float(end) for end in text.lower().split(" to ")
        )
    except ValueError:
        raise InputError(f"Metric {name}: write its range as '0 to 1' or '0 to any'.") from None
    if low is not None and high is not None and not low < high:
        raise InputError(f"Metric {name}: its range must rise.")
    return low, high


class Catalog(Mapping[str, Metric]):
    """The built-in metrics and a lab's own, by name. A file is read when it is asked for."""

    def __init__(self, game: Game, own_folder: Path | None = None) -> None:
        self._game = game
        folders = [Path(__file__).parent / "common_metrics", game.metric_folder()]
        self._paths = {
            path.stem: path for folder in folders for path in sorted(folder.glob("*.sql"))
        }
        self.built_in = frozenset(self._paths)
        self._own = (
            {path.stem: path for path in sorted(own_folder.glob("*.sql"))} if own_folder else {}
        )

    def __getitem__(self, name: str) -> Metric:
        stem = name.partition(":")[0]
        if stem in self._own and stem in self._paths:
            raise InputError(f"{self._own[stem]} has the name of a built-in metric. Rename it.")
        if not (path := self._own.get(stem) or self._paths.get(stem)):
            hint = did_you_mean(stem, self, listing=False) or "`filmroom metrics` lists them."
            raise InputError(f"There is no metric {name!r}. {hint}")
        metric = Metric.parse(name, read_text(path), self._game)
        if name != stem and not metric.each:
            raise InputError(f"Metric {stem} takes no value after a colon. Leave it off.")
        return metric

    def __contains__(self, name: object) -> bool:
        stem = str(name).partition(":")[0]
        return stem in self._paths or stem in self._own

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths | self._own)

    def __len__(self) -> int:
        return len(self._paths | self._own)

    def readable(self) -> Iterator[Metric]:
        """Every metric whose header parses. One that is still being written holds nothing up."""
        for name in self:
            with suppress(InputError):
                yield self[name]
