"""Cross-validated forecasts of a yes-or-no outcome, and how well calibrated they are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import Floats, Ints, column, encode, finite, flags, require_positive
from filmroom.stats.logistic import fit_logistic, probabilities
from filmroom.stats.rates import clustered_rate

_BANDS = 10
_TOLERATED_GAP = 0.05


@dataclass(frozen=True)
class Band:
    """The forecasts in a tenth of the scale, and how often they came true, with a 95% interval."""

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


def held_out_forecasts(
    features: ArrayLike, outcomes: ArrayLike, clusters: ArrayLike, penalty: float, folds: int = 5
) -> Floats:
    """Returns each row's probability, from a logistic regression fitted without its cluster."""
    require_positive(penalty, "The penalty")
    design = finite(features, "The features")
    happened = flags(outcomes, "The outcomes", len(design))
    names, cluster = encode(clusters, "The clusters", len(design))
    if len(names) < folds:
        raise InputError(f"{folds} folds need as many clusters, not {len(names)}.")
    chances, weights = np.empty(len(design)), None
    for fold in range(folds):
        held = cluster % folds == fold
        # There is one best fit, so starting from the last fold's saves steps and leaks nothing.
        weights = fit_logistic(design[~held], happened[~held], penalty, start=weights).weights
        chances[held] = probabilities(design[held], weights)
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
