"""The real `coworld` CLI against our server, with filmroom's own CLI held to the same answers."""

import dataclasses
import json
import re
import signal
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

from filmroom.evidence.index import EPISODES_NAME, PAGE_NAME
from filmroom.evidence.watch import watch
from filmroom.lab import Lab
from filmroom.platform.remote import RemotePlatform, save_token
from filmroom.server import Host
from filmroom.wire.artifacts import CATEGORIES
from filmroom.wire.jobs import EpisodePlan
from tests.platform.toy import GAME, open_platform, plans, played

pytestmark = pytest.mark.slow

EVERYTHING = " ".join(f"--include {category}" for category in CATEGORIES)


@pytest.fixture(scope="module")
def served(tmp_path_factory, execute, spawn):
    """`filmroom serve` on a starter lab, with one batch played and one cancelled."""

    folder = tmp_path_factory.mktemp("served") / "lab"
    assert execute("filmroom", "init", folder).code == 0
    with Lab(folder) as lab:
        platform = lab.local_platform
        house = next(policy.label for policy in platform.policies() if policy.owner == "house")
        roster = ["starter:v1", *[house] * 7]
        cancelled = platform.cancel(platform.submit([EpisodePlan(roster=roster, seed=0)]).id)
        wave = [EpisodePlan(roster=roster, seed=seed, traced=[0]) for seed in range(3)]
        batch = platform.batch(platform.submit(wave, round_id="round_1").id)
    body = {"roster": [{"player": {"policy_ref": ref}} for ref in roster], "private": True}
    (folder / "body.json").write_text(json.dumps(body | {"idempotency_key": "k"}))
    (folder / "short.json").write_text(json.dumps(body | {"roster": body["roster"][:2]}))
    token = execute("filmroom", "token", "create", "me", "--lab", folder).out.removesuffix("\n")
    with spawn("filmroom", "serve", "--port", 0, "--lab", folder) as process:
        url = process.stdout.readline().strip()
        with closing(RemotePlatform(url, token)) as remote:
            created = remote.create_batch(json.loads((folder / "body.json").read_text()))
            assert watch(remote, [batch.id, created.id], timeout=600).succeeded
        names = {"batch": batch.id, "episode": batch.episodes[0].id, "cancelled": cancelled.id}
        yield url, token, names | {"lab": folder}
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0 and "Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """A server with what the starter lab lacks: a failed episode, a long batch, a game's viewer."""
    folder = tmp_path_factory.mktemp("toy")
    (folder / "index.html").write_text("the game's viewer")
    game = dataclasses.replace(GAME, viewer_bundle=folder)
    with closing(open_platform(folder / "store", game=game)) as platform, Host(platform) as host:
        batch, failed = played(platform, 210), played(platform, 1, config={"fail": True})
        names = {"batch": batch.id, "episode": batch.episodes[0].id, "failed": failed.id}
        names |= {"broken": failed.episodes[0].id, "waiting": platform.submit(plans(1)).id}
        yield host.url, platform.tokens.create("me"), names


def words(command, server):
    url, token, names = server
    save_token(url, token)
    return [word.format(**names) for word in command.split()] + ["--server", url]


def timeless(text):
    """Output without what depends on the clock: signatures, expiries and feed cursors."""
    text = re.sub(r"~\d+~[0-9a-f]{64}|c\d+-\d+-(?=[01]-\d+-\d+\")", "", text)
    return re.sub(r'"(observed_at|expires_at)": ?"[^"]*"', "", text)


def files_in(folder):
    own = ("manifest.jsonl", EPISODES_NAME, PAGE_NAME, ".lock")
    paths = [path for path in folder.rglob("*") if path.is_file()]
    logs = [sorted(path.read_text().splitlines()) for path in paths if path.name == own[0]]
    return logs, {
        path.relative_to(folder): path.read_bytes() for path in paths if path.name not in own
    }


