"""Registration, amendments, the gate, and what survives in git."""

import json
import shutil

import pytest
from pytest import approx

from filmroom import FilmroomError, InputError, Lab
from tests.loop.conftest import draft, skilful, tried

METRIC = "-- range: 0 to 8\n-- role: crew\nSELECT episode_id, slot, {} AS numerator FROM seats"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_hypothesis_needs_all_of_its_parts(cli, lab):
    cli(
        "hypothesis",
        "new",
        "bare",
        "--knob",
        "vote_bar=0.9",
        "--pattern",
        "Seen.",
        "--lab",
        lab.root,
    )
    ran = cli("hypothesis", "register", "bare", "--lab", lab.root)
    assert (ran.code, "fill in mechanism, prediction.null" in ran.err) == (2, True)
    assert cli("hypothesis", "new", "../escape", "--lab", lab.root).code == 2


@pytest.mark.slow
def test_a_test_goes_by_the_frozen_rule_and_metric(casino):
    lab = casino().lab
    (lab.root / "metrics").mkdir()
    (lab.root / "metrics/work.sql").write_text(METRIC.format("tasks"))
    path = draft(lab, metric="work", effect=0.5)
    assert lab.register("h") == lab.register("h")
    (lab.root / "metrics/work.sql").write_text(METRIC.format("8 - tasks"))
    edit(path, "0.5", "5.0")
    assert lab.edits_since_registration("h") == ["prediction", "metrics/work.sql"]
    with pytest.raises(InputError, match="--amend"):
        lab.register("h")
    finding = lab.test("h").lead
    assert (finding.decision.verdict, finding.effect) == ("signal", 0.5)


def test_a_registration_that_was_edited_is_refused(casino):
    lab = casino().lab
    draft(lab)
    lab.register("h")
    edit(lab.root / "record/tests/001-h/registration.json", '"delta": 0.2', '"delta": 0.02')
    with pytest.raises(InputError, match="edited after it was frozen"):
        lab.test("h")


def test_new_words_are_logged_and_a_new_rule_starts_afresh_at_a_lower_level(casino):
    lab = casino().lab
    path = draft(lab, effect=0.25)
    first = lab.register("h")
    edit(path, "Why.", "A better reason.")
    assert lab.register("h", amend="clearer") == first
    edit(path, "0.25", "0.15")
    second = lab.register("h", amend="too bold")
    assert (second.number, second.seed != first.seed, second.rule.alpha < first.rule.alpha) == (
        2,
        True,
        True,
    )
    assert [(a.reason, a.successor) for a in lab.hypotheses()[0].amendments] == [
        ("clearer", None),
        ("too bold", 2),
    ]


@pytest.mark.slow
def test_the_campaigns_level_falls_with_each_test_and_rises_with_each_promotion(casino):
    made = casino()
    made.chance = skilful
    first = tried(made.lab, "first").lead.decision.alpha
    made.lab.promote("dial:v2")
    draft(made.lab, "second", variants=[{"stealth": 9}])
    second = made.lab.register("second")
    assert (first, second.rule.alpha) == approx((0.1 * 20 / (20 * 21), 0.1 * 2 * 20 / (21 * 22)))
    assert made.lab.policy(second.candidates[0].policy).build.knobs == {"skill": 9, "stealth": 9}


@pytest.mark.slow
def test_a_repeat_of_a_refuted_change_draws_a_warning(casino):
    lab = casino().lab
    assert tried(lab).verdict == "no_signal"
    draft(lab, "again")
    draft(lab, "other", variants=[{"skill": 5}])
    assert (
        ["already tried in h" in w for w in lab.register("again").warnings],
        lab.register("other").warnings,
    ) == ([True], [])


