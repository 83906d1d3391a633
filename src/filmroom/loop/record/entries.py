"""What the record holds. Every entry is JSON, meant to be committed and read in a diff."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field, field_validator

from filmroom.analysis.checks import PastPerformance as PastRecord
from filmroom.analysis.findings import Finding
from filmroom.analysis.measures import Measure
from filmroom.analysis.survey import WinRate
from filmroom.analysis.triggers import Trigger
from filmroom.loop.design import Design, PlannedArm
from filmroom.loop.hypothesis import Hypothesis
from filmroom.loop.settings import Goal
from filmroom.stats.evidence import Rule
from filmroom.stats.verdicts import Cause, Verdict
from filmroom.wire.documents import Document
from filmroom.wire.jobs import KnobValue

BASELINE, START = "baseline", "start"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Campaign(Document):
    """One goal, pursued under fixed conditions from one starting policy."""

    number: int
    started_at: str = Field(default_factory=_now)
    goal: Goal
    design: Design
    conditions: str
    start: str
    seed: int


class PatternSummary(Document):
    """A pattern in a baseline's episodes, as a proposer gets it.

    Attributes:
        seen: The gap and its interval, in a sentence.
        direction: Which way a change should move the metric.
        is_lever: Whether it is a weakness, and does not merely follow from losing.
        examples: Where to watch it: an episode, and a tick if there is one.
    """

    metric: str
    role: str | None
    seen: str
    suggestion: str
    direction: Literal["up", "down"]
    is_lever: bool
    examples: list[tuple[str, int | None]]


class Study(Document):
    """Episodes that the loop played to explore. They never count toward a verdict.

    Attributes:
        kind: A `baseline` of a champion beside the field, a `screen` of its knobs in one role,
            or its `diagnosis`, whose result is kept with the lab's others.
        policy: The champion.
        turn: The turn of the loop that began it.
        stint: As in `Design`.
        heats: Of a screen: groups of knob settings that play the same `blocks` games.
        deals: Of a screen that plays a baseline's games again: the block that each group plays.
        players: Of a screen: the version that plays each setting, or one that holds them all.
        results: Of a baseline: the policy per role, and the field in the same seats.
        leads: Of a baseline: its ranked patterns.
        correlation: Of a baseline: the correlation between the wins of its matched games.
    """

    number: int
    campaign: int
    kind: Literal["baseline", "screen", "diagnosis"]
    policy: str
    role: str | None = None
    turn: int
    seed: int
    stint: int
    blocks: int
    episodes: int
    heats: list[list[dict[str, KnobValue]]] = []
    deals: list[int] = []
    players: list[str] = []
    results: list[WinRate] = []
    leads: list[PatternSummary] = []
    correlation: float | None = None


class FailedProposal(Document):
    """A turn whose proposal could not be registered, such as an edit that does not load."""

    at: str = Field(default_factory=_now)
    campaign: int
    turn: int
    proposer: str
    reason: str


class Ending(Document):
    """Why the last run of the loop ended, after the campaign had `spent` that much of `budget`."""

    campaign: int
    spent: int
    budget: int
    reason: str


class RegisteredGuardrail(Document):
    """A guardrail, and the arm that it is measured against."""

    name: str
    measure: Measure
    margin: float
    against: str = BASELINE


class Registration(Document):
    """A hypothesis with its whole rule frozen. Only episodes launched under it count.

    Attributes:
        number: Its place among all of the lab's tests.
        proposer: What proposed it in `optimize`. None if a person registered it.
        claim: Whether a signal would be about the `goal`, or only about `behaviour`.
        arms: The baseline, the starting policy where that is guarded too, and the candidates.
        metrics: The text of each metric that the rule uses.
        history: The baseline's record on the primary when this was registered.
        changes: What each candidate changes, to recognise a repeat.
        is_matched: Whether a block's arms play the very same game until the policies differ.
        only_role: The one role that the change is said to touch, by its author or by its knobs.
    """

    number: int
    name: str
    campaign: int
    registered_at: str = Field(default_factory=_now)
    proposer: str | None
    hypothesis: Hypothesis
    claim: Literal["goal", "behaviour"]
    arms: list[PlannedArm]
    design: Design
    seed: int
    rule: Rule
    primary: Measure
    guardrails: list[RegisteredGuardrail]
    metrics: dict[str, str]
    history: PastRecord | None
    budget: int
    expected_episodes: int | None
    changes: dict[str, str]
    warnings: list[str]
    is_matched: bool = False
    only_role: str | None = None
    trigger: Trigger | None = None

    @field_validator("rule", mode="before")
    @classmethod
    def _with_its_method(cls, rule: Any) -> Any:
        """A stored rule that names no method is from before there was a second."""
        return {"method": 1} | rule if isinstance(rule, dict) else rule

    @property
    def baseline(self) -> str:
        return self.arms[0].policy or ""

    @property
    def candidates(self) -> list[PlannedArm]:
        return [arm for arm in self.arms if arm.name not in (BASELINE, START)]


class Amendment(Document):
    """A change after registration. A change to the rule starts a new test, the `successor`."""

    at: str = Field(default_factory=_now)
    reason: str
    changed: list[str]
    hypothesis: Hypothesis | None = None
    budget: int | None = None
    extended_to: int | None = None
    successor: int | None = None


class Launch(Document):
    """Blocks `start` up to `stop`, in some arms. It is written down before they are played.

    Attributes:
        only: When void episodes are played again, the block and the arm of each.
        shares: Of these blocks, for each cell of the design. Empty for the design's own.
    """

    start: int
    stop: int
    arms: list[str]
    only: list[tuple[int, str]] = []
    shares: list[float] = []

    @property
    def positions(self) -> list[tuple[int, str]]:
        """The block and the arm of each episode, in launch order."""
        return self.only or [(b, arm) for b in range(self.start, self.stop) for arm in self.arms]

    @property
    def episodes(self) -> int:
        return len(self.only) or (self.stop - self.start) * len(self.arms)


class SmokeResult(Document):
    """What a smoke run showed of one candidate. One that failed has a `verdict` already."""

    candidate: str
    detail: str
    verdict: Verdict | None = None


class Smoke(Document):
    """A test's smoke run. Its blocks are written down before they are played."""

    blocks: int
    episodes: int
    results: list[SmokeResult] = []


class Outcome(Document):
    """Where a test stands, with a finding per candidate, the leading one first."""

    number: int
    name: str
    at: str = Field(default_factory=_now)
    registration: str
    findings: list[Finding]
    winner: str | None
    episodes: int

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def verdict(self) -> Verdict:
        return self.lead.decision.verdict

    @property
    def wants_more(self) -> bool:
        """Whether more episodes could still settle it."""
        causes = (finding.decision for finding in self.findings)
        undecided = any(
            d.verdict is Verdict.CONTINUE or d.cause is Cause.BUDGET_SPENT for d in causes
        )
        return self.winner is None and undecided


class Promotion(Document):
    """A change of champion: a promotion, or the rollback of one."""

    at: str = Field(default_factory=_now)
    campaign: int
    action: Literal["promote", "rollback"]
    champion: str
    previous: str
    test: int
    reason: str
