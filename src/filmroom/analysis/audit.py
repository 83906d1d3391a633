"""Belief against truth: what an audit returns. Each game supplies the checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from filmroom.analysis.topics import game_topic
from filmroom.warehouse.store import Warehouse


@dataclass(frozen=True)
class Example:
    """A seat and a server tick at which to open the replay."""

    episode_id: str
    slot: int
    tick: int | None


@dataclass(frozen=True)
class Discrepancy:
    """One way in which a policy's trace disagrees with the replay.

    Attributes:
        detail: What was measured, in a sentence.
        advice: What it means, or where to look.
        episodes: Where it shows, the worst first. The list is cut; `episode_count` is not.
        count: How many of the `checked` cases show it. `detail` names their unit.
        metric: The metric with which a hypothesis can track it, if there is one.
        figures: The estimates in `detail`, as numbers.
    """

    kind: str
    policy: str | None
    detail: str
    advice: str
    episodes: tuple[str, ...]
    episode_count: int
    count: int
    checked: int
    examples: tuple[Example, ...]
    metric: str | None = None
    figures: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class TraceCoverage:
    """How many of a policy's seats the audit could read.

    Attributes:
        traced: Seats with logged events, and not just a summary.
        joined: Those of them that have a replay, and a clock that agrees with it.
        with_positions: Those of the joined that logged where they were.
    """

    policy: str | None
    seats: int
    traced: int
    joined: int
    with_positions: int


@dataclass(frozen=True)
class CalibrationBin:
    """Ratings from `start` up to `end`: their mean, and how often they came true.

    `low` and `high` are a 95% interval on `observed`, clustered by episode.
    """

    start: float
    end: float
    ratings: int
    believed: float
    observed: float
    low: float
    high: float


@dataclass(frozen=True)
class SuspicionQuality:
    """How good a policy's probabilities are. `base_rate_brier` is a constant guess's score."""

    policy: str | None
    ratings: int
    brier: float
    base_rate_brier: float
    log_loss: float
    auc: float | None
    bins: tuple[CalibrationBin, ...]


@dataclass(frozen=True)
class ModeAtEvent:
    """How often a policy was in a mode just before a true event. None is no mode logged yet."""

    policy: str | None
    event: str
    mode: str | None
    count: int
    share: float
    example: Example


@dataclass(frozen=True)
class Audit:
    """The findings, with those that undermine the trace itself first, and what they rest on."""

    findings: list[Discrepancy]
    coverage: list[TraceCoverage]
    suspicion: list[SuspicionQuality]
    modes: list[ModeAtEvent]


def audit(
    warehouse: Warehouse, policies: Sequence[str] = (), episode_id: str | None = None
) -> Audit:
    """Checks the traces of all episodes, valid or not, against their replays.

    Args:
        warehouse: The episodes.
        policies: Exact labels to keep to. By default all that left a trace.
        episode_id: One episode to keep to.

    Raises:
        InputError: The game has no replays to check a trace against.
    """
    result: Audit = game_topic(warehouse.game, "audit").audit(warehouse, policies, episode_id)
    return result
