"""`patterns` and `report`: time and memory by the size of the lab; and false alarms.

    python -m benchmarks.patterns [--episodes 2000] [--copies 5 10] [--runs 100] [--keep DIR]

It plays the episodes: half by the starter, and half by a version that kills in front of
witnesses. The larger labs hold copies of those rows under new episode and block ids, without
the tables that no metric reads. A command runs as a process of its own, so start-up is counted.
For false alarms, the starter's own games are split at random between two names, many times.
"""

import argparse
import json
import os
import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.meter import metered
from filmroom import Lab
from filmroom.analysis.contrasts import Contrast, Seats
from filmroom.analysis.metrics import Catalog
from filmroom.analysis.mining import mine
from filmroom.analysis.readings import MetricBySeat
from filmroom.plugin.registry import load_game
from filmroom.warehouse.parts import seal
from filmroom.warehouse.store import Warehouse

_GAME = load_game("crewrift")
_IDS = ("episode_id", "block", "replay_digest")


def play(folder: Path, episodes: int) -> None:
    with Lab.init(folder) as lab:
        bold = lab.add_policy("starter", knobs={"witnesses": 2})
        lab.run_eval("starter:v1", bold.label, episodes=episodes // 2, seed=1)


def replicate(source: Path, folder: Path, copies: int) -> None:
    """A lab that holds each part of `source` that many times, the original ones last."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("evidence", "store"))
    warehouse = folder / ".filmroom" / "warehouse"
    catalog, parts = json.loads((warehouse / "catalog.json").read_text()), []
    read = {word for metric in Catalog(_GAME).values() for word in metric.words}
    for part in catalog["parts"]:
        index = json.loads((warehouse / "parts" / part / "index.json").read_text())
        paths = (warehouse / "parts" / part).glob("*.parquet")
        tables = {path.name: pq.read_table(path) for path in paths if path.stem in read}
        for copy in range(1, copies):
            parts.append(uuid.uuid4().hex)
            (target := warehouse / "parts" / parts[-1]).mkdir()
            renamed = {f"{key}-{copy}": entry for key, entry in index.items()}
            for name, table in tables.items():
                pq.write_table(_renamed(table, f"-{copy}"), target / name, compression="zstd")
            seal(target, renamed)
    parts += catalog["parts"]
    (warehouse / "catalog.json").write_text(json.dumps(catalog | {"parts": parts}))


def _renamed(table: pa.Table, suffix: str) -> pa.Table:
    for place, name in enumerate(table.column_names):
        if name in _IDS:
            ids = pc.binary_join_element_wise(table[name], suffix, "")
            table = table.set_column(place, name, ids)
    return table


def timed(folder: Path, *arguments: str) -> tuple[Any, str]:
    """A command's JSON, and its wall seconds, CPU seconds and peak memory as columns."""
    ran = metered(*arguments, "--json", "--lab", folder)
    return json.loads(
        ran.output
    ), f"{ran.seconds:>7.1f} {ran.cpu_seconds:>6.1f} {ran.peak_mb:>8.0f}"


def measure(folder: Path) -> None:
    found, patterns = timed(folder, "patterns", "starter:v2")
    _, report = timed(folder, "report")
    size = f"{found['episodes']:>8,} {found['tried']:>6}"
    print(f"{size} {patterns}   {report} {os.getloadavg()[0]:>5.1f}", flush=True)


def false_alarms(folder: Path, runs: int) -> None:
    with Warehouse(folder / ".filmroom" / "warehouse", _GAME).open() as tables:
        seats = Seats(tables)
        readings = [
            MetricBySeat(m, tables, seats) for m in Catalog(_GAME).values() if not m.outcome
        ]
    own, rng = seats.of("starter:v1"), np.random.default_rng(0)
    games = np.unique(seats.cluster[own])
    print("\n games a side  runs that report nothing")
    for shares in ((0.05, 0.05), (0.5, 0.5), (0.05, 0.95)):
        first, second = (int(share * len(games)) for share in shares)
        quiet = 0
        for _ in range(runs):
            dealt = np.split(rng.permutation(games), [first, first + second])[:2]
            sides = [own & np.isin(seats.cluster, hand) for hand in dealt]
            contrasts = [
                Contrast("version", role, "a", "b", *(s & (seats.role == role) for s in sides))
                for role in _GAME.roles
            ]
            quiet += not mine(readings, contrasts).discoveries
        print(f"{first:>6} {second:>6}  {quiet} of {runs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=2000, help="how many to play")
    parser.add_argument("--copies", type=int, nargs="*", default=[5, 10], help="the larger labs")
    parser.add_argument(
        "--keep", type=Path, help="keep the labs here, and reuse those already made"
    )
    parser.add_argument("--runs", type=int, default=100, help="random splits for each size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        if not (played := root / f"played-{options.episodes}").exists():
            play(played, options.episodes)
        print(f"{'patterns':>25}{'report':>24}")
        print("episodes  tests  wall s  CPU s  peak MB    wall s  CPU s  peak MB  load")
        measure(played)
        for copies in options.copies:
            if not (larger := root / f"{played.name}-times-{copies}").exists():
                replicate(played, larger, copies)
            measure(larger)
        if options.runs:
            false_alarms(played, options.runs)


if __name__ == "__main__":
    main()
