"""Running a registered test: blocks are launched until there is a verdict. It can be resumed."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import product

from filmroom.analysis import validity
from filmroom.analysis.checks import behaviour_shifts, sanity_checks
from filmroom.analysis.findings import Finding, clipping_of
from filmroom.analysis.measures import in_natural_units
from filmroom.analysis.validity import Check, flatten
from filmroom.errors import InputError
from filmroom.loop.context import LoopContext
from filmroom.loop.design import PlannedArm
from filmroom.loop.experiment.cells import shares_now
from filmroom.loop.experiment.launched import LaunchedEpisodes
from filmroom.loop.experiment.smoke import run_smoke
from filmroom.loop.progress import InterimResult, Listener
from filmroom.loop.record.entries import BASELINE, Amendment, Launch, Outcome, Registration, Smoke
from filmroom.loop.record.folder import RegisteredTest
from filmroom.loop.record.inputs import dump_inputs, load_inputs
from filmroom.stats.decision import decide
from filmroom.stats.evidence import Evidence, Rule
from filmroom.stats.variants import VariantResults, decide_variants
from filmroom.stats.verdicts import Cause, Decision, Rerun, Verdict

WAVE_BLOCKS = 40
_WAVE_BLOCKS_WITH_PROCESSES = 10  # a look costs less than one of their games
UNLIMITED = 10**9


def run_test(
    context: LoopContext,
    test: RegisteredTest,
    listener: Listener,
    most_episodes: Callable[[], int] = lambda: UNLIMITED,
) -> Outcome:
    """Plays until there is a verdict or the budget is spent. The caller holds the record's lock.

    Args:
        context: The lab.
        test: The test.
        listener: Is told of the progress after each wave of episodes.
        most_episodes: Gives a cap on the test's episodes, past ones included, before each wave.
    """
    test.require_intact()
    if successor := test.latest("successor", None):
        raise InputError(f"Test {test.registration.number} was replaced by test {successor}.")
    own_budget = test.latest("budget", test.registration.budget)
    settled = test.outcome
    amended = settled and test.inputs["rule"]["extended_to"] < test.latest("extended_to", 0)
    if settled and not settled.wants_more and not amended:
        return settled
    on_smoke = 0
    if test.registration.hypothesis.data.wants_smoke:
        smoke = run_smoke(context, test, listener, min(own_budget, most_episodes()))
        on_smoke = smoke.episodes if smoke else UNLIMITED
    trial = Trial(context, test, listener)
    for number, launch in enumerate(test.launches):
        trial.play(number, launch)
    while wave := trial.next_launch(budget := min(own_budget, most_episodes()) - on_smoke):
        test.add_launch(wave)
        trial.play(len(test.launches) - 1, wave)
    outcome = trial.settle(budget)
    listener(outcome)
    return outcome


def wave_blocks(so_far: int, fewest: int = WAVE_BLOCKS) -> int:
    """Each look reads all of the evidence, so waves grow with it to keep a long test linear."""
    return max(fewest, so_far // 20)


def extend(context: LoopContext, test: RegisteredTest, episodes: int) -> None:
    """Gives a test more episodes, during which it does not stop early for lack of a gain."""
    outcome = test.outcome
    if outcome and not outcome.wants_more and outcome.verdict is not Verdict.NO_SIGNAL:
        raise InputError(f"The verdict is {outcome.verdict}, and more episodes cannot change it.")
    if outcome and not test.inputs["episodes"].keys() <= context.warehouse.entries().keys():
        raise InputError("The test's episodes are no longer in this lab. Register it again.")
    budget = test.episodes + episodes
    blocks = max((launch.stop for launch in test.launches), default=0) + episodes // len(
        test.registration.arms
    )
    test.amend(
        Amendment(
            reason=f"Extended by {episodes} episodes.",
            changed=["data"],
            budget=budget,
            extended_to=blocks,
        )
    )


def recompute(test: RegisteredTest) -> dict[str, Decision]:
    """Returns each candidate's decision, computed again from the stored inputs alone."""
    rule, evidence = load_inputs(test.inputs)
    decisions = _decide(rule, evidence, test.smoke).decisions
    return {name: _natural(test.registration, decision) for name, decision in decisions.items()}


