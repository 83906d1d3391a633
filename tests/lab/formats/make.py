"""Makes a small lab in the present formats, to be kept: `python -m tests.lab.formats.make NUMBER`.

Run it once when a format changes. A lab that is already here is never made again.
"""

import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

from filmroom import Lab

SETTINGS = """
game = "crewrift"
map = "lantern"
goal = { sentence = "Win.", policy = "timid", metric = "win_rate", effect = 0.3, margin = 0.3 }
fields.house.opponents = ["grinder", "sleuth"]
eval = { seats = 2, roles = "imposter", trace = 0 }
"""
HUNT = "        return self.play_imposter(view) if view.alive else None\n"


def contents(lab):
    """What must read the same in every later release."""
    tables = lab.sql("SHOW TABLES")["name"].to_pylist()
    return {
        "champion": lab.policy("champion").label,
        "policies": {policy.label: policy.build.knobs for policy in lab.policies()},
        "verdicts": {
            test.registration.name: [
                [decision.verdict, round(decision.estimate, 9)]
                for decision in lab.recompute(test.registration.name).values()
            ]
            for test in lab.hypotheses()
        },
        "rows": {table: lab.sql(f"FROM {table}").num_rows for table in tables},
        "batches": len(lab.local_platform.batches(limit=1000).entries),
    }


def make(root):
    Lab.init(root).close()
    source = (root / "policies/starter.py").read_text()
    (root / "policies/timid.py").write_text(source.replace(HUNT, "        return None\n"))
    traced = f'        self.trace.event("hunting")\n{HUNT}'
    (root / "policies/bold.py").write_text(source.replace(HUNT, traced))
    (root / "filmroom.toml").write_text(SETTINGS)
    with Lab(root) as lab:
        change = {"variants": [{"policy": "policies/bold.py"}]}
        prediction = {"null": "It wins no more.", "role": "imposter"}
        parts = {"pattern": "It never kills.", "mechanism": "It never hunts.", "change": change}
        lab.new_hypothesis(
            "hunt", parts | {"prediction": prediction, "data": {"activation": "hunting"}}
        )
        lab.register("hunt")
        lab.test("hunt")
        lab.promote("hunt")
        lab.prune(0, remove=True)
        for part in root.glob(".filmroom/warehouse/parts/*"):
            os.utime(part, (0, 0))  # so that the next import sweeps them away
        lab.run_eval("champion", episodes=1, seed=1, trace=1)
        return contents(lab)


def anonymous(member):
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    kept = Path(__file__).with_name(f"lab-{sys.argv[1]}.tar.xz")
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(kept, "x:xz") as archive:
        held = make(Path(scratch, "lab"))
        Path(scratch, "lab/contents.json").write_text(json.dumps(held, indent=1))
        archive.add(Path(scratch, "lab"), "lab", filter=anonymous)
