"""The CPU time of three short commands, start-up included. The goal is under a second each.

python -m benchmarks.start_up
"""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.meter import metered

GOAL_SECONDS, RUNS, EPISODES = 1.0, 7, 40


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        lab = Path(scratch, "lab")
        metered("init", lab)
        metered("eval", "run", "--lab", lab, "--episodes", EPISODES, "--seed", 0)
        replay = max(lab.glob(".filmroom/evidence/*/replay"), key=lambda p: p.stat().st_size)
        query = "SELECT policy, avg(win::INT) FROM seats GROUP BY policy"
        commands = {
            "replay verify": ("replay", "verify", replay),
            "survey": ("survey", "--lab", lab),
            "sql": ("sql", query, "--lab", lab),
        }
        medians = {}
        for name, arguments in commands.items():
            metered(*arguments)  # compiles whatever is not yet compiled
            medians[name] = statistics.median(metered(*arguments).cpu_seconds for _ in range(RUNS))
    print(f"CPU seconds in a lab of {EPISODES} episodes, the median of {RUNS} runs:")
    for name, seconds in medians.items():
        print(f"{name:14}{seconds:5.2f}  {'met' if seconds < GOAL_SECONDS else 'MISSED'}")
    return int(max(medians.values()) >= GOAL_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
