"""Import, survey and a verdict, in labs of 2,000 and 20,000 episodes.

    python -m benchmarks.growth FOLDER

It plays 2,000 matched games of two versions of the starter, and keeps them in FOLDER. The larger
lab holds ten copies of them. Each command runs as a process of its own, so start-up is counted.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.meter import metered
from filmroom import Lab

PLAYED = 2_000
SIZES = (PLAYED, 10 * PLAYED)
ARMS = ("starter:v1", "starter:v2")


def play(folder: Path) -> list[Path]:
    if not folder.exists():
        with Lab.init(folder) as lab:
            lab.add_policy("starter", knobs={"vote_bar": 0.4, "stalk_ticks": 300})
            lab.run_eval(*ARMS, episodes=PLAYED // len(ARMS), seed=0)
    episodes = sorted(folder.glob(".filmroom/evidence/ereq_*"))
    assert len(episodes) == PLAYED, f"{folder} is unfinished. Remove it."
    return episodes


def copy(episode: Path, number: int, target: Path) -> None:
    """With another version of each opponent, or it would be left out as a repeat."""
    row = json.loads((episode / "episode.json").read_text())
    row["id"] = f"{row['id'][:-2]}{number:02}"
    row["tags"]["block"] += f"-{number}"
    for seat in row["participants"]:
        if seat["label"] not in ARMS:
            seat |= {"version": number, "label": f"{seat['policy_name']}:v{number}"}
    without_row = shutil.ignore_patterns("episode.json")
    shutil.copytree(episode, target / row["id"], ignore=without_row, copy_function=os.link)
    (target / row["id"] / "episode.json").write_text(json.dumps(row))


def measure(name: str, size: int, *arguments: object) -> None:
    ran = metered(*arguments)
    print(
        f"{name}, {size:,} episodes: {ran.seconds:.1f} s, {ran.cpu_seconds:.1f} s of CPU, "
        f"largest process {ran.peak_mb:.0f} MB",
        flush=True,
    )


def main(folder: Path) -> None:
    episodes = play(folder / "played")
    for size in SIZES:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            lab, given = Path(scratch, "lab"), Path(scratch, "given")
            for episode in episodes:
                for number in range(1, size // PLAYED + 1):
                    copy(episode, number, given)
            measure("import", size, "import", given, "--lab", lab)
            with Lab(lab) as imported:
                assert imported.sql("SELECT DISTINCT block, arm FROM episodes").num_rows == size
            measure("survey", size, "survey", "--lab", lab)
            measure("verdict", size, "compare", *ARMS, "--lab", lab)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
