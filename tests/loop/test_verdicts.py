"""Registered tests, from launch to verdict."""

from collections import Counter

import pytest
from pytest import approx

from filmroom import InputError
from tests.loop.conftest import checks, draft, skilful, tried
from tests.support import results

pytestmark = pytest.mark.slow

FIVE = [
    "enough_episodes",
    "failure_rate",
    "baseline_record",
    "outcomes_add_up",
    "behaviour_explains",
]


def is_candidate(plan):
    return plan.tags["arm"].startswith("candidate")


def test_a_real_gain_is_a_signal_with_its_five_checks_and_can_be_recomputed(casino, cli):
    made = casino()
    made.chance = skilful
    made.lab.run_eval("dial", episodes=100, seed=1)
    outcome = tried(made.lab)
    decision = outcome.lead.decision
    assert (decision.verdict, outcome.winner, decision.low < 0.45 < decision.high) == (
        "signal",
        "dial:v2",
        True,
    )
    assert 0 < decision.forecast < decision.estimate
    assert [(check.name, check.passed) for check in outcome.lead.checks[:5]] == [
        (name, True) for name in FIVE
    ]
    assert "tasks as crew" in checks(outcome)["behaviour_explains"].detail
    assert made.lab.recompute("h") == {"dial:v2": decision}
    ran = cli("hypothesis", "test", "h", "--lab", made.lab.root, "--json", "--gate")
    assert (ran.code, ran.json["blocks"], ran.json["metric"], ran.json["se"]) == (
        0,
        decision.blocks,
        "win_rate",
        decision.se,
    )


@pytest.mark.parametrize(
    ("gain", "verdict", "code"), [(0, "no_signal", 10), (-0.9, "regression", 11)]
)
def test_no_gain_and_harm_are_told_apart_and_neither_passes_the_gate(
    casino, cli, gain, verdict, code
):
    made = casino()
    made.chance = lambda knobs, role, field: 0.9 + gain * bool(knobs["skill"])
    assert tried(made.lab).verdict == verdict
    assert cli("hypothesis", "test", "h", "--lab", made.lab.root, "--gate").code == code
    assert verdict in cli("promote", "h", "--lab", made.lab.root).err
    assert verdict.replace("_", " ") in (made.lab.root / "FINDINGS.md").read_text()


def test_episodes_from_before_the_registration_never_count(casino):
    made = casino()
    made.chance = skilful
    made.lab.run_eval(
        "dial:v1", made.lab.add_policy("dial", knobs={"skill": 9}).label, episodes=100, seed=0
    )
    made.chance = lambda knobs, role, field: 0.3
    earlier = made.lab.compare("dial:v1", "dial:v2", effect=0.2).decision
    assert (earlier.verdict, tried(made.lab).verdict) == ("signal", "no_signal")
    assert len({plan.seed for plan in made.plans}) == len(made.plans) / 2


def test_neutral_against_one_field_and_18_points_worse_against_another_is_not_promoted(casino):
    fields = {"elite": {"opponents": "sleuth"}, "mixed": {"opponents": ["grinder", "prowler"]}}
    made = casino(fields=fields, goal={"effect": 0.05, "margin": 0.1})
    made.chance = lambda knobs, role, field: 0.48 - 0.18 * (field == "mixed" and knobs["skill"] > 0)
    assert tried(made.lab).verdict in ("no_signal", "regression")
    with pytest.raises(InputError, match="cannot be promoted"):
        made.lab.promote("h")


def test_a_gain_overall_that_costs_one_field_trips_that_fields_guardrail(casino):
    fields = {"common": {"opponents": "sleuth"}, "rare": {"opponents": "grinder"}}
    made = casino(fields=fields, goal={"fields": {"common": 9, "rare": 1}, "margin": 0.1})
    made.chance = lambda knobs, role, field: (
        0.5 + bool(knobs["skill"]) * (0.4 if field == "common" else -0.35)
    )
    decision = tried(made.lab).lead.decision
    assert (decision.verdict, decision.estimate > 0) == ("regression", True)
    assert [g.name for g in decision.guardrails if g.state == "tripped"] == [
        "win_rate against rare"
    ]


