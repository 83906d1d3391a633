"""Metrics: a SQL query for a numerator and a denominator per seat, under a header of comments."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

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
}
_KEYS = ("about", "numerator", "denominator", "unit", "role", "range", *_CHOICES)
_HEADER_LINE = re.compile(r"\s*--\s*(\w+)\s*:\s*(.*?)\s*")
_NOT_CODE = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'", re.DOTALL)
# What a seat must have for a missing row to mean zero, and not "unknown".
_COVERED: Mapping[Needs, str] = {
    "results": "true",
    "replay": "e.replay_status = 'verified'",
    "trace_counts": "(s.episode_id, s.slot) IN (SELECT (episode_id, slot) FROM traces)",
    "trace": "(s.episode_id, s.slot) IN (SELECT (episode_id, slot) FROM traces WHERE source != 'summary')",
}


@dataclass(frozen=True)
class Metric:
    """A definition. docs/metrics.md describes the file.

    Attributes:
        source: The whole file, which a registration freezes.
        limits: The range that the value has by definition. None is open.
        needs: The kinds of evidence that its tables come from.
        outcome: Whether it restates winning or failing, and so cannot explain them.
        all_episodes: Whether it counts invalid episodes too.
    """

    name: str
    source: str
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

    @classmethod
    def parse(cls, name: str, source: str, game: Game) -> Self:
        header = _header(name, source)
        role = game.role_named(header["role"]) if header.get("role") else None
        words = set(re.findall(r"\w+", _NOT_CODE.sub(" ", source).lower()))
        return cls(
            name=name,
            source=source,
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
        )

    @property
    def digest(self) -> str:
        return digest_of(self.source)

    def values(self, tables: Tables) -> SeatValues:
        """The numerator and denominator of each seat that the evidence covers, by episode and slot."""
        query = f"(\n{_statement(self.source)}\n)"
        try:
            columns = {name.lower() for name in tables.query(f"FROM {query} LIMIT 0").column_names}
            if missing := {"episode_id", "slot", "numerator"} - columns:
                raise InputError(f"its query must return {', '.join(sorted(missing))}.")
            ratio = "denominator" in columns
            found = tables.query(
                f"""
                SELECT s.episode_id, s.slot, coalesce(q.y, 0) AS y, {"coalesce(q.m, 0)" if ratio else "1"}::DOUBLE
                FROM seats s
                JOIN episodes e USING (episode_id)
                LEFT JOIN (
                    SELECT episode_id, slot, sum(numerator::DOUBLE) AS y,
                        {"sum(denominator::DOUBLE) FILTER (numerator IS NOT NULL)" if ratio else "1"} AS m
                    FROM {query} GROUP BY episode_id, slot
                ) q ON q.episode_id = s.episode_id AND q.slot = s.slot
                WHERE (q.slot IS NULL OR isfinite(q.y)) AND {" AND ".join(_COVERED[n] for n in self.needs or ["results"])}
                """
            )
        except InputError as error:
            raise InputError(f"Metric {self.name}: {error}") from None
        episodes, slots, ys, ms = (column.to_pylist() for column in found.columns)
        if not all(0 <= m < math.inf for m in ms):
            raise InputError(f"Metric {self.name}: a denominator is negative or infinite.")
        pairs = ((y, m) if m else (0.0, 0.0) for y, m in zip(ys, ms, strict=True))
        return dict(zip(zip(episodes, slots, strict=True), pairs, strict=True))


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
    """The built-in metrics and a lab's own, by name. A file is read when its metric is asked for."""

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
        if name in self._own and name in self._paths:
            raise InputError(f"{self._own[name]} has the name of a built-in metric. Rename it.")
        if not (path := self._own.get(name) or self._paths.get(name)):
            hint = did_you_mean(name, self, listing=False) or "`filmroom metrics` lists them."
            raise InputError(f"There is no metric {name!r}. {hint}")
        return Metric.parse(name, read_text(path), self._game)

    def __contains__(self, name: object) -> bool:
        return name in self._paths or name in self._own

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths | self._own)

    def __len__(self) -> int:
        return len(self._paths | self._own)

    def readable(self) -> Iterator[Metric]:
        """Every metric whose header parses. One that a user is still writing holds nothing up."""
        for name in self:
            with suppress(InputError):
                yield self[name]
