"""Checking what policies logged against the replays. Each game supplies the checks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

from filmroom._util.display import Displayed, Summary
from filmroom._util.units import counted
from filmroom.analysis.scope import Selection
from filmroom.plugin.protocol import missing_part
from filmroom.warehouse.store import Warehouse

_KINDS_BY_GROUP = ("miscalibration",)
_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class AuditExample:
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
        episodes: The worst few episodes that show it. `episode_count` counts them all.
        count: How many of the `checked` cases show it. `detail` names their unit.
        examples: Where to watch it. A game may give every case, the worst first.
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
    examples: tuple[AuditExample, ...]
    metric: str | None = None
    figures: dict[str, float] = field(default_factory=dict)
    group: str | None = None


@dataclass(frozen=True)
class TraceCoverage:
    """How many of a policy's seats the audit could read.

    Attributes:
        traced: Seats with logged events, and not just a summary.
        joined: Traced seats that have a replay, and whose ticks match it.
        with_positions: Joined seats that logged their positions.
    """

    policy: str | None
    seats: int
    traced: int
    joined: int
    with_positions: int
    group: str | None = None


@dataclass(frozen=True)
class CalibrationBin:
    """The probabilities from `start` up to `end`: their mean, and how often they came true.

    `low` and `high` are a 95% interval on `observed`.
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
    group: str | None = None


@dataclass(frozen=True)
class ModeAtEvent:
    """How often a policy was in a mode just before an event. None means no mode was logged yet."""

    policy: str | None
    event: str
    mode: str | None
    count: int
    share: float
    example: AuditExample
    group: str | None = None


@dataclass(frozen=True, repr=False)
class Audit(Displayed):
    """An audit's findings and figures. Faults in the trace itself come first."""

    findings: list[Discrepancy]
    coverage: list[TraceCoverage]
    suspicion: list[SuspicionQuality]
    modes: list[ModeAtEvent]
    warnings: list[str] = field(default_factory=list)

    def by_name(self) -> dict[str, Discrepancy]:
        """Returns the findings by kind. A second of one kind is named `KIND-2`, and so on."""
        named, seen = {}, Counter[str]()
        for finding in self.findings:
            seen[finding.kind] += 1
            named[f"{finding.kind}-{seen[finding.kind]}".removesuffix("-1")] = finding
        return named

    def summary(self) -> Summary:
        seats = counted(sum(row.traced for row in self.coverage), "traced seat")
        rows = [(each.policy, each.kind, each.detail) for each in self.findings]
        title = f"{counted(len(rows), 'finding')} in {seats}."
        return Summary(title, ("Policy", "Kind", "Detail"), rows, self.warnings)


@runtime_checkable
class Auditor(Protocol):
    """An optional part of a game's analysis: checks what policies logged against the truth."""

    def audit(self, warehouse: Warehouse, policies: Sequence[str], episode_id: str | None) -> Audit:
        """Audits these policy labels, or all if there are none, in one episode or in all."""
        ...


def audit_groups(selection: Selection, policies: Sequence[str], episode_id: str | None) -> Audit:
    """Audits a selection, with separate figures for each group of episodes that has a trace.

    The figures depend on the opponents and the config, so groups are not pooled. A fault in a trace
    belongs to the policy under any config, so it is one finding over all episodes.
    """
    whole, names = audit(selection.warehouse, policies, episode_id), selection.group_names()
    with selection.warehouse.open([episode_id] if episode_id else None) as tables:
        traced = tables.query("SELECT DISTINCT episode_id FROM traces")["episode_id"].to_pylist()
    wanted = {names[key] for key in traced}
    groups = [group for group in selection.groups if group.name in wanted]
    if not groups:
        return replace(whole, warnings=selection.warnings)
    faults = [finding for finding in whole.findings if finding.kind not in _KINDS_BY_GROUP]
    found = Audit(faults, [], [], [], selection.warnings)
    for group in groups:
        is_all = len(selection.groups) == 1
        part = whole if is_all else audit(selection.of(group), policies, episode_id)
        part = replace(part, findings=[f for f in part.findings if f.kind in _KINDS_BY_GROUP])
        for name in ("findings", "coverage", "suspicion", "modes"):
            getattr(found, name).extend(
                replace(row, group=group.name) for row in getattr(part, name)
            )
    return found


def audit(
    warehouse: Warehouse,
    policies: Sequence[str] = (),
    episode_id: str | None = None,
    *,
    every_case: bool = False,
) -> Audit:
    """Checks the traces of all episodes, valid or not, against their replays.

    Args:
        warehouse: The episodes.
        policies: Only these exact labels. By default all that left a trace.
        episode_id: Only this episode.
        every_case: Keeps all of each finding's `examples`, and not one each from a few episodes.

    Raises:
        InputError: The game has no replays to check a trace against.
    """
    if not isinstance(auditor := warehouse.game.analysis, Auditor):
        raise missing_part(warehouse.game, "audit")
    found = auditor.audit(warehouse, policies, episode_id)
    return found if every_case else replace(found, findings=[*map(_shortened, found.findings)])


def _shortened(finding: Discrepancy) -> Discrepancy:
    first: dict[str, AuditExample] = {}
    for example in finding.examples:
        first.setdefault(example.episode_id, example)
    return replace(finding, examples=tuple(first.values())[:_MOST_EXAMPLES])
