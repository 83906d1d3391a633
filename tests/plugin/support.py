"""Jobs and labs for darts, the small game in the folder beside this file."""

import json
import os
import re
import time
from pathlib import Path

from filmroom.plugin.options import GameOptions, ProcessSettings
from filmroom.wire.jobs import EpisodeJob, PolicyBuild, SeatJob
from filmroom.wire.manifest import Manifest
from filmroom.wire.programs import Program
from filmroom.wire.snapshots import take_snapshot

DARTS = Path(__file__).with_name("darts")
MANIFEST = DARTS / "manifest.json"


def launch(game=None, **settings):
    """How darts is started. `game` replaces keys of the manifest's game section."""
    keys = json.loads(MANIFEST.read_text())
    manifest = Manifest.model_validate(keys | {"game": keys["game"] | (game or {})})
    return GameOptions(DARTS, ProcessSettings(**settings), manifest).launch()


def thrower(habit="", **program):
    """A player whose source travels in its build."""
    keys = {"command": "{python} -S player.py", "snapshot": take_snapshot(DARTS, ["player.py"])}
    return PolicyBuild(program=Program(**keys | program), environment={"HABIT": habit})


def darts_job(*builds, seed=1, **config):
    seats = [SeatJob(policy=f"seat{slot}:v1", build=build) for slot, build in enumerate(builds)]
    return EpisodeJob(game="darts", config={"seed": seed} | config, seed=seed, seats=seats)


def run(runner, tmp_path, *jobs):
    """Each job's outcome and folder, in order."""
    folders = [tmp_path / f"épisode {number}" for number in range(len(jobs))]
    outcomes = list(runner.run(list(zip(jobs, folders, strict=True))))
    assert sorted(index for index, _ in outcomes) == list(range(len(jobs)))
    return [(outcome, folders[index]) for index, outcome in sorted(outcomes, key=lambda o: o[0])]


def logged_pids(folder):
    logs = "".join(path.read_text() for path in folder.rglob("*.log"))
    return [int(pid) for pid in re.findall(r"pid (\d+)", logs)]


def is_alive(pid):
    try:
        os.kill(pid, 0)
        stat = Path(f"/proc/{pid}/stat")
        return not stat.parent.parent.exists() or stat.read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)
    return found
