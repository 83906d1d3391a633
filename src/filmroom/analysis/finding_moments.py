"""The moments behind a pattern, an audit's finding, a heat map's cell, and a costly habit."""

import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa

from filmroom.analysis.audit import audit
from filmroom.analysis.contrasts import Mask, Seats, contrasts
from filmroom.analysis.losses import Played
from filmroom.analysis.metrics import Metric
from filmroom.analysis.moments import (
    Case,
    Moments,
    cases_of,
    checked_limit,
    listed,
    noted,
    seats_of,
    spreads_of,
)
from filmroom.analysis.pictures import HeatMaps
from filmroom.analysis.readings import MetricBySeat
from filmroom.analysis.turning_points import turning_points
from filmroom.analysis.win_model import Models
from filmroom.errors import InputError, did_you_mean
from filmroom.plugin.protocol import missing_part
from filmroom.warehouse.store import Warehouse


def pattern_moments(
    warehouse: Warehouse,
    metric: Metric,
    policy: str,
    role: str | None,
    against: str,
    *,
    theirs: bool = False,
    limit: int | None = None,
) -> Moments:
    """Returns the cases on one side of a pattern, those least like the other side first.

    `against` is as in `find_patterns`, and the episodes are taken as one group.
    """
    with warehouse.open() as tables:
        seats = Seats(tables)
        everyone: dict[str | None, Mask] = {None: np.ones(len(seats), bool)}
        contrast = next(contrasts(seats, seats.label_of(policy), [against], role, everyone))
        sides = [(contrast.our_label, contrast.ours), (contrast.their_label, contrast.theirs)]
        (label, chosen), other = sides[::-1] if theirs else sides
        reading = MetricBySeat(metric, tables, seats)
        if not all((side & reading.measured).any() for _, side in sides):
            raise InputError(f"{policy} has no such pattern: one side has no {metric.name}.")
        is_higher = reading.side(label, chosen).value > reading.side(*other).value
        rows = np.flatnonzero(chosen).tolist()
        wanted = pa.table(
            {"episode_id": [*map(seats.episode_id, rows)], "slot": seats.slot[rows].astype("i4")}
        )
        own = seats_of(tables, metric, (), role).join(
            wanted, wanted.column_names, join_type="inner"
        )
        cases, per = cases_of(tables, metric, own)
    spreads = [replace(each, policy=label) for each in spreads_of(cases, ["role"])]
    return replace(listed(warehouse, metric, cases, per, limit, is_higher), spreads=spreads)


def audit_moments(
    warehouse: Warehouse, policy: str, name: str, limit: int | None = None
) -> Moments:
    """Returns every case of a finding, by its name in `Audit.by_name`."""
    findings = audit(warehouse, [policy], every_case=True).by_name()
    if name not in findings:
        raise InputError(f"{policy} has no audit finding {name!r}. {did_you_mean(name, findings)}")
    finding = findings[name]
    cases = [Case(e.episode_id, e.slot, e.tick, 1, policy=policy) for e in finding.examples]
    return _of_cases(warehouse, finding.kind.replace("_", " "), finding.detail, "", cases, limit)


def cell_moments(
    warehouse: Warehouse, policy: str | None, role: str | None, name: str, limit: int | None = None
) -> Moments:
    """Returns each visit to a `Cell` of a heat map, the longest first."""
    if not isinstance(maps := warehouse.game.analysis, HeatMaps):
        raise missing_part(warehouse.game, "plots")
    cases = [
        Case(episode_id, slot, tick, ticks, ticks, policy=policy, role=role)
        for episode_id, slot, tick, ticks in maps.cell_visits(warehouse, policy, role, name)
    ]
    about = "How long it stayed in this square of the map, each time that it came."
    return _of_cases(warehouse, "visits", about, "ticks", cases, limit, has_spread=True)


def habit_moments(
    warehouse: Warehouse,
    models: Models,
    policy: str,
    role: str | None,
    part: str,
    limit: int | None = None,
) -> Moments:
    """Returns the moments of a `Habit` that lowered the chance of winning, the costliest first."""
    found = turning_points(warehouse, models, [policy], role, sys.maxsize).moments
    cases = [
        Case(m.episode_id, m.slot, m.tick, m.cost, m.cost, policy=policy, role=m.role, what=m.what)
        for m in found
        if m.part == part
    ]
    about = "How far its side's chance of winning fell, each time that it clearly did."
    return _of_cases(warehouse, part, about, "share", cases, limit, has_spread=True)


def setback_moments(
    warehouse: Warehouse,
    games: list[Played],
    policy: str,
    role: str | None,
    kind: str,
    limit: int | None = None,
) -> Moments:
    """Returns each setback of one kind in those of a policy's `games` that it lost."""
    cases = [
        Case(s.episode_id, s.slot, s.tick, 1, policy=policy, role=game.role, won=False, what=s.what)
        for game in games
        for s in game.setbacks
        if not game.won and role in (None, game.role) and s.kind == kind
    ]
    about = f"Each time that it {kind} in a game that it lost."
    return _of_cases(warehouse, kind, about, "", cases, limit)


def _of_cases(
    warehouse: Warehouse,
    name: str,
    about: str,
    unit: str,
    cases: list[Case],
    limit: int | None,
    *,
    has_spread: bool = False,
) -> Moments:
    spreads = []
    if has_spread and cases:
        names = {key: [getattr(case, key) or "" for case in cases] for key in ("policy", "role")}
        totals = {"numerator": [float(c.value) for c in cases], "denominator": np.ones(len(cases))}
        spreads = spreads_of(pa.table(names | totals), list(names))
    first = noted(warehouse, cases[: checked_limit(limit)])
    return Moments(name, about, unit, "case", len(cases), spreads, first)
