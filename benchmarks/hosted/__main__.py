"""Runs each case with both programs in turn, checks that the work was done, and prints ratios.

python -m benchmarks.hosted [CASE ...]
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from benchmarks.hosted import mock

PROGRAMS = ("coworld", "filmroom")


class Cost(NamedTuple):
    """Seconds on the clock, and of CPU."""

    wall: float
    cpu: float


class Case(NamedTuple):
    """A command, a check on the folder and output that it leaves, and the ratio aimed for."""

    arguments: list[str]
    is_done: Callable[[Path, str], bool]
    judged_by: Literal["wall", "cpu"]
    goal: float
    runs: int = 1


def _downloaded(folder: Path, _output: str) -> bool:
    sizes = [path.stat().st_size for path in folder.glob("files/*/replay")]
    return sizes == [mock.FILE_BYTES] * mock.FILES


def _watched(folder: Path, output: str) -> bool:
    saved = json.loads((folder / "watch.json").read_text())["episodes"].values()
    completed = sum(episode["status"] == "completed" for episode in saved)
    return completed == output.count(" completed\n") == mock.WATCHED_EPISODES


_DOWNLOAD = ["download", mock.BATCH, "--include", "replay", "-d", "files", "--concurrency"]
CASES = {
    "start-up": Case(
        ["list", "--json"], lambda _, out: "entries" in json.loads(out), "wall", 3, 15
    ),
    "watch": Case(["watch", mock.BATCH, "--checkpoint", "watch.json"], _watched, "cpu", 4),
    "download-16": Case([*_DOWNLOAD, "16"], _downloaded, "wall", 2),
    "download-4": Case([*_DOWNLOAD, "4"], _downloaded, "wall", 2),
}


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(program: str, case: Case, server: str, environment: dict[str, str]) -> Cost:
    command = [str(Path(sys.executable).with_name(program)), "xp-request", *case.arguments]
    with tempfile.TemporaryDirectory() as folder:
        wall, cpu = time.perf_counter(), _cpu_of_children()
        done = subprocess.run(
            [*command, "--server", server], cwd=folder, env=environment, capture_output=True
        )
        cost = Cost(time.perf_counter() - wall, _cpu_of_children() - cpu)
        if done.returncode or not case.is_done(Path(folder), done.stdout.decode()):
            sys.exit(f"{' '.join(command)} did not do its work:\n{done.stderr.decode()}")
    return cost


def _compare(name: str, server: str, environment: dict[str, str]) -> str:
    case = CASES[name]
    rounds = [
        [_run(program, case, server, environment) for program in PROGRAMS] for _ in range(case.runs)
    ]
    official, ours = (
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    )
    ratio = getattr(official, case.judged_by) / getattr(ours, case.judged_by)
    return (
        f"| {name} | {official.wall:.2f} / {official.cpu:.2f} | {ours.wall:.2f} / {ours.cpu:.2f} "
        f"| {ratio:.1f} ({case.judged_by}) | {case.goal} | {os.getloadavg()[0]:.1f} |"
    )


def main(names: list[str]) -> None:
    """Prints a Markdown table of the named cases."""
    if not set(names) <= set(CASES):
        sys.exit(f"The cases are: {', '.join(CASES)}.")
    if not Path(sys.executable).with_name("coworld").exists():
        sys.exit("This needs the official CLI. Install filmroom[dev] on Python 3.11 or 3.12.")
    with mock.Mock() as server, tempfile.TemporaryDirectory() as scratch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path(scratch, "credentials.yaml").write_text(json.dumps({"tokens": {server.url: "token"}}))
        # Both programs run from compiled bytecode, as they do once installed.
        environment = {**os.environ, "SOFTMAX_CONFIG_DIR": scratch, "PYTHONPYCACHEPREFIX": scratch}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        for program in PROGRAMS:
            _run(program, CASES["start-up"], server.url, environment)
        print("| Case | coworld wall / CPU (s) | filmroom wall / CPU (s) | Ratio | Goal | Load |")
        print("|---|---|---|---|---|---|")
        for name in names:
            print(_compare(name, server.url, environment), flush=True)
        server.shutdown()


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
