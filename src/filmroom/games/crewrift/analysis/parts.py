"""Crewrift's implementation of the analysis protocols. Each method imports what it needs."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from filmroom.analysis.audit import Audit
    from filmroom.analysis.losses import Setback
    from filmroom.analysis.metrics import Metric
    from filmroom.analysis.moments import Case, Note
    from filmroom.analysis.movement import Flow, Intercepts, LeadLag, Windows
    from filmroom.analysis.pattern_timing import StartTick
    from filmroom.analysis.pictures import Picture, Plot
    from filmroom.analysis.readings import Example
    from filmroom.analysis.sequences import Matches, Phrase
    from filmroom.analysis.win_model import State, StateSeries
    from filmroom.warehouse.store import Tables, Warehouse


class CrewriftAnalysis:
    """Implements every protocol in `filmroom.games.analysis`, which documents the methods."""

    modelled_role = "crew"

    def audit(self, warehouse: Warehouse, policies: Sequence[str], episode_id: str | None) -> Audit:
        from filmroom.games.crewrift.analysis.audit import audit

        return audit(warehouse, policies, episode_id)

    def plots(self) -> Mapping[str, Plot]:
        from filmroom.games.crewrift.analysis.plots import PLOTS

        return PLOTS

    def map_pictures(self, warehouse: Warehouse, policy: str | None) -> list[Picture]:
        from filmroom.games.crewrift.analysis.maps import map_pictures

        return list(map_pictures(warehouse, policy))

    def cell_visits(
        self, warehouse: Warehouse, policy: str | None, role: str | None, name: str
    ) -> list[tuple[str, int, int, int]]:
        from filmroom.games.crewrift.analysis.plots.heatmap import visits

        return visits(warehouse, policy, role, name)

    def notes(self, tables: Tables, cases: Sequence[Case]) -> list[Note | None]:
        from filmroom.games.crewrift.analysis.notes import notes

        return notes(tables, cases)

    def example_picture(self, warehouse: Warehouse, metric: Metric, example: Example) -> Picture:
        from filmroom.games.crewrift.analysis.examples import picture_of

        return picture_of(warehouse, metric, example)

    def example_tick(self, warehouse: Warehouse, metric: Metric, example: Example) -> int | None:
        from filmroom.games.crewrift.analysis.examples import best_tick

        return best_tick(warehouse, metric, example)

    def setbacks(self, tables: Tables) -> list[Setback]:
        from filmroom.games.crewrift.analysis.setbacks import setbacks

        return setbacks(tables)

    def endings(self, tables: Tables) -> Mapping[str, tuple[int | None, str]]:
        from filmroom.games.crewrift.analysis.setbacks import endings

        return endings(tables)

    def state_series(self, tables: Tables, every: int | None = None) -> list[StateSeries]:
        from filmroom.games.crewrift.analysis.win_states import state_series

        return state_series(tables, every)

    def features(self, states: Sequence[State]) -> NDArray[np.float64]:
        from filmroom.games.crewrift.analysis.win_states import features

        return features(states)

    def start_ticks(self, tables: Tables, episode_ids: Collection[str]) -> StartTick:
        from filmroom.games.crewrift.analysis.start_ticks import FirstEvents

        return FirstEvents(tables, episode_ids).tick

    def episodes_with_opening(self, tables: Tables) -> pa.ChunkedArray:
        from filmroom.games.crewrift.analysis.opening import EPISODES

        return tables.query(EPISODES)["episode_id"]

    def in_opening(self, metric: Metric) -> Metric | None:
        from filmroom.games.crewrift.analysis.opening import before_first_meeting

        return before_first_meeting(metric)

    def phrases(self) -> list[Phrase]:
        from filmroom.games.crewrift.analysis.grammar import PHRASES

        return list(PHRASES)

    def check_query(self, tables: Tables, query: str) -> None:
        from filmroom.games.crewrift.analysis.sequences import checked_query

        checked_query(tables, query)

    def find_matches(
        self, tables: Tables, query: str, policy: str | None, limit: int | None
    ) -> Matches:
        from filmroom.games.crewrift.analysis.sequences import find_matches

        return find_matches(tables, query, policy, limit)

    def sequence_metric(self, query: str, per: str | None) -> tuple[str, str | None]:
        from filmroom.games.crewrift.analysis.sequences import metric_sql, subject_role

        return metric_sql(query, per), subject_role(query)

    def windows(
        self,
        tables: Tables,
        event: str,
        measure: str,
        *,
        before: int,
        after: int,
        step: int,
        policy: str | None,
        role: str | None,
    ) -> Windows:
        from filmroom.games.crewrift.analysis.windows import aligned_windows

        return aligned_windows(
            tables, event, measure, before=before, after=after, step=step, policy=policy, role=role
        )

    def room_flow(
        self,
        tables: Tables,
        *,
        policy: str | None,
        role: str | None,
        edges: Sequence[int] | None,
        map_name: str | None,
    ) -> Flow:
        from filmroom.games.crewrift.analysis.flow import EDGES, room_flow

        edges = EDGES if edges is None else edges
        return room_flow(tables, policy=policy, role=role, edges=edges, map_name=map_name)

    def intercepts(
        self, tables: Tables, event: str, *, ticks: int, policy: str | None
    ) -> Intercepts:
        from filmroom.games.crewrift.analysis.pursuit import intercepts

        return intercepts(tables, event, ticks=ticks, policy=policy)

    def lead_and_lag(
        self,
        tables: Tables,
        episode_id: str,
        slots: tuple[int, int],
        *,
        start: int,
        end: int | None,
        most_shift: int,
    ) -> LeadLag:
        from filmroom.games.crewrift.analysis.pursuit import lead_and_lag

        return lead_and_lag(tables, episode_id, slots, start=start, end=end, most_shift=most_shift)
