"""Conversions and checks that the package applies to its arguments."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from filmroom.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]


def finite(values: ArrayLike, name: str) -> Floats:
    """Converts to an array of floats, refusing text, missing values and infinities."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a rectangular array of numbers.") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but a value is missing or infinite.")
    return array


def column(values: ArrayLike, name: str, length: int | None = None) -> Floats:
    """Converts to one finite number per row."""
    array = finite(values, name)
    _require_rows(array.shape, name, length)
    return array


def flags(values: ArrayLike, name: str, length: int | None = None) -> Flags:
    """Converts to one truth value per row."""
    array = column(values, name, length)
    if ((array != 0) & (array != 1)).any():
        raise InputError(f"{name} must hold only true and false.")
    return array.astype(np.bool_)


def encode(labels: ArrayLike, name: str, length: int | None = None) -> tuple[list[str], Ints]:
    """Returns the distinct labels in sorted order, and each row's index among them."""
    array = np.asarray(labels)
    _require_rows(array.shape, name, length)
    try:
        distinct, codes = np.unique(array, return_inverse=True)
    except TypeError:
        raise InputError(f"{name} must be labels of one type, with none missing.") from None
    return [str(label) for label in distinct.tolist()], codes


def shares(weights: ArrayLike) -> Floats:
    """Scales weights to sum to 1."""
    array = column(weights, "The strata weights")
    if not array.any() or array.min() < 0:
        raise InputError("The strata weights must not be negative, and one must be above 0.")
    return array / float(array.sum())


def require_positive(value: float, name: str) -> None:
    """Refuses anything but a finite number above 0."""
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value}.")


def require_count(value: int, name: str) -> None:
    """Refuses anything but an integer from 1 up."""
    if not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value}.")


def require_level(value: float, name: str) -> None:
    """Refuses anything but a probability strictly between 0 and 1."""
    if not 0 < value < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value}.")


def require_limits(limits: tuple[float, float]) -> None:
    """Refuses a range that is empty or unbounded."""
    low, high = limits
    if not -math.inf < low < high < math.inf:
        raise InputError(
            f"A metric's range must be finite and run from low to high, not {low} to {high}."
        )


def _require_rows(shape: tuple[int, ...], name: str, length: int | None) -> None:
    if len(shape) != 1:
        raise InputError(f"{name} must be a flat list, not an array of shape {shape}.")
    if length is not None and shape[0] != length:
        raise InputError(f"{name} must have {length} entries, not {shape[0]}.")