@pytest.mark.slow
def test_promotion_and_rollback_move_the_champion_and_stay_on_record(casino, cli):
    made = casino()
    made.chance = lambda knobs, role, field: 0.2 + 0.6 * bool(knobs["skill"])
    lab = made.lab
    tried(lab, "one")
    tried(lab, "two", variants=[{"skill": 8}])
    assert (
        cli("promote", "one", "--lab", lab.root, "--json").json["champion"]
        == lab.policy("champion").label
        == "dial:v2"
    )
    with pytest.raises(InputError, match="test the two together"):
        lab.promote("two")
    assert cli("rollback", "--reason", "worse <b>live</b> | [x](y)", "--lab", lab.root).code == 0
    assert (lab.policy("champion").label, cli("rollback", "--lab", lab.root).code) == ("dial:v1", 2)
    findings = (lab.root / "FINDINGS.md").read_text()
    assert "2. dial:v2, promoted by one" in findings
    assert (
        r"3. dial:v1, restored by rolling back dial:v2: worse \<b\>live\</b\> \| [x\](y)"
        in findings
    )


@pytest.mark.slow
def test_a_forged_verdict_does_not_pass_the_gate(casino):
    lab = casino().lab
    tried(lab)
    path = lab.root / "record/tests/001-h/verdict.json"
    path.write_text(
        json.dumps(
            json.loads(path.read_text().replace("no_signal", "signal")) | {"winner": "dial:v2"}
        )
    )
    with pytest.raises(InputError, match="does not follow from its stored inputs"):
        lab.promote("h")


def test_the_goal_stays_fixed_until_a_new_campaign(casino, cli):
    lab = casino().lab
    draft(lab)
    lab.register("h")
    edit(lab.root / "filmroom.toml", "effect = 0.2", "effect = 0.3")
    assert "--new-campaign" in cli("hypothesis", "register", "h", "--lab", lab.root).err
    again = cli("hypothesis", "register", "h", "--new-campaign", "--lab", lab.root, "--json").json
    assert (again["campaign"], again["rule"]["delta"]) == (2, 0.3)


@pytest.mark.slow
def test_a_clone_without_the_evidence_keeps_its_versions_and_verdicts(casino, tmp_path):
    made = casino()
    made.chance = skilful
    decision = tried(made.lab).lead.decision
    shutil.copytree(made.lab.root, tmp_path / "clone", ignore=shutil.ignore_patterns(".filmroom"))
    with Lab(tmp_path / "clone") as clone:
        assert (clone.recompute("h")["dial:v2"], clone.promote().champion) == (decision, "dial:v2")
        assert clone.policy("champion") == made.lab.policy("dial:v2")


def test_a_second_loop_in_one_lab_is_refused(casino):
    lab = casino().lab
    with (
        lab._parts.record.exclusive(),
        Lab(lab.root) as other,
        pytest.raises(FilmroomError, match="Another loop"),
    ):
        other.optimize()


def test_versions_are_pinned_by_source_and_knobs(cli, lab):
    def add(*arguments):
        return cli("policy", "add", *arguments, "--lab", lab.root)

    assert [
        add("policies/starter.py", *knob).out
        for knob in ([], ["--knob", "vote_bar=1"], ["--knob", "vote_bar=1.0"])
    ] == ["starter:v1\n", "starter:v2\n", "starter:v2\n"]
    assert "Did you mean vote_bar" in add("starter", "--knob", "votebar=1").err
    assert "from 0.1 to 1.0" in add("starter", "--knob", "vote_bar=7").err
    edit(lab.root / "policies/starter.py", "PROOF = 1.0", "PROOF = 2.0")
    assert (
        add("policies/starter.py").out,
        "PROOF = 1.0" in lab.policy("starter:v1").build.source,
    ) == ("starter:v3\n", True)
    owners = {
        row["policy"]: row["owner"]
        for row in cli("policy", "list", "--lab", lab.root, "--json").json
    }
    assert (owners["starter:v1"], owners["sleuth:v1"], len(lab.knobs("starter")) >= 8) == (
        "me",
        "house",
        True,
    )