def _decide(rule: Rule, evidence: Mapping[str, Evidence], smoke: Smoke | None) -> VariantResults:
    """Decides among the candidates that passed the smoke run. The others are never played."""
    stopped = {each.candidate: each for each in smoke.results if each.verdict} if smoke else {}
    running = {label: each for label, each in evidence.items() if label not in stopped}
    results = decide_variants(rule, running) if running else VariantResults({}, None, ())
    decisions = dict(results.decisions)
    for label, result in stopped.items():
        never_ran = result.verdict is Verdict.DID_NOT_FIRE
        decisions[label] = replace(
            decide(rule, evidence[label]),
            verdict=Verdict.DID_NOT_FIRE if never_ran else Verdict.RERUN,
            cause=Cause.NEVER_ACTIVATED if never_ran else Cause.SMOKE_FAILED,
            rerun=None if never_ran else Rerun.BAD_DATA,
            reason=result.detail,
        )
    return replace(results, decisions=decisions)


def _natural(registration: Registration, decision: Decision) -> Decision:
    return in_natural_units(
        decision, registration.primary.sign, [w.measure.sign for w in registration.guardrails]
    )


class Trial:
    """One test's episodes so far, which decide its next launch and its verdict."""

    def __init__(self, context: LoopContext, test: RegisteredTest, listener: Listener) -> None:
        self._context, self._test, self._listener = context, test, listener
        self._registration, self._smoke = test.registration, test.smoke
        self._episodes = LaunchedEpisodes(self._registration, context.game)
        self._arms = {arm.policy or "": arm for arm in self._registration.candidates}
        is_slow = context.seats_processes(self._registration.design, self._registration.baseline)
        self._wave = _WAVE_BLOCKS_WITH_PROCESSES if is_slow else WAVE_BLOCKS

    def play(self, number: int, launch: Launch) -> None:
        registration, design = self._registration, self._registration.design
        arms = [arm for arm in registration.arms if arm.name in launch.arms]
        blocks, purpose = range(launch.start, launch.stop), f"test {registration.number}"
        every = design.plans(
            self._context.game, registration.seed, blocks, arms, purpose, self._test.shares
        )
        planned = dict(zip(product(blocks, (arm.name for arm in arms)), every, strict=True))
        plans = [planned[position] for position in launch.positions]
        title, key = (
            f"Test of {registration.name}",
            f"{purpose} of seed {registration.seed}, launch {number}",
        )
        played = self._context.batch_runner.play(plans, design, title, key, self._listener)
        with self._context.warehouse.open([*filter(None, played.episode_ids)]) as tables:
            self._episodes.add(launch, plans, played.episode_ids, tables)

    def next_launch(self, budget: int) -> Launch | None:
        episodes, left = self._episodes, budget - self._episodes.requested
        if left > 0 and (relaunch := episodes.voids_to_relaunch(left)):
            return relaunch
        _, _, results = self._decide(budget_spent=False)
        start = episodes.launched(BASELINE)
        if start:
            leading = _natural(self._registration, results.decisions[self._order(results)[0]])
            self._listener(
                InterimResult(leading, episodes.metrics[self._registration.primary.metric].unit)
            )
        live = [self._arms[label].name for label in results.live]
        arms = [
            a.name
            for a in self._registration.arms
            if a.name in live or a not in self._registration.candidates
        ]
        blocks = min(wave_blocks(start, self._wave), left // len(arms))
        # Blocks after a missing episode cannot be read, so launching more would be wasted.
        held_up = any(episodes.resolved(name) < start for name in live)
        if not live or blocks <= 0 or held_up or episodes.exhausted:
            return None
        shares = shares_now(self._registration, (results.decisions[each] for each in results.live))
        return Launch(start=start, stop=start + blocks, arms=arms, shares=shares)

    def _decide(self, budget_spent: bool) -> tuple[Rule, dict[str, Evidence], VariantResults]:
        rule = replace(self._registration.rule, extended_to=self._test.latest("extended_to", 0))
        evidence = {
            label: self._episodes.evidence(arm.name, budget_spent)
            for label, arm in self._arms.items()
        }
        results = _decide(rule, evidence, self._smoke)
        if any(decision.cause is Cause.GUARDRAIL_OPEN for decision in results.decisions.values()):
            # The verdict asks for more episodes, so the test goes on to spend its budget.
            rule = replace(rule, extended_to=UNLIMITED)
            results = _decide(rule, evidence, self._smoke)
        return rule, evidence, results

    def _order(self, results: VariantResults) -> list[str]:
        def rank(label: str) -> tuple[bool, bool, float]:
            decision = results.decisions[label]
            hopeful = decision.verdict is Verdict.CONTINUE or decision.rerun is Rerun.EXTEND
            return (
                label == results.winner,
                hopeful,
                -UNLIMITED if decision.estimate is None else decision.estimate,
            )

        return sorted(results.decisions, key=rank, reverse=True)

    def settle(self, budget: int) -> Outcome:
        spent = budget - self._episodes.requested < len(self._registration.arms)
        rule, evidence, results = self._decide(budget_spent=False)
        if results.live and (spent or self._episodes.exhausted):
            rule, evidence, results = self._decide(budget_spent=True)
        outcome = Outcome(
            number=self._registration.number,
            name=self._registration.name,
            registration=self._test.digest,
            findings=[
                self._finding(self._arms[label], rule, evidence, results)
                for label in self._order(results)
            ],
            winner=results.winner,
            episodes=self._test.episodes,
        )
        self._test.settle(outcome, dump_inputs(rule, evidence, self._episodes.digests))
        return outcome

    def _finding(
        self, arm: PlannedArm, rule: Rule, evidence: Mapping[str, Evidence], results: VariantResults
    ) -> Finding:
        registration, episodes, label = self._registration, self._episodes, arm.policy or ""
        decision, measure = _natural(registration, results.decisions[label]), registration.primary
        arms = (
            episodes.blocks(arm.name, decision.blocks),
            episodes.blocks(BASELINE, decision.blocks),
        )
        values, roles = (
            episodes.values[measure.metric],
            list(dict.fromkeys(s.role for s in measure.strata)),
        )
        catalog, unit = self._context.catalog, episodes.metrics[measure.metric].unit
        shifts = behaviour_shifts(self._context.warehouse, catalog.readable(), arms, roles)
        expected = registration.expected_episodes and registration.expected_episodes // len(
            registration.arms
        )
        coverage = validity.coverage(measure, flatten(*arms), values)
        checks = [
            *sanity_checks(
                decision, arms, measure, values, shifts, registration.history, expected, unit
            ),
            episodes.counts(),
            *episodes.distinct_games(),
            *episodes.conditions(arm.name, episodes.readable(arm.name)),
            *episodes.claims(arm.name, decision),
            *validity.balance_checks(rule, evidence[label], decision.blocks),
            validity.coverage_check(coverage),
        ]
        for result in self._smoke.results if self._smoke else ():
            if result.candidate == label:
                checks.append(Check("smoke", result.verdict is None, result.detail))
        if decision.blocks and (event := registration.hypothesis.data.activation):
            ours, theirs = (sum(episodes.activations(blocks)) for blocks in arms)
            detail = (
                f"{event} was logged {ours} times by the candidate and {theirs} by the baseline."
            )
            checks.append(Check("activation", ours > 0 and theirs == 0, detail))
        return Finding(
            baseline=registration.baseline,
            candidate=label,
            metric=measure.metric,
            unit=unit,
            role=roles[0] if len(roles) == 1 else None,
            claim=registration.claim,
            effect=rule.delta,
            higher_is_better=measure.higher_is_better,
            decision=decision,
            checks=tuple(checks),
            coverage=coverage,
            clipping=clipping_of(measure, arms, values),
            shifts=tuple(shifts),
            guardrail_units={
                guardrail.name: episodes.metrics[guardrail.measure.metric].unit
                for guardrail in registration.guardrails
            },
        )
