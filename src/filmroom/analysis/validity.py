"""Checks that two arms can be compared at all."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from filmroom.analysis.appearances import Appearance
from filmroom.analysis.coverage import Coverage, CoveredSeat, coverage_of
from filmroom.analysis.measures import Blocks, Measure
from filmroom.analysis.metrics import SeatValues
from filmroom.analysis.scope import versions_by_id
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence, RoleCounts, Rule
from filmroom.stats.launches import Treatment
from filmroom.stats.verdicts import Cause

_IMPLAUSIBLE_P = 0.001


@dataclass(frozen=True)
class Check:
    """A named check. `passed` is None where there was nothing to check it against."""

    name: str
    passed: bool | None
    detail: str


def flatten(*arms: Blocks) -> list[Appearance]:
    """Returns the appearances of all blocks as one list."""
    return [appearance for arm in arms for block in arm for appearance in block]


def scored(*arms: Blocks) -> list[Appearance]:
    """Returns the appearances that a verdict reads."""
    return [a for a in flatten(*arms) if a.counts]


def same_conditions(candidate: Blocks, baseline: Blocks) -> list[Check]:
    """Checks that both arms had the same game version, config, scoring and opponents."""
    everything = scored(candidate, baseline)
    version_of = versions_by_id((a.game_version, a.coworld_id) for a in everything)

    def uniform(name: str, what: str, value: Callable[[Appearance], str | None]) -> Check:
        seen = sorted(set(filter(None, map(value, everything))))
        if len(seen) > 1:
            return Check(
                name, False, f"The episodes mix {len(seen)} {what}: {', '.join(seen[:4])}."
            )
        return Check(name, True if seen else None, seen[0] if seen else "Not recorded.")

    return [
        uniform(
            "same_version",
            "versions of the game",
            lambda a: version_of.get(a.game_version, a.game_version),
        ),
        uniform("same_config", "game configs", lambda a: a.config_digest),
        uniform("same_scoring", "scoring regimes", lambda a: a.scoring),
        _same_rosters(candidate, baseline),
    ]


def _same_rosters(candidate: Blocks, baseline: Blocks) -> Check:
    from scipy.stats import chi2_contingency

    subjects = {appearance.policy for appearance in flatten(candidate, baseline)}

    def roster(appearance: Appearance) -> tuple[str, ...]:
        rivals = (s for s in appearance.others if s.subject is False or s.policy not in subjects)
        return tuple(sorted(str(seat.policy) for seat in rivals))

    for ours, theirs in zip(candidate, baseline, strict=True):
        if ours and theirs and {*map(roster, ours)} != {*map(roster, theirs)}:
            return Check(
                "same_rosters", False, "In one block, the two arms met different opponents."
            )
    met = [Counter(p for a in scored(arm) for p in roster(a)) for arm in (candidate, baseline)]
    if not all(met):
        return Check("same_rosters", None, "No opponents are recorded.")
    policies = sorted(met[0] | met[1])
    table = np.array([[arm[policy] for policy in policies] for arm in met], dtype=float)
    test = chi2_contingency(table, correction=False)
    if test.pvalue < _IMPLAUSIBLE_P:
        excess = ((table - test.expected_freq) ** 2 / test.expected_freq).sum(axis=0)
        policy = policies[excess.argmax()]
        shares = (f"{arm[policy] / arm.total():.0%}" for arm in met)
        detail = "{} held {} of the candidate's opposing seats and {} of the baseline's."
        return Check("same_rosters", False, detail.format(policy, *shares))
    return Check("same_rosters", True, f"Both arms met the same mix of {len(policies)} opponents.")


def void_comparison(candidate: Blocks, baseline: Blocks) -> Comparison:
    """Compares how often each arm's games failed to start."""

    def arm(blocks: Blocks) -> Arm:
        voids = [sum(a.treatment is Treatment.VOID for a in block) for block in blocks]
        return Arm(voids, [sum(a.treatment is not None for a in block) for block in blocks])

    return Comparison(arm(candidate), arm(baseline))


