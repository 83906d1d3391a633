"""What the loop tells its caller as it goes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filmroom.loop.entries import (
        Campaign,
        Outcome,
        Promotion,
        Registration,
        Setback,
        Smoke,
        Study,
    )
    from filmroom.loop.planning import Plan
    from filmroom.stats.verdicts import Decision


@dataclass(frozen=True)
class Working:
    """`done` of `total` episodes of some step are finished."""

    step: str
    done: int
    total: int


@dataclass(frozen=True)
class Started:
    """The goal is stated, and nothing has been spent on this run yet."""

    campaign: "Campaign"
    champion: str
    spent: int
    plan: "Plan"


@dataclass(frozen=True)
class Looked:
    """A test has read another wave of blocks."""

    decision: "Decision"
    unit: str


Listener = Callable[
    ["Working | Started | Looked | Study | Setback | Registration | Smoke | Outcome | Promotion"],
    None,
]


def ignore(_event: object) -> None:
    """The listener of a caller that gave none."""
