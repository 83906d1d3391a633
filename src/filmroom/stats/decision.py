"""The decision table, which turns a test's rule and evidence into a verdict."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from filmroom.stats._inputs import Flags
from filmroom.stats._looks import (
    FieldLooks,
    GuardrailLooks,
    PrimaryLooks,
    RoleLooks,
    TriggerLooks,
    VoidLooks,
    any_block,
    present,
)
from filmroom.stats.bound import forecast, information_limit
from filmroom.stats.evidence import Evidence, Rule
from filmroom.stats.verdicts import (
    Cause,
    Decision,
    GuardrailResult,
    GuardrailState,
    Rerun,
    Verdict,
)

_CHOOSE_AGAIN = "Name a trigger that comes before the change can act, or none, and register again."


class _Row(NamedTuple):
    matches: Flags
    cause: Cause
    verdict: Verdict
    rerun: Rerun | None = None


def decide(rule: Rule, evidence: Evidence, *, blocks: int | None = None) -> Decision:
    """Reads the evidence look by look, and returns the first verdict other than "continue".

    There is a look after every `rule.look_every` blocks and after the last. Later blocks cannot
    change a verdict reached at a regular look. The last look has no fixed place, so a verdict is
    reproduced from a longer record by passing its `blocks`.

    If the candidate is no better, the chance of a signal is at most `rule.alpha`, however often
    this is called and however long the test is extended. That holds asymptotically, for
    independent blocks in launch order, of which none was dropped for its outcome.

    Args:
        rule: The test's settings, fixed before it began.
        evidence: The blocks in launch order, up to the first that has not finished.
        blocks: Read no more than this many. By default all.

    Returns:
        The first deciding look, or else the last look with "continue". Below the minimum, or
        while counts disagree, the verdict is "continue" even if the budget is spent.
    """
    table = _Table(rule, evidence, blocks)
    rows = table.rows()
    first_match = np.array([row.matches for row in rows]).argmax(axis=0)
    decides = np.array([row.verdict is not Verdict.CONTINUE for row in rows])[first_match]
    look = int(decides.argmax()) if decides.any() else len(decides) - 1
    return table.decision(rows[first_match[look]], look)


class _Table:
    """The table's conditions at every look."""

    def __init__(self, rule: Rule, evidence: Evidence, blocks: int | None) -> None:
        self._rule = rule
        self._evidence = evidence
        rates = evidence.trigger_rates
        self._triggers = [] if rates is None else [TriggerLooks(rule, rates, blocks)]
        doubt = self._triggers[0].doubt if self._triggers else False
        self._primary = PrimaryLooks(rule, evidence.primary, blocks, doubt)
        read = self._primary.read
        self._guardrails = [
            GuardrailLooks(rule, guardrail, len(evidence.guardrails), self._primary)
            for guardrail in evidence.guardrails
        ]
        self._voids = [] if evidence.voids is None else [VoidLooks(rule, evidence.voids, read)]
        failures = evidence.field_failures
        self._field = [] if failures is None else [FieldLooks(rule, failures, read)]
        self._roles = [RoleLooks(counts, read) for counts in evidence.roles]

    def rows(self) -> list[_Row]:
        """The rows in order of precedence."""
        rule, evidence, primary = self._rule, self._evidence, self._primary
        read, se = primary.read, primary.running.se
        never = np.zeros(len(read), dtype=np.bool_)

        def any_of(conditions: list[Flags]) -> Flags:
            return reduce(np.logical_or, conditions, never)

        configs_differ = any_block(evidence.configs_differ, read)
        voids_differ = any_of([voids.failed for voids in self._voids])
        field_failed = any_of([field.failed for field in self._field])
        roles_implausible = any_of([role.failed for role in self._roles])
        role_changed = any_block(evidence.other_role_changed, read)
        trigger_missed = any_block(evidence.trigger_missed, read)
        trigger_moved = any_of([trigger.failed for trigger in self._triggers])
        never_triggered = any_of([trigger.silent for trigger in self._triggers])
        counts_disagree = any_block(np.logical_not(evidence.counts_agree), read)
        silent = never if evidence.activations is None else ~any_block(evidence.activations, read)
        tripped = any_of([guardrail.tripped for guardrail in self._guardrails])
        uncleared = any_of([~guardrail.cleared for guardrail in self._guardrails])
        gained = primary.best_low > 0
        may_give_up = read >= rule.extended_to
        futile = (
            may_give_up & (se <= rule.delta) & (primary.ceiling < rule.delta) & primary.is_trusted
        )
        at_limit = may_give_up & ((rule.delta / se) ** 2 >= information_limit(rule.alpha))
        spent = (read == evidence.primary.blocks) & evidence.budget_spent
        return [
            _Row(configs_differ, Cause.CONFIGS_DIFFER, Verdict.RERUN, Rerun.BAD_DATA),
            _Row(voids_differ, Cause.VOIDS_DIFFER, Verdict.RERUN, Rerun.BAD_DATA),
            _Row(field_failed, Cause.FIELD_FAILED, Verdict.RERUN, Rerun.BAD_DATA),
            _Row(roles_implausible, Cause.ROLES_IMPLAUSIBLE, Verdict.RERUN, Rerun.BAD_DATA),
            _Row(role_changed, Cause.OTHER_ROLE_CHANGED, Verdict.RERUN, Rerun.BAD_DATA),
            _Row(trigger_missed, Cause.TRIGGER_MISSED, Verdict.RERUN, Rerun.BAD_DATA),
            _Row(trigger_moved, Cause.TRIGGER_RATES_DIFFER, Verdict.RERUN, Rerun.BAD_DATA),
            _Row(counts_disagree, Cause.COUNTS_DISAGREE, Verdict.CONTINUE),
            _Row(silent & primary.at_minimum, Cause.NEVER_ACTIVATED, Verdict.DID_NOT_FIRE),
            _Row(~primary.at_minimum, Cause.BELOW_MINIMUM, Verdict.CONTINUE),
            _Row((primary.high < 0) & primary.is_trusted, Cause.HARM, Verdict.REGRESSION),
            _Row(tripped, Cause.GUARDRAIL_TRIPPED, Verdict.REGRESSION),
            _Row(gained & ~uncleared, Cause.GAIN, Verdict.SIGNAL),
            _Row(~gained & futile & never_triggered, Cause.NEVER_TRIGGERED, Verdict.DID_NOT_FIRE),
            _Row(~gained & futile, Cause.FUTILE, Verdict.NO_SIGNAL),
            _Row(~gained & at_limit, Cause.LIMIT_REACHED, Verdict.NO_SIGNAL),
            _Row(at_limit, Cause.GUARDRAIL_OPEN, Verdict.RERUN, Rerun.EXTEND),
            _Row(spent, Cause.BUDGET_SPENT, Verdict.RERUN, Rerun.EXTEND),
            _Row(~never, Cause.UNDECIDED, Verdict.CONTINUE),
        ]

    def decision(self, row: _Row, look: int) -> Decision:
        """Reports the row that matched at one look."""
        primary, running = self._primary, self._primary.running
        guardrails = tuple(guardrail.result(look) for guardrail in self._guardrails)
        found = running.at(look)
        return Decision(
            verdict=row.verdict,
            cause=row.cause,
            rerun=row.rerun,
            reason=self._reason(row.cause, look, guardrails),
            blocks=int(primary.read[look]),
            alpha=self._rule.alpha,
            guardrails=guardrails,
            history=primary.history(look),
            estimate=present(running.value[look]),
            se=present(running.se[look]),
            low=present(primary.low[look]),
            high=present(primary.high[look]),
            best_low=present(primary.best_low[look]),
            forecast=None if found is None else forecast(found.value, found.se, self._rule.delta),
            candidate_rate=present(running.candidate_rate[look]),
            baseline_rate=present(running.baseline_rate[look]),
        )

    def _reason(self, cause: Cause, look: int, guardrails: tuple[GuardrailResult, ...]) -> str:
        rule, primary = self._rule, self._primary
        read = primary.read[look]

        def named(state: GuardrailState) -> str:
            return ", ".join(each.name for each in guardrails if each.state is state)

        match cause:
            case Cause.CONFIGS_DIFFER:
                return "The arms differ in configuration. Make them the same, and run again."
            case Cause.VOIDS_DIFFER:
                return f"{self._voids[0].describe(look)}. Find the cause, and run again."
            case Cause.FIELD_FAILED:
                return f"{self._field[0].describe(look)}. Fix or replace them, and run again."
            case Cause.ROLES_IMPLAUSIBLE:
                role = next(role for role in self._roles if role.failed[look])
                return f"{role.describe(look)}. Find the cause, and run again."
            case Cause.OTHER_ROLE_CHANGED:
                return (
                    "The change also altered a game in a role that it was declared not to touch. "
                    "Confine it to its role, or leave out change.role, and register it again."
                )
            case Cause.TRIGGER_MISSED:
                return f"Two matched games parted before any trigger. {_CHOOSE_AGAIN}"
            case Cause.TRIGGER_RATES_DIFFER:
                return f"{self._triggers[0].describe(look)}. {_CHOOSE_AGAIN}"
            case Cause.NEVER_TRIGGERED:
                return f"Neither arm logged the trigger in {read} blocks. Check its name."
            case Cause.COUNTS_DISAGREE:
                return "Some requested episodes have not finished, or have not been analysed."
            case Cause.NEVER_ACTIVATED:
                return f"The candidate never logged its activation event in {read} blocks."
            case Cause.BELOW_MINIMUM if read < rule.min_blocks:
                return f"A verdict needs at least {rule.min_blocks} blocks, and has {read}."
            case Cause.BELOW_MINIMUM:
                return "Both arms must first play every role, against every field of opponents."
            case Cause.HARM:
                return f"The candidate is worse by at least {-primary.high[look]:.3g}."
            case Cause.GUARDRAIL_TRIPPED:
                return f"A guardrail tripped: {named(GuardrailState.TRIPPED)}."
            case Cause.GAIN:
                guarded = ", and every guardrail cleared" if guardrails else ""
                return f"The candidate is better by at least {primary.best_low[look]:.3g}{guarded}."
            case Cause.FUTILE:
                return (
                    f"No clear change. Stopped early, as a gain of {rule.delta:g} in the metric "
                    "had become unlikely."
                )
            case Cause.LIMIT_REACHED:
                return (
                    f"No clear change after {read} blocks, the limit for finding a gain of "
                    f"{rule.delta:g} in the metric."
                )
            case _ if primary.best_low[look] > 0:
                unsettled = named(GuardrailState.OPEN)
                state = f"The candidate is better, but a loss is not yet ruled out in: {unsettled}"
            case _:
                state = f"No clear change yet, after {read} blocks"
        ending = {
            Cause.GUARDRAIL_OPEN: ". Extend the test with more episodes.",
            Cause.BUDGET_SPENT: ". The budget is spent, so extend the test to go on.",
        }
        return state + ending.get(cause, ".")
