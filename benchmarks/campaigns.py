"""The default `optimize` from an empty folder, and its champion on seeds that the loop never used.

    python -m benchmarks.campaigns [SEED...]

The first campaign compiles the kernel afresh; the others reuse it.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from filmroom import Lab
from filmroom.report.wording import effect

FRESH_EPISODES, FRESH_SEED = 500, 20_260_000


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def campaign(seed: int, scratch: Path) -> bool:
    command = [sys.executable, "-m", "filmroom", "optimize", "--seed", str(seed), "--json"]
    (folder := scratch / f"lab-{seed}").mkdir()
    start, cpu = time.monotonic(), children_cpu()
    done = json.loads(
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    )
    wall, cpu, load = time.monotonic() - start, children_cpu() - cpu, os.getloadavg()[0]
    print(f"Seed {seed}: {wall:.0f} s ({cpu:.0f} s of CPU, load {load:.1f})")
    promoted = [turn["change"] for turn in done["iterations"] if turn["promoted"]]
    print(f"  {done['episodes']} episodes, {len(done['iterations'])} tests; promoted {promoted}")
    if not promoted:
        return False
    # A lab of its own, so that the comparison sees none of the episodes that chose the champion.
    with Lab(folder) as lab, Lab.init(scratch / f"fresh-{seed}") as fresh:
        champion = fresh.add_policy("starter:v1", knobs=lab.policy("champion").build.knobs).label
        fresh.run_eval(
            "starter:v1", champion, episodes=FRESH_EPISODES, seed=FRESH_SEED + seed, trace=0
        )
        found = {
            role: fresh.compare("starter:v1", champion, role=role).decision
            for role in (None, "crew", "imposter")
        }
    for role, d in found.items():  # one look, planned beforehand, so the plain interval holds
        gain = effect(d.estimate, d.estimate - 1.96 * d.se, d.estimate + 1.96 * d.se, "share")
        print(f"  fresh, {role or 'overall'}: {gain}", flush=True)
    return found[None].estimate > 0


def main(seeds: list[int]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NUMBA_CACHE_DIR"] = str(Path(scratch, "compiled"))
        better = sum(campaign(seed, Path(scratch)) for seed in seeds)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 2**10
    print(f"The largest process reached {peak} MB.")
    print(f"{better} of {len(seeds)} champions beat the starter on fresh seeds.")


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [1, 2, 3, 4, 5])
