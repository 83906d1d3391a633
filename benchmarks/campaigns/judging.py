"""Measures each champion and each promotion on the same new seeds, which no search has used."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.campaigns.games import Games, Knobs
from filmroom._util.files import digest_of

EPISODES, SEED = 1000, 20_260_000
METHODS = ("first", "alone", "optuna", "fixed")


def judge(games: Games, folder: Path) -> None:
    """Prints the gain of each run in the folder, with the number of seats that `games` gives."""

    def wins(policy: Knobs | str, role: str) -> np.ndarray:
        """Knobs of the other role change nothing in these games, so they share a result."""
        if not isinstance(policy, str):
            matter = {k: v for k, v in policy.items() if games.specs[k].role in (None, role)}
            policy = games.start | matter
        name = digest_of([policy, role, games.seats(role), EPISODES])[:16]
        if not (path := folder / f"wins-{name}.npy").exists():
            np.save(path, games.wins(policy, role, EPISODES, SEED))
        return np.load(path)

    def gain(after: Knobs | str, before: Knobs | str) -> tuple[float, float]:
        """In points of the goal's win rate, with the half-width of a 95% interval."""
        gaps = {role: wins(after, role) - wins(before, role) for role in games.shares}
        mean = sum(games.shares[role] * gap.mean() for role, gap in gaps.items())
        variance = sum(games.shares[r] ** 2 * gap.var(ddof=1) / len(gap) for r, gap in gaps.items())
        return 100 * mean, 196 * variance**0.5

    def rates(policy: Knobs | str) -> str:
        return ", ".join(f"{wins(policy, role).mean():.1%} as {role}" for role in games.shares)

    print("Seats:", ", ".join(f"{games.seats(role)} as {role}" for role in games.shares))
    print(f"starter: {rates(games.start)}")
    for method in METHODS:
        steps, gains = [], []
        for path in sorted(folder.glob(f"{method}-*.json")):
            run = json.loads(path.read_text())
            chain = run["chain"]
            steps += [gain(after, before)[0] for before, after in pairwise(chain)]
            gains.append(gain(chain[-1], chain[0]))
            print(
                f"{path.stem}: {gains[-1][0]:+.1f} ± {gains[-1][1]:.1f} points; "
                f"{rates(chain[-1])}; {len(chain) - 1} promotions in {run['episodes']} episodes"
            )
        if gains:
            print(
                f"{method}: {np.mean([mean for mean, _ in gains]):+.1f} points on average; "
                f"{sum(step <= 0 for step in steps)} of {len(steps)} promotions were no better\n",
                flush=True,
            )
