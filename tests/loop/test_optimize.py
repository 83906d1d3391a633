"""The whole loop: on known chances, and on the real engine."""

import json
from collections import Counter
from pathlib import Path

import pytest

from filmroom import InputError
from filmroom.loop.progress import LoopStarted
from filmroom.loop.record.entries import Outcome, Promotion, Registration, Study
from tests.loop.conftest import POLICY, checks, stealthy, tried

pytestmark = pytest.mark.slow

SLY = """
from filmroom.loop.proposers import Hypothesis, Proposal
class Sly:
    def propose(self, turn):
        variants = [{"knobs": {name: 1}} for name in turn.knobs]
        return None if turn.tried else Proposal("a/b", Hypothesis(
            pattern=turn.goal.sentence, mechanism="Why.",
            change={"baseline": "grinder", "variants": variants},
            prediction={"null": "No.", "direction": "down", "effect": 0.9},
        ))
"""
SMALL = {"baseline": 40, "screen": 200, "plateau": 2}


def test_the_loop_states_its_goal_finds_the_knob_that_matters_and_ends_on_a_plateau(casino):
    made, events = casino(budget=SMALL), []
    made.chance = stealthy
    done = made.lab.optimize(seed=1, listener=events.append)
    steps = [
        type(event)
        for event in events
        if isinstance(event, LoopStarted | Study | Registration | Outcome | Promotion)
    ]
    assert steps[:6] == [LoopStarted, Study, Registration, Outcome, Promotion, Study]
    assert made.lab.policy(done.champion).build.knobs["stealth"] == 9
    assert ([turn.promoted for turn in done.iterations][-2:], "plateau" in done.stopped) == (
        [False, False],
        True,
    )
    assert done.episodes == len(made.plans) == made.lab.sql("FROM episodes").num_rows
    purposes = {}
    assert all(
        purposes.setdefault(plan.seed, plan.tags["purpose"]) == plan.tags["purpose"]
        for plan in made.plans
    )


@pytest.mark.parametrize("budget", [10, 150, 333])
def test_the_budget_is_a_hard_cap_across_runs(casino, budget):
    made = casino(budget=SMALL)
    first, again = made.lab.optimize(budget=budget), made.lab.optimize(budget=budget)
    assert (first, len(made.plans) <= budget) == (again, True)


def test_changes_that_won_separately_are_tested_again_together(casino):
    made = casino(budget=SMALL)
    made.chance = lambda knobs, role, field: 0.1 + 0.045 * (knobs["skill"] + knobs["stealth"])
    for knob in ("skill", "stealth"):
        assert tried(made.lab, knob, variants=[{knob: 9}]).verdict == "signal"
    made.lab.promote("skill")
    done = made.lab.optimize(iterations=1)
    assert made.lab.policy(done.champion).build.knobs == {"skill": 9, "stealth": 9}
    assert not any(plan.tags["purpose"].startswith("screen") for plan in made.plans)


def test_the_role_that_gained_in_a_failed_change_is_tested_alone(casino):
    made = casino(budget=SMALL, goal={"effect": 0.1})
    (made.lab.root / "policies/dial.py").write_text(POLICY.replace("9)", '9, role="crew")'))
    made.lab.add_policy("policies/dial.py")
    made.chance = lambda knobs, role, field: (
        0.5 - 0.025 * knobs["skill"] if role == "crew" else 0.1 + 0.09 * knobs["stealth"]
    )
    whole = tried(made.lab, variants=[{"skill": 9, "stealth": 9}], data={"min_blocks": 120})
    done = made.lab.optimize(iterations=1)
    assert whole.winner is None
    assert made.lab.policy(done.champion).build.knobs == {"skill": 0, "stealth": 9}
    assert not any(plan.tags["purpose"].startswith("screen") for plan in made.plans)


def test_screens_are_matched_and_steered_by_a_pattern_that_a_knob_mends(casino):
    """Skill adds tasks and no wins, and the field does more tasks than the policy."""
    made = casino(budget=SMALL | {"screen": 150}, goal={"role": "crew"}, eval={"roles": "crew"})
    made.lab.add_policy("policies/dial.py")

    def busy_field(plan, row, filed):
        for slot, label in enumerate(plan.roster):
            if not label.startswith("dial") and filed["crew"][slot]:
                filed["tasks"][slot] = 7 + (plan.seed + slot) % 2

    made.tamper = busy_field
    made.lab.optimize(iterations=1, budget=600)
    hypothesis = made.lab.hypotheses()[0].registration.hypothesis
    assert hypothesis.change.variants[0].knobs["skill"] >= 6
    assert "task" in hypothesis.pattern and "the change moved it" in hypothesis.pattern
    screened = Counter(p.seed for p in made.plans if p.tags["purpose"].startswith("screen"))
    assert set(screened.values()) == {8}


