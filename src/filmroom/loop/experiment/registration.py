"""Registering a hypothesis as a test with a fixed rule, and logging later changes to it."""

from dataclasses import replace
from pathlib import Path

from filmroom._util.files import digest_of
from filmroom._util.units import size
from filmroom.analysis.checks import performance_of
from filmroom.analysis.measures import labels
from filmroom.analysis.metrics import Metric
from filmroom.errors import InputError
from filmroom.loop.context import CHAMPION, LoopContext
from filmroom.loop.design import PlannedArm
from filmroom.loop.experiment.candidates import (
    candidates_of,
    describe_change,
    repeat_warnings,
    role_of_knobs,
)
from filmroom.loop.experiment.cells import with_opening_shares
from filmroom.loop.experiment.guardrails import guardrails_of
from filmroom.loop.experiment.history import PastEpisodes
from filmroom.loop.experiment.objective import Objective
from filmroom.loop.experiment.planning import forecast, in_share_of_games, next_alpha
from filmroom.loop.experiment.trigger import plan_trigger
from filmroom.loop.hypothesis import Hypothesis, Prediction
from filmroom.loop.record.entries import (
    BASELINE,
    START,
    Amendment,
    Campaign,
    Registration,
)
from filmroom.loop.record.folder import RegisteredTest
from filmroom.policies.library import is_policy_file
from filmroom.stats.adjustment import fit_adjustment
from filmroom.stats.evidence import WIN_RATE_DELTA, Rule


def register(
    context: LoopContext,
    campaign: Campaign,
    name: str,
    hypothesis: Hypothesis,
    *,
    amend: str | None = None,
    proposer: str | None = None,
    seed: int | None = None,
) -> RegisteredTest:
    """Registers a hypothesis. Registering an unchanged one again changes nothing.

    With a reason to `amend`, new words or a new budget are logged. A change to the rule starts a
    new test on fresh episodes, which counts against the campaign's error level like any other.
    """
    hypothesis.require_all_parts(name)
    earlier = next(
        (d for d in reversed(context.record.tests(campaign)) if d.registration.name == name), None
    )
    if earlier is None:
        return context.record.register(_freeze(context, campaign, name, hypothesis, proposer, seed))
    changed_files = _changed_files(context, earlier)
    changed = _changed_parts(earlier, hypothesis) + changed_files
    if not amend:
        if changed:
            raise InputError(
                f"{name} is registered, and has changed since: {', '.join(changed)}. "
                'Undo that, or log it with --amend "your reason".'
            )
        return earlier
    same_rule = hypothesis.rule_keys() == earlier.registration.hypothesis.rule_keys()
    if changed and same_rule and not changed_files:
        budget = hypothesis.data.episodes if "data" in changed else None
        earlier.amend(
            Amendment(reason=amend, changed=changed, hypothesis=hypothesis, budget=budget)
        )
        return earlier
    test = context.record.register(_freeze(context, campaign, name, hypothesis, proposer, seed))
    earlier.amend(Amendment(reason=amend, changed=changed, successor=test.registration.number))
    return test


def _changed_parts(test: RegisteredTest, hypothesis: Hypothesis) -> list[str]:
    logged = test.latest("hypothesis", test.registration.hypothesis)
    parts = Hypothesis.model_fields
    return [part for part in parts if getattr(logged, part) != getattr(hypothesis, part)]


def _changed_files(context: LoopContext, test: RegisteredTest) -> list[str]:
    """The test's metric files and policy files that differ from the registered ones."""
    registration, catalog = test.registration, context.catalog
    logged: Hypothesis = test.latest("hypothesis", registration.hypothesis)
    # An upgrade may change a built-in metric. That is no edit, and the registered text is used.
    changed = [
        f"metrics/{name}.sql"
        for name, source in registration.metrics.items()
        if not catalog.is_built_in(name) and (name not in catalog or catalog[name].source != source)
    ]
    for variant, arm in zip(logged.change.variants, registration.candidates, strict=True):
        if variant.policy and is_policy_file(variant.policy):
            on_disk = context.policies.build_of(context.locate(variant.policy))
            if on_disk.code_digest != context.policy(str(arm.policy)).build.code_digest:
                changed.append(f"source {variant.policy}")
    return changed


def edits_on_disk(context: LoopContext, test: RegisteredTest, path: Path) -> list[str]:
    """Returns the parts and files of a hypothesis that have changed since its registration."""
    try:
        return _changed_parts(test, Hypothesis.read(path)) + _changed_files(context, test)
    except InputError:
        return [path.name]


