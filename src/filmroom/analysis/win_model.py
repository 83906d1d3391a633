"""One side's chance of winning, from the true state of a game.

A game supplies the states, as a `StateReader`. This module fits and measures the model.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from filmroom.analysis.clusters import SAME_GAME
from filmroom.stats import forecasts
from filmroom.stats.logistic import fit_logistic, probabilities
from filmroom.warehouse.store import Tables, Warehouse

FEWEST_EPISODES = 100
_FEWEST_BLOCKS = 20
_FEWEST_WINS = 10
_MOST_EPISODES = 1500  # plenty for a few dozen weights, and it keeps a large lab quick
# States of one game share its outcome, so they count for less than their number suggests.
_PENALTY = 3.0
_TICKS_BETWEEN_STATES = 240
_Z_95 = 1.96

State = tuple[float, ...]


class StateChange(NamedTuple):
    """An event that changed a game's state suddenly.

    Attributes:
        tick: When it took effect. For a vote, that is when its result was carried out.
        before: The index in `states` of the state before it. The next is the state after.
        parts: By slot, what each involved seat did or had happen to it, the most involved first.
        sign: 1 if it can only help the modelled side, -1 if it can only harm it, and else 0.
    """

    tick: int
    before: int
    what: str
    parts: Mapping[int, str]
    sign: int = 0


@dataclass
class StateSeries:
    """A game as a series of states in order.

    Attributes:
        cluster: The episode's cluster, from `filmroom.analysis.clusters.clusters_of`.
        won: Whether the modelled side won. None if the game was not decided.
        states: None stands for a game that is over.
    """

    episode_id: str
    cluster: str
    won: bool | None
    ticks: list[int] = field(default_factory=list)
    states: list[State | None] = field(default_factory=list)
    changes: list[StateChange] = field(default_factory=list)


@runtime_checkable
class StateReader(Protocol):
    """An optional part of a game's analysis: the inputs of its win model.

    Attributes:
        modelled_role: The side whose chance of winning is modelled.
    """

    modelled_role: str

    def state_series(self, tables: Tables, every: int | None = None) -> list[StateSeries]:
        """Returns each episode's states: around each event, and at intervals of `every` ticks."""
        ...

    def features(self, states: Sequence[State]) -> NDArray[np.float64]:
        """A row of the model's inputs for each state, an intercept among them."""
        ...


class Swing(NamedTuple):
    """What a change did to the modelled side's chance.

    Attributes:
        clear: Whether the difference is beyond the model's error, in a direction that is possible.
    """

    change: StateChange
    before: float
    after: float
    clear: bool


class Unfitted(NamedTuple):
    """The reason why no model could be fitted."""

    reason: str


@dataclass(frozen=True)
class WinModel:
    """A model for the games played under one config, which includes the map.

    Attributes:
        episodes: How many it was fitted on.
        calibration: Measured on games whose whole cluster was held out of the fit.
        covariance: That of the weights, allowing for states that share a cluster.
    """

    reader: StateReader
    weights: NDArray[np.float64]
    episodes: int
    calibration: forecasts.Calibration
    covariance: NDArray[np.float64]

    @property
    def trust(self) -> str:
        """A sentence on how accurate the model is."""
        measured = self.calibration
        note = (
            f"The win model was fitted on {self.episodes:,} episodes. On held-out ones it is off "
            f"by {100 * measured.gap:.1f} points on average"
        )
        if measured.brier >= measured.base_brier:
            note += " and no better than a constant"
        return f"{note}." if measured.calibrated else f"{note}, so it does not count as calibrated."

    def curves(self, games: Sequence[StateSeries]) -> list[NDArray[np.float64]]:
        """For each game, the side's chance in each state. It is 0 or 1 once the game is over."""
        states = [state for series in games for state in series.states]
        chances = np.array([bool(c.won) for c in games for _ in c.states], dtype=np.float64)
        if live := [state for state in states if state]:
            is_live = [state is not None for state in states]
            chances[is_live] = probabilities(self.reader.features(live), self.weights)
        return np.split(chances, np.cumsum([len(series.states) for series in games]))[:-1]

    def swings(self, games: Sequence[StateSeries]) -> list[list[Swing]]:
        """For each game, the swing of each of its changes.

        A swing's error is the larger of the calibration's gap and the half-width of its own 95%
        interval, by the delta method.
        """
        pairs = [
            StateSeries(game.episode_id, game.cluster, game.won, states=game.states[at : at + 2])
            for game in games
            for at in (change.before for change in game.changes)
        ]
        chances = np.reshape(self.curves(pairs), (-1, 2))
        states = [state for pair in pairs for state in pair.states]
        slopes = np.zeros((len(states), len(self.weights)))
        if live := [state for state in states if state]:
            slopes[[state is not None for state in states]] = self.reader.features(live)
        slopes *= (chances * (1 - chances)).reshape(-1, 1)
        gradients = slopes[1::2] - slopes[::2]
        variances = ((gradients @ self.covariance) * gradients).sum(axis=1).clip(min=0)
        errors = np.maximum(_Z_95 * np.sqrt(variances), self.calibration.gap)
        figures = zip(*chances.T.tolist(), errors.tolist(), strict=True)
        return [[_swing(change, *next(figures)) for change in game.changes] for game in games]


