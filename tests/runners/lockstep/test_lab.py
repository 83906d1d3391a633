"""A lab's commands with a process policy on the built-in engine."""

import json

import httpx2
import pytest

from filmroom.lab import parts
from filmroom.platform.local import working
from filmroom.server import Host, ServerSettings
from tests.docs.test_doc_commands import Borrowed
from tests.executors.processes import until
from tests.runners.lockstep.support import SHORT, SOURCE, write_lab

pytestmark = pytest.mark.slow

# An imposter that strikes wins at once, and one that does not runs out of time.
DECIDED_BY_STRIKES = SHORT | {
    "imposterCount": 1,
    "killRange": 2000,
    "killCooldownTicks": 4,
    "reportRange": 0,
    "buttonCalls": 0,
    "maxTicks": 40,
}
KNOBS = {
    "strikes": {"constant": "bot.py:STRIKES"},
    "unused": {"constant": "bot.py:UNUSED", "low": 0, "high": 9},
    "unread": {"default": 0.5, "low": 0.0, "high": 1.0},
}


@pytest.fixture
def filmroom(cli, pool, monkeypatch, tmp_path):
    """Runs a command in the lab at `tmp_path`."""
    monkeypatch.setattr(parts, "open_executor", lambda settings: Borrowed(pool))
    return lambda *words: cli(*words, "--lab", tmp_path)


def test_its_games_reach_the_warehouse_the_audit_and_the_viewer(filmroom, tmp_path):
    write_lab(tmp_path)
    assert filmroom("eval", "plan", "--json").json["time_basis"] == "assumed"
    assert filmroom("eval", "run", "--episodes", 4, "--seed", 1).code == 0
    traced = """
        SELECT episode_id, role, data FROM seats JOIN trace_events USING (episode_id, slot)
        WHERE policy = 'wanderer:v1' AND event = 'domain.role_resolved'
    """
    rows = filmroom("sql", traced, "--json").json
    assert len(rows) == 4 and all(row["role"] in row["data"] for row in rows)
    assert filmroom("audit", "--policy", "wanderer", "--json").json["findings"] == []
    page = tmp_path / "game.html"
    assert filmroom("replay-open", rows[0]["episode_id"], "--out", page).code == 0
    assert "wanderer:v1" in page.read_text()

    plan = filmroom("eval", "plan", "--hours", 0.5, "--json").json
    assert plan["time_basis"] == "measured" and plan["seconds"] == pytest.approx(1800, rel=0.02)
    assert "take about 30 minutes" in filmroom("eval", "plan", "--hours", 0.5).out
    assert "above 0" in filmroom("eval", "plan", "--hours", "nan").err


def test_a_worker_plays_it_for_a_batch_that_came_over_http(open_lab, tmp_path):
    lab = open_lab(write_lab(tmp_path))
    roster = [lab.policy("champion").label, *["sleuth"] * 7]
    body = {"roster": [{"player": {"policy_ref": ref}} for ref in roster], "num_episodes": 1}
    platform = lab.local_platform
    with Host(platform, ServerSettings(), "127.0.0.1", 0) as server, working(platform):
        headers = {"Authorization": f"Bearer {platform.tokens.create('me')}"}
        made = httpx2.post(
            f"{server.url}/observatory/v2/experience-requests", json=body, headers=headers
        ).json()
        until(lambda: platform.batch(made["id"]).status == "completed")
    [folder] = platform.export(made["id"], tmp_path / "out")
    assert (folder / "policy_artifact_0.zip").exists()
    assert json.loads((folder / "episode.json").read_text())["coworld_version"] == "builtin-3"
    lab._parts.cleanup.close()


@pytest.mark.parametrize("episodes", [1, 2, 1000])
def test_when_every_episode_fails_the_cause_is_the_error(filmroom, tmp_path, episodes):
    write_lab(tmp_path, source="import absent_package\n")
    ran = filmroom("eval", "run", "--episodes", episodes)
    assert (ran.code, ran.out) == (1, "")
    assert "never connected" in ran.err and "No module named 'absent_package'" in ran.err


def test_a_campaign_whose_player_could_not_start_begins_again_once_it_is_mended(
    filmroom, tmp_path, no_report
):
    write_lab(tmp_path, source="import absent_package\n", budget={"baseline": 8})
    ran = filmroom("optimize")
    assert (ran.code, "No module named 'absent_package'" in ran.err) == (1, True)
    (tmp_path / "policies/wanderer/bot.py").write_text(SOURCE)
    done = filmroom("optimize", "--json").json
    assert (done["start"], done["episodes"]) == ("wanderer:v2", 8)


