"""Estimating what effect a budget of episodes can detect, before any is played."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from filmroom._util.units import size
from filmroom.analysis.appearances import Appearance
from filmroom.analysis.measures import Measure, Stratum
from filmroom.analysis.metrics import Metric, SeatValues
from filmroom.errors import InputError
from filmroom.loop.context import LoopContext
from filmroom.loop.design import Design
from filmroom.loop.experiment.history import PastEpisodes
from filmroom.loop.plan import Forecast, Plan
from filmroom.loop.settings import Goal
from filmroom.stats.bound import campaign_alpha
from filmroom.stats.evidence import MIN_BLOCKS, WIN_RATE_DELTA
from filmroom.stats.planning import WIN_RATE_VARIANCE, expected_episodes, resolvable_effect


def next_alpha(context: LoopContext) -> float:
    """Returns the error level that the campaign's next test will have."""
    if not (campaigns := context.record.campaigns()):
        return campaign_alpha(1, 0)
    current = campaigns[-1]
    return campaign_alpha(
        len(context.record.tests(current)) + 1, len(context.record.standing(current))
    )


def plan_eval(
    context: LoopContext,
    goal: Goal,
    design: Design,
    policy: str,
    episodes: int,
    metric: Metric,
    effect: float | None,
) -> Plan:
    """Returns what a test of `episodes` per arm can detect, for each role and overall."""
    effect = effect or (goal.effect if metric.name == goal.objective else None) or WIN_RATE_DELTA
    alpha, shares = next_alpha(context), design.role_shares()
    pinned = {cell.role for cell in design.cells}
    roles = [r for r in shares if pinned & {r, None} and (metric.role in (None, r) or not r)]
    own = [
        version.label
        for version in context.policies.all()
        if version.owner == "me" and not version.build.explore
    ]
    with context.warehouse.open() as tables:
        history = PastEpisodes(
            tables, design, context.game.setup.config_digest(design.config), [policy, *own]
        )
        values = history.values(metric)
    forecasts = []
    for role in [*roles, None] if len(roles) > 1 else roles:
        strata = tuple(Stratum(None, r, shares[r]) for r in roles if role in (None, r))
        measure = Measure(metric.name, strata, (-np.inf, np.inf))
        forecasts.append(
            forecast(
                role, measure, metric, design, history, values, policy, episodes, effect, alpha
            )
        )
    warnings = [
        f"{episodes} episodes an arm can detect {size(f.resolvable, metric.unit)} "
        f"{f'as {f.role}' if f.role else 'overall'}, but not {size(effect, metric.unit)}."
        for f in forecasts
        if f.resolvable and f.resolvable > effect
    ]
    if design.slots:
        warnings.append("Seats are pinned, which can hide a defect that shows only in other seats.")
    plan = Plan(metric.name, metric.unit, policy, episodes, effect, alpha, forecasts, warnings)
    if each := context.time_of_an_episode(design, policy):
        return replace(plan, seconds=2 * episodes * each.seconds, time_basis=each.basis)
    return plan


def episodes_within(context: LoopContext, design: Design, policy: str, seconds: float) -> int:
    """Returns how many episodes this machine should play in that time."""
    if (each := context.time_of_an_episode(design, policy)) is None:
        raise InputError(
            "Hosted games cost credits, so hours cannot be a budget. Give a number of episodes."
            if context.is_hosted
            else "It is not yet known how long a game takes here, so hours cannot be a budget. "
            "Play a few with `filmroom eval run`, or give a number of episodes."
        )
    return int(seconds / each.seconds)


def checked_hours(hours: float) -> float:
    if not 0 < hours < math.inf:
        raise InputError(f"The hours must be a number above 0, not {hours:g}.")
    return hours


