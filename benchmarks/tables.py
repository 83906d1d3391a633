"""What large seat tables cost: `python -m benchmarks.tables`."""

import random
import tempfile
from pathlib import Path

from benchmarks.meter import metered
from filmroom import Lab


def write_table(path: Path, episodes: int, versions: int) -> None:
    rng = random.Random(0)
    with path.open("w") as file:
        file.write("episode_id,slot,policy,role,win,tasks,skips\n")
        for episode in range(episodes):
            crew_won = rng.random() < 0.4
            for slot, policy in enumerate(rng.sample(range(versions), 8)):
                role, won = ("crew", crew_won) if slot > 1 else ("imposter", not crew_won)
                counts = f"{rng.randrange(9)},{rng.randrange(4)}"
                file.write(f"g{episode},{slot},p{policy},{role},{won:d},{counts}\n")


def main() -> None:
    print("episodes versions  command  CPU s  peak MB")
    for episodes, versions in ((1500, 600), (15_000, 600), (150_000, 13)):
        with tempfile.TemporaryDirectory() as scratch:
            lab, table = Path(scratch, "lab"), Path(scratch, "seats.csv")
            Lab.init(lab).close()
            write_table(table, episodes, versions)
            for command in (["import", str(table)], ["survey"]):
                ran = metered(*command, "--lab", lab)
                cost = f"{ran.cpu_seconds:>6.1f} {ran.peak_mb:>8.0f}"
                print(f"{episodes:>8,} {versions:>8} {command[0]:>8} {cost}", flush=True)


if __name__ == "__main__":
    main()
