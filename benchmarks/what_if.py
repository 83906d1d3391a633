"""How well `what-if`'s chances are calibrated, how far stand-ins bend them, and how long it takes.

python -m benchmarks.what_if FOLDER [MOMENTS]

It plays a new starter lab's games, and forks each at one random tick of play for one of its seats.
"""

import random
import subprocess
import sys
import time

import numpy as np

from filmroom import Lab

ROLLOUTS = 10


def calibration(chances: np.ndarray, wins: np.ndarray) -> str:
    """Compares chances with what happened."""
    gap, error = np.mean(wins - chances), np.std(wins - chances, ddof=1) / len(wins) ** 0.5
    # The squared error of a mean of n draws exceeds that of the true chance by p(1 - p) / n.
    brier = np.mean((wins - chances) ** 2 - chances * (1 - chances) / (ROLLOUTS - 1))
    expected = np.mean(chances * (1 - chances)) * ROLLOUTS / (ROLLOUTS - 1)
    return (
        f"games were won {100 * gap:+.1f} points more than predicted (±{196 * error:.1f}); "
        f"Brier score {brier:.3f}, where calibrated chances would have {expected:.3f}"
    )


def main(folder: str, moments: int) -> None:
    rng, rows = random.Random(1), []
    with Lab.init(folder) as lab:
        lab.run_eval(episodes=moments, seed=1)
        games = lab.sql(
            "SELECT episode_id, min(slot) AS slot, min(win) AS win, min(ticks) AS ticks "
            "FROM seats JOIN episodes USING (episode_id) WHERE subject GROUP BY ALL ORDER BY ALL"
        ).to_pylist()
        for game in games:
            # The first 312 ticks are screens before play, and the last 360 the final screen.
            asked = {"seat": game["slot"], "tick": rng.randrange(312, game["ticks"] - 361)}
            found = [
                lab.what_if(game["episode_id"], **asked, rollouts=ROLLOUTS, seed=1, stand_ins=other)
                for other in (False, True)
            ]
            rows.append([game["win"], *(each.as_played.win_rate for each in found)])
    wins, own, stand_ins = np.array(rows, float).T
    print(f"Own policies: {calibration(own, wins)}.")
    print(f"Stand-ins: {calibration(stand_ins, wins)}.")
    noise = (own * (1 - own) + stand_ins * (1 - stand_ins)) / (ROLLOUTS - 1)
    bend = max(np.mean((own - stand_ins) ** 2 - noise), 0) ** 0.5
    print(
        f"Stand-ins move a chance by {100 * bend:.0f} points, as a root mean square without noise."
    )
    game = max(games, key=lambda each: each["ticks"] < 3000)
    for flags in ([], ["--stand-ins"]):
        command = f"what-if {game['episode_id']} --seat {game['slot']} --tick 700 --do hold"
        words = [*command.split(), "--rollouts", "100", "--lab", folder, *flags]
        began = time.monotonic()
        subprocess.run([sys.executable, "-m", "filmroom", *words], check=True, capture_output=True)
        print(f"200 continuations {flags}: {time.monotonic() - began:.1f} s, start-up included.")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 300)
