"""Comparing two policies over existing episodes. It is exploratory, and cannot promote."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from filmroom.analysis import validity
from filmroom.analysis.appearances import Appearance, appearances, versions_of
from filmroom.analysis.checks import behaviour_shifts, performance_of, sanity_checks
from filmroom.analysis.findings import Finding, clipping_of
from filmroom.analysis.measures import Blocks, Measure, Stratum, in_natural_units
from filmroom.analysis.metrics import Catalog, Metric, SeatValues
from filmroom.analysis.repeats import distinct_games, fresh_blocks
from filmroom.analysis.scope import Selection
from filmroom.analysis.validity import Check, flatten, scored
from filmroom.errors import InputError
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import WIN_RATE_DELTA, WIN_RATE_MARGIN, Evidence, Guardrail, Rule
from filmroom.stats.launches import Treatment
from filmroom.stats.planning import block_variance, expected_episodes
from filmroom.stats.verdicts import Cause, Decision, Rerun, Verdict
from filmroom.warehouse.store import Tables, Warehouse


def _one_version(tables: Tables, name: str) -> str:
    if len(matches := versions_of(tables, name)) > 1:
        raise InputError(
            f"{name} has several versions, which are never pooled. Name one: {', '.join(matches)}."
        )
    return matches[0]


def compare(
    selection: Selection,
    catalog: Catalog,
    baseline: str,
    candidate: str,
    metric_name: str = "win_rate",
    role: str | None = None,
    effect: float | None = None,
) -> Finding:
    """Compares two policies over all of their seats, paired by block where they share blocks.

    Anything that a registered test would refuse is reported as a failed check, and the figures are
    still given. Each group of episodes in which both played is compared separately. If there is no
    such group, all episodes are pooled, and the verdict is `rerun`.
    """
    warehouse, metric = selection.warehouse, catalog[metric_name]
    if role and metric.role not in (None, role):
        raise InputError(f"{metric.name} is measured only as {metric.role}.")
    with warehouse.open() as tables:
        labels = _one_version(tables, candidate), _one_version(tables, baseline)
        everything = appearances(tables, labels)
    names, by_group = selection.group_names(), defaultdict(list)
    for appearance in everything:
        by_group[names[appearance.episode_id]].append(appearance)
    shared = {name: each for name, each in by_group.items() if _has_both(each, *labels)}
    findings = []
    largest_first: list[str | None] = [*sorted(shared, key=lambda name: -len(shared[name]))]
    for name in largest_first or [None]:
        each = shared[name] if name else everything
        with warehouse.open([appearance.episode_id for appearance in each]) as tables:
            found = _finding(warehouse, tables, catalog, each, labels, metric, role, effect)
        findings.append(replace(found, group=name))
    first, checks = findings[0], [Check("scope", None, text) for text in selection.warnings]
    if len(by_group) > 1:
        checks.append(_one_group(by_group, shared))
        if not shared:
            first = replace(first, decision=_refused(first.decision, checks[-1]))
    return replace(first, checks=(*first.checks, *checks), other_groups=tuple(findings[1:]))


def _has_both(appearances: Sequence[Appearance], candidate: str, baseline: str) -> bool:
    counting = [a for a in appearances if a.counts]
    if candidate == baseline:
        return any(a.arm == "salted" for a in counting)
    return {candidate, baseline} <= {a.policy for a in counting}


def _one_group(by_group: Mapping[str, Sequence[Appearance]], shared: Collection[str]) -> Check:
    if not shared:
        groups = "; ".join(list(by_group)[:4])
        detail = f"They never played under the same conditions. Their groups are: {groups}."
        return Check("one_group", False, detail)
    apart = {a.episode_id for name, each in by_group.items() if name not in shared for a in each}
    detail = (
        f"Both played in {len(shared)} of their {len(by_group)} groups, each compared separately."
    )
    if apart:
        detail += f" The {len(apart):,} episodes in other groups are left out."
    return Check("one_group", True, f"{detail} --pool joins them.")


def _finding(
    warehouse: Warehouse,
    tables: Tables,
    catalog: Catalog,
    everything: Sequence[Appearance],
    labels: tuple[str, str],
    metric: Metric,
    role: str | None,
    effect: float | None,
) -> Finding:
    (ours, theirs), earlier = _arms(everything, *labels)
    fresh = fresh_blocks([*one, *other] for one, other in zip(ours, theirs, strict=True))
    arms: tuple[Blocks, Blocks] = [ours[n] for n in fresh], [theirs[n] for n in fresh]
    values = metric.values(tables)
    measure = _measure(metric, role or metric.role, arms, values)
    span = measure.limits[1] - measure.limits[0]
    rule = Rule(effect or WIN_RATE_DELTA * span, look_every=max(len(arms[0]), 1))

    conditions = [*validity.same_conditions(*arms), *_one_lobby(arms, measure)]
    counts = _counts_agree(flatten(*arms))
    evidence = Evidence(
        _with_voids(measure, arms, values)
        if metric.all_episodes
        else measure.comparison(*arms, values),
        guardrails=_field_guardrails(tables, catalog, arms),
        voids=validity.void_comparison(*arms),
        field_failures=validity.field_failures(*arms),
        roles=validity.role_counts(*arms, _expected_shares(flatten(*arms))),
        counts_agree=bool(counts.passed),
    )
    decision = in_natural_units(
        decide(rule, evidence), measure.sign, [1] * len(evidence.guardrails)
    )
    if refused := next((check for check in conditions if check.passed is False), None):
        decision = _refused(decision, refused)

    roles = (
        [measure.strata[0].role]
        if measure.strata[0].role
        else [*validity.natural_shares(everything)]
    )
    shifts = behaviour_shifts(warehouse, catalog.readable(), arms, roles or [None])
    variance = block_variance(evidence.primary)
    expected = (
        expected_episodes(variance, rule.delta, episodes_per_block=1).at_delta if variance else None
    )
    history = performance_of(earlier, measure, values) if earlier else None
    coverage = validity.coverage(measure, flatten(*arms), values)
    checks = (
        *sanity_checks(decision, arms, measure, values, shifts, history, expected, metric.unit),
        counts,
        *distinct_games(len(fresh), len(ours), len(fresh) >= rule.min_blocks),
        *conditions,
        *validity.balance_checks(rule, evidence),
        validity.coverage_check(coverage),
    )
    return Finding(
        baseline=labels[1],
        candidate=labels[0],
        metric=metric.name,
        unit=metric.unit,
        role=measure.strata[0].role,
        claim="exploratory",
        effect=rule.delta,
        higher_is_better=metric.higher_is_better,
        decision=decision,
        checks=checks,
        coverage=coverage,
        clipping=clipping_of(measure, arms, values),
        shifts=tuple(shifts),
    )


def _arms(
    everything: Sequence[Appearance], candidate: str, baseline: str
) -> tuple[tuple[Blocks, Blocks], list[Appearance]]:
    """The two arms' paired episodes, and the baseline's other episodes, which are its history.

    Where the two were launched together, a block that only one of them played is from another
    experiment, with another mix of roles, and is left out.
    """
    clusters: defaultdict[str, tuple[list[Appearance], list[Appearance]]] = defaultdict(
        lambda: ([], [])
    )
    for appearance in everything:
        # A policy run against itself is told apart by its salted second arm.
        is_baseline = appearance.policy == baseline and not (
            candidate == baseline and appearance.arm == "salted"
        )
        clusters[appearance.pairing][is_baseline].append(appearance)
    pairs = list(clusters.values())
    if not any(ours for ours, _ in pairs):
        raise InputError(f"Give two policies, or run `filmroom eval run` with {baseline} twice.")

    def has_block(pair: tuple[list[Appearance], list[Appearance]]) -> bool:
        return (pair[0] or pair[1])[0].block is not None

    matched = any(all(pair) and has_block(pair) for pair in pairs)
    kept = [all(pair) or not (matched and has_block(pair)) for pair in pairs]
    earlier = [a for pair, keep in zip(pairs, kept, strict=True) if not keep for a in pair[1]]
    ours, theirs = zip(*(pair for pair, keep in zip(pairs, kept, strict=True) if keep), strict=True)
    return (ours, theirs), earlier


def _measure(
    metric: Metric, role: str | None, arms: tuple[Blocks, Blocks], values: SeatValues
) -> Measure:
    """The metric to compare. An open end of its range is the extreme seen, so none is clipped."""
    measure = Measure(metric.name, (Stratum(None, role),), (0, 1), metric.higher_is_better)
    seen = measure.raw_values(flatten(*arms), values) or [0.0]
    low = min(seen) if metric.limits[0] is None else metric.limits[0]
    high = max(seen) if metric.limits[1] is None else metric.limits[1]
    return replace(measure, limits=(low, high if high > low else low + 1))


def _with_voids(measure: Measure, arms: tuple[Blocks, Blocks], values: SeatValues) -> Comparison:
    """The comparison for a metric of failures, which also counts games that failed to start."""

    def arm(blocks: Blocks) -> Arm:
        pairs = [
            [
                values.get((a.episode_id, s.slot), (0, 0))
                for a in block
                if a.treatment
                for s in a.own
                if measure.strata[0].holds(a, s)
            ]
            for block in blocks
        ]
        totals = np.array([[sum(y for y, _ in block), sum(m for _, m in block)] for block in pairs])
        return Arm(measure.sign * totals[:, 0], totals[:, 1])

    low, high = sorted(measure.sign * limit for limit in measure.limits)
    return Comparison(*map(arm, arms), limits=(low, high))


def _field_guardrails(
    tables: Tables, catalog: Catalog, arms: tuple[Blocks, Blocks]
) -> list[Guardrail]:
    """A gain against one field must not hide a loss against another."""
    fields = sorted({appearance.field for appearance in scored(*arms) if appearance.field})
    if len(fields) < 2:
        return []
    wins = catalog["win_rate"].values(tables)
    measures = {field: Measure("win_rate", (Stratum(field, None),), (0, 1)) for field in fields}
    return [
        Guardrail(f"win_rate against {f}", WIN_RATE_MARGIN, m.comparison(*arms, wins))
        for f, m in measures.items()
    ]


def _expected_shares(everything: Sequence[Appearance]) -> dict[str | None, float]:
    """Each role's expected share of seats. Empty if both arms only ever had one role."""
    held = {seat.role for appearance in everything for seat in appearance.own if seat.role}
    shares = validity.natural_shares(everything) if len(held) > 1 else {}
    return dict(shares.items())


