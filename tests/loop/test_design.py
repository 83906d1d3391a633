"""Goals, eval sets and their plans."""

from collections import Counter

import pytest
from pytest import approx

from filmroom import InputError
from tests.loop.conftest import draft

TWO_FIELDS = {
    "weak": {"opponents": "grinder"},
    "strong": {"opponents": {"sleuth": 3, "prowler": 1}},
}


def role_of(plan, slot):
    return plan.config["slots"][slot]["role"]


def test_seats_and_roles_rotate_evenly(casino):
    made = casino()
    made.lab.run_eval("dial", episodes=64, seed=1)
    held = Counter(
        (plan.tags["seats"], role_of(plan, int(plan.tags["seats"]))) for plan in made.plans
    )
    assert held == {
        (str(slot), role): n for slot in range(8) for role, n in (("crew", 6), ("imposter", 2))
    }


def test_several_seats_keep_the_natural_share_of_each_role(casino):
    made = casino(eval={"seats": 4})
    made.lab.run_eval("dial", episodes=50, seed=1)
    assert {row.role: row.seats for row in made.lab.survey(policies=["dial"]).rows} == {
        "crew": 120,
        "imposter": 40,
    }


def test_the_arms_of_a_block_differ_only_in_the_policy(casino):
    made = casino()
    made.lab.run_eval("dial", "shepherd", episodes=12, seed=1)
    for ours, theirs in zip(made.plans[::2], made.plans[1::2], strict=True):
        swapped = [name.replace("dial", "shepherd") for name in ours.roster]
        assert (ours.seed, ours.config, swapped, ours.tags["block"]) == (
            theirs.seed,
            theirs.config,
            theirs.roster,
            theirs.tags["block"],
        )
    assert len({plan.seed for plan in made.plans}) == 12


def test_seats_and_roles_can_be_pinned_on_purpose_and_the_plan_says_so(casino):
    made = casino(eval={"slots": [5], "roles": "Impostor"})
    made.lab.run_eval("dial", episodes=8, seed=1)
    assert {(plan.tags["seats"], role_of(plan, 5)) for plan in made.plans} == {("5", "imposter")}
    assert any("pinned" in warning for warning in made.lab.plan_eval().warnings)


def test_a_variant_that_fixes_roles_is_respected(casino):
    made = casino(variant="crewrift-prime-hunt-isolated")
    made.lab.run_eval("dial", episodes=16, seed=1)
    assert all(
        (plan.tags["seats"] == "0") == (plan.tags["planned_role"] == "imposter")
        for plan in made.plans
    )


def registered(made, **prediction):
    draft(made.lab, **prediction)
    registration = made.lab.register("h")
    return (
        {(s.field, s.role): s.weight for s in registration.primary.strata},
        [w.name for w in registration.guardrails],
        registration,
    )


@pytest.mark.slow
def test_a_league_goal_weights_its_fields_and_opponents_and_is_won_on_points(casino):
    made = casino(
        fields=TWO_FIELDS, goal={"fields": {"weak": 3, "strong": 1}, "metric": "", "range": [0, 3]}
    )
    made.lab.run_eval("dial", episodes=200, seed=1)
    assert Counter(plan.tags["field"] for plan in made.plans) == {"weak": 150, "strong": 50}
    met = Counter(
        name for plan in made.plans if plan.tags["field"] == "strong" for name in plan.roster
    )
    assert met["sleuth:v1"] / 350 == approx(0.75, abs=0.07)
    strata, guards, registration = registered(made)
    assert (registration.primary.metric, strata["weak", "crew"] / strata["strong", "imposter"]) == (
        "score",
        approx(9),
    )
    assert guards == [
        "win_rate as crew",
        "win_rate as imposter",
        "win_rate against weak",
        "win_rate against strong",
    ]


def test_a_rival_sits_on_the_other_side_of_every_game_and_the_broad_field_is_guarded(casino):
    made = casino(goal={"shape": "rival", "rival": "prowler"})
    made.lab.run_eval("dial", episodes=32, seed=1)
    against = [plan for plan in made.plans if plan.tags["field"] == "rival"]
    assert len(against) == 16
    assert all(role_of(p, p.roster.index("prowler:v1")) != p.tags["planned_role"] for p in against)
    strata, guards, _ = registered(made)
    assert ({field for field, _ in strata}, guards[-1]) == ({"rival"}, "win_rate against house")


def test_a_robust_goal_tests_the_baselines_weakest_field_and_guards_the_others(casino):
    made = casino(fields=TWO_FIELDS, goal={"shape": "robust"})
    made.chance = lambda knobs, role, field: 0.8 if field == "weak" else 0.2
    draft(made.lab, "early")
    with pytest.raises(InputError, match="no record against weak"):
        made.lab.register("early")
    made.lab.run_eval("champion", episodes=80, seed=1)
    strata, guards, _ = registered(made)
    assert ({field for field, _ in strata}, guards[-1]) == ({"strong"}, "win_rate against weak")


def test_a_tradeoff_raises_one_metric_and_keeps_another(casino):
    keep = [{"metric": "win_rate", "role": "imposter", "margin": 0.05}]
    made = casino(
        goal={"shape": "tradeoff", "metric": "tasks", "effect": 1, "range": [0, 8], "keep": keep}
    )
    strata, _, registration = registered(made)
    assert (list(strata), registration.claim) == ([("house", "crew")], "goal")
    assert {w.name: w.margin for w in registration.guardrails} == {
        "win_rate as crew": 0.3,
        "win_rate as imposter": 0.05,
    }


def test_the_plan_says_what_a_budget_resolves_before_and_after_there_is_history(casino, cli):
    made = casino()
    before = cli(
        "eval", "plan", "--episodes", 100, "--effect", 0.05, "--lab", made.lab.root, "--json"
    ).json
    crew, imposter, overall = before["roles"]
    assert (overall["basis"], overall["variance"], overall["resolvable"]) == (
        "assumed",
        approx(0.47),
        approx(0.2, abs=0.01),
    )
    assert imposter["resolvable"] == approx(crew["resolvable"] * 3**0.5)
    assert ("but not 5 points" in before["warnings"][0], made.plans) == (True, [])
    made.chance = lambda knobs, role, field: 0.1
    made.lab.run_eval("dial", episodes=400, seed=1)
    after = made.lab.plan_eval(episodes=100).roles[-1]
    assert (after.basis, after.variance, after.correlation) == (
        "history",
        approx(0.18, abs=0.05),
        None,
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"budget": {"episode": 5}}, "unknown key 'episode'. Did you mean episodes"),
        ({"goal": {"metric": "winrate"}}, "Did you mean win_rate"),
        ({"goal": {"shape": "rival"}}, "go together"),
        ({"goal": {"fields": ["elite"]}}, "'elite'"),
        ({"fields": {"house": {"opponents": ["slueth"]}}}, "Did you mean sleuth"),
        ({"eval": {"slots": [8]}}, "0 to 7"),
        ({"variant": "prime"}, "crewrift-prime"),
    ],
)
def test_a_mistake_in_the_settings_is_named(casino, changes, cause):
    with pytest.raises(InputError, match=cause):
        casino(**changes).lab.run_eval("dial", episodes=1)


def test_nothing_runs_without_a_goal(cli, tmp_path):
    (tmp_path / "filmroom.toml").write_text('game = "crewrift"')
    ran = cli("optimize", "--lab", tmp_path)
    assert (ran.code, "Nothing runs without a goal" in ran.err) == (2, True)
