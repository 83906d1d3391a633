"""Forecasts of a yes-or-no outcome: fitting them, and measuring them on rows they never saw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import Floats, Ints, column, encode, finite, flags
from filmroom.stats.rates import clustered_rate
from filmroom.stats.ratings import _fit as fit_penalised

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


def fit_logistic(features: ArrayLike, outcomes: ArrayLike, penalty: float) -> Floats:
    """The weights of a logistic regression with a ridge penalty. It adds no intercept."""
    design = finite(features, "The features")
    happened = flags(outcomes, "The outcomes", len(design)).astype(np.float64)
    once = np.ones(len(design), dtype=np.intp)
    return fit_penalised(design, happened, once, np.full(design.shape[1], penalty))


def forecast(features: ArrayLike, weights: Floats) -> Floats:
    """The chance that those weights give each row."""
    chances: Floats = (1 + np.tanh(finite(features, "The features") @ weights / 2)) / 2
    return chances


def held_out_forecasts(
    features: ArrayLike, outcomes: ArrayLike, clusters: ArrayLike, penalty: float, folds: int = 5
) -> Floats:
    """Each row's chance, from a fit that saw no row of its cluster."""
    design, happened = finite(features, "The features"), np.asarray(outcomes)
    names, cluster = encode(clusters, "The clusters", len(design))
    if len(names) < folds:
        raise InputError(f"{folds} folds need as many clusters, not {len(names)}.")
    chances = np.empty(len(design))
    for fold in range(folds):
        held = cluster % folds == fold
        chances[held] = forecast(
            design[held], fit_logistic(design[~held], happened[~held], penalty)
        )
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
