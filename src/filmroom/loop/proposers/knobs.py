"""Picking a knob change from the data.

A screen draws every knob afresh for each episode, so all of its episodes inform all of the knobs
at once. A regression then estimates what each value adds. Screens only suggest: their winners are
overstated, which is why the test that follows uses fresh episodes.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from filmroom.analysis.appearances import appearances
from filmroom.analysis.metrics import Metric
from filmroom.games.protocol import KnobSpec
from filmroom.loop.entries import Study
from filmroom.loop.hypothesis import Change, Hypothesis, Prediction, Variant
from filmroom.loop.studies import Studies
from filmroom.platform.local import PolicyVersion
from filmroom.stats.adjustment import fit_adjustment
from filmroom.stats.evidence import WIN_RATE_DELTA
from filmroom.stats.launches import Treatment
from filmroom.wire.jobs import KnobValue

_GRID_POINTS = 4
_MOST_KNOBS_AT_ONCE = 3
_FEWEST_SCREENED = 10
# A screen overstates its winners, so a change must promise this many times the effect sought.
_PROMISE = 1.5
_RIDGE_PENALTY = 25.0


@dataclass(frozen=True)
class Proposal:
    """A hypothesis, and a name for it."""

    name: str
    hypothesis: Hypothesis


def propose(
    studies: Studies, champion: PolicyVersion, baseline: Study, episodes: int
) -> Proposal | None:
    """Screens one role's knobs on about that many episodes, and proposes the most promising change.

    Returns None if the champion has no knob change left that has not been tried.
    """
    bench, goal = studies.bench, studies.campaign.goal
    specs, metric = bench.policies.specs(champion), bench.catalog[goal.objective]
    upcoming = len(bench.record.dockets()) + 1
    for role in _roles_by_promise(studies, baseline):
        knobs = {
            name: spec for name, spec in specs.items() if role is None or spec.role in (None, role)
        }
        if not knobs:
            continue
        screens = [
            study for study in studies.all() if study.kind == "screen" and study.role == role
        ]
        if episodes >= _FEWEST_SCREENED and not any(
            s.before_hypothesis == upcoming for s in screens
        ):
            explore = {
                name: _values_to_try(spec, champion.build.knobs[name])
                for name, spec in knobs.items()
            }
            version = bench.policies.add(
                f"{champion.name}-screen", champion.build.model_copy(update={"explore": explore})
            )
            screens.append(studies.begin("screen", version.label, role, episodes))
        draws, outcomes = _screened(studies, screens, champion, metric)
        gains = _gains(draws, outcomes, champion.build.knobs)
        if change := _smallest_change(
            gains, _tried(studies, champion), goal.effect or WIN_RATE_DELTA
        ):
            return _written_up(
                change, gains, champion, specs, metric, role, baseline, len(outcomes), upcoming
            )
    return None


def _roles_by_promise(studies: Studies, baseline: Study) -> list[str | None]:
    """The roles that have failed least since they last gained, then those furthest behind the field."""
    goal, record = studies.campaign.goal, studies.bench.record
    if goal.role:
        return [goal.role]
    rates = {
        (result.policy is None, result.role): result.win_rate or 0 for result in baseline.results
    }
    gaps = {
        role: rate - rates.get((True, role), rate)
        for (is_field, role), rate in rates.items()
        if not is_field
    }
    misses = dict.fromkeys(gaps, 0)
    for docket in record.dockets(studies.campaign):
        if (outcome := docket.outcome) and outcome.lead.role in misses:
            misses[outcome.lead.role] = 0 if outcome.winner else misses[outcome.lead.role] + 1
    return sorted(gaps, key=lambda role: (misses[role], gaps[role]))


def _values_to_try(spec: KnobSpec, current: KnobValue) -> list[KnobValue]:
    """A fixed grid, so that screens add up. The current value comes twice, to stay near the champion."""
    grid: Sequence[KnobValue] = spec.choices
    if not grid:
        points = np.linspace(spec.low or 0, spec.high or 0, _GRID_POINTS).tolist()
        rounded = (round(p) if isinstance(spec.default, int) else float(f"{p:.2g}") for p in points)
        grid = [value for value in rounded if spec.allows(value)]
    return [current, *dict.fromkeys([current, *grid])]


def _screened(
    studies: Studies, screens: Sequence[Study], champion: PolicyVersion, metric: Metric
) -> tuple[list[dict[str, KnobValue]], list[float]]:
    """The knobs drawn in each screened episode, and how it went, turned so that higher is better."""
    bench, draws, outcomes = studies.bench, [], list[float | None]()
    for screen in screens:
        build = bench.policies.find(screen.policy).build
        if build.source != champion.build.source:
            continue
        with bench.warehouse.open(studies.play(screen)["screen"]) as tables:
            seeds = {
                row["episode_id"]: row["seed"]
                for row in tables.rows("SELECT episode_id, seed FROM episodes")
            }
            values = metric.values(tables)
            for a in appearances(tables, [screen.policy]):
                pairs = [
                    values.get((a.episode_id, s.slot), (0, 0))
                    for s in a.own
                    if screen.role in (None, s.role)
                ]
                total, count = np.sum(pairs or [(0, 0)], axis=0)
                if seeds[a.episode_id] is not None and (count or a.treatment is Treatment.WORST):
                    drawn = build.knobs_for(seeds[a.episode_id])
                    draws.append({name: drawn[name] for name in build.explore})
                    sign = 1 if metric.higher_is_better else -1
                    outcomes.append(
                        None if a.treatment is Treatment.WORST else sign * total / count
                    )
    worst = min((outcome for outcome in outcomes if outcome is not None), default=0.0)
    return draws, [worst if outcome is None else outcome for outcome in outcomes]


Gains = dict[tuple[str, KnobValue], float]


def _gains(
    draws: Sequence[Mapping[str, KnobValue]],
    outcomes: Sequence[float],
    current: Mapping[str, KnobValue],
) -> Gains:
    """What each value of each knob is estimated to add, against the champion's."""
    if not draws:
        return {}
    fit = fit_adjustment(
        [[repr(item) for item in draw.items()] for draw in draws], outcomes, penalty=_RIDGE_PENALTY
    )
    seen = dict.fromkeys(item for draw in draws for item in draw.items())
    return {
        (name, value): fit.effects[repr((name, value))]
        - fit.effects.get(repr((name, current[name])), 0.0)
        for name, value in seen
        if value != current[name]
    }