def forecast(
    role: str | None,
    measure: Measure,
    metric: Metric,
    design: Design,
    history: PastEpisodes,
    values: SeatValues,
    policy: str,
    episodes: int,
    effect: float,
    alpha: float,
) -> Forecast:
    """Estimates a test's variance and cost, from each stratum's variance and share of blocks."""
    own = [a for a in history.appearances if a.policy == policy]
    total_weight = sum(stratum.weight for stratum in measure.strata)
    variance, basis = 0.0, "history"
    for stratum in measure.strata:
        spread = _spread(_outcomes(own, stratum, values))
        if spread is None and metric.limits != (0, 1):
            return Forecast(role, None, "assumed", None, None, None)
        basis = "assumed" if spread is None else basis
        weight = stratum.weight / total_weight
        variance += (
            weight**2
            * (WIN_RATE_VARIANCE if spread is None else 2 * spread)
            / _share(design, stratum)
        )
    correlation = _correlation(history.appearances, measure.strata, values)
    variance *= 1 - (correlation or 0)
    resolvable = resolvable_effect(variance, episodes, alpha=alpha)
    return Forecast(
        role,
        variance,
        basis,
        correlation,
        resolvable,
        expected_episodes(variance, effect, alpha=alpha),
    )


def in_share_of_games(
    whole: Forecast, share: float, episodes: int, effect: float, alpha: float
) -> Forecast:
    """The forecast for an unmatched test that counts only this share of the games."""
    if whole.variance is None or share == 1:
        return whole
    variance = share * whole.variance / (1 - (whole.correlation or 0))
    return replace(
        whole,
        variance=variance,
        resolvable=resolvable_effect(variance, episodes, alpha=alpha),
        cost=expected_episodes(variance, effect, alpha=alpha),
    )


def _share(design: Design, stratum: Stratum) -> float:
    """The share of blocks that have a seat in the stratum."""
    by_chance = 1 - (1 - design.role_shares().get(stratum.role, 1)) ** design.seats_held(None)
    cells = [cell for cell in design.cells if stratum.field in (None, cell.field)]
    hits = sum(
        cell.share * (by_chance if cell.role is None else cell.role == stratum.role)
        for cell in cells
    )
    return hits / sum(cell.share for cell in design.cells)


def _outcomes(
    appearances: Sequence[Appearance], stratum: Stratum, values: SeatValues
) -> np.ndarray:
    """The numerator and denominator of each episode with a seat in the stratum, as two columns."""
    seats = (
        [values.get((a.episode_id, s.slot)) for s in a.own if stratum.holds(a, s)]
        for a in appearances
    )
    return np.array(
        [np.array(found).sum(axis=0) for found in seats if found and all(found)]
    ).reshape(-1, 2)


def _residuals(outcomes: np.ndarray) -> np.ndarray:
    y, m = outcomes.T
    return np.asarray((y - m * y.sum() / m.sum()) / m.mean())


def _spread(outcomes: np.ndarray) -> float | None:
    if len(outcomes) < MIN_BLOCKS or not outcomes[:, 1].any():
        return None
    return float(_residuals(outcomes).var(ddof=1)) or None


def _correlation(
    appearances: Sequence[Appearance], strata: Sequence[Stratum], values: SeatValues
) -> float | None:
    """The correlation between paired arms. Arms that always played identically are left out."""
    blocks = defaultdict(list)
    for appearance in appearances:
        blocks[appearance.pairing].append(appearance)
    pairs = defaultdict(list)
    for block in blocks.values():
        for one, other in combinations(sorted(block, key=lambda a: a.arm or ""), 2):
            pairs[one.policy, other.policy].append((one, other))
    residuals = []
    for matched in pairs.values():
        for stratum in strata:
            both = [pair for pair in matched if len(_outcomes(pair, stratum, values)) == 2]
            if len(both) >= MIN_BLOCKS and any(
                one.replay_digest != other.replay_digest or not one.replay_digest
                for one, other in both
            ):
                arms = [_outcomes(arm, stratum, values) for arm in zip(*both, strict=True)]
                if all(arm[:, 1].any() for arm in arms):
                    residuals.append([_residuals(arm) for arm in arms])
    if not residuals or not (pooled := np.concatenate(residuals, axis=1)).std(axis=1).all():
        return None
    return float(np.clip(np.corrcoef(pooled)[0, 1], 0, 0.95))