def test_a_guardrail_that_is_merely_noisy_does_not_pass(casino):
    made = casino(goal={"margin": 0.01})
    made.chance = lambda knobs, role, field: (
        0.3 + 0.5 * (role == "imposter" and knobs["stealth"] > 0)
    )
    outcome = tried(made.lab, variants=[{"stealth": 9}], role="imposter", data={"episodes": 240})
    assert (outcome.verdict, outcome.lead.decision.best_low > 0, outcome.winner) == (
        "rerun",
        True,
        None,
    )
    assert [g.state for g in outcome.lead.decision.guardrails] == ["open"]


def test_variants_share_one_baseline_and_a_loser_is_dropped_early(casino):
    made = casino()
    made.chance = lambda knobs, role, field: {0: 0.5, 1: 0.0, 2: 0.5, 9: 0.8}[knobs["skill"]]
    outcome = tried(made.lab, variants=[{"skill": 1}, {"skill": 2}, {"skill": 9}])
    launched = Counter(plan.tags["arm"] for plan in made.plans)
    assert (
        outcome.winner,
        launched["candidate-1"] < launched["candidate-3"] == launched["baseline"],
    ) == ("dial:v4", True)
    assert outcome.lead.decision.alpha == approx(
        made.lab.hypothesis("h").registration.rule.alpha / 3
    )


def test_a_candidate_never_profits_from_its_own_crashes(casino):
    made = casino()

    def crash_when_losing(plan, row, filed):
        slot = int(plan.tags["seats"])
        if is_candidate(plan) and not filed["win"][slot]:
            filed |= {
                "win": [False] * 8,
                "scores": [0] * 8,
                "disconnect_timeout": [int(n == slot) for n in range(8)],
            }

    made.tamper = crash_when_losing
    outcome = tried(made.lab)
    assert (outcome.verdict, checks(outcome)["failure_rate"].passed) == ("no_signal", False)
    assert outcome.lead.decision.candidate_rate < 0.6


def test_a_game_that_never_started_is_launched_again_in_its_place(casino):
    made, seen = casino(), Counter()
    made.chance = skilful

    def die_once(plan, row, filed):
        seen[plan.seed, plan.tags["arm"]] += 1
        if plan.seed % 16 == 0 and seen[plan.seed, plan.tags["arm"]] == 1:
            filed |= results(imposters=(), winner=None, tasks=[0] * 8)

    made.tamper = die_once
    outcome = tried(made.lab)
    voids = sum(n - 1 for n in seen.values())
    assert (outcome.verdict, voids > 0, checks(outcome)["counts_agree"].passed) == (
        "signal",
        True,
        True,
    )
    assert (
        f"{outcome.episodes - voids} analysed and {voids} void"
        in checks(outcome)["counts_agree"].detail
    )


def test_with_ten_episodes_of_a_hundred_on_disk_there_is_no_verdict(casino):
    made = casino()
    made.chance = lambda knobs, role, field: bool(knobs["skill"])
    made.tamper = lambda plan, row, filed: "lost" if int(plan.tags["block"][-6:]) >= 5 else None
    outcome = tried(made.lab, data={"episodes": 100})
    assert (outcome.verdict, outcome.winner, checks(outcome)["counts_agree"].passed) == (
        "continue",
        None,
        False,
    )
    assert (
        "80 episodes requested, 10 finished, 10 downloaded"
        in checks(outcome)["counts_agree"].detail
    )


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (lambda row, filed: row.update(coworld_version="2"), "same_version"),
        (lambda row, filed: row["game_config"].update(killRange=99), "same_config"),
        (
            lambda row, filed: filed.update(scores=[100 * won for won in filed["win"]]),
            "same_scoring",
        ),
        (
            lambda row, filed: [
                p.update(version=7) for p in row["participants"] if p["policy_name"] == "sleuth"
            ],
            "same_rosters",
        ),
        (lambda row, filed: [p.update(version=1) for p in row["participants"]], "right_versions"),
    ],
)
def test_a_registered_test_refuses_mixed_episodes(casino, spoil, check):
    made = casino()
    made.chance = skilful
    made.tamper = lambda plan, row, filed: is_candidate(plan) and spoil(row, filed)
    outcome = tried(made.lab)
    assert (outcome.verdict, outcome.lead.decision.rerun, checks(outcome)[check].passed) == (
        "rerun",
        "bad_data",
        False,
    )
    assert outcome.episodes == 80


def test_roles_that_the_deal_would_not_give_call_for_a_rerun(casino):
    made = casino(eval={"roles": "dealt"})

    def never_imposter(plan, row, filed):
        if is_candidate(plan):
            filed |= results(
                imposters=[(int(plan.tags["seats"]) + step) % 8 for step in (1, 2)],
                winner="imposter",
            )

    made.tamper = never_imposter
    outcome = tried(made.lab)
    assert (outcome.verdict, checks(outcome)["role_balance"].passed) == ("rerun", False)


