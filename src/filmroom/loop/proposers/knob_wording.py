"""Writing a change of knobs as a proposal."""

import json
from collections.abc import Mapping

from filmroom.loop.hypothesis import Change, Data, Hypothesis, Prediction, Variant
from filmroom.loop.proposers.protocol import Proposal, Turn
from filmroom.wire.jobs import KnobValue


def moved(turn: Turn, name: str, value: KnobValue) -> str:
    return f"{name} from {json.dumps(turn.champion.build.knobs[name])} to {json.dumps(value)}"


def proposal_of(
    turn: Turn,
    change: Mapping[str, KnobValue],
    role: str | None,
    pattern: str,
    null: str,
    data: Data,
) -> Proposal:
    about = (f"{name}: {(turn.knobs[name].about or 'undescribed').rstrip('.')}." for name in change)
    summary = f"Change {', '.join(moved(turn, *item) for item in change.items())}."
    hypothesis = Hypothesis(
        pattern=pattern,
        mechanism=" ".join(about),
        change=Change(summary=summary, variants=[Variant(knobs=dict(change))]),
        prediction=Prediction(role=role, null=null),
        data=data,
    )
    first, *others = change
    name = f"{first}-and-{len(others)}-more" if len(others) > 2 else "-".join(change)
    return Proposal(name, hypothesis)
