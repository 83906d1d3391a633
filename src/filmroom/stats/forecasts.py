"""Forecasts of a yes-or-no outcome: fitting them, and measuring them on rows they never saw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import FilmroomError, InputError
from filmroom.stats._inputs import Floats, Ints, column, encode, finite, flags, require_positive
from filmroom.stats.rates import clustered_rate

_MOST_STEPS, _LONGEST_STRIDE, _SETTLED_STRIDE = 100, 2.0, 1e-3
_BANDS = 10
_TOLERATED_GAP = 0.05


@dataclass(frozen=True)
class Band:
    """Forecasts within one tenth of the scale, and how often they came true, at 95%."""

    forecasts: int
    forecast: float
    observed: float
    low: float
    high: float


@dataclass(frozen=True)
class Calibration:
    """How forecasts compare with what happened.

    Attributes:
        gap: The mean distance between forecast and observed rate over the bands, which is also
            called the expected calibration error. Chance alone widens it in a small sample.
        brier: The mean squared error of the forecasts.
        base_brier: That of always forecasting the overall rate.
        calibrated: Whether the gap is at most 0.05, and the forecasts beat the overall rate.
    """

    bands: list[Band]
    gap: float
    brier: float
    base_brier: float
    calibrated: bool


def fit_logistic(
    features: ArrayLike, outcomes: ArrayLike, penalty: float, start: Floats | None = None
) -> Floats:
    """The weights of a logistic regression with a ridge penalty. It adds no intercept.

    Newton's method, from `start` or from zero. The sums use `einsum` because on so few columns
    the threads behind `@` spin far longer than they work, above all on a busy machine.
    """
    require_positive(penalty, "The penalty")
    design = np.asfortranarray(finite(features, "The features"))
    happened = flags(outcomes, "The outcomes", len(design))
    weights = np.zeros(design.shape[1]) if start is None else start
    for _ in range(_MOST_STEPS):
        chances = forecast(design, weights)
        slope = np.einsum("ri,r->i", design, chances - happened) + penalty * weights
        curvature = np.einsum("ir,rj->ij", design.T * (chances * (1 - chances)), design)
        step = np.linalg.solve(curvature + penalty * np.eye(len(weights)), slope)
        # A full step can overshoot, so no row's log-odds may move far at once.
        stride = np.abs(np.einsum("ri,i->r", design, step)).max(initial=0)
        weights = weights - step * min(1, _LONGEST_STRIDE / (stride or 1))
        if stride < _SETTLED_STRIDE:
            return weights
    raise FilmroomError("The logistic fit did not converge. Raise the penalty.")


def forecast(features: ArrayLike, weights: Floats) -> Floats:
    """The chance that those weights give each row."""
    log_odds = np.einsum("ri,i->r", finite(features, "The features"), weights)
    chances: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chances


def held_out_forecasts(
    features: ArrayLike, outcomes: ArrayLike, clusters: ArrayLike, penalty: float, folds: int = 5
) -> Floats:
    """Each row's chance, from a fit that saw no row of its cluster."""
    design, happened = finite(features, "The features"), np.asarray(outcomes)
    names, cluster = encode(clusters, "The clusters", len(design))
    if len(names) < folds:
        raise InputError(f"{folds} folds need as many clusters, not {len(names)}.")
    chances, weights = np.empty(len(design)), None
    for fold in range(folds):
        held = cluster % folds == fold
        # There is one best fit, so starting from the last fold's saves steps and leaks nothing.
        weights = fit_logistic(design[~held], happened[~held], penalty, weights)
        chances[held] = forecast(design[held], weights)
    return chances


def calibration(chances: ArrayLike, outcomes: ArrayLike, clusters: ArrayLike) -> Calibration:
    """Compares forecasts with outcomes. The intervals allow for rows that share a cluster."""
    said = column(chances, "The forecasts")
    if not len(said) or said.min() < 0 or said.max() > 1:
        raise InputError("There must be forecasts, each from 0 to 1.")
    happened = flags(outcomes, "The outcomes", len(said))
    _, cluster = encode(clusters, "The clusters", len(said))
    tenth: Ints = np.minimum((said * _BANDS).astype(np.intp), _BANDS - 1)
    bands = [
        Band(int(rows.sum()), float(said[rows].mean()), rate.rate, rate.low, rate.high)
        for rows in (tenth == place for place in np.unique(tenth))
        if (rate := clustered_rate(happened[rows], cluster[rows]))
    ]
    gap = sum(band.forecasts * abs(band.observed - band.forecast) for band in bands) / len(said)
    brier, base = float(np.mean((said - happened) ** 2)), float(happened.var())
    return Calibration(bands, gap, brier, base, gap <= _TOLERATED_GAP and brier < base)
