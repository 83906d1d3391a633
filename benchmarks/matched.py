"""Matched games on the built-in engine: how they correlate, and how often luck is a signal.

python -m benchmarks.matched correlation
python -m benchmarks.matched null [TESTS]
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from filmroom import Lab
from filmroom.stats.bound import ALPHA

BLOCKS, MOST_SIGNALS = 400, 6
CORRELATION = """
    WITH arms AS (
        SELECT block, arm, any_value(planned_role) AS role, avg(win::INT) AS win
        FROM seats JOIN episodes USING (episode_id) WHERE subject GROUP BY ALL
    )
    SELECT other.arm, base.role, corr(base.win, other.win) AS correlation, count(*) AS blocks
    FROM arms base JOIN arms other USING (block)
    WHERE base.arm = 'starter:v1' AND other.arm != base.arm GROUP BY ALL ORDER BY ALL
"""


def correlation(lab: Lab) -> None:
    """The starter beside itself with other luck, a change of two knobs, and another policy."""
    changed = lab.add_policy("starter:v1", knobs={"vote_bar": 0.4, "stalk_ticks": 300}).label
    lab.run_eval("starter:v1", "starter:v1", changed, "sleuth", episodes=BLOCKS, seed=1, trace=0)
    for row in lab.sql(CORRELATION).to_pylist():
        print("{arm} as {role}: {correlation:.2f} over {blocks} blocks".format(**row))


def null(lab: Lab, tests: int) -> None:
    """The starter against itself, salted per arm, looking for 15 points."""
    parts = {"pattern": "None.", "mechanism": "None.", "change": {"variants": [{}]}}
    lab.new_hypothesis("luck", parts | {"prediction": {"null": "True.", "effect": 0.15}})
    first = lab.register("luck")
    verdicts, episodes = Counter[str](), 0
    for number in range(2, tests + 2):
        # A campaign would lower the level with each test, which would make this too easy.
        alone = {
            "number": number,
            "name": f"luck-{number}",
            "seed": number,
            "rule": replace(first.rule, alpha=ALPHA),
        }
        lab._parts.record.register(first.model_copy(update=alone))
        outcome = lab.test(f"luck-{number}")
        verdicts[outcome.verdict.value] += 1
        episodes += outcome.episodes
        print(f"{number - 1} tests, {episodes} episodes: {dict(verdicts)}", flush=True)
    sys.exit(verdicts["signal"] > MOST_SIGNALS * tests / 100)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Lab.init(Path(scratch, "lab")) as opened:
        match sys.argv[1:]:
            case ["correlation"]:
                correlation(opened)
            case ["null", *count]:
                null(opened, int(count[0]) if count else 100)
            case _:
                sys.exit(__doc__)
