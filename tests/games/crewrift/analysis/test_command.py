"""`filmroom audit` on real crewborg games, on the built-in policies, and on bad input."""

import pytest

from filmroom.wire.jobs import PolicyBuild
from tests.support import episode_row, house_roster, play, write_episode

UNTRUSTWORTHY = {"coordinate_bias", "clock_offset", "stalled", "unjoined", "phantom_death"}


@pytest.mark.slow
def test_it_finds_crewborgs_bias_and_its_stalled_seat(cli, real_lab):
    ran = cli("audit", "--lab", real_lab.root, "--json")
    assert ran.code == 0
    findings = ran.json["findings"]
    assert all({"kind", "policy", "detail", "episodes"} <= set(finding) for finding in findings)

    def of_kind(kind):
        return [finding for finding in findings if finding["kind"] == kind]

    biases = [
        (f["policy"], f["figures"]["dx"], f["figures"]["dy"]) for f in of_kind("coordinate_bias")
    ]
    assert biases == [("crewborg-aaln:v1", -4, 2), ("crewborg-aaln:v1", -6, -4)]

    # The seat that never saw its game end, whose episode is not even valid.
    (unfinished,) = real_lab.sql(
        """
        SELECT episode_id, slot, valid FROM traces JOIN episodes USING (episode_id)
        WHERE source = 'sqlite' AND (summary -> 'episode' ->> 'outcome') IS NULL
        """
    ).to_pylist()
    assert not unfinished["valid"]
    (stalled,), (behind,) = of_kind("stalled"), of_kind("clock_offset")
    assert stalled["episodes"] == [unfinished["episode_id"]] == behind["episodes"][:1]
    assert stalled["examples"][0]["slot"] == unfinished["slot"]
    assert behind["figures"]["ticks"] > 1000
    assert {row["policy"] for row in ran.json["suspicion"]} == {"crewborg-aaln:v1", "crewborg:v1"}


@pytest.mark.slow
def test_built_in_policies_are_in_step_and_log_enough_to_be_checked(lab, tmp_path):
    starter = PolicyBuild(source=(lab.root / "policies" / "starter.py").read_text())
    for seed in range(8):
        game = play([starter] * 4 + house_roster(4), seed=seed, traced=True)
        write_episode(
            tmp_path / "games", episode_row(["starter:v1"] * 4 + ["house:v1"] * 4), played=game
        )
    lab.import_episodes(tmp_path / "games")
    audit = lab.audit()
    assert not UNTRUSTWORTHY & {finding.kind for finding in audit.findings}
    assert [(row.traced, row.joined, row.with_positions) for row in audit.coverage] == [
        (32,) * 3
    ] * 2
    late = {finding.policy for finding in audit.findings if finding.kind == "late_death"}
    assert late == {row.policy for row in audit.suspicion} == {"starter:v1", "house:v1"}


def test_a_hypothesis_on_a_belief_metric_traces_every_game(lab):
    parts = {
        "pattern": "Its top suspect is often crew.",
        "mechanism": "It believes hearsay.",
        "change": {"variants": [{"knobs": {"hearsay": 0.0}}]},
        "prediction": {"metric": "wrong_top_suspect_rate", "effect": 0.1, "null": "No change."},
    }
    lab.new_hypothesis("hearsay", parts)
    assert lab.register("hearsay").design.trace == 1


@pytest.mark.slow
def test_the_text_names_a_moment_and_defuses_names(cli, scripted_lab):
    ran = cli("audit", "--lab", scripted_lab.root)
    assert "wrong_role: It logged the wrong role" in ran.out
    assert "slot 2, tick 312. Metric: wrong_role_rate." in ran.out
    assert "\x1b" not in ran.out
    assert "\\x1b[31m" in ran.out


def test_a_lab_without_traces_says_how_to_get_some(cli, lab):
    assert "--trace 1" in cli("audit", "--lab", lab.root).out
    assert cli("audit", "--lab", lab.root, "--json").json["findings"] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--policy", "turncot:v1"], "Did you mean turncoat:v1?"),
        (["--episode", "nope"], "No imported episode"),
        (["--episode", "ereq_"], "Give more of it"),
    ],
)
def test_bad_input_names_the_remedy(cli, scripted_lab, arguments, words):
    ran = cli("audit", "--lab", scripted_lab.root, *arguments)
    assert (ran.code, ran.out) == (2, "")
    assert words in ran.err
