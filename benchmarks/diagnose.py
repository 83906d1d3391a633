"""How often `diagnose` ranks a planted defect first, and how often it finds one that is not there.

python -m benchmarks.diagnose FOLDER [RUNS]

Each policy is the house's sleuth with one defect, in a new starter lab, against the healthy sleuth.
A defect gets half of the default budget, and the policy with none gets all of it.
"""

import sys

from filmroom import Lab

_HEAD = """
from filmroom.games.crewrift.house.v2 import sleuth
from filmroom.games.crewrift.policy import *
class Changed(sleuth.Sleuth):
"""
# By name: the row that should come first, and the class's body.
CASES = {
    "does no tasks": (("crew", "play"), "def work(self, view): return self.roam(view, 'roam')"),
    "never hunts": (("imposter", "play"), "def hunt(self, view): return self.pretend(view)"),
    "votes for whom it trusts": (
        ("crew", "vote"),
        "def _honest_vote(self, m): return min(s := self._suspects(m), key=s.get, default=None)",
    ),
    "accuses its partner": (
        ("imposter", "talk"),
        "def _story(self, m): return Accuse(self.partners[0], 'killed in front of me')",
    ),
    "is only salted": (None, "def start(self): self.rng.random(); super().start()"),
}

if __name__ == "__main__":
    runs = int(sys.argv[2]) if sys.argv[2:] else 20
    with Lab.init(sys.argv[1]) as lab:
        for name, (planted, body) in CASES.items():
            (path := lab.root / "changed.py").write_text(f"{_HEAD}    {body}\n")
            keys = {"reference": "sleuth", "episodes": 1000 if planted else 2000}
            found = [lab.diagnose(str(path), seed=seed, **keys) for seed in range(runs)]
            episodes = sum(each.episodes for each in found) / runs
            if planted:
                first = sum((each.rows[0].role, each.rows[0].faculty) == planted for each in found)
                rows = (row for each in found for row in each.rows if row.reference != "truth")
                size = (
                    sum(row.estimate for row in rows if (row.role, row.faculty) == planted) / runs
                )
                result = f"first in {first} of {runs}, and estimated at {100 * size:.0f} points"
            else:
                shown = (
                    any(r.low * r.high > 0 for r in each.rows if r.reference != "truth")
                    for each in found
                )
                result = f"a finding in {sum(shown)} of {runs}"
            print(f"One that {name}: {result}, in {episodes:,.0f} episodes.", flush=True)
