"""A baseline's top patterns, in the short form that proposers read and the record stores."""

from collections.abc import Sequence

from filmroom._util.units import amount, effect
from filmroom.analysis.patterns import Pattern, find_patterns
from filmroom.loop.context import LoopContext
from filmroom.loop.record.entries import PatternSummary

_MOST_LEADS = 12


def top_patterns(
    context: LoopContext, policy: str, episode_ids: Sequence[str], role: str | None
) -> list[PatternSummary]:
    """Returns the top patterns in these episodes alone, so that a resumed loop finds the same."""
    found = find_patterns(
        context.warehouse, context.catalog, policy, ("leaders", "wins"), role, episode_ids
    )
    return [_lead(pattern) for pattern in found.patterns[:_MOST_LEADS]]


def _lead(pattern: Pattern) -> PatternSummary:
    subject = f"{pattern.metric} as {pattern.role}" if pattern.role else pattern.metric
    ours, theirs = (
        f"{amount(side.value, pattern.unit)} in {side.label}"
        for side in (pattern.ours, pattern.theirs)
    )
    gap = effect(pattern.estimate, pattern.low, pattern.high, pattern.unit)
    return PatternSummary(
        metric=pattern.metric,
        role=pattern.role,
        seen=f"{subject} is {ours} against {theirs}, a gap of {gap}.",
        suggestion=pattern.suggestion,
        direction=pattern.direction,
        is_lever=pattern.is_lever,
        examples=[(example.episode_id, example.tick) for example in pattern.examples],
    )
