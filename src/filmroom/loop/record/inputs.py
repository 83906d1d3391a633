"""A verdict's inputs as JSON, so that anyone can compute it again without the episodes."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence, Guardrail, RoleCounts, Rule

_FLAGS = (
    "activations",
    "configs_differ",
    "counts_agree",
    "budget_spent",
    "trigger_missed",
    "other_role_changed",
)


def dump_inputs(
    rule: Rule, variants: Mapping[str, Evidence], episodes: Mapping[str, str | None]
) -> dict[str, Any]:
    """`episodes` gives the replay's hash for each episode that was read."""
    return {
        "rule": asdict(rule),
        "variants": {name: _dump_evidence(evidence) for name, evidence in variants.items()},
        "episodes": dict(episodes),
    }


def load_inputs(inputs: Mapping[str, Any]) -> tuple[Rule, dict[str, Evidence]]:
    return Rule(**{"method": 1} | inputs["rule"]), {
        name: _load_evidence(kept) for name, kept in inputs["variants"].items()
    }


def _dump_arm(arm: Arm) -> dict[str, Any]:
    columns = {"y": arm.y, "m": arm.m, "predicted": arm.predicted}
    return {name: values.tolist() for name, values in columns.items() if values is not None}


def _dump_comparison(comparison: Comparison) -> dict[str, Any]:
    return {
        "arms": [_dump_arm(comparison.candidate), _dump_arm(comparison.baseline)],
        "limits": comparison.limits,
        "weights": np.asarray(comparison.weights).tolist(),
    }


def _load_comparison(kept: Mapping[str, Any]) -> Comparison:
    strata = len(kept["weights"])
    arms = (
        Arm(**{name: np.reshape(v, (-1, strata)) for name, v in arm.items()})
        for arm in kept["arms"]
    )
    return Comparison(*arms, limits=tuple(kept["limits"]), weights=kept["weights"])


def _dump_evidence(evidence: Evidence) -> dict[str, Any]:
    return {
        "primary": _dump_comparison(evidence.primary),
        "guardrails": [
            [g.name, g.margin, _dump_comparison(g.comparison), np.asarray(g.games_differ).tolist()]
            for g in evidence.guardrails
        ],
        "voids": evidence.voids and _dump_comparison(evidence.voids),
        "field_failures": evidence.field_failures and _dump_comparison(evidence.field_failures),
        "trigger_rates": evidence.trigger_rates and _dump_comparison(evidence.trigger_rates),
        "roles": [
            [r.role, r.share, _dump_arm(r.candidate), _dump_arm(r.baseline)] for r in evidence.roles
        ],
        "flags": {name: np.asarray(getattr(evidence, name)).tolist() for name in _FLAGS},
    }


def _load_evidence(kept: Mapping[str, Any]) -> Evidence:
    return Evidence(
        _load_comparison(kept["primary"]),
        guardrails=[
            Guardrail(name, margin, _load_comparison(comparison), *games_differ)
            for name, margin, comparison, *games_differ in kept["guardrails"]
        ],
        voids=kept["voids"] and _load_comparison(kept["voids"]),
        field_failures=_load_comparison(field) if (field := kept.get("field_failures")) else None,
        trigger_rates=_load_comparison(rates) if (rates := kept.get("trigger_rates")) else None,
        roles=[
            RoleCounts(role, share, Arm(**ours), Arm(**theirs))
            for role, share, ours, theirs in kept["roles"]
        ],
        **kept["flags"],
    )
