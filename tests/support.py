"""Ways to make episodes for tests: played by small policies, or written as results files."""

import gzip
import json
import textwrap
import uuid

from filmroom.games.crewrift.play.watching import PlainCaller
from filmroom.plugin.registry import load_game
from filmroom.wire.jobs import EpisodeJob, PolicyBuild, SeatJob

GAME = load_game("crewrift")
HOUSE = GAME.setup.house_policies()
PRIME = GAME.setup.variants(None)["crewrift-prime"]


def policy(body):
    """A build from the body of a policy class, with the whole policy API in scope."""
    source = "from filmroom.games.crewrift.policy import *\nclass Scripted(Policy):\n"
    return PolicyBuild(source=source + textwrap.indent(textwrap.dedent(body), "    "))


def job(builds, seed=1, roles=None, traced=False, **config):
    """A Prime game on filmroom's own map, with one seat per build. `config` replaces keys."""
    players = [{"name": f"Player{slot + 1}"} for slot in range(len(builds))]
    keys = (
        PRIME | {"players": players} | (GAME.setup.pin_roles({}, roles) if roles else {}) | config
    )
    seats = [SeatJob(policy=f"seat{n}:v1", build=b, traced=traced) for n, b in enumerate(builds)]
    return EpisodeJob(game="crewrift", config=keys, seed=seed, seats=seats)


def play(builds, **options):
    """Plays `job(...)` in this process."""
    return GAME.engine.play(job(builds, **options), PlainCaller())


def house_roster(seats=8):
    return [list(HOUSE.values())[slot % len(HOUSE)] for slot in range(seats)]


def episode_row(policies, **fields):
    """An episode row with a fresh id. Each policy is `name:vN`."""
    seated = (label.rpartition(":v") for label in policies)
    participants = [
        {"position": slot, "kind": "policy", "policy_name": name, "version": int(version)}
        for slot, (name, _, version) in enumerate(seated)
    ]
    return {
        "id": f"ereq_{uuid.uuid4()}",
        "status": "completed",
        "participants": participants,
    } | fields


def results(imposters=(6, 7), winner="crew", **columns):
    """The results file of an eight-seat game. With no winner, nobody scores."""
    roles = ["imposter" if slot in imposters else "crew" for slot in range(8)]
    return {
        "names": [f"Player{slot + 1}" for slot in range(8)],
        "scores": [(3 if role == "imposter" else 1) * (role == winner) for role in roles],
        "win": [role == winner for role in roles],
        "tasks": [4 * (role == "crew") for role in roles],
        "kills": [int(role == "imposter") for role in roles],
        "crew": [int(role == "crew") for role in roles],
        "imposter": [int(role == "imposter") for role in roles],
        "connect_timeout": [0] * 8,
        "disconnect_timeout": [0] * 8,
    } | columns


def write_episode(parent, row, results=None, played=None):
    """An episode folder under `parent`, from a results file or from a played game."""
    folder = parent / row["id"]
    (folder / "logs").mkdir(parents=True)
    (folder / "episode.json").write_text(json.dumps(row))
    if results or played:
        (folder / "results.json").write_text(json.dumps(results or played.results))
    if played:
        (folder / "replay").write_bytes(played.replay)
        for slot, ending in played.log_endings.items():
            (folder / f"logs/policy_agent_{slot}.log").write_text(ending)
        for slot, artifact in played.artifacts.items():
            (folder / f"policy_artifact_{slot}.zip").write_bytes(artifact)
    return folder


def json_lines(path):
    """The rows of a gzipped JSON lines file."""
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
