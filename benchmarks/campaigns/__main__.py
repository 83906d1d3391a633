"""Usage: python -m benchmarks.campaigns STEP FOLDER [SEED...]

  default  the default `optimize` from an empty folder, compilation included, timed
  first    campaigns in the starter lab, with its defaults
  alone    campaigns of 4,000 episodes in the starter lab, with one seat
  others   plain Optuna and fixed 100-episode tests, at the same budget
  judge    the gain of every champion of those steps on new seeds, with one seat and with four
  inert    campaigns in a lab whose knobs do nothing

Each step keeps its results in FOLDER, and skips the seeds that already have one.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.campaigns import judging, loops, others
from benchmarks.campaigns.games import Games

STEPS = ("default", "first", "alone", "others", "judge", "inert")
SEEDS, INERT_SEEDS = range(1, 6), range(1, 21)


def kept(folder: Path, name: str, work: Callable[..., Any], *arguments: Any) -> Any:
    if not (path := folder / f"{name}.json").exists():
        path.write_text(json.dumps(work(*arguments)))
    print(name, path.read_text(), flush=True)
    return json.loads(path.read_text())


def main(step: str, folder: Path, seeds: list[int]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if step == "inert":
        ends = [kept(folder, f"inert-{n}", loops.inert, folder, n) for n in seeds or INERT_SEEDS]
        quiet = sum(end["plateau"] and not end["promotions"] for end in ends)
        print(f"{quiet} of {len(ends)} ended on a plateau with no promotion.")
        return
    if step == "judge":
        for seats in (1, 4):
            with Games(folder, seats) as games:
                judging.judge(games, folder)
        return
    with Games(folder) as games:
        for seed in seeds or SEEDS:
            if step == "others":
                kept(folder, f"optuna-{seed}", others.plain_optuna, games, seed, others.BUDGET)
                kept(folder, f"fixed-{seed}", others.fixed_tests, games, seed, others.BUDGET)
            else:
                kept(folder, f"{step}-{seed}", getattr(loops, step), folder, seed)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in STEPS:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]).resolve(), [int(seed) for seed in sys.argv[3:]])