def _swing(change: StateChange, before: float, after: float, error: float) -> Swing:
    rise = after - before
    return Swing(change, before, after, abs(rise) > error and rise * change.sign >= 0)


Models = Callable[[str | None], WinModel | Unfitted]
"""Gives the model for a config's digest."""


def models_of(warehouse: Warehouse) -> Models:
    """Fits each config's model when it is first asked for, and again once episodes are added."""

    @lru_cache(maxsize=8)
    def fitted(config_digest: str | None, _episodes: int) -> WinModel | Unfitted:
        return _fit_on_config(warehouse, config_digest)

    return lambda config_digest: fitted(config_digest, len(warehouse.entries()))


def _fit_on_config(warehouse: Warehouse, config_digest: str | None) -> WinModel | Unfitted:
    """Fits on a fixed sample of that config's valid replays. A repeated game counts once."""
    if not isinstance(reader := warehouse.game.analysis, StateReader):
        return Unfitted(f"filmroom has no win model for {warehouse.game.name}.")
    with warehouse.open() as tables:
        chosen = tables.rows(
            f"""
            SELECT min(episode_id) AS id FROM episodes
            WHERE valid AND replay_status = 'verified' AND config_digest = $1
            GROUP BY {SAME_GAME}
            ORDER BY md5(id) LIMIT {_MOST_EPISODES}
            """,
            [config_digest],
        )
    if len(chosen) < FEWEST_EPISODES:
        return Unfitted(
            f"Too few episodes for a win model: it needs {FEWEST_EPISODES} valid replays under one "
            f"config and map, and this config has {len(chosen)}. Import or play more."
        )
    with warehouse.open([row["id"] for row in chosen]) as tables:
        return fit_on_games(reader, reader.state_series(tables, _TICKS_BETWEEN_STATES))


def fit_on_games(reader: StateReader, games: list[StateSeries]) -> WinModel | Unfitted:
    """Fits on decided games, and measures the calibration with whole clusters held out."""
    wins = sum(bool(series.won) for series in games)
    blocks = {name: place for place, name in enumerate(sorted({c.cluster for c in games}))}
    if min(wins, len(games) - wins) < _FEWEST_WINS or len(blocks) < _FEWEST_BLOCKS:
        return Unfitted(
            f"Too few episodes for a win model: it needs {_FEWEST_WINS} wins for each side over "
            f"{_FEWEST_BLOCKS} blocks, and {reader.modelled_role} won {wins} of {len(games)} "
            f"over {len(blocks)}. Import or play more."
        )
    rows = [(s, bool(c.won), blocks[c.cluster]) for c in games for s in _fair_states(c)]
    states, won, clusters = zip(*rows, strict=True)
    features = reader.features(states)
    held_out = forecasts.held_out_forecasts(features, won, clusters, _PENALTY)
    weights, hessian = fit_logistic(features, won, _PENALTY)
    # The sandwich estimator, with the gradient of the loss summed over each cluster.
    gradients = np.zeros((len(blocks), len(weights)))
    np.add.at(gradients, list(clusters), (features.T * (probabilities(features, weights) - won)).T)
    pulls = np.linalg.solve(hessian, gradients.T)
    calibration = forecasts.calibration(held_out, won, clusters)
    return WinModel(reader, weights, len(games), calibration, pulls @ pulls.T)


def _fair_states(series: StateSeries) -> list[State]:
    """Leaves out the states just before events, which were chosen knowing what came next."""
    picked = {change.before for change in series.changes}
    return [state for place, state in enumerate(series.states) if state and place not in picked]
