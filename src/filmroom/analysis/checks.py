"""Sanity checks that are shown beside a verdict. None of them changes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from filmroom._util import units
from filmroom.analysis.appearances import Appearance
from filmroom.analysis.in_memory import open_in_memory
from filmroom.analysis.measures import Blocks, Measure, Stratum
from filmroom.analysis.metrics import Metric, SeatValues
from filmroom.analysis.validity import Check, flatten, scored
from filmroom.errors import InputError
from filmroom.stats.bound import FALSE_DISCOVERY_RATE
from filmroom.stats.clustered import ClusteredEstimate, clustered_difference, clustered_mean
from filmroom.stats.discoveries import benjamini_hochberg
from filmroom.stats.launches import Treatment
from filmroom.stats.verdicts import Cause, Decision, Verdict
from filmroom.warehouse.store import Tables, Warehouse

_SHIFT_BLOCKS = 1000
_UNUSUAL_P = 0.01
_UNUSUAL_Z = 3.0
_TOO_FEW = (
    Cause.BELOW_MINIMUM,
    Cause.UNDECIDED,
    Cause.BUDGET_SPENT,
    Cause.GUARDRAIL_OPEN,
    Cause.COUNTS_DISAGREE,
)


@dataclass(frozen=True)
class PastPerformance:
    """A policy's value of a metric over some episodes, and how often it failed in them."""

    episodes: int
    failures: int
    value: float | None = None
    se: float | None = None


class Shift(NamedTuple):
    """A behaviour that differs between two arms."""

    metric: str
    role: str | None
    baseline: float
    candidate: float
    q_value: float
    unit: str = ""


def performance_of(
    appearances: Sequence[Appearance], measure: Measure, values: SeatValues
) -> PastPerformance:
    """Returns a policy's performance in these episodes, weighted over the measure's strata."""
    ended = [a for a in appearances if a.treatment is not None]
    rows = [
        (*values[a.episode_id, seat.slot], a.cluster, str(place))
        for a, seat, place in measure.seats(a for a in ended if a.treatment is Treatment.KEEP)
        if (a.episode_id, seat.slot) in values
    ]
    mean = None
    if rows:
        totals, counts, clusters, strata = zip(*rows, strict=True)
        weights = {str(place): stratum.weight for place, stratum in enumerate(measure.strata)}
        mean = clustered_mean(totals, clusters, denominators=counts, strata=strata, weights=weights)
    failures = sum(a.own_failure for a in ended)
    return PastPerformance(
        len(ended), failures, mean.estimate if mean else None, mean.se if mean else None
    )


def enough_episodes(decision: Decision, blocks_expected: int | None) -> Check:
    """Checks that the test ended by its rule, and not for lack of episodes."""
    if decision.cause not in _TOO_FEW:
        return Check("enough_episodes", True, f"The test ended after {decision.blocks} blocks.")
    needed = f" A test like this takes about {blocks_expected} blocks." if blocks_expected else ""
    return Check(
        "enough_episodes",
        False,
        f"The result is still open after {units.counted(decision.blocks, 'block')}.{needed}",
    )


def failure_rate(
    candidate: PastPerformance, baseline: PastPerformance, history: PastPerformance | None
) -> Check:
    """Checks that the candidate fails no more often than the baseline does and did."""
    from scipy.stats import binomtest

    episodes = baseline.episodes + (history.episodes if history else 0)
    failures = baseline.failures + (history.failures if history else 0)
    if not candidate.episodes or not episodes:
        return Check("failure_rate", None, "No episode has ended.")
    # If the rates are equal, each failure falls to the candidate in proportion to its episodes.
    share = candidate.episodes / (candidate.episodes + episodes)
    total = candidate.failures + failures
    chance = binomtest(candidate.failures, total, share, "greater").pvalue if total else 1
    detail = (
        f"The candidate failed in {candidate.failures} of {candidate.episodes} episodes, and the "
        f"baseline in {failures} of {episodes} episodes, counting its earlier ones."
    )
    return Check("failure_rate", bool(chance >= _UNUSUAL_P), detail)


def baseline_record(now: PastPerformance, history: PastPerformance | None, unit: str = "") -> Check:
    """Checks that the baseline did as well as before, under the same conditions."""
    if history is None or history.value is None or now.value is None or not (now.se or history.se):
        return Check(
            "baseline_record", None, "The baseline has no earlier games under these conditions."
        )
    spread = ((now.se or 0) ** 2 + (history.se or 0) ** 2) ** 0.5
    here, before = units.amount(now.value, unit), units.level(history.value, unit)
    detail = f"The baseline scored {here} here, and {before} in its earlier games."
    return Check("baseline_record", abs(now.value - history.value) <= _UNUSUAL_Z * spread, detail)


def outcomes_add_up(appearances: Sequence[Appearance]) -> Check:
    """Checks that each game has at most one winning side, and results that match its replay."""
    episodes = {a.episode_id: a for a in appearances}.values()
    odd = [a.episode_id for a in episodes if _is_inconsistent(a)]
    if odd:
        return Check(
            "outcomes_add_up",
            False,
            f"The results of {units.counted(len(odd), 'episode')} are inconsistent: see {odd[0]}.",
        )
    valid = [a for a in episodes if a.invalid_reason is None]
    decided = sum(any(seat.win for seat in (*a.own, *a.others)) for a in valid)
    detail = (
        f"Of {len(episodes)} episodes, {decided} had a winner, {len(valid) - decided} were draws "
        f"and {len(episodes) - len(valid)} had no result."
    )
    if valid and not decided:
        return Check("outcomes_add_up", False, f"Nobody won any game. {detail}")
    return Check("outcomes_add_up", True, detail)


