"""Tests that play only the roles that are open, or count only the games with a trigger."""

from collections import Counter

import pytest

from filmroom import InputError
from tests.loop.conftest import checks, stealthy, tried

pytestmark = pytest.mark.slow

SABOTEUR = """
from filmroom.games.crewrift.house.v2 import sleuth
from filmroom.games.crewrift.policy import Wait
class Changed(sleuth.Sleuth):
    def play(self, view):
        if self.role == "imposter" and self.slot % 2 and view.alive:
            self.trace.event("odd_seat")
        if self.role == "imposter" and {idles}:
            return Wait(500)
        return super().play(view)
"""


def mended(lab, before, after, change=None, data=None, role="imposter"):
    """Tests a policy that idles as an imposter when `after`, against one that does so `before`."""
    for name, idles in {"before": before, "after": after}.items():
        (lab.root / f"policies/{name}.py").write_text(SABOTEUR.format(idles=idles))
    baseline = lab.add_policy("policies/before.py").label
    variants = [{"policy": "policies/after.py"}]
    hypothesis = {
        "pattern": "It idles.",
        "mechanism": "A fault.",
        "change": {"baseline": baseline, "variants": variants} | (change or {}),
        "prediction": {"null": "No.", "role": role, "effect": 0.3},
        "data": data or {},
    }
    lab.new_hypothesis("h", hypothesis)
    lab.register("h")
    outcome = lab.test("h")
    assert lab.recompute("h") == {"after:v1": outcome.lead.decision}
    return outcome


def test_once_its_gain_is_shown_a_test_plays_only_the_open_guardrail(casino):
    made = casino(goal={"margin": 0.2})
    made.chance = stealthy
    assert tried(made.lab, variants=[{"stealth": 9}], role="imposter").verdict == "signal"
    first, *later = (
        Counter(made.plans[n + k].tags["planned_role"] for k in range(80))
        for n in range(0, len(made.plans), 80)
    )
    assert (first, later[-1]) == ({"imposter": 72, "crew": 8}, {"crew": 80})


def test_a_role_that_is_shown_untouched_needs_few_games(lab):
    outcome = mended(lab, "True", "False", {"role": "imposter"})
    [guardrail] = outcome.lead.decision.guardrails
    assert (outcome.verdict, guardrail.estimate, guardrail.high) == ("signal", 0, -guardrail.low)
    found = checks(outcome)["other_roles"]
    assert found.passed and 64 <= int(found.detail.split()[5]) < 80


def test_a_false_claim_of_a_role_stops_the_test(lab):
    outcome = mended(lab, "True", "False", {"role": "crew"}, role=None)
    assert (outcome.lead.decision.cause, outcome.episodes) == ("other_role_changed", 80)
    assert checks(outcome)["other_roles"].passed is False


def test_a_change_cannot_be_tested_in_a_role_that_it_does_not_touch(lab):
    with pytest.raises(InputError, match="acts only as crew"):
        mended(lab, "True", "False", {"role": "crew"})


def test_an_unmatched_test_counts_only_triggered_games_with_the_frozen_win_model(lab):
    lab.run_eval("sleuth", episodes=110, seed=1)
    data = {"trigger": "odd_seat", "salted": True, "episodes": 80}
    outcome = mended(lab, "self.slot % 2", "False", data=data)
    test = lab.hypotheses()[0]
    assert test.registration.trigger.weights
    assert "win_rate as imposter" in [each.name for each in outcome.lead.decision.guardrails]
    found = checks(outcome)["trigger"]
    assert found.passed and "only these rates could be checked" in found.detail
    kept = lab._parts.record.test("h").inputs["variants"]["after:v1"]
    arm, fired = kept["primary"]["arms"][0], kept["trigger_rates"]["arms"][0]["y"]
    counted = [y != p for y, p in zip(arm["y"], arm["predicted"], strict=True)]
    assert 0 < sum(counted) <= sum(f for [f] in fired) < sum(m > 0 for [m] in arm["m"])
    assert all(f or not c for [f], c in zip(fired, counted, strict=True))


def test_matched_games_show_that_a_change_acts_without_its_trigger(lab):
    outcome = mended(lab, "True", "False", data={"trigger": "odd_seat"})
    assert (outcome.verdict, outcome.lead.decision.cause) == ("rerun", "trigger_missed")
    assert "parted without it" in checks(outcome)["trigger"].detail


def test_the_activation_event_cannot_be_the_trigger(lab):
    with pytest.raises(InputError, match="cannot be the activation event"):
        lab.new_hypothesis("h", {"data": {"trigger": "x", "activation": "x"}})
