"""A Crewrift lab with the game's own programs. They need Nim, so recordings stand in for them."""

import json

import pytest

from filmroom import InputError
from filmroom.games.crewrift.replays.container import inflate
from filmroom.plugin.options import GameOptions, ProcessSettings
from filmroom.plugin.protocol import EpisodeEvidence
from filmroom.plugin.registry import game_with
from tests.support import GAME

EPISODE = "crewrift/episodes/real-07-hunt-crewborg"
RECORDED_SERVER = """
import json, os, shutil, socket, sys, urllib.request as web
path = lambda name: web.url2pathname(os.environ[name].removeprefix("file://"))
print(open(path("COGAME_CONFIG_URI")).read())
with socket.create_server(("127.0.0.1", int(os.environ["COGAME_PORT"]))) as server:
    for _ in range(9):
        with server.accept()[0] as client:
            client.recv(999)
            client.sendall(b"HTTP/1.1 200 OK\\r\\n\\r\\n")
shutil.copy(sys.argv[1] + "/replay", path("COGAME_SAVE_REPLAY_URI"))
shutil.copy(sys.argv[1] + "/results.json", path("COGAME_RESULTS_URI"))
"""
JOINS = """
address=${COWORLD_PLAYER_WS_URL#ws://}; place=${address%%/*}
exec 3<>"/dev/tcp/${place%:*}/${place#*:}"; echo "GET /${address#*/}" >&3; read -r <&3
"""


def test_the_real_server_gets_the_leagues_config_and_its_replay_is_verified(lab, open_lab, shared):
    server = json.dumps(["{python}", "-c", RECORDED_SERVER, str(shared / EPISODE)])
    process = f"[process]\ncommand = {server}\nplayers.notsus = {json.dumps(['bash', '-c', JOINS])}"
    settings = lab.root / "filmroom.toml"
    text = settings.read_text().replace('map = "lantern"', "")
    settings.write_text(f"{text}\n{process}\n")
    opened = open_lab(lab.root)
    with pytest.raises(InputError, match="is written for the built-in engine"):
        opened.run_eval("notsus", episodes=1)
    opened._parts.cleanup.close()

    settings.write_text(settings.read_text().replace("opponents = [", 'opponents = ["notsus"] # '))
    opened = open_lab(lab.root)
    opened.run_eval("notsus", episodes=1, seed=1)
    [episode] = opened.sql("FROM episodes").to_pylist()
    assert (episode["valid"], episode["replay_status"]) == (True, "verified")
    assert episode["game_version"].startswith("process+")
    [folder] = (lab.root / ".filmroom/evidence").glob("ereq_*")
    config = json.loads((folder / "logs/game.log").read_text())
    assert (config["mapPath"], len(config["tokens"])) == ("data/croatoan.resources", 8)
    assert config["seed"] == json.loads((folder / "episode.json").read_text())["seed"]
    assert [slot["role"] for slot in config["slots"]].count("imposter") == 2
    opened._parts.cleanup.close()


@pytest.fixture(scope="module")
def evidence(shared):
    """A real episode, and the same as a game with other rules would have recorded it."""
    replay = inflate((shared / EPISODE / "replay").read_bytes())[0]
    results = json.loads((shared / EPISODE / "results.json").read_text())
    other = replay.replace(b'"accel":76', b'"accel":75')
    assert other != replay
    return EpisodeEvidence(replay, results), EpisodeEvidence(other, results)


def with_expander(*command):
    return game_with("crewrift", GameOptions(process=ProcessSettings(expander=list(command))))


def test_the_expander_covers_unknown_rules_and_is_never_taken_for_verified(shared, evidence):
    known, unknown = evidence
    recorded = str(shared / EPISODE / "events.snapshot24.jsonl.gz")
    game = with_expander("sh", "-c", 'test -s "$1" && gzip -dc "$0"', recorded)
    truth, expanded = game.reconstruct(known), game.reconstruct(unknown)
    assert GAME.reconstruct(unknown).episode["replay_status"] == "diverged"
    assert [a.episode["replay_status"] for a in (truth, expanded)] == ["verified", "expanded"]
    assert expanded.episode["winner"] == truth.episode["winner"]

    def rows(account, table, columns=None):
        found = account.tables[table]
        return {tuple(r.values()) for r in found.select(columns or found.column_names).to_pylist()}

    columns = ["kind", "tick", "play_tick", "slot", "target_slot"]
    for kind in ("kill", "task_completed", "room_entered"):
        ours, theirs = (
            {r for r in rows(a, "events", columns) if r[0] == kind} for a in (truth, expanded)
        )
        assert ours == theirs != set()
    assert len(rows(expanded, "positions")) > 100
    assert rows(expanded, "positions") <= rows(truth, "positions")
    assert rows(expanded, "sightings") == rows(truth, "sightings")


def test_an_expander_that_fails_leaves_the_confirmed_part_and_says_why(evidence):
    account = with_expander("sh", "-c", "echo hash failed >&2; exit 1").reconstruct(evidence[1])
    assert account.episode["replay_status"] == "diverged"
    assert "ended with code 1. Its last line: hash failed" in account.warnings[-1]
