"""The moments that cost a policy most, by the fall in its side's chance of winning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import mode

from filmroom.analysis.win_model import Models, StateReader, StateSeries, Unfitted, WinModel
from filmroom.stats.clustered import clustered_mean
from filmroom.stats.forecasts import Calibration
from filmroom.warehouse.store import Warehouse


@dataclass(frozen=True)
class Moment:
    """An event that changed the chance of winning, and involved one of the policy's seats.

    Attributes:
        tick: When it happened. For a meeting, that is its end, when the ejection is carried out.
        part: What that seat did, or what happened to it.
        before: The chance of that seat's side, just before.
        cost: `before` minus `after`.
        clear: Whether the cost is beyond the model's error, in a direction that is possible.
    """

    episode_id: str
    tick: int
    slot: int
    policy: str
    role: str
    part: str
    what: str
    before: float
    after: float
    cost: float
    clear: bool = True


@dataclass(frozen=True)
class Habit:
    """All moments of one kind in one role, including those that helped.

    Attributes:
        cost_per_game: Their summed cost over the games played in that role. Below 0 is a gain.
        low: With `high`, its 95% interval, which leaves out the model's own error.
        worst: The costliest of them, preferring those with a clear cost.
    """

    role: str
    part: str
    moments: int
    mean_cost: float
    cost_per_game: float
    low: float | None
    high: float | None
    worst: Moment


@dataclass(frozen=True)
class TurningPoints:
    """Moments and habits, the costliest first.

    Attributes:
        note: How accurate the win model is, or else why there is no model and no result.
        episodes: The policy's episodes that were searched.
        left_out: Its other valid episodes, which have another config or no replay.
        fitted_on: How many episodes the model was fitted on.
        moments: Only those with a clear cost.
    """

    policies: list[str]
    note: str
    episodes: int = 0
    left_out: int = 0
    fitted_on: int | None = None
    calibration: Calibration | None = None
    habits: list[Habit] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)


_Seats = dict[str, dict[int, tuple[str, str]]]


def turning_points(
    warehouse: Warehouse,
    models: Models,
    policies: Sequence[str],
    role: str | None = None,
    limit: int = 10,
) -> TurningPoints:
    """Returns these policies' costliest moments, under the config that they played most.

    Args:
        warehouse: The episodes.
        models: Gives the model for a config's digest.
        policies: Labels, whose seats are pooled. An event counts once for each side.
        role: Only their seats in this role.
        limit: How many moments to keep.
    """
    if not isinstance(warehouse.game.analysis, StateReader):
        return TurningPoints(
            list(policies), f"filmroom has no win model for {warehouse.game.name}."
        )
    with warehouse.open() as tables:
        played = tables.rows(
            """
            SELECT episode_id, slot, policy, role,
                if(replay_status = 'verified', config_digest, NULL) AS config
            FROM seats JOIN episodes USING (episode_id)
            WHERE valid AND list_contains($1, policy) AND role = coalesce($2, role)
            ORDER BY config
            """,
            [list(policies), role],
        )
    if not (configs := [row["config"] for row in played if row["config"]]):
        return TurningPoints(
            list(policies), "Turning points need valid replays, and there are none."
        )
    config = mode(configs)
    if isinstance(model := models(config), Unfitted):
        return TurningPoints(list(policies), model.reason)
    seats: _Seats = defaultdict(dict)
    for row in played:
        if row["config"] == config:
            seats[row["episode_id"]][row["slot"]] = row["policy"], row["role"]
    with warehouse.open(seats.keys()) as tables:
        games = model.reader.state_series(tables)
    moments = sorted(_moments(model, games, seats), key=lambda m: (not _is_costly(m), -m.cost))
    clusters = {series.episode_id: series.cluster for series in games}
    return TurningPoints(
        list(policies),
        model.trust,
        episodes=len(games),
        left_out=len({row["episode_id"] for row in played}) - len(games),
        fitted_on=model.episodes,
        calibration=model.calibration,
        habits=sorted(_habits(moments, seats, clusters), key=lambda habit: -habit.cost_per_game),
        moments=[moment for moment in moments[:limit] if _is_costly(moment)],
    )


def _is_costly(moment: Moment) -> bool:
    return moment.clear and moment.cost > 0


def _moments(model: WinModel, games: list[StateSeries], seats: _Seats) -> Iterator[Moment]:
    for series, swings in zip(games, model.swings(games), strict=True):
        own = seats[series.episode_id]
        for change, *chances, clear in swings:
            foremost = {own[slot][1]: slot for slot in reversed(list(change.parts)) if slot in own}
            for role, slot in foremost.items():
                before, after = (
                    c if role == model.reader.modelled_role else 1 - c for c in chances
                )
                where = (series.episode_id, change.tick, slot)
                story = (change.parts[slot], change.what)
                yield Moment(*where, *own[slot], *story, before, after, before - after, clear)


def _habits(ranked: list[Moment], seats: _Seats, clusters: dict[str, str]) -> Iterator[Habit]:
    games, groups = defaultdict(list), defaultdict(list)
    for episode_id in clusters:
        for role in {role for _, role in seats[episode_id].values()}:
            games[role].append(episode_id)
    for moment in ranked:
        groups[moment.role, moment.part].append(moment)
    for (role, part), moments in groups.items():
        costs: defaultdict[str, float] = defaultdict(float)
        for moment in moments:
            costs[moment.episode_id] += moment.cost
        mean_cost = sum(costs.values()) / len(moments)
        played = games[role]
        if mean := clustered_mean([costs[game] for game in played], [clusters[g] for g in played]):
            figures = (mean.estimate, mean.low, mean.high)
            yield Habit(role, part, len(moments), mean_cost, *figures, moments[0])
