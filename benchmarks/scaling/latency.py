"""How long the reads behind listing, the feed and the manifest take in a full store.

All batches are submitted as usual. Those that are asked about then go through the queue, with a
real episode's files; the rest are marked as finished in bulk, since only their rows matter.
"""

import gc
import os
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import sqlalchemy as sa
from pydantic import BaseModel

from benchmarks.scaling.throughput import plans
from filmroom import Lab
from filmroom.platform.local import Deployment, LocalPlatform
from filmroom.platform.local.tables import episodes
from filmroom.server.context import answer
from filmroom.wire.artifacts import CATEGORIES
from filmroom.wire.jobs import EpisodeJob, EpisodeOutcome
from tests.platform import services

EPISODES = 100_000
CASES = ("sqlite", "postgres")

_BATCH = 100
_SAMPLES = 60


class _Copier:
    """A runner that answers every job with links to one episode's files."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.seconds = folder, 0.0

    def run(self, jobs: Sequence[tuple[EpisodeJob, Path]]) -> Iterator[tuple[int, EpisodeOutcome]]:
        for index, (_, folder) in enumerate(jobs):
            began = time.perf_counter()
            shutil.copytree(self._folder, folder, copy_function=os.link)
            self.seconds += time.perf_counter() - began
            yield index, EpisodeOutcome(scores=[1.0] * 8)


def _fill(platform: LocalPlatform, lab: Lab, runner: _Copier, count: int) -> list[str]:
    """Fills the store, and returns the batches that have files. One in twenty is left waiting."""
    for policy in lab.local_platform.policies():
        platform.add_policy(policy.name, policy.build, policy.owner)
    batch_plans = plans(lab, range(_BATCH))
    ids = [platform.submit(batch_plans, round_id=f"round_{n}").id for n in range(count // _BATCH)]
    asked = random.Random(1).sample(ids, min(_SAMPLES, len(ids)))
    with platform._store.writing() as (connection, _):
        connection.execute(
            episodes.update()
            .where(episodes.c.batch_id.not_in(asked + ids[-len(ids) // 20 :]))
            .values(
                status="completed",
                revision=episodes.c.number,
                outcome=EpisodeOutcome(scores=[1.0] * 8).model_dump(),
                files={f"logs/policy_agent_{n}.log": 1000 for n in range(12)},
                ended_at=time.time(),
            )
        )
    if platform._store.name.startswith("postgres"):
        platform._store.note(sa.text("ANALYZE"))  # as its own daemon does within a minute
    began = time.perf_counter()
    platform.work(asked)
    each = (time.perf_counter() - began - runner.seconds) / len(asked) / _BATCH
    print(f"Leasing and finishing an episode took {each * 1000:.1f} ms.")
    return asked


def _reads(platform: LocalPlatform, asked: list[str]) -> dict[str, Callable[[str], BaseModel]]:
    policy = platform.policy("starter").id
    return {
        "50 newest batches": lambda _: platform.batches(),
        "A batch's 100 episodes": lambda batch: platform.episodes([batch], view="results"),
        "200 episodes of 50 batches": lambda _: platform.episodes(asked[:50], view="results"),
        "A policy's 50 newest": lambda _: platform.policy_episodes(policy),
        "Feed of a batch": lambda batch: platform.changes([batch], view="results"),
        "Feed of 50 batches, 200 entries": lambda _: platform.changes(asked[:50], view="results"),
        "Manifest, 200 entries": lambda batch: platform.manifest([batch], CATEGORIES),
    }


def _timed(read: Callable[[str], BaseModel], batch: str) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    if b'"entries":[{' not in bytes(answer(read(batch)).body):
        raise SystemExit("A read came back empty.")
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


def _measure(name: str, lab: Lab, files: Path, count: int) -> None:
    with ExitStack() as stack:
        store, root, runner = None, lab.root / name, _Copier(files)
        if name == "postgres":
            os.environ["PGPASSWORD"] = services.PASSWORD
            store = stack.enter_context(services.postgres_server(durable=True))()
        opened = LocalPlatform(root, lab.local_platform.game, runner, "me", Deployment(store))
        platform = stack.enter_context(closing(opened))
        print(f"\n{name}, {count:,} episodes. ", end="", flush=True)
        asked = _fill(platform, lab, runner, count)
        if name == "sqlite":
            print(f"An episode takes {(root / 'store.db').stat().st_size / count:.0f} bytes.")
        gc.freeze()  # as `filmroom serve` does
        print("\n| Read | Median (ms) | p95 (ms) | Client CPU (ms) | Load |\n|---|---|---|---|---|")
        for title, read in _reads(platform, asked).items():
            walls, cpus = zip(*(_timed(read, batch) for batch in asked), strict=True)
            print(
                f"| {title} | {statistics.median(walls):.0f} "
                f"| {statistics.quantiles(walls, n=20)[-1]:.0f} | {statistics.median(cpus):.0f} "
                f"| {os.getloadavg()[0]:.1f} |",
                flush=True,
            )


def main(names: list[str], count: int) -> None:
    """Prints a table for each store."""
    with tempfile.TemporaryDirectory() as scratch, Lab.init(Path(scratch, "lab")) as lab:
        batch = lab.local_platform.submit(plans(lab, range(1)))
        lab.local_platform.work()
        [files] = lab.local_platform.export(batch.id, Path(scratch, "one"))
        for name in names:
            _measure(name, lab, files, count)
