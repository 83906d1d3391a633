"""The whole loop: on known chances, and on the real engine."""

import json
from pathlib import Path

import pytest

from filmroom.loop.entries import Outcome, Promotion, Registration, Study
from filmroom.loop.progress import Started
from tests.loop.conftest import checks, tried

SMALL = {"baseline": 40, "screen": 200, "plateau": 2}


def stealthy(knobs, role, field):
    return 0.2 + 0.07 * knobs["stealth"] * (role == "imposter")


def test_the_loop_states_its_goal_finds_the_knob_that_matters_and_ends_on_a_plateau(casino):
    made, events = casino(budget=SMALL), []
    made.chance = stealthy
    done = made.lab.optimize(seed=1, listener=events.append)
    steps = [
        type(event)
        for event in events
        if isinstance(event, Started | Study | Registration | Outcome | Promotion)
    ]
    assert steps[:6] == [Started, Study, Registration, Outcome, Promotion, Study]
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


def test_a_loop_stopped_at_each_step_reaches_the_same_verdicts(casino):
    steady, stopped = casino("steady", budget=SMALL), casino("stopped", budget=SMALL)
    steady.chance = stopped.chance = stealthy
    expected, batches = steady.lab.optimize(seed=2, iterations=2), -1

    def play_one_new_batch(plans, variant, title, key, listener, play=stopped.play):
        played = play(plans, variant, title, key, listener)
        if len(stopped.batches) > batches:
            raise KeyboardInterrupt
        return played

    stopped.play, done = play_one_new_batch, None
    while done is None:
        batches = len(stopped.batches)
        try:
            done = stopped.lab.optimize(seed=2, iterations=2)
        except KeyboardInterrupt:
            continue
    assert (done.iterations, len(stopped.plans)) == (expected.iterations, expected.episodes)


def test_optimize_in_an_empty_folder_runs_on_the_real_engine(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = cli("optimize", "--budget", 200, "--seed", 1, "--json")
    [turn] = ran.json["iterations"]
    assert (ran.code, ran.json["start"], ran.json["episodes"] <= 200) == (0, "starter:v1", True)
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


def test_a_change_that_never_ran_did_not_fire_and_is_not_refuted(cli, lab):
    parts = edited_starter(
        lab,
        '        if self.role == "crew":\n',
        '        if view.tick < 0:\n            self.trace.event("new_idea")\n'
        '        if self.role == "crew":\n',
    )
    for name in ("idea", "again"):
        lab.new_hypothesis(
            name, parts | {"prediction": {"null": "No."}, "data": {"activation": "new_idea"}}
        )
    lab.register("idea")
    outcome = lab.test("idea")
    assert (
        outcome.verdict,
        outcome.lead.decision.blocks,
        checks(outcome)["activation"].passed,
    ) == ("did_not_fire", 20, False)
    assert cli("hypothesis", "test", "idea", "--lab", lab.root, "--gate").code == 14
    assert not any("already tried" in warning for warning in lab.register("again").warnings)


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
    assert (outcome.lead.candidate, len(set(digests)) > 30) == ("starter:v1", True)


def test_a_policy_that_raises_is_charged_with_its_own_seats_only(lab):
    edited_starter(
        lab, "    def start(self) -> None:\n", "    def start(self) -> None:\n        1 / 0\n"
    )
    done = lab.run_eval("policies/edit.py", episodes=4, seed=1)
    failed = lab.sql(
        "SELECT DISTINCT policy, failure FROM seats WHERE failure IS NOT NULL"
    ).to_pylist()
    assert (failed, "edit:v1 faulted" in done.warnings[0]) == (
        [{"policy": "edit:v1", "failure": "crash"}],
        True,
    )
