"""Playing and importing Crewrift games of the starter lab, on warm workers."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from filmroom import Lab
from filmroom.wire.jobs import EpisodePlan
from tests.executors.processes import family
from tests.platform import services

EPISODES = 300
_WARM_UP = 40


class Case(NamedTuple):
    """The settings, and how many `filmroom worker` processes play beside this one."""

    executor: str
    workers: int
    postgres: bool = False
    s3: bool = False
    helpers: int = 0


CASES = {
    "pool-1": Case("pool", 1),
    "pool-2": Case("pool", 2),
    "ray-2": Case("ray", 2),
    "postgres-1+1": Case("pool", 1, postgres=True, helpers=1),
    "postgres-s3-2": Case("pool", 2, postgres=True, s3=True),
}


class Cost(NamedTuple):
    """Seconds: on the clock, of CPU in every process, and of CPU in this one."""

    wall: float
    cpu: float
    own_cpu: float


def plans(lab: Lab, seeds: range) -> list[EpisodePlan]:
    """The starter and the house in turn around eight seats, with one seat in 20 games traced."""
    labels = [policy.label for policy in lab.local_platform.policies()]
    return [
        EpisodePlan(
            roster=[labels[(seed + seat) % len(labels)] for seat in range(8)],
            seed=seed,
            traced=[-seed % len(labels)] if seed % 20 == 0 else [],
        )
        for seed in seeds
    ]


def _now() -> Cost:
    ticks = 0
    for pid in family(os.getpid()):
        with suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return Cost(time.perf_counter(), ticks / os.sysconf("SC_CLK_TCK"), time.process_time())


def _cost(step: Callable[[], object]) -> Cost:
    before = _now()
    step()
    return Cost(*(after - earlier for after, earlier in zip(_now(), before, strict=True)))


def _open(case: Case, folder: Path, stack: ExitStack) -> Lab:
    Lab.init(folder).close()
    chosen = f'executor = "{case.executor}"\nworkers = {case.workers}\n'
    if case.postgres:
        os.environ["PGPASSWORD"] = services.PASSWORD
        chosen += f'store = "{stack.enter_context(services.postgres_server(durable=True))()}"\n'
    if case.s3:
        os.environ.update(stack.enter_context(services.s3_server()))
        chosen += f'objects = "s3://{services.BUCKET}"\n'
    settings = folder / "filmroom.toml"
    settings.write_text(chosen + settings.read_text())
    lab = stack.enter_context(Lab(folder))
    for _ in range(case.helpers):
        command = [sys.executable, "-m", "filmroom", "worker", "--lab", str(folder)]
        helper = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(helper.terminate)
        first = lab.local_platform.submit(plans(lab, range(1))).id
        while lab.local_platform.batch(first).status != "completed":  # this warms the helper
            if helper.poll() is not None:
                sys.exit("A worker ended early.")
            time.sleep(0.2)
    return lab


def _play_and_import(lab: Lab, seeds: range) -> tuple[Cost, Cost]:
    platform, batch_plans, batch_ids = lab.local_platform, plans(lab, seeds), []

    def play() -> None:
        batch_ids.append(platform.submit(batch_plans).id)
        platform.work(batch_ids)

    def bring_in() -> None:
        lab.import_episodes(*platform.export(batch_ids[0], lab.root / ".filmroom" / "evidence"))

    costs = _cost(play), _cost(bring_in)
    verified = "FROM episodes WHERE batch_id = ? AND replay_status = 'verified'"
    if len(lab.sql(verified, batch_ids)) != len(seeds):
        sys.exit("Some episodes were not played, verified and imported.")
    return costs


def _kilobytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1000


def main(names: list[str], episodes: int) -> None:
    """Prints a row for each case, and the space that an episode takes."""
    print(
        "| Case | Played a second | Imported a second | Both "
        "| CPU ms to play, all / coordinator | To import | Load |\n|---|---|---|---|---|---|---|"
    )
    space = ""
    for name in names:
        with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
            lab = _open(CASES[name], Path(scratch, "lab"), stack)
            _play_and_import(lab, range(episodes, episodes + _WARM_UP))
            play, bring = _play_and_import(lab, range(episodes))
            rates = (episodes / wall for wall in (play.wall, bring.wall, play.wall + bring.wall))
            cells = [f"{rate:.1f}" for rate in rates] + [
                f"{cost.cpu * 1000 / episodes:.0f} / {cost.own_cpu * 1000 / episodes:.1f}"
                for cost in (play, bring)
            ]
            print(f"| {name} | {' | '.join(cells)} | {os.getloadavg()[0]:.1f} |", flush=True)
            if not CASES[name].s3:
                state, count = lab.root / ".filmroom", episodes + _WARM_UP
                files = sum(path.is_file() for path in state.glob("store/objects/**/*")) / count
                space = (
                    f"An episode has {files:.0f} files of "
                    f"{_kilobytes(state / 'store/objects') / count:.0f} KB in all, and "
                    f"{_kilobytes(state / 'warehouse') / count:.0f} KB of Parquet."
                )
    print(f"\n{space}")
