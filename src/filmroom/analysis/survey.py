"""Win rates and metrics by policy, role and seat, with a report on the health of the data."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from filmroom._util.display import Displayed, Summary
from filmroom._util.units import counted, percent
from filmroom.analysis import health
from filmroom.analysis.clusters import SAME_GAME, clusters_of
from filmroom.analysis.coverage import Coverage, CoveredSeat, coverage_of
from filmroom.analysis.metrics import Metric, SeatValues
from filmroom.analysis.scope import Group, Selection
from filmroom.stats.clustered import clustered_mean
from filmroom.stats.rates import clustered_rate
from filmroom.stats.ratings import Rating, team_ratings
from filmroom.warehouse.store import Tables

_Key = TypeVar("_Key", bound=Hashable)
_FEWEST_RATED_EPISODES, _FEWEST_RATED_SEATS = 30, 20
RESULT_HEADER = ("Policy", "Role", "Seats", "Win rate", "95% interval")
_MOST_RATINGS = 2000  # a fit takes the cube of their number


class _Seat(NamedTuple):
    cluster: str
    episode_id: str
    game: str
    slot: int
    policy: str
    role: str | None
    win: bool | None
    score: float | None
    failed: bool
    valid: bool
    ended: bool
    is_opponent: bool


@dataclass(frozen=True)
class WinRate:
    """A win rate, with a 95% interval that allows for related seats. None stands for all."""

    policy: str | None
    role: str | None
    slot: int | None
    seats: int
    wins: int
    win_rate: float | None
    low: float | None
    high: float | None
    points: float | None
    group: str | None = None

    def cells(self) -> tuple[object, ...]:
        """Returns the values for the columns of `RESULT_HEADER`."""
        interval = f"{percent(self.low)} to {percent(self.high)}"
        return self.policy, self.role, self.seats, percent(self.win_rate), interval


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
    group: str | None = None


@dataclass(frozen=True)
class GroupRating(Rating):
    """A rating among the episodes of one group."""

    group: str | None = None


@dataclass(frozen=True)
class MetricResult:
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
    group: str | None = None


@dataclass(frozen=True, repr=False)
class Survey(Displayed):
    """`rows` are per policy and role, `policies` per policy, and `field` per role over everyone.

    Every figure is within one of the `groups`, which it names. The largest group comes first.
    """

    episodes: health.EpisodeCounts
    rows: list[WinRate]
    policies: list[WinRate]
    field: list[WinRate]
    by_seat: list[WinRate]
    reliability: list[Reliability]
    ratings: list[GroupRating]
    metrics: list[MetricResult]
    suspects: list[health.Suspect]
    warnings: list[str]
    groups: Sequence[Group] = ()

    def summary(self) -> Summary:
        header, rows = (*RESULT_HEADER, "Group"), [(*row.cells(), row.group) for row in self.rows]
        shown = len(header) if len(self.groups) > 1 else -1
        title = f"{counted(self.episodes.total, 'episode')}, {self.episodes.valid:,} valid."
        notes = [*map(str, self.suspects), *self.warnings]
        return Summary(title, header[:shown], [row[:shown] for row in rows], notes)


def survey_groups(
    selection: Selection,
    metrics: Sequence[Metric] = (),
    policies: Sequence[str] = (),
    rated: bool = True,
) -> Survey:
    """Surveys each group of episodes separately, and returns the results together."""
    parts = []
    with selection.warehouse.open() as everything:
        values = {metric.name: metric.values(everything) for metric in metrics}
        counts = health.episode_counts(everything)
        for group in selection.groups:
            is_everything = len(selection.groups) == 1
            with nullcontext(everything) if is_everything else selection.of(group).open() as tables:
                parts.append(survey(tables, metrics, policies, rated, values=values))
    whole = Survey(counts, [], [], [], [], [], [], [], [], [*selection.warnings], selection.groups)
    for group, part in zip(selection.groups, parts, strict=True):
        for name in ("rows", "policies", "field", "by_seat", "reliability", "ratings", "metrics"):
            getattr(whole, name).extend(
                replace(row, group=group.name) for row in getattr(part, name)
            )
        whole.suspects.extend(part.suspects)
        where = f"In the group {group.name}: " if len(selection.groups) > 1 else ""
        whole.warnings.extend(where + warning for warning in part.warnings)
    return whole


def survey(
    tables: Tables,
    metrics: Sequence[Metric] = (),
    policies: Sequence[str] = (),
    rated: bool = True,
    *,
    values: Mapping[str, SeatValues] | None = None,
    under_test: bool = False,
) -> Survey:
    """Surveys episodes as one group. The field and the ratings always use every seat.

    Args:
        tables: The episodes.
        metrics: Metrics to report beside the win rates.
        policies: Shows only these. By default all.
        rated: Whether to fit ratings.
        values: The metrics' values, by name, if they are known already.
        under_test: Leaves out a policy's seats as one of an eval's opponents.
    """
    everyone, counts, wanted = _seats(tables), health.episode_counts(tables), set(policies)
    warnings = health.nobody_won(counts) + health.design_warnings(tables)
    warnings += health.idle_players(tables, policies)
    values = values or {metric.name: metric.values(tables) for metric in metrics}
    [scorings] = tables.rows("SELECT count(DISTINCT scoring) AS n FROM episodes WHERE valid")
    if scorings["n"] > 1:
        everyone = [seat._replace(score=None) for seat in everyone]
    shown = [seat for seat in everyone if not wanted or seat.policy in wanted]
    shown = [seat for seat in shown if not (under_test and seat.is_opponent)]
    played = [seat for seat in everyone if seat.valid and seat.win is not None]
    own = [seat for seat in shown if seat.valid and seat.win is not None]
    readings = [
        reading
        for metric in metrics
        for reading in _metric_results(metric, values[metric.name], shown)
    ]
    return Survey(
        episodes=counts,
        rows=_results(own, lambda seat: (seat.policy, seat.role, None)),
        policies=_results(own, lambda seat: (seat.policy, None, None)),
        field=_results(played, lambda seat: (None, seat.role, None)),
        by_seat=_results(own, lambda seat: (seat.policy, seat.role, seat.slot)),
        reliability=[
            _reliability(*group)
            for group in _grouped((s for s in shown if s.ended), lambda s: s.policy)
        ],
        ratings=[r for r in _ratings(played) if not wanted or r.policy in wanted] if rated else [],
        metrics=readings,
        suspects=health.suspects(tables),
        warnings=warnings,
    )


def _seats(tables: Tables) -> list[_Seat]:
    rows = tables.tuples(
        f"""
        SELECT episode_id, {SAME_GAME}, slot, policy, role,
            win, score, failure IS NOT NULL, valid, invalid_reason IS DISTINCT FROM 'unfinished',
            subject IS false
        FROM seats JOIN episodes USING (episode_id) WHERE policy IS NOT NULL
        ORDER BY episode_id, slot
        """
    )
    clusters = clusters_of(tables)
    return [_Seat(clusters[row[0]], *map(_interned, row)) for row in rows]


def _interned(value: Any) -> Any:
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
) -> list[WinRate]:
    results = []
    for split, group in _grouped(seats, key):
        wins, scores = [bool(s.win) for s in group], [s.score for s in group if s.score is not None]
        rate = clustered_rate(wins, [seat.cluster for seat in group])
        assert rate is not None  # a group has a seat
        figures = rate.rate, rate.low, rate.high
        results.append(
            WinRate(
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


def _ratings(played: list[_Seat]) -> list[GroupRating]:
    """Ratings, for games of two teams. A game that was played twice counts once."""
    teams = defaultdict(set)
    for seat in played:
        teams[seat.game].add(seat.role)
    first = {seat.game: seat.episode_id for seat in reversed(played)}
    seats = [
        s
        for s in played
        if s.role and first[s.game] == s.episode_id and len(teams[s.game] - {None}) == 2
    ]
    if len({s.role for s in seats}) != 2 or len({s.game for s in seats}) < _FEWEST_RATED_EPISODES:
        return []
    # Past the limit, the least played share one rating in each role, which is not shown.
    rated = dict(Counter((s.policy, s.role) for s in seats).most_common(_MOST_RATINGS))
    episodes, policies, roles, wins = zip(
        *(
            (s.episode_id, s.policy if (s.policy, s.role) in rated else "", s.role, s.win)
            for s in seats
        ),
        strict=True,
    )
    ratings = team_ratings(episodes, policies, roles, wins, resamples=200)
    # Resampling a handful of games shows nothing of how unsure their rating is.
    return [GroupRating(**vars(r)) for r in ratings if r.policy and r.seats >= _FEWEST_RATED_SEATS]


def _metric_results(metric: Metric, values: SeatValues, seats: list[_Seat]) -> list[MetricResult]:
    seats = [
        s
        for s in seats
        if (s.ended if metric.all_episodes else s.valid) and metric.role in (None, s.role)
    ]
    pairs = (values.get((seat.episode_id, seat.slot), (0, 0)) for seat in seats)
    if not metric.has_direction and not any((s.episode_id, s.slot) in values for s in seats):
        return []  # a column of a seat table that these games are not from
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
            MetricResult(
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
