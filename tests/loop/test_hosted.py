"""Campaigns over HTTP, against `filmroom serve` on loopback."""

import json
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import tomli_w

from filmroom import FilmroomError, Lab
from filmroom._util.files import read_toml
from filmroom.lab.optimizing import _submission
from filmroom.loop.design import PlannedArm
from filmroom.loop.progress import StepProgress
from filmroom.platform.remote import RemotePlatform, save_token
from tests.loop.conftest import draft

pytestmark = pytest.mark.slow


class Server:
    def __init__(self, lab, *flags):
        self.lab, self.flags, self.url = lab, flags, "http://127.0.0.1:0"
        self.start()
        save_token(self.url, lab.local_platform.tokens.create("ann"))

    def start(self):
        command = [sys.executable, "-m", "filmroom", "serve", "--port", self.url.split(":")[-1]]
        command += ["--lab", self.lab.root, "--rate-limit", "100000", *self.flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:")

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def batches(self):
        return self.lab.local_platform.as_user("ann").batches(mine=True, limit=1000).entries


@pytest.fixture
def serve(lab):
    started = []
    yield lambda *flags: started.append(Server(lab, *flags)) or started[-1]
    for server in started:
        server.kill()


def hosted_lab(open_lab, folder, server, **hosted):
    Lab.init(folder, server=server.url).close()
    publish = "{python} -m filmroom policy add {policy} --name {name} --knob {knobs} --owner ann"
    shutil.copy(server.lab.root / "policies/starter.py", folder / "policies/mine.py")
    settings = read_toml(folder / "filmroom.toml") | {"map": "lantern"}
    settings["goal"] |= {"policy": "mine", "role": "imposter", "effect": 0.5}
    settings["eval"] |= {"roles": "imposter", "seats": 2}
    settings["fields"]["league"]["leaderboard"] = 3
    settings["hosted"] = {
        "publish": [*publish.split(), "--lab", str(server.lab.root)],
        "pause_seconds": 0,
        "uploads": 2,
        "in_flight": 20,
    } | hosted
    (folder / "filmroom.toml").write_text(tomli_w.dumps(settings))
    return open_lab(folder)


def test_a_whole_campaign_runs_through_a_server_restart_and_a_lost_notebook(
    serve, open_lab, tmp_path, monkeypatch, no_report
):
    server = serve()
    server.lab.run_eval("prowler", episodes=4, seed=1)  # so that the leaderboard has an order
    lab = hosted_lab(open_lab, tmp_path / "mine", server, match_seeds=False)
    bodies, create, troubles = [], RemotePlatform.create_batch, []

    def watched(platform, body):
        batch = create(platform, body)
        bodies.append(body)
        unfinished = (b.pending_count + b.running_count for b in server.batches())
        assert sum(unfinished) <= 20
        if body["title"].startswith("Test") and not troubles:
            troubles.append("killed before the batch was noted")
            raise KeyboardInterrupt
        if body["title"].startswith("Test") and len(troubles) == 1:
            troubles.append("the server is down")
            server.kill()
        return batch

    def listener(event):
        if isinstance(event, StepProgress) and event.step.startswith("Waiting for the server"):
            troubles.append("the server is back")
            server.start()

    monkeypatch.setattr(RemotePlatform, "create_batch", watched)
    with pytest.raises(KeyboardInterrupt):
        lab.optimize(budget=110, seed=1)
    done = lab.optimize(budget=110, seed=1, listener=listener)

    [turn] = done.iterations
    assert (len(troubles), done.start, turn.candidate) == (3, "mine:v1", "mine:v2")
    assert turn.low < turn.estimate < turn.high
    assert all(c.passed is not False for c in lab.hypotheses()[0].outcome.lead.checks[5:])
    paid = sum(batch.episode_count for batch in server.batches())
    assert paid == done.episodes == lab.sql("FROM episodes WHERE valid").num_rows <= 110
    assert server.lab.policy("mine:v2").build == lab.policy("mine:v2").build

    assert all(body["private"] for body in bodies)
    assert not server.lab.local_platform.as_user("bob").batches(limit=1000).entries[1:]
    board = RemotePlatform(server.url).leagues
    field = lab.sql("SELECT DISTINCT policy FROM seats WHERE NOT subject")["policy"].to_pylist()
    leaders = board.leaders(board.division("crewrift", None, None), 3)
    assert sorted(field) == sorted(f"{row.name}:v{row.version}" for row in leaders)
    assert _submission(lab._parts, "mine:v2") == (
        f"coworld submit mine:v2 --league league_local --server {server.url}"
    )


def test_a_folder_is_improved_on_the_engine_and_confirmed_on_the_server(
    serve, open_lab, tmp_path, cli
):
    server, root = serve(), tmp_path / "both"
    Lab.init(root, server=server.url, confirm=True).close()
    (root / "policies/timid").mkdir()
    (root / "policies/starter.py").rename(root / "policies/timid/base.py")
    (root / "policies/timid/policy.py").write_text(
        "from filmroom.games.crewrift.policy import Knob, Wait\nimport base\n"
        "class Timid(base.Starter):\n"
        "    hunts = Knob(False, 'Whether it plays at all', role='imposter')\n"
        "    def play(self, view): return super().play(view) if self.hunts else Wait(240)\n"
    )
    publish = "{python} -m filmroom policy add {policy} --name {name} --knob {knobs} --owner ann"
    settings = read_toml(root / "filmroom.toml")
    settings["goal"] |= {"policy": "timid", "role": "imposter", "effect": 0.3, "margin": 0.3}
    settings["eval"] |= {"roles": "imposter"}
    settings["budget"] |= {"baseline": 10}
    settings["confirm"] |= {"seats": 2}
    settings["hosted"] = {
        "publish": [*publish.split(), "--lab", str(server.lab.root)],
        "pause_seconds": 0,
        "batch": 10,
    }
    (root / "filmroom.toml").write_text(tomli_w.dumps(settings))
    lab = open_lab(root)
    draft(lab, variants=[{"hunts": True}])
    lab.register("h")
    local = lab.test("h")
    lab.promote()
    assert server.batches() == []

    done = lab.optimize(budget=local.episodes)
    found = done.confirmation
    assert (
        (done.champion, done.episodes)
        == (found.champion, local.episodes)
        == ("timid:v2", lab.status().episodes)
    )
    assert found.episodes == sum(batch.episode_count for batch in server.batches())
    assert server.lab.policy(found.uploaded_as).build == lab.policy("champion").build
    assert found.tests[0].hosted.low > 0 and found.uploaded_as in done.submit
    page = (root / "reports/report.html").read_text()
    assert "The confirmed champion is timid:v2" in page and "too few to say" in page
    surveyed = cli("--hosted", "survey", "--lab", root, "--json").json
    assert surveyed["episodes"]["valid"] == found.episodes


@pytest.fixture
def idle(serve):
    """A server that plays nothing."""
    return serve("--no-play")


def test_a_dry_run_prints_bodies_within_the_limits_and_changes_nothing(
    cli, idle, open_lab, tmp_path
):
    lab = hosted_lab(open_lab, tmp_path / "mine", idle, in_flight=100, batch=100)
    bodies = cli("optimize", "--lab", lab.root, "--dry-run", "--budget", 200).json
    baseline = [body for body in bodies if body["title"] == "Baseline of mine:v0"]
    seeds = Counter(body["game_config_overrides"]["seed"] for body in baseline)
    assert (len(seeds), set(seeds.values())) == (15, {2})  # matched, to measure what that gains
    test = bodies[len(baseline) :]
    assert [(b["num_episodes"], "seed" in b["game_config_overrides"]) for b in test] == [
        (40, False)
    ] * 2
    assert (idle.batches(), [*lab.root.glob("record/*.json")]) == ([], [])
    assert "mine" not in {policy.name for policy in idle.lab.policies()}

    body = json.loads(json.dumps(test[0]).replace("mine:v0", "starter:v1"))
    assert RemotePlatform(idle.url).create_batch(body).episode_count == 40

    context, arms = (
        lab._parts.context,
        [PlannedArm("a", "sleuth:v1"), PlannedArm("b", "grinder:v1")],
    )
    design = context.design().model_copy(update={"stint": 20})
    plans = design.plans(context.game, 1, range(130), arms, "test")
    waves = list(lab._parts.hosted.requests().waves(plans, design, "Test", "key"))
    for wave in waves:
        order = [plans[request.places[0]].tags["arm"] for request in wave]
        assert order == ["a", "b"] * (len(wave) // 2)
        assert sum(request.body["num_episodes"] for request in wave) <= 100
    assert sorted(p for wave in waves for request in wave for p in request.places) == [*range(260)]


def test_stragglers_are_called_off_and_a_bad_publish_is_named(idle, open_lab, tmp_path):
    lab = hosted_lab(
        open_lab, tmp_path / "late", idle, deadline_seconds=0.5, publish=["echo", "x:v9"]
    )
    done = lab.run_eval("sleuth", episodes=2, seed=1)
    assert done.warnings == ["2 episodes are invalid: cancelled."]
    assert {batch.status for batch in idle.batches()} == {"cancelled"}
    with pytest.raises(FilmroomError, match="printed no NAME:vN of yours"):
        lab.optimize()

    idle.lab.add_policy("starter", name="merged", owner="ann")
    lab = hosted_lab(open_lab, tmp_path / "same", idle, publish=["echo", "Uploaded merged:v1."])
    assert lab.add_policy("policies/mine.py").label == "merged:v1"
    with pytest.raises(FilmroomError, match="another build's"):
        lab.add_policy("merged:v1", knobs={"bluff": 0})


def test_a_new_hosted_lab_has_a_dry_run_before_anyone_signs_in(cli, tmp_path):
    assert cli("init", tmp_path, "--server", "http://127.0.0.1:1").code == 0
    ran = cli("optimize", "--lab", tmp_path, "--dry-run")
    seated = {seat["player"]["policy_ref"] for body in ran.json for seat in body["roster"]}
    assert seated == {"my-policy:v0", *(f"leader-{rank}:v0" for rank in range(1, 8))}
    assert (ran.code, "not signed in" in ran.err) == (0, True)


def test_the_starter_publish_script_passes_knobs_on_as_text(cli, tmp_path):
    """Docker and the upload are stood in for, since neither can run here."""
    assert cli("init", tmp_path / "lab", "--server", "http://127.0.0.1:1").code == 0
    for name in ("docker", "coworld"):
        (tmp_path / name).write_text('#!/bin/sh\necho "$@"\ncase "$*" in *" -") cat;; esac\n')
        (tmp_path / name).chmod(0o755)
    values = {
        "NAME": "Mine",
        "SOURCE": "a b",
        "SERVER": "S",
        "VARIABLES": 'BAR=0.5\nLINE=a "$b" = c',
    }
    environment = {f"FILMROOM_{k}": v for k, v in values.items()} | {
        "PATH": f"{tmp_path}:/usr/bin:/bin"
    }
    printed = subprocess.check_output(
        ["sh", tmp_path / "lab/publish.sh"], env=environment, text=True
    )
    assert printed.splitlines()[-3:] == [
        'ENV BAR="0.5"',
        'ENV LINE="a \\"\\$b\\" = c"',
        "upload-policy filmroom-mine --name Mine --server S",
    ]
