"""A process policy against the house: its wins, its games an hour, and what filmroom adds.

python -m benchmarks.players LAB [--policy P] [--episodes N] [--seed S]

It plays N episodes in each role, with one seat. Linux only.
"""

import argparse
import json
import os
import time
from pathlib import Path

from filmroom import Lab
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import verify
from filmroom.games.crewrift.simulation import Simulation
from filmroom.games.crewrift.sprite.frames import FrameStream
from filmroom.loop.settings import EvalSettings


def own_cpu_seconds() -> float:
    """Returns the CPU time of this process and its workers, without their players'."""
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in children)
    ticks = sum(int(fields[11]) + int(fields[12]) for fields in stats)
    return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")


def frame_milliseconds(replay: bytes, slot: int) -> float:
    """The mean CPU time of a frame during play, after the first."""
    stream, times = None, []
    for game in Simulation.replaying(verify(decode(replay))):
        stream, began = stream or FrameStream(game, slot), time.process_time()
        stream.next_frame()
        seconds = time.process_time() - began
        if game.view(slot) is not None and not game.meeting:
            times.append(seconds)
    return 1000 * sum(times[1:]) / len(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lab")
    parser.add_argument("--policy", default="champion")
    parser.add_argument("--episodes", type=int, default=16)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with Lab(options.lab) as lab:
        # Starts the workers and the players, which a campaign pays for once.
        lab.run_eval(options.policy, episodes=lab._parts.pool.workers, seed=options.seed + 1)
        began, own, batch_ids = time.monotonic(), own_cpu_seconds(), []
        for role in ("crew", "imposter"):
            lab._parts.settings = lab._parts.settings.model_copy(
                update={"eval": EvalSettings(roles=role)}
            )
            done = lab.run_eval(options.policy, episodes=options.episodes, seed=options.seed)
            [row], batch_ids = done.results, batch_ids + done.batch_ids
            print(f"{role}: won {row.wins} of {row.seats}, {row.low:.0%} to {row.high:.0%}")
            print("".join(f"{warning}\n" for warning in done.warnings), end="", flush=True)
        seconds, own = time.monotonic() - began, own_cpu_seconds() - own
        query = "SELECT episode_id FROM episodes WHERE list_contains(?, batch_id)"
        names = lab.sql(query, [batch_ids])[0].to_pylist()
    folders = [lab.root / ".filmroom/evidence" / name for name in names]
    statuses = (json.loads((folder / "player_status.json").read_text()) for folder in folders)
    players = sum(seat.get("cpu_seconds") or 0 for each in statuses for seat in each["players"])
    each, added = players / len(folders), own / len(folders)
    print(f"CPU a game: the player {each:.1f} s, and filmroom {added:.2f} s ({added / each:.1%})")
    by_cpu, by_clock = 3600 / (each + added), 3600 * len(folders) / seconds
    print(f"Games an hour: {by_cpu:.0f} a core by CPU time, and {by_clock:.0f} by the clock")
    print(f"{frame_milliseconds((folders[0] / 'replay').read_bytes(), 0):.3f} ms a frame in play")


if __name__ == "__main__":
    main()
