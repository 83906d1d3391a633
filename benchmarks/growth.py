"""Import, survey and a verdict, in labs of 2,000 and 20,000 episodes.

    python -m benchmarks.growth FOLDER

The episodes are matched games of two versions of the starter. They are played once, and kept in
FOLDER. Each command runs as a process of its own, so start-up is counted.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from filmroom import Lab

SIZES = (2_000, 20_000)
ARMS = ("starter:v1", "starter:v2")
EVAL_EPISODES = 2_000


def play(folder: Path) -> None:
    """One lab for each eval, so that a smaller size holds whole blocks."""
    for seed in range(max(SIZES) // EVAL_EPISODES):
        if (folder / f"{seed}.done").exists():
            continue
        with Lab.init(folder / str(seed)) as lab:
            lab.add_policy("starter", knobs={"vote_bar": 0.4, "stalk_ticks": 300})
            lab.run_eval(*ARMS, episodes=EVAL_EPISODES // len(ARMS), seed=seed)
        (folder / f"{seed}.done").touch()


def link_episodes(folder: Path, size: int, target: Path) -> None:
    for seed in range(size // EVAL_EPISODES):
        evidence = folder / str(seed) / ".filmroom" / "evidence"
        for file in (path for path in evidence.glob("ereq_*/**/*") if path.is_file()):
            link = target / file.relative_to(evidence)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(file)


def measure(name: str, size: int, *arguments: object) -> None:
    start = time.monotonic()
    command = [sys.executable, "-m", "filmroom", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{name} failed"
    print(
        f"{name}, {size:,} episodes: {time.monotonic() - start:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, largest process "
        f"{usage.ru_maxrss // 2**10} MB",
        flush=True,
    )


def main(folder: Path) -> None:
    play(folder)
    for size in SIZES:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            lab, given = Path(scratch, "lab"), Path(scratch, "given")
            link_episodes(folder, size, given)
            measure("import", size, "import", given, "--lab", lab)
            measure("survey", size, "survey", "--lab", lab)
            measure("verdict", size, "compare", *ARMS, "--lab", lab)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
