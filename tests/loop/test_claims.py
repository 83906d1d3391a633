"""What a verdict says, and when the field's failures decide it."""

import re
import shutil

import pytest

from filmroom.report import wording
from tests.loop.conftest import POLICY, checks, draft, skilful, tried

pytestmark = pytest.mark.slow


def crash_an_opponent(row, plan):
    rival = next(n for n in range(8) if str(n) not in plan.tags["seats"].split(","))
    row["failed_policy_index"] = rival


@pytest.mark.parametrize(
    ("when", "verdict"),
    [
        (lambda plan: True, "rerun"),
        (lambda plan: plan.tags["arm"] != "baseline" and plan.seed % 3, "rerun"),
        (lambda plan: plan.seed % 10 == 0, "signal"),
    ],
    ids=["always", "only against the candidate", "now and then"],
)
def test_a_field_that_fails_decides_the_test(casino, when, verdict):
    made = casino(goal={"effect": 0.1, "margin": 0.05})
    made.chance = lambda knobs, role, field: 0.3 + 0.035 * knobs["skill"]
    made.tamper = lambda plan, row, filed: when(plan) and crash_an_opponent(row, plan)
    outcome = tried(made.lab, data={"min_blocks": 100})
    assert outcome.verdict == verdict
    assert checks(outcome)["field_failures"].passed is (verdict == "signal")
    assert [d.verdict for d in made.lab.recompute("h").values()] == [verdict]


def test_an_eval_warns_of_opponents_that_crash(lab):
    (lab.root / "policies/broken.py").write_text(POLICY + "    play = None\n")
    lab.add_policy("policies/broken.py")
    settings = lab.root / "filmroom.toml"
    settings.write_text(re.sub("opponents = .*", 'opponents = ["broken"]', settings.read_text()))
    with type(lab)(lab.root) as reopened:
        warnings = reopened.run_eval(episodes=1, seed=1).warnings
    assert re.match(r"The opponent broken:v1 failed in (\d) of \1 seats", warnings[-1])


@pytest.mark.parametrize("chance", [skilful, lambda *_: 0.4], ids=["signal", "no signal"])
def test_a_verdict_on_a_win_rate_is_all_in_points(casino, cli, chance):
    made = casino()
    made.chance = chance
    outcome = tried(made.lab)
    printed = cli("hypothesis", "show", "h", "--lab", made.lab.root).out
    about = [line for line in printed.splitlines() if "behaviour_explains" not in line]
    assert "a rise of 20 points" in printed and wording.headline(outcome.lead) in printed
    assert re.findall(r"(?<!level of )(?<![\d+-])0\.\d+\b(?![%.]| points)", "\n".join(about)) == []
    signed = re.compile(r"[+-]\d+\.\d")
    explained = signed.findall(" ".join(wording.explanation(outcome.lead)))
    assert set(explained) <= set(signed.findall(wording.headline(outcome.lead)))


def test_only_a_version_that_can_be_promoted_is_offered(casino, cli):
    made = casino()
    made.chance, lab = skilful, made.lab
    tried(lab)
    assert lab.status().next == "filmroom promote h"
    lab.promote("h")
    printed = cli("hypothesis", "test", "h", "--lab", lab.root).out
    assert "already the champion" in printed and "filmroom promote" not in printed
    lines = cli("status", "--lab", lab.root).out.splitlines()
    assert len(lines) <= 10 and "The champion is dial:v2" in lines[2]
    assert lines[-1] == "Next: filmroom optimize"


def test_a_knob_that_the_baseline_lacks_is_named_in_the_change(casino):
    lab = casino().lab
    (lab.root / "policies/more.py").write_text(POLICY + '    nerve = Knob(1, "", low=0, high=9)\n')
    parts = {"pattern": "p", "mechanism": "m", "prediction": {"null": "n"}}
    change = {"variants": [{"policy": "policies/more.py", "knobs": {"nerve": 7}}]}
    lab.new_hypothesis("h", parts | {"change": change})
    assert "nerve = 7" in lab.register("h").changes["more:v1"]
    assert "nerve = 7" in (lab.root / "FINDINGS.md").read_text()


def test_a_new_test_records_its_method(casino):
    draft(lab := casino().lab)
    assert lab.register("h").rule.method == 3


def test_a_number_whose_file_is_lost_is_not_given_to_another_build(casino, open_lab, tmp_path):
    draft(lab := casino().lab)
    [lost] = lab.register("h").changes
    ignored = shutil.ignore_patterns(".filmroom", "dial-v2.json")
    clone = open_lab(shutil.copytree(lab.root, tmp_path / "clone", ignore=ignored))
    assert (lost, clone.add_policy("dial", knobs={"skill": 1}).label) == ("dial:v2", "dial:v3")
