"""What the loop tells its caller as it goes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from filmroom.loop.credit_forecast import CreditForecast
    from filmroom.loop.plan import Plan
    from filmroom.loop.record.diagnoses import FacultyDiagnosis
    from filmroom.loop.record.entries import (
        Campaign,
        FailedProposal,
        Outcome,
        Promotion,
        Registration,
        Smoke,
        Study,
    )
    from filmroom.stats.verdicts import Decision


@dataclass(frozen=True)
class StepProgress:
    """`done` of `total` episodes of some step are finished."""

    step: str
    done: int
    total: int


@dataclass(frozen=True)
class Waiting(StepProgress):
    """A step goes on at a platform's pace. All is saved, so a listener may raise to pause it."""


@dataclass(frozen=True)
class PlayerWarning:
    """Something is wrong with a player. The work goes on."""

    text: str


@dataclass(frozen=True)
class LoopStarted:
    """A run of the loop is starting, and has played nothing yet.

    Attributes:
        episodes: The most that this run will play.
        seconds: About how long those would take, if that is known.
    """

    campaign: "Campaign"
    champion: str
    spent: int
    plan: "Plan"
    episodes: int = 0
    seconds: float | None = None


@dataclass(frozen=True)
class ConfirmationStarted:
    """A hosted test of a local signal starts or resumes. The events after this one are about it."""

    candidate: str
    baseline: str
    platform: str


@dataclass(frozen=True)
class InterimResult:
    """A test has a new interim result."""

    decision: "Decision"
    unit: str


Listener = Callable[
    [
        "StepProgress | PlayerWarning | LoopStarted | InterimResult | Study | FailedProposal"
        " | Registration | Smoke | Outcome | Promotion | CreditForecast | ConfirmationStarted"
        " | FacultyDiagnosis"
    ],
    None,
]


def collecting_warnings(listener: Listener, warnings: list[str]) -> Listener:
    """A listener that passes everything on, but each warning only once, and lists those."""

    def listen(event: Any) -> None:
        if isinstance(event, PlayerWarning):
            if event.text in warnings:
                return
            warnings.append(event.text)
        listener(event)

    return listen


def ignore(_event: object) -> None:
    """The listener of a caller that gave none."""
