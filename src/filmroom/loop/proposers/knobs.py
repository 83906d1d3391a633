"""Picking a knob change from the data.

A screen draws every knob afresh for each episode, so all of its episodes inform all of the knobs
at once. A regression then estimates what each value adds. Screens only suggest: their winners are
overstated, which is why the test that follows uses fresh episodes.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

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
_RIDGE_PENALTY = 40.0


@dataclass(frozen=True)
class Proposal:
    """A hypothesis, and a name for it."""

    name: str
    hypothesis: Hypothesis


Gains = dict[tuple[str, KnobValue], float]


class _Option(NamedTuple):
    """A change for one role, and what the screens say of it."""

    role: str | None
    change: dict[str, KnobValue]
    gains: Gains
    screened: int

    @property
    def promise(self) -> float:
        return sum(self.gains[item] for item in self.change.items())


def propose(
    studies: Studies, champion: PolicyVersion, baseline: Study, episodes: int
) -> Proposal | None:
    """Screens the knobs on about that many more episodes, and proposes the most promising change.

    Returns None if the champion has no knob change left that has not been tried.
    """
    bench, goal = studies.bench, studies.campaign.goal
    specs, metric = bench.policies.specs(champion), bench.catalog[goal.objective]
    upcoming = len(bench.record.dockets()) + 1
    needs = {
        role: need for role, need in _needs(goal.role, baseline).items() if _knobs_of(role, specs)
    }
    options = []
    for role, need in needs.items():
        screens = [
            study for study in studies.all() if study.kind == "screen" and study.role == role
        ]
        share = int(episodes * need / sum(needs.values()))
        if share >= _FEWEST_SCREENED and not any(s.before_hypothesis == upcoming for s in screens):
            current = champion.build.knobs
            explore = {
                name: _values_to_try(specs[name], current[name]) for name in _knobs_of(role, specs)
            }
            build = champion.build.model_copy(update={"explore": explore})
            version = bench.policies.add(f"{champion.name}-screen", build)
            screens.append(studies.begin("screen", version.label, role, share))
        draws, outcomes = _screened(studies, screens, champion, metric)
        gains = _gains(draws, outcomes, champion.build.knobs)
        if change := _smallest_change(
            gains, _tried(studies, champion), goal.effect or WIN_RATE_DELTA
        ):
            options.append(_Option(role, change, gains, len(outcomes)))
    best = max(options, key=lambda option: option.promise, default=None)
    return best and _written_up(best, champion, specs, metric, baseline, upcoming)


def _knobs_of(role: str | None, specs: Mapping[str, KnobSpec]) -> list[str]:
    return [name for name, spec in specs.items() if role is None or spec.role in (None, role)]


def _needs(goal_role: str | None, baseline: Study) -> dict[str | None, float]:
    """Each role's share of the screening: more where the champion is further behind the field."""
    if goal_role:
        return {goal_role: 1.0}
    field = {result.role: result.win_rate or 0 for result in baseline.results if not result.policy}
    own = {result.role: result.win_rate or 0 for result in baseline.results if result.policy}
    return {role: 1 + max(field.get(role, rate) - rate, 0) for role, rate in own.items()}


def _values_to_try(spec: KnobSpec, current: KnobValue) -> list[KnobValue]:
    """A fixed grid, so that screens add up, with the current value twice to stay near it."""
    grid: Sequence[KnobValue] = spec.choices
    if not grid:
        points = np.linspace(spec.low or 0, spec.high or 0, _GRID_POINTS).tolist()
        rounded = (round(p) if isinstance(spec.default, int) else float(f"{p:.2g}") for p in points)
        grid = [value for value in rounded if spec.allows(value)]
    return [current, *dict.fromkeys([current, *grid])]


def _screened(
    studies: Studies, screens: Sequence[Study], champion: PolicyVersion, metric: Metric
) -> tuple[list[dict[str, KnobValue]], list[float]]:
    """The knobs drawn in each screened episode, and how it went. Higher is better."""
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


def _gains(
    draws: Sequence[Mapping[str, KnobValue]],
    outcomes: Sequence[float],
    current: Mapping[str, KnobValue],
) -> Gains:
    """What each value of each knob is estimated to add, against the champion's."""
    if not draws:
        return {}
    seen = dict.fromkeys(item for draw in draws for item in draw.items())

    def features(name: str, value: KnobValue) -> list[str]:
        """A number has one for each step up to it, so neighbouring values share their evidence."""
        if isinstance(value, bool | str):
            return [f"{name} = {value}"]
        return [f"{name} >= {step}" for knob, step in seen if knob == name and float(step) <= value]

    rows = [[feature for item in draw.items() for feature in features(*item)] for draw in draws]
    fit = fit_adjustment(rows, outcomes, penalty=_RIDGE_PENALTY)
    changes = [(name, value) for name, value in seen if value != current[name]]
    changed = fit.predict([features(name, value) for name, value in changes])
    as_is = fit.predict([features(name, current[name]) for name, _ in changes])
    return dict(zip(changes, (changed - as_is).tolist(), strict=True))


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
    option: _Option,
    champion: PolicyVersion,
    specs: Mapping[str, KnobSpec],
    metric: Metric,
    baseline: Study,
    number: int,
) -> Proposal:
    role, change, gains, screened = option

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
        standing = f"wins {rates[champion.label]:.0%}{where}, and the field {rates[None]:.0%}"
        pattern = f"{champion.label} {standing}. {pattern}"
    hypothesis = Hypothesis(
        pattern=pattern,
        mechanism=" ".join(
            f"{name}: {(specs[name].about or 'undescribed').rstrip('.')}." for name in change
        ),
        change=Change(
            summary=f"Change {', '.join(map(moved, change))}.", variants=[Variant(knobs=change)]
        ),
        prediction=Prediction(
            role=role, null=f"The screen found noise, and {metric.name}{where} does not improve."
        ),
    )
    return Proposal(f"h{number}-{'-'.join(change)}"[:80], hypothesis)
