"""Turning a hypothesis's variants into policy versions, and describing what each changes."""

import json
from collections.abc import Container

from filmroom.errors import InputError
from filmroom.loop.context import LoopContext
from filmroom.loop.hypothesis import Hypothesis
from filmroom.policies.library import Policies, is_policy_file, name_of
from filmroom.policies.version import PolicyVersion
from filmroom.stats.verdicts import Verdict
from filmroom.wire.jobs import PolicyBuild

_REFUTED = (Verdict.NO_SIGNAL, Verdict.REGRESSION)


def candidates_of(
    context: LoopContext, hypothesis: Hypothesis, baseline: PolicyVersion
) -> list[PolicyVersion]:
    """Returns the policy version of each of a hypothesis's variants, adding those that are new."""
    candidates = []
    for variant in hypothesis.change.variants:
        if variant.policy and is_policy_file(variant.policy):
            build = context.policies.build_of(path := context.locate(variant.policy), variant.knobs)
            build = with_earned_knobs(context.policies, build, baseline, but=variant.knobs)
            candidates.append(context.policies.add(name_of(path), build))
            continue
        base = context.policy(variant.policy) if variant.policy else baseline
        candidates.append(
            context.policies.with_knobs(base, variant.knobs) if variant.knobs else base
        )
    if len({candidate.label for candidate in candidates}) < len(candidates):
        raise InputError("Two of the variants are the same version.")
    return candidates


def with_earned_knobs(
    policies: Policies, edit: PolicyBuild, baseline: PolicyVersion, but: Container[str]
) -> PolicyBuild:
    """Gives an edited policy the baseline's knob values, unless it changes their defaults."""
    before, after = policies.specs(baseline), policies.specs_of(edit, "the edit")
    kept = {
        name: value
        for name, value in baseline.build.knobs.items()
        if name in after
        and name not in but
        and after[name].default == before[name].default
        and after[name].allows(value)
    }
    return edit.model_copy(update={"knobs": edit.knobs | kept})


def role_of_knobs(
    context: LoopContext, baseline: PolicyVersion, candidates: list[PolicyVersion]
) -> str | None:
    """If the candidates differ only in knobs that are declared for one role, that role."""
    specs, base = context.policies.specs(baseline), baseline.build
    builds = [candidate.build for candidate in candidates]
    if any(build.model_copy(update={"knobs": base.knobs}) != base for build in builds):
        return None
    roles = {
        specs[knob].role
        for build in builds
        for knob, value in build.knobs.items()
        if value != base.knobs.get(knob)
    }
    return roles.pop() if len(roles) == 1 else None


def describe_change(baseline: PolicyVersion, candidate: PolicyVersion) -> str:
    """Describes how two versions differ. Equal changes give equal text."""
    before, after = baseline.build, candidate.build
    parts = [
        f"{knob} = {json.dumps(value)}"
        for knob, value in sorted(after.knobs.items())
        if knob not in before.knobs or before.knobs[knob] != value
    ]
    parts += [f"no {knob}" for knob in sorted(before.knobs.keys() - after.knobs.keys())]
    if after.code_digest != before.code_digest:
        parts.insert(0, f"source {after.code_digest[:8]}")
    return ", ".join(parts) or "no change"


def repeat_warnings(context: LoopContext, changes: dict[str, str]) -> list[str]:
    """Returns a warning for each of these changes that an earlier test rejected."""
    warnings = []
    for test in context.record.tests():
        earlier, outcome = test.registration, test.outcome
        for finding in outcome.findings if outcome else ():
            change, verdict = earlier.changes[finding.candidate], finding.decision.verdict
            if verdict in _REFUTED and change in changes.values():
                warnings.append(
                    f"{change} was already tried in {earlier.name}, "
                    f"and gave {verdict} on {finding.metric}."
                )
    return warnings
