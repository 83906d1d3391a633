"""How many seats a metric has data for, and whether the other seats did differently."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from filmroom.stats.clustered import clustered_difference

_SUSPICIOUS_P = 0.05


class CoveredSeat(NamedTuple):
    """A seat that should count, and whether the metric has data for it."""

    cluster: str
    role: str | None
    win: bool
    covered: bool


@dataclass(frozen=True)
class Coverage:
    """A metric has data for `covered` of `seats`. It warns if the rest had another win rate."""

    seats: int
    covered: int
    warning: str | None = None

    def __str__(self) -> str:
        return f"{self.covered} of {self.seats} seats"


def coverage_of(seats: Iterable[CoveredSeat]) -> Coverage:
    """Returns the coverage. Win rates are compared by role, as one side's win is another's loss."""
    seats = list(seats)
    warning = None
    for role in sorted({seat.role for seat in seats if not seat.covered}, key=str):
        clusters, _, wins, covered = zip(*(s for s in seats if s.role == role), strict=True)
        gap = clustered_difference(wins, clusters, covered, span=0.3)
        if gap and gap.p_value is not None and gap.p_value < _SUSPICIOUS_P:
            warning = (
                f"The {role or 'other'} seats with no data for it won {gap.means[1]:.0%} "
                f"of their games, and the rest {gap.means[0]:.0%}, so the figure may be biased."
            )
    return Coverage(len(seats), sum(seat.covered for seat in seats), warning)