def field_failures(candidate: Blocks, baseline: Blocks) -> Comparison:
    """Compares how often each arm's opponents failed, in the episodes that count."""
    subjects = {appearance.policy for appearance in flatten(candidate, baseline)}

    def arm(blocks: Blocks) -> Arm:
        others = ([seat for a in scored([block]) for seat in a.others] for block in blocks)
        failed = [
            [bool(s.failure) for s in seats if s.subject is False or s.policy not in subjects]
            for seats in others
        ]
        return Arm([*map(sum, failed)], [*map(len, failed)])

    return Comparison(arm(candidate), arm(baseline))


def role_counts(
    candidate: Blocks, baseline: Blocks, shares: Mapping[str | None, float]
) -> list[RoleCounts]:
    """Counts how often each arm drew each role at random, beside the expected share."""

    def draws(appearance: Appearance) -> list[str]:
        roles = [seat.role for seat in appearance.own if seat.role]
        # A policy that holds a whole team, in a game of equal teams, has drawn once.
        sizes = Counter(seat.role for seat in (*appearance.own, *appearance.others))
        is_team = len({*roles}) == 1 and {*sizes.values()} == {len(roles)}
        return roles[:1] if is_team else roles

    def arm(blocks: Blocks, role: str) -> Arm:
        dealt = [
            [role for a in scored([b]) if not a.planned_role for role in draws(a)] for b in blocks
        ]
        return Arm([roles.count(role) for roles in dealt], [len(roles) for roles in dealt])

    return [
        RoleCounts(role, share, arm(candidate, role), arm(baseline, role))
        for role, share in sorted(shares.items(), key=lambda entry: entry[1])
        if role
    ]


def natural_shares(appearances: Sequence[Appearance]) -> dict[str, float]:
    """Returns the share of all seats that each role had in these games."""
    roles = Counter(
        s.role for a in appearances if not a.invalid_reason for s in (*a.own, *a.others) if s.role
    )
    return {role: count / roles.total() for role, count in sorted(roles.items())}


def coverage(measure: Measure, appearances: Sequence[Appearance], values: SeatValues) -> Coverage:
    """Returns how many of the seats that count the metric has data for."""
    kept = (a for a in appearances if a.treatment is Treatment.KEEP)
    return coverage_of(
        CoveredSeat(a.cluster, seat.role, bool(seat.win), (a.episode_id, seat.slot) in values)
        for a, seat, _ in measure.seats(kept)
    )


def coverage_check(found: Coverage) -> Check:
    passed = found.warning is None and (found.covered > 0 or not found.seats)
    return Check(
        "coverage", passed, f"The metric has data for {found}. {found.warning or ''}".strip()
    )


def balance_checks(rule: Rule, evidence: Evidence, blocks: int | None = None) -> list[Check]:
    """Runs each of the decision table's checks on the data alone, so that all are shown."""

    def alone(name: str, cause: Cause, fine: str, **part: Any) -> Check:
        # The minimum is out of reach, so nothing but this row can decide.
        never_ending = replace(rule, min_blocks=evidence.primary.blocks + 1)
        decision = decide(never_ending, Evidence(evidence.primary, **part), blocks=blocks)
        return Check(
            name, decision.cause is not cause, decision.reason if decision.cause is cause else fine
        )

    dealt = any(counts.candidate.m.any() or counts.baseline.m.any() for counts in evidence.roles)
    roles = "Both arms drew each role as often as expected." if dealt else "Roles were assigned."
    arms = (field.candidate, field.baseline) if (field := evidence.field_failures) else ()
    failed, seats = (sum(getattr(arm, part)[:blocks].sum() for arm in arms) for part in "ym")
    return [
        alone(
            "field_failures",
            Cause.FIELD_FAILED,
            f"Opponents failed in {failed:,.0f} of {seats:,.0f} seats.",
            field_failures=field,
        ),
        alone(
            "void_rates",
            Cause.VOIDS_DIFFER,
            "Games that failed to start were equally common in both arms.",
            voids=evidence.voids,
        ),
        alone("role_balance", Cause.ROLES_IMPLAUSIBLE, roles, roles=evidence.roles),
    ]