def test_a_baseline_that_is_off_its_own_record_is_noticed(casino):
    made = casino()
    made.chance = lambda knobs, role, field: 0.9
    made.lab.run_eval("dial", episodes=100, seed=1)
    made.chance = skilful
    assert checks(tried(made.lab))["baseline_record"].passed is False


def test_a_behavioural_signal_says_that_the_goal_was_only_guarded(casino, cli):
    made = casino()
    made.lab.run_eval("dial", episodes=60, seed=1)
    outcome = tried(made.lab, metric="tasks", effect=0.5, variants=[{"skill": 4}])
    assert (
        outcome.verdict,
        outcome.lead.claim,
        made.lab.hypothesis("h").registration.primary.limits,
    ) == ("signal", "behaviour", (0, 4))
    assert "the goal" in [g.name for g in outcome.lead.decision.guardrails]
    assert (outcome.lead.decision.candidate_rate, outcome.lead.clipping[0].raw_mean) == (
        4,
        approx(5, abs=0.3),
    )
    shown = cli("hypothesis", "show", "h", "--lab", made.lab.root).out
    assert ("not show that the goal improved" in shown, "were clipped" in shown) == (True, True)


def test_a_fall_is_a_signal_where_lower_is_better_and_keeps_its_sign(casino):
    outcome = tried(casino().lab, metric="few_tasks_rate", effect=0.2)
    decision = outcome.lead.decision
    assert (decision.verdict, decision.estimate, decision.low == -1 < decision.high < 0) == (
        "signal",
        approx(-1),
        True,
    )


def test_small_losses_cannot_pile_up_behind_behavioural_wins(casino):
    made = casino(goal={"margin": 0.45})
    made.chance = lambda knobs, role, field: {0: 0.98, 4: 0.8, 9: 0.8}[knobs["skill"]]
    options = {"metric": "tasks", "effect": 0.5, "range": [0, 8]}
    assert tried(made.lab, "first", variants=[{"skill": 4}], **options).winner
    made.lab.promote()
    made.chance = lambda knobs, role, field: {0: 1, 4: 0.4, 9: 0.4}[knobs["skill"]]
    outcome = tried(made.lab, "second", **options)
    tripped = [g.name for g in outcome.lead.decision.guardrails if g.state == "tripped"]
    assert (outcome.verdict, tripped) == ("regression", ["the goal, against the starting policy"])


def test_a_spent_budget_can_be_extended_and_the_extension_is_logged(casino, cli):
    made = casino()
    made.chance = lambda knobs, role, field: 0.3 + 0.03 * knobs["skill"]
    first = tried(made.lab, data={"episodes": 60})
    assert (first.verdict, first.lead.decision.rerun, checks(first)["enough_episodes"].passed) == (
        "rerun",
        "extend",
        False,
    )
    second = made.lab.test("h", extend=2000)
    assert (second.verdict, len(made.plans)) == ("signal", second.episodes)
    assert "Extended by 2000" in (made.lab.root / "FINDINGS.md").read_text()


def test_a_stopped_test_resumes_to_the_same_verdict_and_plays_nothing_twice(casino):
    steady, stopped = casino("steady"), casino("stopped")
    steady.chance = stopped.chance = lambda knobs, role, field: 0.3 + 0.03 * knobs["skill"]
    expected = tried(steady.lab)
    draft(stopped.lab)
    stopped.lab.register("h")

    def interrupt(event):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stopped.lab.test("h", listener=interrupt)
    assert 0 < len(stopped.plans) < expected.episodes
    assert (stopped.lab.test("h").lead.decision, len(stopped.plans)) == (
        expected.lead.decision,
        expected.episodes,
    )


def test_an_adjustment_is_frozen_from_history_and_survives_the_record(casino):
    made = casino()
    made.chance = skilful
    made.lab.run_eval("dial", episodes=60, seed=1)
    outcome = tried(made.lab, data={"adjust": True})
    assert (
        "crew against sleuth:v1" in made.lab.hypothesis("h").registration.primary.adjustment.effects
    )
    assert (outcome.verdict, made.lab.recompute("h")["dial:v2"]) == (
        "signal",
        outcome.lead.decision,
    )
