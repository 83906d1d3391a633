"""A policy's earlier episodes under the same conditions as a planned test."""

from collections.abc import Sequence
from dataclasses import replace

from filmroom.analysis.appearances import Appearance, appearances
from filmroom.analysis.measures import Measure, Stratum
from filmroom.analysis.metrics import Metric, SeatValues
from filmroom.errors import InputError
from filmroom.loop.design import Design
from filmroom.stats.clipping import clip_limits
from filmroom.warehouse.store import Tables


class PastEpisodes:
    """Some policies' earlier episodes with the config, opponents and seats of a design."""

    def __init__(
        self, tables: Tables, design: Design, config_digest: str, policies: Sequence[str]
    ) -> None:
        self._tables = tables
        self._values: dict[str, SeatValues] = {}
        self.appearances = [
            a
            for a in appearances(tables, policies)
            if a.config_digest == config_digest and _fits(a, design)
        ]

    def unselected(self, policy: str) -> list[Appearance]:
        """Returns a policy's episodes, except those as a candidate, which selection has biased."""
        return [
            a
            for a in self.appearances
            if a.policy == policy and not (a.arm or "").startswith("candidate")
        ]

    def values(self, metric: Metric) -> SeatValues:
        if metric.name not in self._values:
            self._values[metric.name] = metric.values(self._tables)
        return self._values[metric.name]

    def measure(
        self,
        metric: Metric,
        strata: Sequence[Stratum],
        policy: str,
        stated: tuple[float, float] | None = None,
    ) -> Measure:
        """Returns a metric in these strata. An open end of its range is set from earlier values."""
        measure = Measure(metric.name, tuple(strata), (0, 1), metric.higher_is_better)
        past = measure.raw_values(
            (a for a in self.appearances if a.policy == policy), self.values(metric)
        )
        try:
            return replace(measure, limits=clip_limits(past, natural=stated or metric.limits))
        except InputError:
            raise InputError(
                f"{metric.name} needs a range to clip to. State `range = [low, high]`, or "
                f"play some games first: `filmroom eval run --policy {policy} --episodes 100`."
            ) from None


def _fits(appearance: Appearance, design: Design) -> bool:
    lineup = design.lineups.get(appearance.field or "")
    if lineup is None or len(appearance.own) != design.seats_held(appearance.planned_role):
        return False
    return {seat.policy for seat in appearance.others} <= {*lineup.opponents, lineup.always}
