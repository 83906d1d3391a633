"""The axes of the report's charts, which `charts.html` draws as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

_MOST_TICKS = 7


@dataclass(frozen=True)
class Scale:
    """An axis in a metric's own unit. A share is labelled in hundredths."""

    low: float
    high: float
    unit: str = ""

    @classmethod
    def covering(cls, values: Iterable[float | None], unit: str = "") -> Self:
        """An axis that holds 0 and every known value, with a little to spare."""
        known = [0.0, *(value for value in values if value is not None and math.isfinite(value))]
        spare = (max(known) - min(known)) / 20 or 1
        return cls(min(known) - spare, max(known) + spare, unit)

    def at(self, value: float) -> float:
        """Returns a value's position, in percent of the axis. Values beyond it go at its end."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """A few round values, each as its position and its label."""
        least = (self.high - self.low) / (_MOST_TICKS - 1)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= least)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
        factor = 100 if self.unit == "share" else 1
        return [(self.at(n * step), f"{n * step * factor:,.6g}") for n in steps]

    def points(self, other: "Scale", xs: Sequence[float], ys: Sequence[float]) -> list[str]:
        """SVG points in a box of 100 by 100, with this axis across and the other one upward."""
        return [f"{self.at(x)},{100 - other.at(y):.2f}" for x, y in zip(xs, ys, strict=True)]
