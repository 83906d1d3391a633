"""Campaigns of `filmroom optimize`. Each gives its costs, and its champions' knobs in order."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import tomli_w

from filmroom import Lab
from filmroom._util.files import read_toml

INERT = """

class Inert(Starter):
    {fixed}
    reach = Knob(3, "Does nothing", low=0, high=9)
    mood = Knob("calm", "Does nothing", choices=["calm", "bold", "shy"])
    nerve = Knob(0.5, "Does nothing", low=0.0, high=1.0)
    hum = Knob(False, "Does nothing")

    def start(self):
        super().start()
        self.unused = self.reach, self.mood, self.nerve, self.hum  # or none would ever be tested
"""


def default(folder: Path, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as lab, tempfile.TemporaryDirectory() as compiled:
        return _optimize(Path(lab), ["--seed", str(seed)], {"NUMBA_CACHE_DIR": compiled})


def first(folder: Path, seed: int) -> dict[str, Any]:
    (lab := folder / f"lab-{seed}").mkdir()
    return _optimize(lab, ["--seed", str(seed)], {})


def alone(folder: Path, seed: int) -> dict[str, Any]:
    """The starter lab with one seat, as in the league, and a budget of 4,000 episodes."""
    with Lab.init(folder / f"alone-{seed}") as lab:
        settings = read_toml(lab.root / "filmroom.toml")
    settings["eval"]["seats"] = 1
    (lab.root / "filmroom.toml").write_text(tomli_w.dumps(settings))
    return _optimize(lab.root, ["--seed", str(seed), "--budget", "4000"], {})


def _optimize(folder: Path, flags: list[str], variables: dict[str, str]) -> dict[str, Any]:
    command = [sys.executable, "-m", "filmroom", "optimize", "--json", *flags]
    start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run(
        command, cwd=folder, env=os.environ | variables, check=True, stdout=subprocess.PIPE
    )
    done, after = json.loads(ran.stdout), resource.getrusage(resource.RUSAGE_CHILDREN)
    costs = {
        "seconds": round(time.monotonic() - start),
        "cpu_seconds": round(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime),
        "load": round(os.getloadavg()[1], 1),
        "peak_mb": after.ru_maxrss // 2**10,
    }
    with Lab(folder) as lab:
        promoted = (turn["candidate"] for turn in done["iterations"] if turn["promoted"])
        chain = [lab.policy(label).build.knobs for label in (done["start"], *promoted)]
    verdicts = [turn["verdict"] for turn in done["iterations"]]
    return costs | {"episodes": done["episodes"], "verdicts": verdicts, "chain": chain}


def inert(folder: Path, seed: int) -> dict[str, Any]:
    """Tests salted arms for a gain of 15 points. Screening is short, since it cannot promote.

    It plays as an imposter, where a salt changes nearly every game. As crew it often changes none.
    """
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        with Lab.init(scratch) as lab:
            fixed = [f"{k} = {v!r}" for k, v in lab.policy("starter").build.knobs.items()]
        source = (lab.root / "policies/starter.py").read_text()
        (lab.root / "policies/inert.py").write_text(
            source + INERT.format(fixed="\n    ".join(fixed))
        )
        settings = read_toml(lab.root / "filmroom.toml")
        settings["goal"] |= {"policy": "inert", "effect": 0.15, "role": "imposter"}
        settings["eval"] |= {"salted": True, "trace": 0, "roles": "imposter"}
        settings["budget"] |= {"baseline": 10, "screen": 24}
        (lab.root / "filmroom.toml").write_text(tomli_w.dumps(settings))
        with Lab(scratch) as lab:
            lab.report = lambda: lab.root  # nobody would read it
            done = lab.optimize(seed=seed)
    return {
        "episodes": done.episodes,
        "verdicts": [turn.verdict for turn in done.iterations],
        "promotions": sum(turn.promoted for turn in done.iterations),
        "plateau": "plateau" in done.stopped,
    }
