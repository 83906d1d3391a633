"""Regression adjustment: subtracting a prediction of each seat's outcome reduces noise."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import Floats, column, require_positive

_PENALTIES = np.geomspace(20, 640, 11)
_TINY = 1e-12


@dataclass(frozen=True)
class Adjustment:
    """A linear prediction from a seat's labels. It is plain data, to be stored with a test."""

    intercept: float
    effects: Mapping[str, float]

    def predict(self, seats: Sequence[Collection[str]]) -> Floats:
        """Returns a prediction per seat, to sum into `Arm.predicted`. Unknown labels count as 0."""
        totals = [sum(self.effects.get(label, 0.0) for label in seat) for seat in seats]
        return self.intercept + np.array(totals, dtype=np.float64)


def fit_adjustment(
    seats: Sequence[Collection[str]], outcomes: ArrayLike, *, penalty: float = 10.0
) -> Adjustment:
    """Fits a ridge regression with a free intercept to earlier episodes.

    A poor fit costs precision and adds no bias, on two conditions: the episodes are not those
    of the test, and every label is settled before play and says nothing about the arm.

    Args:
        seats: Each seat's labels, such as its role and who plays on which side. A label that
            appears twice counts twice.
        outcomes: Each seat's outcome.
        penalty: The weight of the squared effects against the squared errors.
    """
    require_positive(penalty, "The penalty")
    y = column(outcomes, "The outcomes", len(seats))
    if not y.size:
        raise InputError("An adjustment needs earlier episodes, and there are none.")
    labels, x = _counts(seats)
    means = x.mean(axis=0)
    x -= means
    effects = np.linalg.solve(x.T @ x + penalty * np.eye(len(labels)), x.T @ y)
    intercept = float(y.mean() - means @ effects)
    return Adjustment(intercept, dict(zip(labels, effects.tolist(), strict=True)))


def likeliest_penalty(seats: Sequence[Collection[str]], outcomes: ArrayLike) -> float:
    """Returns the penalty for `fit_adjustment` under which these outcomes are likeliest.

    With it, each effect is shrunk by as much as the data say is luck. This is empirical Bayes.
    """
    y, x = column(outcomes, "The outcomes", len(seats)), _counts(seats)[1]
    y = y - y.mean()
    axes, sizes, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    ratios = sizes**2 / _PENALTIES[:, np.newaxis]
    unexplained = y @ y - (ratios / (1 + ratios)) @ (axes.T @ y) ** 2
    deviance = len(y) * np.log(unexplained + _TINY) + np.log1p(ratios).sum(axis=1)
    return float(_PENALTIES[deviance.argmin()])


def _counts(seats: Sequence[Collection[str]]) -> tuple[list[str], Floats]:
    """The labels, and a row for each seat of how often it has each."""
    labels = sorted({label for seat in seats for label in seat})
    rows = [[count[label] for label in labels] for count in map(Counter, seats)]
    return labels, np.array(rows, dtype=np.float64)
