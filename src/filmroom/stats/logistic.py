"""Logistic regression with a ridge penalty, fitted by Newton's method."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import FilmroomError
from filmroom.stats._inputs import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TOLERANCE = 1e-8
_MOST_STEPS = 200


class LogisticFit(NamedTuple):
    """The fitted weights, and the Hessian of the loss, whose inverse is their covariance."""

    weights: Floats
    hessian: Floats


def probabilities(features: "Floats | csr_array", weights: Floats) -> Floats:
    """Returns the probability that the weights give each row of features."""
    # This is scipy.special.expit, whose import would cost `survey` a quarter of a second.
    chances: Floats = (1 + np.tanh(features @ weights / 2)) / 2
    return chances


def fit_logistic(
    features: "Floats | csr_array",
    outcomes: ArrayLike,
    penalty: float | Floats,
    *,
    counts: ArrayLike = 1,
    start: Floats | None = None,
) -> LogisticFit:
    """Minimises the negative log-likelihood plus `penalty` times half the squared weights.

    Args:
        features: A row per observation, dense or sparse. Add a column of ones for an intercept.
        outcomes: 0 or 1 for each row.
        penalty: One number above 0, or one for each column.
        counts: How many times each row was observed.
        start: The weights to start from. They change the time taken, and not the result.

    Raises:
        FilmroomError: The fit did not converge.
    """
    happened, times = np.asarray(outcomes, np.float64), np.asarray(counts)
    weights = np.zeros(features.shape[1]) if start is None else start
    penalties = np.broadcast_to(penalty, weights.shape)

    def loss(weights: Floats) -> float:
        log_odds = features @ weights
        errors = np.logaddexp(0, log_odds) - happened * log_odds
        return float((times * errors).sum() + penalties @ weights**2 / 2)

    current = loss(weights)
    for _ in range(_MOST_STEPS):
        chances = probabilities(features, weights)
        gradient = features.T @ (times * (chances - happened)) + penalties * weights
        hessian = (features.T * (times * chances * (1 - chances))) @ features + np.diag(penalties)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _TOLERANCE:
            return LogisticFit(weights - step, hessian)
        # A full step can overshoot when the outcomes are nearly separable.
        while (after := loss(weights - step)) > current + _TOLERANCE:
            step /= 2
        weights, current = weights - step, after
    raise FilmroomError("The logistic regression did not converge. Raise the penalty.")