def _freeze(
    context: LoopContext,
    campaign: Campaign,
    name: str,
    hypothesis: Hypothesis,
    proposer: str | None,
    seed: int | None,
) -> Registration:
    goal, prediction = campaign.goal, hypothesis.prediction
    baseline = context.policy(hypothesis.change.baseline or CHAMPION)
    candidates = candidates_of(context, hypothesis, baseline)
    metric = context.catalog[prediction.metric or goal.objective]
    role = _role(context, campaign, prediction, metric)
    is_goal = (
        metric.name == goal.objective
        and goal.role in (None, role)
        and prediction.direction in (None, _better(metric))
    )
    salts = [hypothesis.data.salted or each.label == baseline.label for each in candidates]
    is_matched = context.engines is not None and not any(salts)
    declared = _declared_role(context, hypothesis, role)
    only_role = (declared if is_matched else None) or role_of_knobs(context, baseline, candidates)
    # Small losses can add up over promotions, so the starting policy is a reference too.
    whole_goal = is_goal and (role == goal.role or (role is not None and role == only_role))
    guard_start = not whole_goal and baseline.label != campaign.start

    with context.warehouse.open() as tables:
        history = PastEpisodes(
            tables,
            campaign.design,
            context.game.setup.config_digest(campaign.design.config),
            [baseline.label],
        )
        objective = Objective(
            goal, campaign.design, context.game, context.catalog, history, baseline.label
        )
        stated = prediction.range or (goal.range if metric.name == goal.objective else None)
        primary = history.measure(metric, objective.strata(role), baseline.label, stated)
        primary = replace(
            primary, higher_is_better=(prediction.direction or _better(metric)) == "up"
        )
        guardrails = guardrails_of(hypothesis, objective, primary, is_goal, guard_start)
        values, past = history.values(metric), history.unselected(baseline.label)
        own = [a for a, _, _ in primary.seats(past)]
        triggering = plan_trigger(context, campaign, hypothesis.data.trigger, metric, own, tables)

    used = [
        context.catalog[name]
        for name in dict.fromkeys([metric.name, *(w.measure.metric for w in guardrails)])
    ]
    if unusable := [m.name for m in used if m.all_episodes and m.name != "failure_rate"]:
        raise InputError(
            f"{unusable[0]} counts games that failed to start, and a test plays those again. "
            "Use it with `compare`."
        )
    needs_trace = triggering.trigger or any("trace" in each.needs for each in used)
    design = with_opening_shares(campaign.design, primary, only_role if is_matched else None)
    design = design.model_copy(
        update={
            "trace": 1.0 if needs_trace else context.settings.eval.trace,
            "stint": context.blocks_per_batch(),
        }
    )
    arms = [
        PlannedArm(BASELINE, baseline.label),
        *([PlannedArm(START, campaign.start)] if guard_start else []),
    ]
    for place, (candidate, salted) in enumerate(zip(candidates, salts, strict=True), 1):
        arms.append(PlannedArm(f"candidate-{place}", candidate.label, salt=place * salted))

    rule = Rule(
        _effect(prediction, objective, metric),
        alpha=next_alpha(context),
        min_blocks=hypothesis.data.min_blocks,
    )
    budget = hypothesis.data.episodes or context.settings.budget.test
    blocks, level = max(budget // len(arms), 1), rule.alpha / len(candidates)
    outlook = forecast(
        role, primary, metric, design, history, values, baseline.label, blocks, rule.delta, level
    )
    if not is_matched:  # matching already cancels the games without a trigger
        outlook = in_share_of_games(outlook, triggering.share, blocks, rule.delta, level)
    changes = {candidate.label: describe_change(baseline, candidate) for candidate in candidates}
    warnings = repeat_warnings(context, changes) + design.notes + triggering.warnings
    if declared and not is_matched:
        warnings.append("change.role cannot be checked without matched games, so it saves none.")
    if outlook.resolvable and outlook.resolvable > rule.delta:
        warnings.append(
            f"A budget of {budget} episodes can detect about "
            f"{size(outlook.resolvable, metric.unit)}, but not {size(rule.delta, metric.unit)}."
        )
    edits = [c for c in candidates if c.build.code_digest != baseline.build.code_digest]
    if edits and not hypothesis.data.activation:
        warnings.append("Without data.activation, the test cannot tell if the changed code ran.")
    if design.slots:
        warnings.append("Seats are pinned, so the result may not hold in other seats.")
    record = performance_of(past, primary, values) if past else None
    if hypothesis.data.adjust:
        seats = [
            (labels(a, s), values.get((a.episode_id, s.slot))) for a, s, _ in primary.seats(past)
        ]
        known = [(features, pair[0] / pair[1]) for features, pair in seats if pair and pair[1]]
        primary = replace(
            primary, adjustment=fit_adjustment([f for f, _ in known], [y for _, y in known])
        )
    number = len(context.record.tests()) + 1
    return Registration(
        number=number,
        name=name,
        campaign=campaign.number,
        proposer=proposer,
        hypothesis=hypothesis,
        claim="goal" if is_goal else "behaviour",
        arms=arms,
        design=design,
        seed=fresh_seed(campaign.seed if seed is None else seed, "test", number),
        rule=rule,
        primary=primary,
        guardrails=guardrails,
        metrics={used_metric.name: used_metric.source for used_metric in used},
        history=record,
        budget=budget,
        expected_episodes=outlook.cost.at_delta * len(arms) // 2 if outlook.cost else None,
        changes=changes,
        warnings=warnings,
        is_matched=is_matched,
        only_role=only_role,
        trigger=triggering.trigger,
    )


def fresh_seed(seed: int, kind: str, number: int) -> int:
    """Returns a seed that nothing else in the lab uses."""
    return int(digest_of([seed, kind, number])[:12], 16)


def _better(metric: Metric) -> str:
    return "up" if metric.higher_is_better else "down"


def _role(
    context: LoopContext, campaign: Campaign, prediction: Prediction, metric: Metric
) -> str | None:
    if not prediction.role:
        return campaign.goal.role if metric.name == campaign.goal.objective else metric.role
    role = context.game.role_named(prediction.role)
    if metric.role not in (None, role):
        raise InputError(f"{metric.name} is measured only as {metric.role}.")
    return role


def _declared_role(context: LoopContext, hypothesis: Hypothesis, tested: str | None) -> str | None:
    role = context.game.role_named(word) if (word := hypothesis.change.role) else None
    if role and tested not in (None, role):
        raise InputError(f"The change acts only as {role}, so it cannot be tested as {tested}.")
    return role


def _effect(prediction: Prediction, objective: Objective, metric: Metric) -> float:
    if prediction.effect:
        return prediction.effect
    if metric.name == objective.metric.name:
        return objective.effect
    if metric.name == "win_rate":
        return WIN_RATE_DELTA
    raise InputError(f"State prediction.effect: the change in {metric.name} that is worth finding.")