def test_a_proposer_from_another_package_is_found_and_does_not_set_its_own_bar(
    casino, tmp_path, monkeypatch
):
    (info := tmp_path / "site/sly-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: sly\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[filmroom.proposers]\nsly = sly:Sly\n")
    (tmp_path / "site/sly.py").write_text(SLY)
    monkeypatch.syspath_prepend(tmp_path / "site")
    made = casino(budget=SMALL)
    done = made.lab.optimize(proposer="sly")
    registered = made.lab.hypotheses()[0].registration
    assert (registered.baseline, registered.rule.delta, len(registered.candidates)) == (
        "dial:v1",
        0.2,
        2,
    )
    assert registered.primary.higher_is_better and registered.hypothesis.pattern == "Win."
    assert (len(done.iterations), "nothing left to try" in done.stopped) == (1, True)
    with pytest.raises(InputError, match="Did you mean knobs"):
        made.lab.optimize(proposer="knob")


def test_optimize_in_an_empty_folder_runs_on_the_real_engine(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = cli("optimize", "--budget", 120, "--seed", 1, "--json")
    [turn] = ran.json["iterations"]
    assert (ran.code, ran.json["start"], ran.json["episodes"] <= 120) == (0, "starter:v1", True)
    assert turn["low"] < turn["estimate"] < turn["high"]
    assert turn["hypothesis"] in (tmp_path / "FINDINGS.md").read_text()
    assert Path(ran.json["report"]).read_text().count("data:image/png") >= 2
    assert (tmp_path / "hypotheses" / f"{turn['hypothesis']}.toml").exists()


def test_optimize_does_not_make_a_lab_among_other_files(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    ran = cli("optimize", "--lab", tmp_path)
    assert (ran.code, "filmroom init" in ran.err, len(list(tmp_path.iterdir()))) == (1, True, 1)


def test_eval_run_stores_everything_and_the_same_seed_gives_the_same_bytes(cli, open_lab, tmp_path):
    stored = []
    for name in ("one", "two"):
        lab = open_lab(tmp_path / name)
        done = lab.run_eval("starter", "prowler", episodes=3, seed=9, trace=1)
        assert (
            done.episodes,
            lab.sql("FROM episodes WHERE valid AND batch_id = ?", done.batch_ids).num_rows,
        ) == (6, 6)
        files = (
            path for path in (lab.root / ".filmroom/store/objects").rglob("*") if path.is_file()
        )
        stored.append(sorted((path.name, path.read_bytes()) for path in files))
    assert stored[0] == stored[1]
    assert {"replay", "results.json", "game.log", "policy_agent_0.log"} <= {
        name for name, _ in stored[0]
    }


def edited_starter(lab, old, new):
    source = (lab.root / "policies/starter.py").read_text()
    assert old in source
    (lab.root / "policies/edit.py").write_text(source.replace(old, new, 1))
    return {
        "pattern": "Seen.",
        "mechanism": "Why.",
        "change": {"variants": [{"policy": "policies/edit.py"}]},
    }


@pytest.mark.parametrize(("smoke", "blocks", "check"), [(3, 0, "smoke"), (0, 20, "activation")])
def test_a_change_that_never_ran_did_not_fire_and_is_not_refuted(cli, lab, smoke, blocks, check):
    parts = edited_starter(
        lab,
        '        if self.role == "crew":\n',
        '        if view.tick < 0:\n            self.trace.event("new_idea")\n'
        '        if self.role == "crew":\n',
    )
    data = {"activation": "new_idea", "smoke": smoke, "episodes": 44}
    for name in ("idea", "again"):
        lab.new_hypothesis(name, parts | {"prediction": {"null": "No."}, "data": data})
    lab.register("idea")
    outcome = lab.test("idea")
    assert (outcome.verdict, outcome.lead.decision.blocks) == ("did_not_fire", blocks)
    assert checks(outcome)[check].passed is False
    assert lab.recompute("idea")["edit:v1"].verdict == "did_not_fire"
    assert cli("hypothesis", "test", "idea", "--lab", lab.root, "--gate").code == 14
    assert not any("already tried" in warning for warning in lab.register("again").warnings)


def test_the_smoke_run_stops_each_variant_that_cannot_show_its_change(lab):
    start = "    def start(self) -> None:\n"
    source = (lab.root / "policies/starter.py").read_text()
    for name, line in {"works": "self.trace.event('new')", "crashes": "1 / 0"}.items():
        (lab.root / f"policies/{name}.py").write_text(
            source.replace(start, f"{start}        {line}\n")
        )
    variants = [{"policy": f"policies/{name}.py"} for name in ("works", "crashes")]
    parts = {"pattern": "Seen.", "mechanism": "Why.", "prediction": {"null": "No."}}
    for name, event, chosen in (("h", "new", variants), ("old", "role_resolved", variants[:1])):
        data = {"activation": event, "episodes": 15}
        lab.new_hypothesis(name, parts | {"change": {"variants": chosen}, "data": data})
        lab.register(name)
    works, crashes = lab.test("h").findings
    assert (works.decision.blocks, crashes.decision.cause) == (3, "smoke_failed")
    assert "ticks match the replay" in next(c.detail for c in works.checks if c.name == "smoke")
    assert "baseline logs role_resolved too" in lab.test("old").lead.decision.reason
    traced = lab.sql(
        "SELECT DISTINCT source FROM traces JOIN seats USING (episode_id, slot) "
        "JOIN episodes USING (episode_id) WHERE subject AND purpose LIKE 'smoke%'"
    )
    assert traced.num_rows == 1


def test_an_edited_default_is_a_change_and_the_other_knobs_keep_their_values(lab):
    parts = edited_starter(lab, "Knob(0.6,", "Knob(0.9,")
    parts["change"]["baseline"] = lab.add_policy("starter", knobs={"bluff": 0.0}).label
    lab.new_hypothesis("h", parts | {"prediction": {"null": "No."}})
    [arm] = lab.register("h").candidates
    knobs = lab.policy(arm.policy).build.knobs
    assert (knobs["vote_bar"], knobs["bluff"]) == (0.9, 0.0)


def test_a_metric_over_the_policys_own_trace_can_be_the_primary(lab):
    parts = edited_starter(
        lab,
        "    def start(self) -> None:\n",
        '    def start(self) -> None:\n        self.trace.event("greeted")\n',
    )
    query = (
        "SELECT episode_id, slot, 1 AS numerator FROM trace_events WHERE event = 'domain.greeted'"
    )
    (lab.root / "metrics/greetings.sql").write_text(f"-- range: 0 to 1\n{query}")
    prediction = {"null": "No.", "metric": "greetings", "effect": 0.5}
    lab.new_hypothesis(
        "h", parts | {"prediction": prediction, "data": {"activation": "greeted", "episodes": 80}}
    )
    lab.register("h")
    outcome = lab.test("h")
    assert (outcome.lead.decision.estimate, checks(outcome)["activation"].passed) == (1, True)
    assert outcome.lead.coverage.covered == outcome.lead.coverage.seats


def test_a_policy_against_itself_differs_by_chance_because_it_is_salted(lab):
    outcome = tried(lab, variants=[{}], data={"episodes": 40})
    digests = json.loads((lab.root / "record/tests/001-h/inputs.json").read_text())[
        "episodes"
    ].values()
    # Unsalted, there would be 20. As crew the starter often plays a game with no random draw.
    assert (outcome.lead.candidate, len(set(digests)) > 24) == ("starter:v1", True)


def test_a_policy_that_raises_is_charged_with_its_own_seats_only(lab):
    edited_starter(
        lab, "    def start(self) -> None:\n", "    def start(self) -> None:\n        1 / 0\n"
    )
    done = lab.run_eval("policies/edit.py", episodes=4, seed=1)
    failed = lab.sql(
        "SELECT DISTINCT policy, failure FROM seats WHERE failure IS NOT NULL"
    ).to_pylist()
    assert (failed, "edit:v1 faulted" in done.warnings[-1]) == (
        [{"policy": "edit:v1", "failure": "crash"}],
        True,
    )
