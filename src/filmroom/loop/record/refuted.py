"""What a campaign's tests have already shown to be no way forward."""

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, Protocol, TypeVar

from filmroom._util.units import level, subject
from filmroom.analysis.checks import Shift
from filmroom.analysis.findings import Finding
from filmroom.loop.record.entries import Campaign, Registration
from filmroom.loop.record.folder import Record
from filmroom.stats.verdicts import Verdict

# A change nudges many metrics. It has tried one only if it moved it by this share of its size.
_LEAST_SHIFT = 0.2
# A failed change says little of its side effects, so only its clearest shifts count.
_MOST_SHIFTS_OF_A_FAILURE = 3
_FAILED = {Verdict.NO_SIGNAL: "no gain was found", Verdict.REGRESSION: "it did worse"}


class Lead(Protocol):
    """A pattern, in full or as the record stores it."""

    @property
    def metric(self) -> str: ...
    @property
    def role(self) -> str | None: ...
    @property
    def direction(self) -> str: ...
    @property
    def is_lever(self) -> bool: ...


_Lead = TypeVar("_Lead", bound=Lead)


class Refuted(NamedTuple, Generic[_Lead]):
    """A lead, the number of the test that speaks against it, and why in a sentence."""

    lead: _Lead
    test: int
    reason: str


def without_refuted(
    record: Record, campaign: Campaign, leads: Iterable[_Lead]
) -> tuple[list[_Lead], list[Refuted[_Lead]]]:
    """Splits leads into those still worth trying, and those that the campaign has refuted.

    A lead advises moving a metric one way. It is refuted if a change that is still promoted moved
    the metric the other way, or if moving it that way was a main effect of a change that did
    nothing for the goal.
    """
    against: dict[tuple[str, str | None, str], tuple[int, str]] = {}
    for registration, shift, is_promoted, result in _moves(record, campaign):
        direction = "up" if (shift.candidate > shift.baseline) != is_promoted else "down"
        before, after = (level(value, shift.unit) for value in (shift.baseline, shift.candidate))
        against[shift.metric, shift.role, direction] = (
            registration.number,
            f"{registration.name} moved {subject(shift.metric, shift.role)} from {before} to "
            f"{after}, and {result}.",
        )
        if is_promoted:  # which outweighs an earlier change that failed in the same direction
            against.pop((shift.metric, shift.role, {"up": "down", "down": "up"}[direction]), None)
    kept, refuted = [], []
    for lead in leads:
        if lead.is_lever and (found := against.get((lead.metric, lead.role, lead.direction))):
            refuted.append(Refuted(lead, *found))
        else:
            kept.append(lead)
    return kept, refuted


def failed_changes(record: Record, campaign: Campaign) -> list[tuple[Registration, Finding]]:
    """Returns each candidate that was tested to the end, and showed no gain or did harm."""
    return [
        (test.registration, finding)
        for test in record.tests(campaign)
        for finding in (test.outcome.findings if test.outcome else ())
        if finding.decision.verdict in _FAILED
    ]


def _moves(record: Record, campaign: Campaign) -> Iterator[tuple[Registration, Shift, bool, str]]:
    """Each large shift in behaviour, whether its change is promoted, and its result in words."""
    standing = {(link.test, link.champion) for link in record.standing(campaign)}
    for test in record.tests(campaign):
        for finding in test.outcome.findings if test.outcome else ():
            is_promoted = (test.registration.number, finding.candidate) in standing
            failure = _FAILED.get(finding.decision.verdict) if finding.claim == "goal" else None
            if result := "it was promoted" if is_promoted else failure:
                shifts = sorted(finding.shifts, key=lambda shift: shift.q_value)
                for shift in shifts if is_promoted else shifts[:_MOST_SHIFTS_OF_A_FAILURE]:
                    size = max(abs(shift.baseline), abs(shift.candidate))
                    if abs(shift.candidate - shift.baseline) >= _LEAST_SHIFT * size:
                        yield test.registration, shift, is_promoted, result
