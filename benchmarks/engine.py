"""Verifying, importing and playing, beside the tools that competitors use today.

    python -m benchmarks.engine EPISODES_FOLDER

The folder holds real Crewrift episodes. The existing tools were timed on another machine, so their
times are scaled by a yardstick that is run here. Every figure is CPU time on one core.
"""

import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from filmroom import verify_replay
from filmroom.plugin.registry import load_game
from filmroom.runners.builtin import BuiltinRunner
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.store import Warehouse
from filmroom.wire.jobs import EpisodeJob, SeatJob

# Seconds on the machine where the existing tools were timed, for a replay of that many ticks.
THEIR_YARDSTICK, THEIR_EXPANDER, THEIR_TICKS = 0.208, 0.179, 8538
THEIR_WAREHOUSE = 7.1  # the quickest of its runs, on episodes of 7,000 to 8,500 ticks
GAME = load_game("crewrift")


class InProcess:
    """An executor that keeps the work where it can be timed."""

    workers = 1

    def map(self, function, jobs):
        return enumerate(map(function, jobs))


def cpu_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median over some runs, after one that warms the caches."""
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times[1:])


def yardstick() -> None:
    x = 0
    for i in range(2_000_000):
        x = (x * 31 + i) & 0xFFFFFFFF


def import_seconds(folders: list[Path], scratch: Path) -> float:
    def run() -> None:
        with tempfile.TemporaryDirectory(dir=scratch) as root:
            importer = Importer(Warehouse(Path(root, "w"), GAME), Path(root, "e"), InProcess())
            assert importer.run(folders).imported == len(folders)

    return cpu_seconds(run, repeats=3)


def copy_of(episode: Path, into: Path, *names: str) -> Path:
    """Some of an episode's files, as an episode of its own."""
    into.mkdir()
    for name in names:
        shutil.copyfile(episode / name, into / name)
    return into


def play(map_name: str, scratch: Path, games: int = 200) -> tuple[float, float, float]:
    """Games a second with their files written, the crew's win rate, and a game's mean ticks."""
    house, config = GAME.setup.house_policies(), GAME.setup.variants(map_name)["crewrift-prime"]
    jobs = []
    for seed in range(games):
        names = random.Random(seed).choices(sorted(house), k=8)
        seats = [SeatJob(policy=name, build=house[name]) for name in names]
        job = EpisodeJob(game=GAME.name, config=config, seed=seed, seats=seats)
        jobs.append((job, scratch / f"{map_name}-{seed}"))
    runner = BuiltinRunner(InProcess())
    list(runner.run(jobs[:2]))
    start = time.process_time()
    scores = [outcome.scores for _, outcome in runner.run(jobs)]
    rate = games / (time.process_time() - start)
    ticks = statistics.mean(verify_replay(folder).ticks for _, folder in jobs)
    return rate, sum(max(game) == 1 for game in scores) / games, ticks


def main(episodes: Path) -> None:
    pace = cpu_seconds(yardstick) / THEIR_YARDSTICK
    print(f"Yardstick: {pace * THEIR_YARDSTICK:.3f} s, against {THEIR_YARDSTICK} s")
    ticks = {path.parent: verify_replay(path).ticks for path in sorted(episodes.glob("*/replay"))}
    full = [folder for folder, count in ticks.items() if 6900 <= count <= 8600]
    mean_ticks = statistics.mean(ticks[folder] for folder in full)

    ours = cpu_seconds(lambda: [verify_replay(folder) for folder in full]) / len(full)
    theirs = THEIR_EXPANDER * pace * mean_ticks / THEIR_TICKS
    print(
        f"Verify: {ours * 1e3:.1f} ms for {mean_ticks:.0f} ticks, {theirs / ours:.0f}x (goal 20x)"
    )

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        copies = [
            copy_of(folder, scratch / f"ereq_{folder.name}-{n}", "replay", "results.json")
            for n in range(25)
            for folder in full
        ]
        ours = import_seconds(copies, scratch) / len(copies)
        print(f"Import: {ours * 1e3:.1f} ms, {THEIR_WAREHOUSE * pace / ours:.0f}x (goal 100x)")

        times = []
        for number, artifact in enumerate(sorted(episodes.glob("*/policy_artifact_*.zip"))):
            folder = copy_of(
                artifact.parent, scratch / f"ereq_{number}", "results.json", artifact.name
            )
            times.append(import_seconds([folder], scratch))
        print(
            f"Artifact: median {statistics.median(times):.2f} s, "
            f"at most {max(times):.2f} s (goal 0.5 s)"
        )

        for map_name in ("lantern", "croatoan"):
            rate, crew, length = play(map_name, scratch)
            print(
                f"Play on {map_name}: {rate:.0f} games a second (goal 10), "
                f"of {length:.0f} ticks; crew win {crew:.0%}"
            )

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    print(f"Memory: at most {peak:.0f} MB in one process that did all of this (goal 500)")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
