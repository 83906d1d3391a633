"""A newcomer's first hosted campaign, and `doctor --hosted` before it."""

import json
from itertools import count

import pytest

from filmroom import Lab
from filmroom.lab import parts
from filmroom.wire.jobs import EpisodeOutcome, PolicyBuild
from tests.docs.test_doc_commands import Borrowed
from tests.loop.hosted.conftest import findings
from tests.loop.hosted.softmax import RIVALS
from tests.platform.proxy import ALWAYS, respond


@pytest.mark.slow
def test_it_runs_from_init_to_a_confirmed_champion_with_no_edit_but_the_token(
    softmax, cli, coworld, tmp_path, monkeypatch, pool, no_report
):
    server = softmax(
        variant="crewrift-classic", weekly_credits=10, episode_credits=0.5, empty_division="Top"
    )
    server.limit("rival-b")
    server.proxy.on("/selection-access", respond(403, b'{"detail": "Not yours"}'), ALWAYS)
    server.platform.add_policy("my-policy", PolicyBuild(source="# rival"), "bob")
    server.games.chance = lambda knobs: float(knobs.get("use_button") is False)
    played = count(1)

    def cut_off(job, folder):
        if next(played) % 50 == 0:
            return EpisodeOutcome(error_type="episode_inconclusive", error="A player did not exit.")
        return None

    server.games.tamper = cut_off
    [player] = json.loads(coworld("player", "list", "--json", "--server", server.url).out)
    assert coworld("player", "use", player["id"], "--server", server.url).code == 0
    monkeypatch.setattr(parts, "open_executor", lambda settings: Borrowed(pool))
    monkeypatch.setattr("filmroom.platform.remote.DEFAULT_SERVER", server.url)
    lab = tmp_path / "My Lab"

    assert cli("init", lab, "--hosted").code == 0
    written = {
        path: path.read_bytes() for path in (*lab.glob("[fp]*.*"), *lab.glob("policies/*.*"))
    }
    assert server.url.encode() in written[lab / "filmroom.toml"]
    run = ("optimize", "--lab", lab, "--iterations", 1, "--budget", 300, "--json")
    paused = cli(*run)
    assert (paused.code, paused.json["credits"], server.paid()) == (0, 10, 20)
    assert paused.json["episodes"] == 20
    assert f"is at {paused.json['resume_at']}" in paused.json["stopped"]
    assert "Left out of the field league: rival-b:v1" in paused.err

    server.grant(1000)
    done = cli(*run).json
    [turn] = done["iterations"]
    assert (turn["verdict"], turn["promoted"], turn["metric"]) == ("signal", True, "win_rate")
    assert done["champion"] == turn["candidate"] != done["start"]
    assert done["champion"].startswith("ann-my-lab-") and done["champion"] in done["submit"]
    assert server.platform.policy(done["champion"]).build.knobs["use_button"] is False
    assert done["credits"] == server.paid() / 2 == done["episodes"] / 2
    assert all(call[-1].endswith("-player") for call in server.calls("docker", "build")[::2])
    assert {batch.variant_id for batch in server.batches()} == {"crewrift-classic"}
    assert all(path.read_bytes() == content for path, content in written.items())
    with Lab(lab) as opened:
        rosters = opened.sql(
            "SELECT list(policy) AS rivals FROM seats JOIN episodes USING (episode_id) "
            "WHERE NOT subject AND arm <> 'field' GROUP BY episode_id"
        )["rivals"].to_pylist()
        assert opened.sql("FROM episodes WHERE error_type = 'episode_inconclusive'").num_rows
        assert not opened.sql("FROM seats WHERE failure IS NOT NULL").num_rows
    assert {len(set(rivals)) for rivals in rosters} == {7}
    assert not any("rival-b:v1" in rivals for rivals in rosters)


def test_doctor_checks_each_part_and_spends_nothing(softmax, hosted, cli):
    server = softmax(weekly_credits=30, empty_division="Top", play=False)
    server.limit("rival-a")
    lab = hosted(server)
    (lab.root / "policies/my-policy/Dockerfile").write_text("FROM scratch\n")
    ran = cli("doctor", "--hosted", "--lab", lab.root, "--json")
    found = findings(ran)
    assert (ran.code, {state for state, _ in found.values()}) == (0, {"ok"})
    assert "as ann" in found["token"][1] and "div_local" in found["division"][1]
    assert found["field"][1].startswith(", ".join(f"{name}:v1" for name in RIVALS[1:8]))
    assert "rival-a:v1" in found["field"][1] and "hosted.private" in found["field"][1]
    assert "ann-lab-" in found["name"][1] and "You have 30 credits" in found["credits"][1]
    assert server.calls() == [["docker", "info"], ["coworld", "--help"]]
    assert {request.method for request in server.proxy.seen} == {"GET"}
    assert "token" not in findings(cli("doctor", "--lab", lab.root, "--json"))


def test_doctor_says_what_to_fix(softmax, hosted, cli, monkeypatch, tmp_path):
    server = softmax(weekly_credits=0, play=False)
    lab = hosted(server, hosted={"name": "rival-a", "division": "Al"})
    (lab.root / "policies/my-policy/image").mkdir()
    (lab.root / "policies/my-policy/image/Dockerfile").write_text("FROM scratch\n")
    (server.folder / "bin/coworld").unlink()
    (server.folder / "bin/docker").write_text("#!/bin/sh\necho No daemon >&2; exit 1\n")
    monkeypatch.setenv("PATH", f"{server.folder / 'bin'}:/bin")

    def problems():
        ran = cli("doctor", "--hosted", "--lab", lab.root, "--json")
        assert ran.code == 1
        return {part: text for part, (state, text) in findings(ran).items() if state == "problem"}

    remedies = {
        "division": "Did you mean All?",
        "field": "Fix the division first",
        "name": "Set hosted.name",
        "credits": "Wait for the next refill, at 20",
        "publish": "set publish.dockerfile to 'image/Dockerfile'",
        "docker": "(No daemon). Install Docker, and start it",
        "coworld": "Python 3.11 or 3.12",
    }
    found = problems()
    assert {part: remedies[part] in text for part, text in found.items()} == dict.fromkeys(
        remedies, True
    )
    monkeypatch.setenv("SOFTMAX_CONFIG_DIR", str(tmp_path / "nobody"))
    found = problems()
    assert "filmroom token save" in found["token"] and "Fix the token first" in found["field"]
    assert "coworld" in found


def test_doctor_hosted_is_for_a_hosted_lab(lab, cli):
    ran = cli("doctor", "--hosted", "--lab", lab.root, "--json")
    assert ran.code == 1 and "init --hosted" in findings(ran)["platform"][1]