def test_a_seat_that_dies_or_does_nothing_is_warned_of(filmroom, open_lab, tmp_path):
    write_lab(tmp_path, "dies")
    warnings = filmroom("eval", "run", "--episodes", 2, "--json").json["warnings"]
    assert "exited with code 1 at tick 50" in warnings[0] and "ZeroDivisionError" in warnings[0]

    config = SHORT | {"killCooldownTicks": 1, "imposterCount": 2, "maxTicks": 400}
    root = write_lab(tmp_path / "idle", "still,abstains", config=config, eval={"roles": "crew"})
    done = (lab := open_lab(root)).run_eval(episodes=6, seed=1)
    assert [row.seats for row in done.results] == [6]
    assert "did no task, made no kill and missed its votes" in done.warnings[0]
    assert done.warnings[0] in lab.survey().warnings
    lab._parts.cleanup.close()


@pytest.mark.parametrize(
    ("options", "kinds", "repeats", "words"),
    [
        ({}, [], True, "repeats exactly"),
        ({"source": "import absent_package"}, ["missing_package"], None, "imports absent_package"),
        ({"source": "def f[T, ?](): pass"}, ["wrong_python"], None, "another version of Python"),
        ({"habit": "dies"}, ["crash"], None, "ZeroDivisionError: oops"),
        ({"habit": "unseeded"}, ["no_repeat"], False, "FILMROOM_SEED"),
        ({"habit": "still,abstains"}, ["never_moves", "never_votes"], True, "never voted"),
    ],
)
def test_policy_check_says_what_is_wrong(filmroom, tmp_path, options, kinds, repeats, words):
    write_lab(tmp_path, **options)
    ran = filmroom("policy", "check", "wanderer", "--json")
    found = ran.json
    assert [finding["kind"] for finding in found["findings"]] == kinds
    assert (ran.code, found["ok"], found["repeats"]) == (2 * bool(kinds), not kinds, repeats)
    assert words in (str(found["findings"]) if kinds else filmroom("policy", "check").out)


def test_policy_check_names_a_slow_start_and_its_advice_mends_it(filmroom, tmp_path, monkeypatch):
    monkeypatch.setattr("filmroom.loop.play.policy_check._SLOW_START_SECONDS", 2)
    write_lab(tmp_path, policy_keys={"environment": {"SLOW": "2.5"}})
    [finding] = filmroom("policy", "check", "wanderer", "--json").json["findings"]
    assert finding["kind"] == "slow_start" and "s on start-up in every game" in finding["detail"]
    path = tmp_path / "policies/wanderer.toml"
    path.write_text(f"{finding['detail'].splitlines()[-1]}\n{path.read_text()}")
    assert filmroom("policy", "check", "wanderer", "--json").json["repeats"]
    logs = sorted(tmp_path.glob(".filmroom/policy-check/*/logs/policy_agent_0.log"))
    assert ["made the table" in log.read_text() for log in logs] == [True, False]


def test_optimize_skips_idle_knobs_and_finds_the_one_that_wins(filmroom, tmp_path, no_report):
    timid = SOURCE.replace("STRIKES = True", "STRIKES = False")
    write_lab(
        tmp_path, "", {"knobs": KNOBS}, timid, config=DECIDED_BY_STRIKES, eval={"roles": "imposter"}
    )
    ran = filmroom("optimize", "--budget", 150, "--iterations", 1, "--json")
    assert "up to 150 episodes, which take about" in ran.err
    [turn] = ran.json["iterations"]
    assert (turn["change"], turn["promoted"]) == ("strikes = true", True)
    assert ran.json["episodes"] < 120
    [written] = (tmp_path / "hypotheses").glob("*.toml")
    assert "changed none of 6 games as imposter: unused, unread." in written.read_text()
    assert "+STRIKES = True" in filmroom("policy", "show", "champion", "--patch").out


def test_a_harmful_change_is_a_regression_and_its_activation_is_read(open_lab, tmp_path):
    timid = SOURCE.replace("STRIKES = True", "STRIKES = False").replace(
        'self.note("role_resolved", role=self.role)', 'self.note("held_back")'
    )
    lab = open_lab(write_lab(tmp_path, config=DECIDED_BY_STRIKES, eval={"roles": "imposter"}))
    lab.policy("champion")
    write_lab(tmp_path / "edit", source=timid)
    change = {"variants": [{"policy": "edit/policies/wanderer.toml"}]}
    parts = {"pattern": "Seen.", "mechanism": "Why.", "change": change}
    data = {"activation": "held_back", "smoke": 1}
    lab.new_hypothesis("h", parts | {"prediction": {"null": "No change."}, "data": data})
    lab.register("h")
    outcome = lab.test("h")
    assert (outcome.verdict, outcome.episodes) == ("regression", 42)
    assert {check.name: check.passed for check in outcome.lead.checks}["activation"]
    lab._parts.cleanup.close()


def test_hours_stop_a_campaign_before_it_spends_what_it_cannot_use(filmroom, tmp_path, no_report):
    write_lab(tmp_path, policy_keys={"knobs": KNOBS})
    done = filmroom("optimize", "--hours", 0.02, "--json").json
    assert done["episodes"] == 0 and "the time left is too short" in done["stopped"]
