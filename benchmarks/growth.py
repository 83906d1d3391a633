"""Import, survey and a verdict, in labs of 2,000 and 20,000 episodes.

    python -m benchmarks.growth FOLDER

The episodes are those that `benchmarks.campaigns` played and left in FOLDER.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = (2_000, 20_000)


def measure(name: str, size: int, *arguments: object) -> None:
    start = time.monotonic()
    command = [sys.executable, "-m", "filmroom", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{name} failed"
    print(
        f"{name}, {size:,} episodes: {time.monotonic() - start:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, largest process "
        f"{usage.ru_maxrss // 2**10} MB, load {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def main(campaigns: Path) -> None:
    # By their ids, which is a random order, so that both sizes hold the same mix.
    episodes = sorted(campaigns.glob("lab-*/.filmroom/evidence/ereq_*"), key=lambda path: path.name)
    for size in SIZES:
        if len(episodes) < size:
            sys.exit(f"{campaigns} holds only {len(episodes):,} episodes.")
        with tempfile.TemporaryDirectory() as scratch:
            lab, given = Path(scratch, "lab"), Path(scratch, "given")
            for episode in episodes[:size]:
                for file in (path for path in episode.rglob("*") if path.is_file()):
                    link = given / file.relative_to(episode.parent)
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.hardlink_to(file)
            measure("import", size, "import", given, "--lab", lab)
            measure("survey", size, "survey", "--lab", lab)
            measure("verdict", size, "compare", "starter:v1", "starter:v2", "--lab", lab)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
