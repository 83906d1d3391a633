"""The CPU time that an episode costs `eval run` and `optimize`, on the starter lab.

    python -m benchmarks.episode_cost [--against PYTHON]

Each command runs as a process of its own, on a fresh copy of one lab. Start-up, workers, the import
and the analysis are all counted; compiling the engine is not.

PYTHON is the interpreter of an environment that has another version of filmroom. That version then
makes the lab, so that both play the same engine and house policies, and the two take turns. The
goal is half the CPU time of commit 756ffe6.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.meter import metered
from filmroom import Lab


class Run(NamedTuple):
    cpu_seconds: float
    replays: list[str]  # the digest of each episode's replay, sorted


def run(python: str, fresh_lab: Path, command: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        lab = shutil.copytree(fresh_lab, Path(scratch, "lab"))
        cpu_seconds = metered(*command, "--seed", 1, "--lab", lab, python=python).cpu_seconds
        with Lab(lab) as played:
            digests = played.sql("SELECT replay_digest FROM episodes ORDER BY ALL")
        return Run(cpu_seconds, digests["replay_digest"].to_pylist())


def compare(pythons: dict[str, str], fresh_lab: Path, command: list[str], repeats: int) -> None:
    """Prints each version's median, and whether they played the same games."""
    runs: dict[str, list[Run]] = {name: [] for name in pythons}
    for _ in range(repeats):
        for name, python in pythons.items():
            runs[name].append(run(python, fresh_lab, command))
    print(" ".join(command))
    medians = {}
    for name, its_runs in runs.items():
        costs = [1000 * each.cpu_seconds / len(each.replays) for each in its_runs]
        medians[name] = statistics.median(costs)
        print(
            f"  {name}: {medians[name]:.1f} ms of CPU an episode "
            f"({min(costs):.1f} to {max(costs):.1f}), over {len(its_runs[0].replays):,} episodes"
        )
    if "other" in runs:
        games = "the same" if runs["this"][0].replays == runs["other"][0].replays else "DIFFERENT"
        ratio = medians["this"] / medians["other"]
        print(f"  this / other: {ratio:.2f}, on {games} games", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--against", metavar="PYTHON", help="another version's interpreter")
    parser.add_argument("--episodes", type=int, default=1000, help="for eval run; 0 skips it")
    parser.add_argument("--budget", type=int, default=3000, help="for optimize; 0 skips it")
    parser.add_argument("--repeats", type=int, default=1, help="runs of each command")
    options = parser.parse_args()
    pythons = {"this": sys.executable} | ({"other": options.against} if options.against else {})
    with tempfile.TemporaryDirectory() as scratch:
        lab = Path(scratch, "lab")
        metered("init", lab, python=options.against or sys.executable)
        for python in pythons.values():  # compiles the engine
            run(python, lab, ["eval", "run", "--episodes", "2"])
        if options.episodes:
            command = ["eval", "run", "--episodes", str(options.episodes)]
            compare(pythons, lab, command, options.repeats)
        if options.budget:
            compare(pythons, lab, ["optimize", "--budget", str(options.budget)], options.repeats)


if __name__ == "__main__":
    main()