def _tried(studies: Studies, champion: PolicyVersion) -> list[dict[str, KnobValue]]:
    registrations = (
        docket.registration for docket in studies.bench.record.dockets(studies.campaign)
    )
    return [
        v.knobs
        for r in registrations
        if r.baseline == champion.label
        for v in r.hypothesis.change.variants
    ]


def _smallest_change(
    gains: Gains, tried: Sequence[Mapping[str, KnobValue]], effect: float
) -> dict[str, KnobValue] | None:
    """The fewest knobs that promise enough, or failing that the change that promises most."""
    leaders = sorted(gains, key=lambda item: (-gains[item], repr(item)))[: 4 * _MOST_KNOBS_AT_ONCE]
    best, most = None, -np.inf
    for size in range(1, _MOST_KNOBS_AT_ONCE + 1):
        for items in combinations(leaders, size):
            change, promise = dict(items), sum(gains[item] for item in items)
            if len(change) == size and promise > most and change not in tried:
                best, most = change, promise
        if most >= _PROMISE * effect:
            break
    return best


def _written_up(
    change: dict[str, KnobValue],
    gains: Gains,
    champion: PolicyVersion,
    specs: Mapping[str, KnobSpec],
    metric: Metric,
    role: str | None,
    baseline: Study,
    screened: int,
    number: int,
) -> Proposal:
    def moved(name: str) -> str:
        return f"{name} from {json.dumps(champion.build.knobs[name])} to {json.dumps(change[name])}"

    sign, where = (1 if metric.higher_is_better else -1), f" as {role}" * bool(role)
    rates = {result.policy: result.win_rate for result in baseline.results if result.role == role}
    pattern = "; ".join(
        f"{moved(name)} went with {sign * gains[name, value]:+.2f}"
        for name, value in change.items()
    )
    pattern = f"In {screened} screening episodes{where}, {pattern} in {metric.name}."
    if rates.get(None) is not None and rates.get(champion.label) is not None:
        pattern = f"{champion.label} wins {rates[champion.label]:.0%}{where}, and the field {rates[None]:.0%}. {pattern}"
    hypothesis = Hypothesis(
        pattern=pattern,
        mechanism=" ".join(
            f"{name}: {(specs[name].about or 'undescribed').rstrip('.')}." for name in change
        ),
        change=Change(
            summary=f"Set {', and '.join(map(moved, change))}.", variants=[Variant(knobs=change)]
        ),
        prediction=Prediction(
            role=role, null=f"The screen found noise, and {metric.name}{where} does not improve."
        ),
    )
    return Proposal(f"h{number}-{'-'.join(change)}"[:80], hypothesis)
