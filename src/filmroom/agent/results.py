"""Shortens results, so that they take little of an agent's context."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from typing import Any

from filmroom.analysis.findings import Finding
from filmroom.report import wording

MOST_ITEMS, _LONGEST_TEXT = 40, 600


def as_text(result: object) -> str:
    """Compact JSON. A list that is cut short ends by saying how much is left out."""
    return json.dumps(_short(result), separators=(",", ":"), ensure_ascii=False, default=str)


def _short(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    match value:
        case float():
            return float(f"{value:.4g}") if abs(value) < 1000 else round(value, 1)
        case str() if len(value) > _LONGEST_TEXT:
            return f"{value[:_LONGEST_TEXT]}... ({len(value):,} characters)"
        case Mapping():
            return {key: _short(item) for key, item in value.items()}
        case list() | tuple():
            shown, more = [*map(_short, value[:MOST_ITEMS])], len(value) - MOST_ITEMS
            return [*shown, f"... and {more:,} more"] if more > 0 else shown
    return value


def picked(items: Iterable[object], keys: str) -> list[dict[str, Any]]:
    """Each item as a dictionary of the attributes that `keys` lists, separated by spaces."""
    return [{key: getattr(item, key) for key in keys.split()} for item in items]


def verdict_of(finding: Finding) -> dict[str, Any]:
    """A finding's figures, their explanation, and the checks that failed."""
    [figures] = picked([finding.decision], "verdict estimate low high blocks")
    figures["low"], figures["high"] = finding.interval
    return figures | {
        "result": wording.headline(finding),
        "candidate": finding.candidate,
        "metric": wording.subject(finding.metric, finding.role),
        "meaning": wording.explanation(finding),
        **({"group": finding.group} if finding.other_groups else {}),
        "guardrails": {guard.name: guard.state for guard in finding.decision.guardrails},
        "failed_checks": {c.name: c.detail for c in finding.checks if c.passed is False},
        **{f"in the group {f.group}": wording.headline(f) for f in finding.other_groups},
    }
