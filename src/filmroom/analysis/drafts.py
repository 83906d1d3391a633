"""Drafts made from findings: the start of a hypothesis, or a metric's file."""

from collections.abc import Mapping
from typing import Any

from filmroom._util import units
from filmroom.errors import InputError


def draft_from(ranked: Mapping[str, Any], which: str) -> dict[str, Any]:
    """Returns the `pattern` and `prediction` of a hypothesis. The user writes the other parts.

    Args:
        ranked: `Patterns`, as plain data.
        which: A pattern's rank, or its metric.
    """
    patterns = ranked["patterns"]
    found = next((p for p in patterns if which in (str(p["rank"]), p["metric"])), None)
    if found is None:
        raise InputError(
            f"The latest `filmroom patterns` has no pattern {which!r}. "
            f"Give the rank or the metric of one of its {len(patterns)}."
        )
    subject = f"{found['metric']} as {found['role']}" if found["role"] else found["metric"]
    ours, theirs = found["ours"], found["theirs"]
    moments = (
        e["episode_id"] if e["tick"] is None else f"{e['episode_id']} tick {e['tick']}"
        for e in found["examples"]
    )
    unit = found["unit"]
    gap = units.effect(found["estimate"], found["low"], found["high"], unit)
    sides = (f"{units.amount(side['value'], unit)} in {side['label']}" for side in (ours, theirs))
    seen = (
        f"{ranked['policy']}, {subject}: {' against '.join(sides)}, a gap of {gap}, from a "
        f"{found['view']} view. {found['suggestion']} Examples: {', '.join(moments)}."
    )
    # Half of the gap: a change seldom closes all of it, and a mined gap is an overestimate.
    effect = float(f"{abs(found['estimate']) / 2:.2g}")
    move = "rise" if found["direction"] == "up" else "fall"
    return {
        "pattern": seen,
        "prediction": {
            "metric": found["metric"],
            "role": found["role"],
            "direction": found["direction"],
            "effect": effect,
            "null": f"{subject} does not {move}.",
        },
    }


def sequence_metric(query: str, per: str | None, lower_is_better: bool) -> str:
    """Returns the text of a metric file that counts a sequence's matches."""
    query, per = " ".join(query.split()), per and " ".join(per.split())
    header = {
        "about": f"How often {query}",
        "sequence": query,
        "per": per,
        "numerator": "matches with it as the first player",
        "denominator": "seats played" if per is None else f"matches of: {per}",
        "unit": "matches a seat" if per is None else "matches each",
        "range": "0 to any",
        "better": "lower" if lower_is_better else "higher",
    }
    return "".join(f"-- {key}: {value}\n" for key, value in header.items() if value is not None)