# The server, the command, its exit code, and whether stdout must match. Files always must.
SAME = [
    ("served", "xp-request create {lab}/body.json --json", 0, True),
    ("served", "xp-request create {lab}/short.json", 1, True),
    ("served", "xp-request list --mine --limit 2 --json", 0, True),
    ("served", "xp-request get {batch} --json", 0, True),
    ("served", "xp-request get {batch}", 0, False),
    ("served", "xp-request episodes {batch} --view results --status completed --json", 0, True),
    ("served", "xp-request episodes {batch} --limit 2 --cursor c2 --view results", 0, True),
    ("served", "xp-request episodes {episode} ereq_unknown --jsonl", 2, True),
    ("served", "xp-request episodes {episode} {batch}", 2, True),
    ("served", "xp-request watch {batch} --view results --jsonl", 0, True),
    ("served", "xp-request watch {batch} --until evidence " + EVERYTHING, 0, True),
    ("served", "xp-request watch {batch} {cancelled}", 2, True),
    ("served", "xp-request watch xreq_unknown", 2, True),
    ("served", "xp-request download {batch} -d d " + EVERYTHING, 0, False),
    (
        "served",
        "xp-request download {episode} -d d --include player_logs --agent 0 --agent 1",
        2,
        False,
    ),
    ("served", "episodes {episode} --json", 0, True),
    ("served", "episodes --policy starter:v1 --with-replay --json", 0, True),
    ("served", "episodes --round round_1 --limit 2 --json", 0, True),
    ("served", "episodes --policy nobody", 1, False),
    ("served", "episode-logs {episode} --game -o game.log", 0, False),
    ("served", "episode-logs {episode} --list --mine", 0, False),
    ("served", "episode-logs {episode} --agent 0 --mine -o own.log", 0, False),
    ("served", "episode-logs {episode} --agent 1", 1, True),
    ("served", "episode-logs {episode} --agent 0 --artifact", 0, False),
    ("served", "episode-logs {episode} --mine -d d", 0, False),
    ("toy", "xp-request episodes {batch} {failed} --view results --jsonl", 0, True),
    ("toy", "xp-request watch {batch} {failed} --jsonl", 2, True),
    ("toy", "xp-request watch {waiting} --timeout 1", 3, True),
    ("toy", "xp-request download {failed} {waiting} -d d " + EVERYTHING, 2, False),
    ("toy", "episodes {broken} --json", 0, True),
    ("toy", "replay-open {episode} --no-open-browser --with-artifacts --mine", 0, False),
    ("toy", "replay-open {broken} --no-open-browser", 1, False),
]


@pytest.mark.parametrize(
    ("where", "command", "code", "same_output"), SAME, ids=lambda v: str(v)[:60]
)
def test_both_give_the_same(
    request, coworld, filmroom, tmp_path, monkeypatch, where, command, code, same_output
):
    arguments = words(command, request.getfixturevalue(where))
    results = []
    for name, run in (("official", coworld), ("ours", filmroom)):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        ran = run(*arguments)
        assert ran.code == code and "Traceback" not in ran.err, (name, ran)
        results.append((timeless(ran.out) if same_output else None, files_in(tmp_path / name)))
    assert results[1] == results[0]


def test_both_get_a_session_that_shows_the_games_viewer(coworld, filmroom, toy):
    for run in (coworld, filmroom):
        printed = run(*words("replay-open {episode} --hosted --no-open-browser", toy)).out
        assert httpx2.get("".join(printed.split())).text == "the game's viewer"


def test_the_official_cli_gets_our_viewer_from_a_served_lab(coworld, served):
    printed = coworld(*words("replay-open {episode} --hosted --no-open-browser", served)).out
    folder = "".join(printed.split()).partition("index.html")[0]
    assert list(httpx2.get(f"{folder}episode-data", timeout=60).json()["beliefs"]) == ["0"]


def test_each_resumes_the_others_checkpoint(coworld, filmroom, toy):
    for name, first, second in (("a", coworld, filmroom), ("b", filmroom, coworld)):
        command = words(f"xp-request watch {{batch}} --checkpoint {name}", toy)
        assert len(first(*command).out.splitlines()) == 210
        assert second(*command) == (0, "", "")


def test_each_resumes_the_others_download(coworld, filmroom, server, proxy, local):
    batch = played(local, 3)
    for name, first, second in (("a", coworld, filmroom), ("b", filmroom, coworld)):
        proxy.seen.clear()
        options = ("--include", "replay", "--include", "results", "-d", name, *server)
        assert first("xp-request", "download", batch.episodes[0].id, *options).code == 0
        assert second("xp-request", "download", batch.id, *options).code == 0
        assert len(proxy.requests("/storage/")) == 6
        assert len(list(Path(name).glob("*/download.json"))) == 6