def _is_inconsistent(appearance: Appearance) -> bool:
    outcomes = {
        (s.role, s.win)
        for s in (*appearance.own, *appearance.others)
        if s.role and s.win is not None
    }
    split_team = len(outcomes) > len({role for role, _ in outcomes})
    contradictory = appearance.invalid_reason == "inconsistent_results"
    return split_team or contradictory or appearance.results_disputed


def behaviour_shifts(
    warehouse: Warehouse,
    metrics: Iterable[Metric],
    arms: tuple[Blocks, Blocks],
    roles: Sequence[str | None],
) -> list[Shift]:
    """Returns the behaviour metrics that differ between the arms, the clearest first.

    The false discovery rate is controlled over all metrics. Only each arm's latest blocks are read,
    which bounds time and memory.
    """
    candidate, baseline = ([block for block in arm if block][-_SHIFT_BLOCKS:] for arm in arms)
    with open_in_memory(warehouse, [a.episode_id for a in flatten(candidate, baseline)]) as tables:
        return _shifts(tables, metrics, candidate, baseline, roles)


def _shifts(
    tables: Tables,
    metrics: Iterable[Metric],
    candidate: Blocks,
    baseline: Blocks,
    roles: Sequence[str | None],
) -> list[Shift]:
    tried: list[tuple[Metric, str | None, ClusteredEstimate]] = []
    available = _available_evidence(tables)
    seats = {role: _seats_in_role(candidate, baseline, role) for role in roles}
    for metric in metrics:
        fitting = [role for role in roles if metric.role in (None, role)]
        if metric.outcome or not fitting or not available.issuperset(metric.needs):
            continue
        try:
            values = metric.values(tables)
        except InputError:
            continue  # a user's unfinished metric must not hold up a verdict that does not use it
        for role in fitting:
            if rows := [(*values[seat], *rest) for seat, *rest in seats[role] if seat in values]:
                totals, counts, clusters, first = zip(*rows, strict=True)
                if gap := clustered_difference(totals, clusters, first, denominators=counts):
                    tried.append((metric, role, gap))
    q_values = benjamini_hochberg([gap.p_value for _, _, gap in tried])
    shifts = (
        Shift(metric.name, role, gap.means[1], gap.means[0], q, metric.unit)
        for (metric, role, gap), q in zip(tried, q_values, strict=True)
    )
    return sorted((s for s in shifts if s.q_value <= FALSE_DISCOVERY_RATE), key=lambda s: s.q_value)


def _seats_in_role(
    candidate: Blocks, baseline: Blocks, role: str | None
) -> list[tuple[tuple[str, int], str, bool]]:
    """The episode and slot of each seat with a result, its cluster, and if it is a candidate's."""
    stratum = Stratum(None, role)
    return [
        ((a.episode_id, seat.slot), a.cluster, arm is candidate)
        for arm in (candidate, baseline)
        for a in flatten(arm)
        if a.treatment is Treatment.KEEP
        for seat in a.own
        if stratum.holds(a, seat)
    ]


def _available_evidence(tables: Tables) -> set[str]:
    """The kinds of evidence that any episode has. A metric that needs another is skipped."""
    [present] = tables.rows(
        """
        SELECT true AS results,
            EXISTS (FROM episodes WHERE replay_status IN ('verified', 'reported')) AS replay,
            EXISTS (FROM traces) AS trace_counts,
            EXISTS (FROM traces WHERE source != 'summary') AS trace
        """
    )
    return {kind for kind, found in present.items() if found}


def behaviour_explains(decision: Decision, shifts: Sequence[Shift]) -> Check:
    """Checks that a change in the result comes with a change in some measured behaviour."""
    changes = "; ".join(
        f"{s.metric}{f' as {s.role}' if s.role else ''} from "
        f"{units.level(s.baseline, s.unit)} to {units.amount(s.candidate, s.unit)}"
        for s in shifts[:3]
    )
    changed = f"Behaviour changed: {changes}." if changes else ""
    if decision.verdict not in (Verdict.SIGNAL, Verdict.REGRESSION):
        is_open = decision.cause in _TOO_FEW
        state = "There is no verdict yet" if is_open else "The result did not change"
        detail = f"{state}, so this check does not apply."
        return Check("behaviour_explains", None, f"{detail} {changed}".strip())
    detail = changed or "The result changed, but no measured behaviour did."
    return Check("behaviour_explains", bool(shifts), detail)


def sanity_checks(
    decision: Decision,
    arms: tuple[Blocks, Blocks],
    measure: Measure,
    values: SeatValues,
    shifts: Sequence[Shift],
    history: PastPerformance | None,
    blocks_expected: int | None,
    unit: str,
) -> list[Check]:
    """Runs the five checks. `arms` has the candidate first, and `history` is the baseline's."""
    candidate, baseline = (performance_of(flatten(arm), measure, values) for arm in arms)
    return [
        enough_episodes(decision, blocks_expected),
        failure_rate(candidate, baseline, history),
        baseline_record(baseline, history, unit),
        outcomes_add_up(
            scored(*arms) + [a for a in flatten(*arms) if a.treatment is Treatment.VOID]
        ),
        behaviour_explains(decision, shifts),
    ]
