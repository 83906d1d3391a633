"""Results per policy, role and seat, over valid episodes, beside the state of the data."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from filmroom.analysis import health
from filmroom.analysis.coverage import Coverage, CoveredSeat, coverage_of
from filmroom.analysis.metrics import Metric
from filmroom.stats.clustered import clustered_mean
from filmroom.stats.rates import clustered_rate
from filmroom.stats.ratings import Rating, team_ratings
from filmroom.warehouse.store import Tables

_Key = TypeVar("_Key", bound=Hashable)
_FEWEST_RATED_EPISODES, _FEWEST_RATED_SEATS = 30, 20


class _Seat(NamedTuple):
    episode_id: str
    cluster: str
    slot: int
    policy: str
    role: str | None
    win: bool | None
    score: float | None
    failed: bool
    valid: bool
    ended: bool


@dataclass(frozen=True)
class Result:
    """Wins with a 95% interval that allows for seats which share a game. None stands for all."""

    policy: str | None
    role: str | None
    slot: int | None
    seats: int
    wins: int
    win_rate: float | None
    low: float | None
    high: float | None
    points: float | None


@dataclass(frozen=True)
class Reliability:
    """A policy's own failures, over every seat that it was given in an episode that ended.

    Attributes:
        win_rate_with_failures: Its win rate when each of its own failures counts as a loss.
    """

    policy: str
    scheduled: int
    failures: int
    failure_rate: float
    win_rate_with_failures: float | None


@dataclass(frozen=True)
class Reading:
    """A metric for one policy and role. It is `constant` if every seat in the lab has one value."""

    metric: str
    unit: str
    policy: str
    role: str | None
    value: float | None
    low: float | None
    high: float | None
    numerator: float
    denominator: float
    coverage: Coverage
    constant: bool


@dataclass(frozen=True)
class Survey:
    """`rows` are per policy and role, `policies` per policy, and `field` per role over everyone."""

    episodes: health.EpisodeCounts
    rows: list[Result]
    policies: list[Result]
    field: list[Result]
    by_seat: list[Result]
    reliability: list[Reliability]
    ratings: list[Rating]
    metrics: list[Reading]
    suspects: list[health.Suspect]
    warnings: list[str]


def survey(
    tables: Tables, metrics: Sequence[Metric] = (), policies: Sequence[str] = (), rated: bool = True
) -> Survey:
    """Surveys every policy, or shows only some. The field and the ratings always use all."""
    everyone = _seats(tables)
    warnings = health.design_warnings(tables) + health.idle_players(tables, policies)
    if (
        len(
            tables.rows("SELECT DISTINCT scoring FROM episodes WHERE valid AND scoring IS NOT NULL")
        )
        > 1
    ):
        everyone = [seat._replace(score=None) for seat in everyone]
    shown = [seat for seat in everyone if not policies or seat.policy in policies]
    played = [seat for seat in everyone if seat.valid and seat.win is not None]
    own = [seat for seat in played if not policies or seat.policy in policies]
    readings = [reading for metric in metrics for reading in _readings(tables, metric, shown)]
    return Survey(
        episodes=health.episode_counts(tables),
        rows=_results(own, lambda seat: (seat.policy, seat.role, None)),
        policies=_results(own, lambda seat: (seat.policy, None, None)),
        field=_results(played, lambda seat: (None, seat.role, None)),
        by_seat=_results(own, lambda seat: (seat.policy, seat.role, seat.slot)),
        reliability=[
            _reliability(*group)
            for group in _grouped((s for s in shown if s.ended), lambda s: s.policy)
        ],
        ratings=[r for r in _ratings(played) if not policies or r.policy in policies]
        if rated
        else [],
        metrics=readings,
        suspects=health.suspects(tables),
        warnings=warnings,
    )


def _seats(tables: Tables) -> list[_Seat]:
    rows = tables.tuples(
        """
        SELECT episode_id, coalesce(repeat_digest, replay_digest, episode_id), slot, policy, role,
            win, score, failure IS NOT NULL, valid, invalid_reason IS DISTINCT FROM 'unfinished'
        FROM seats JOIN episodes USING (episode_id) WHERE policy IS NOT NULL
        ORDER BY episode_id, slot
        """
    )
    return [_Seat(*map(_shared, row)) for row in rows]


def _shared(value: Any) -> Any:
    """Ids, names and roles repeat, so one copy of each is kept."""
    return sys.intern(value) if isinstance(value, str) else value


def _grouped(
    seats: Iterable[_Seat], key: Callable[[_Seat], _Key]
) -> list[tuple[_Key, list[_Seat]]]:
    groups = defaultdict(list)
    for seat in seats:
        groups[key(seat)].append(seat)
    return sorted(groups.items(), key=lambda group: natural_order(group[0]))


def natural_order(key: object) -> list[Any]:
    """Sorts `v2` before `v10`."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(key))]


