"""Freezing a hypothesis's trigger at registration, and what earlier games say of it."""

from dataclasses import replace
from typing import NamedTuple

from filmroom.analysis.appearances import Appearance
from filmroom.analysis.metrics import Metric
from filmroom.analysis.triggers import Trigger, TriggerReader
from filmroom.analysis.win_model import WinModel, models_of
from filmroom.loop.context import LoopContext
from filmroom.loop.record.entries import Campaign
from filmroom.stats.evidence import MIN_BLOCKS
from filmroom.warehouse.store import Tables


class TriggerPlan(NamedTuple):
    """A trigger, and the share of the baseline's games that had it. That is 1 if not known."""

    trigger: Trigger | None
    share: float
    warnings: list[str]


def plan_trigger(
    context: LoopContext,
    campaign: Campaign,
    event: str | None,
    metric: Metric,
    past: list[Appearance],
    tables: Tables,
) -> TriggerPlan:
    """`past` are the baseline's earlier episodes, which `tables` holds."""
    if not event:
        return TriggerPlan(None, 1, [])
    reader = TriggerReader(trigger := Trigger(event), context.game)
    reader.add(tables)
    fired, traced = reader.counts(past)
    if metric.name == "win_rate":
        config = context.game.setup.config_digest(campaign.design.config)
        if isinstance(model := models_of(context.warehouse)(config), WinModel):
            trigger = replace(trigger, weights=tuple(model.weights.tolist()))
    if traced < MIN_BLOCKS:
        return TriggerPlan(trigger, 1, [])
    never = f"The baseline did not log the trigger {event} in any of its {traced} earlier games."
    return TriggerPlan(trigger, fired / traced or 1, [] if fired else [never])
