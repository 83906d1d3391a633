"""The results of a test. They are plain data, which `dataclasses.asdict` turns into JSON."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    """The outcome of a test. `NO_SIGNAL` does not mean that there is no effect."""

    SIGNAL = "signal"
    NO_SIGNAL = "no_signal"
    REGRESSION = "regression"
    RERUN = "rerun"
    CONTINUE = "continue"
    DID_NOT_FIRE = "did_not_fire"


class Rerun(StrEnum):
    """The two meanings of `Verdict.RERUN`."""

    BAD_DATA = "bad_data"
    """The episodes cannot be trusted. Fix the cause and start on fresh ones."""
    EXTEND = "extend"
    """The episodes are sound but too few. Keep them, raise `Rule.extended_to` and launch more."""


class Cause(StrEnum):
    """The row of the decision table that gave the verdict."""

    CONFIGS_DIFFER = "configs_differ"
    VOIDS_DIFFER = "voids_differ"
    FIELD_FAILED = "field_failed"
    ROLES_IMPLAUSIBLE = "roles_implausible"
    OTHER_ROLE_CHANGED = "other_role_changed"
    TRIGGER_MISSED = "trigger_missed"
    TRIGGER_RATES_DIFFER = "trigger_rates_differ"
    COUNTS_DISAGREE = "counts_disagree"
    NEVER_ACTIVATED = "never_activated"
    NEVER_TRIGGERED = "never_triggered"
    SMOKE_FAILED = "smoke_failed"
    BELOW_MINIMUM = "below_minimum"
    HARM = "harm"
    GUARDRAIL_TRIPPED = "guardrail_tripped"
    GAIN = "gain"
    FUTILE = "futile"
    LIMIT_REACHED = "limit_reached"
    GUARDRAIL_OPEN = "guardrail_open"
    BUDGET_SPENT = "budget_spent"
    UNDECIDED = "undecided"


class GuardrailState(StrEnum):
    """Which of its bounds a guardrail crossed first, if any."""

    CLEARED = "cleared"
    TRIPPED = "tripped"
    OPEN = "open"


@dataclass(frozen=True)
class GuardrailResult:
    """A guardrail at the verdict's look. Its figures are None while it has no estimate.

    It cleared when `low` first exceeded −`margin`, or tripped when `high` first fell below 0.
    That was after `settled_at` blocks, and that bound never moves back.
    """

    name: str
    margin: float
    state: GuardrailState
    settled_at: int | None
    estimate: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    candidate_rate: float | None = None
    baseline_rate: float | None = None


@dataclass(frozen=True)
class LookHistory:
    """The primary metric at each look up to the verdict, as columns, from its first estimate."""

    blocks: tuple[int, ...]
    estimate: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True)
class Decision:
    """A verdict, with the figures at the look that gave it. They are None without an estimate.

    Attributes:
        verdict: The outcome.
        cause: The row of the decision table that matched.
        rerun: Which kind of re-run is needed; None for every other verdict.
        reason: The cause in a sentence.
        blocks: How many blocks were read.
        alpha: The one-sided error level that was used.
        guardrails: Each guardrail's state and figures.
        history: The looks so far, for a plot.
        estimate: Candidate minus baseline.
        se: Its standard error.
        low: The lower end of the anytime-valid interval.
        high: Its upper end.
        best_low: The highest `low` at any look from the minimum on, and as valid a claim. After
            a signal it is above 0, even if `low` slid back while a guardrail was open.
        forecast: The estimate, shrunk against the winner's curse.
        candidate_rate: The candidate's weighted, unadjusted rate.
        baseline_rate: The baseline's.
    """

    verdict: Verdict
    cause: Cause
    rerun: Rerun | None
    reason: str
    blocks: int
    alpha: float
    guardrails: tuple[GuardrailResult, ...]
    history: LookHistory
    estimate: float | None
    se: float | None
    low: float | None
    high: float | None
    best_low: float | None
    forecast: float | None
    candidate_rate: float | None
    baseline_rate: float | None