def _results(
    seats: list[_Seat], key: Callable[[_Seat], tuple[str | None, str | None, int | None]]
) -> list[Result]:
    results = []
    for split, group in _grouped(seats, key):
        wins, scores = [bool(s.win) for s in group], [s.score for s in group if s.score is not None]
        rate = clustered_rate(wins, [seat.cluster for seat in group])
        assert rate is not None  # a group has a seat
        figures = rate.rate, rate.low, rate.high
        results.append(
            Result(
                *split,
                len(group),
                sum(wins),
                *figures,
                sum(scores) / len(scores) if scores else None,
            )
        )
    return results


def _reliability(policy: str, seats: list[_Seat]) -> Reliability:
    failures = sum(seat.failed for seat in seats)
    counted = [bool(seat.win) and not seat.failed for seat in seats if seat.valid or seat.failed]
    return Reliability(
        policy,
        len(seats),
        failures,
        failures / len(seats),
        sum(counted) / len(counted) if counted else None,
    )


def _ratings(played: list[_Seat]) -> list[Rating]:
    """Only for games of two teams. A game that was played twice over counts once."""
    teams = defaultdict(set)
    for seat in played:
        teams[seat.cluster].add(seat.role)
    first = {seat.cluster: seat.episode_id for seat in reversed(played)}
    seats = [
        s
        for s in played
        if s.role and first[s.cluster] == s.episode_id and len(teams[s.cluster] - {None}) == 2
    ]
    if (
        len({s.role for s in seats}) != 2
        or len({s.cluster for s in seats}) < _FEWEST_RATED_EPISODES
    ):
        return []
    episodes, policies, roles, wins = zip(
        *((s.episode_id, s.policy, s.role, s.win) for s in seats), strict=True
    )
    ratings = team_ratings(episodes, policies, roles, wins, resamples=200)
    # Resampling a handful of games shows nothing of how unsure their rating is.
    return [rating for rating in ratings if rating.seats >= _FEWEST_RATED_SEATS]


def _readings(tables: Tables, metric: Metric, seats: list[_Seat]) -> list[Reading]:
    values = metric.values(tables)
    seats = [
        s
        for s in seats
        if (s.ended if metric.all_episodes else s.valid) and metric.role in (None, s.role)
    ]
    pairs = (values.get((seat.episode_id, seat.slot), (0, 0)) for seat in seats)
    constant = len({total / count for total, count in pairs if count}) == 1
    readings = []
    for (policy, role), group in _grouped(
        seats, lambda s: (s.policy, None if metric.all_episodes else s.role)
    ):
        known = [s for s in group if (s.episode_id, s.slot) in values]
        totals, counts = ([values[s.episode_id, s.slot][part] for s in known] for part in (0, 1))
        clusters = [seat.cluster for seat in known]
        figures: tuple[float | None, float | None, float | None] = (None, None, None)
        is_share = metric.limits == (0, 1) and all(
            0 <= y <= m for y, m in zip(totals, counts, strict=True)
        )
        if is_share and known and (rate := clustered_rate(totals, clusters, trials=counts)):
            figures = rate.rate, rate.low, rate.high
        elif known and (mean := clustered_mean(totals, clusters, denominators=counts)):
            figures = mean.estimate, mean.low, mean.high
        coverage = coverage_of(
            CoveredSeat(s.cluster, s.role, bool(s.win), (s.episode_id, s.slot) in values)
            for s in group
        )
        readings.append(
            Reading(
                metric.name,
                metric.unit,
                policy,
                role,
                *figures,
                sum(totals),
                sum(counts),
                coverage,
                constant,
            )
        )
    return readings