def _one_lobby(arms: tuple[Blocks, Blocks], measure: Measure) -> list[Check]:
    ours, theirs = ({a.episode_id for a in scored(arm)} for arm in arms)
    if not (shared := len(ours & theirs)) or measure.strata[0].role is None:
        return []
    detail = (
        f"Both played in {shared} of the same games. There, a gain in one role also changes the "
        "other policy's results, so a single role cannot be compared."
    )
    return [Check("separate_lobbies", False, detail)]


def _counts_agree(everything: Sequence[Appearance]) -> Check:
    episodes = {a.episode_id: a for a in everything}.values()
    unfinished = sum(a.invalid_reason == "unfinished" for a in episodes)
    missing = sum(a.treatment is None for a in episodes) - unfinished
    void = sum(a.treatment is Treatment.VOID for a in episodes)
    finished = len(episodes) - unfinished
    detail = (
        f"{len(episodes)} episodes known, {finished} finished, {finished - missing} downloaded, "
        f"{finished - missing - void} analysed and {void} void."
    )
    return Check("counts_agree", not unfinished and not missing, detail)


def _refused(decision: Decision, check: Check) -> Decision:
    if decision.rerun is Rerun.BAD_DATA:
        return decision
    reason = f"A registered test would refuse these episodes. {check.detail}"
    return replace(
        decision,
        verdict=Verdict.RERUN,
        cause=Cause.CONFIGS_DIFFER,
        rerun=Rerun.BAD_DATA,
        reason=reason,
    )
