"""Prints the tables of docs/scaling.md.

python -m benchmarks.scaling throughput [--episodes 300] [CASE ...]
python -m benchmarks.scaling latency [--episodes 100000] [sqlite] [postgres]

Every server that it needs is started on loopback. It reads CPU time from Linux's /proc.
"""

import argparse

from benchmarks.scaling import latency, throughput

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=["throughput", "latency"])
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--episodes", type=int)
    given = parser.parse_intermixed_args()
    table = latency if given.table == "latency" else throughput
    if not set(given.cases) <= set(table.CASES):
        parser.error(f"the cases are: {', '.join(table.CASES)}")
    table.main(given.cases or list(table.CASES), given.episodes or table.EPISODES)
