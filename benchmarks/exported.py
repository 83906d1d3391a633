"""An exported policy: how soon it is ready, what it costs, and whether it plays the same games.

python -m benchmarks.exported [GAMES] [--python PYTHON]

It exports the starter, and plays on Croatoan with a delay of 0 to 2 ticks. PYTHON runs the player,
such as one from an environment that has only the folder's requirements. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from websockets.sync.server import serve

from filmroom.executors.pool import ProcessPool
from tests.games.crewrift.client.conftest import STARTER
from tests.games.crewrift.client.exported import as_process, export
from tests.runners.lockstep.support import run
from tests.support import GAME, house_roster, job

MAP = {"mapPath": "data/croatoan.resources"}


def cost(python: str, folder: Path, frames: list[bytes]) -> None:
    """Feeds a new process one game's frames, and times its answers."""
    answered: list[float] = []

    def feed(connection) -> None:
        for frame in frames:
            connection.send(frame)
            while connection.recv() != b"\x85":
                pass
            answered.append(time.monotonic())

    with serve(feed, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/player?slot=0"
        environment = {
            "COWORLD_PLAYER_WS_URL": address,
            "COWORLD_PLAYER_ARTIFACT_UPLOAD_URL": (folder.parent / "artifact.zip").as_uri(),
        }
        began, command = time.monotonic(), [python, "-B", folder / "player.py"]
        player = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        while len(answered) < len(frames) // 2:
            time.sleep(0.05)
        memory = Path(f"/proc/{player.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        usage = os.wait4(player.pid, 0)[2]
    cpu, waits = usage.ru_utime + usage.ru_stime, np.diff(answered) * 1000
    print(
        f"Ready in {answered[0] - began:.2f} s. {cpu:.1f} CPU seconds for {len(frames)} frames, "
        f"start-up included: {cpu / len(frames) * 24:.1%} of a core. {int(memory) >> 10} MB. "
        f"Answers take {np.median(waits):.2f} ms, {np.quantile(waits, 0.99):.0f} ms at the 99th "
        f"percentile, and at most {waits.max():.0f} ms."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="?", type=int, default=20)
    parser.add_argument("--python", default=sys.executable)
    options, pool = parser.parse_args(), ProcessPool(1)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "player")).mkdir()
        builds = STARTER, as_process(export(STARTER, folder), options.python)
        same = 0
        for seed in range(options.games):
            roles = [*["crew", "imposter"][:: 1 if seed % 2 else -1], "imposter", *["crew"] * 5]
            jobs = (job([build, *house_roster(7)], seed, roles, **MAP) for build in builds)
            delayed = (each.model_copy(update={"version": "builtin-3+delay.0.2"}) for each in jobs)
            built_in, exported = run(pool, Path(scratch, str(seed)), *delayed)
            same += built_in.replay == exported.replay
            if seed < 2:
                print(f"As {roles[0]}: ", end="")
                cost(options.python, folder, list(GAME.engine.frames(built_in.replay, 0)[1]))
        print(f"{same} of {options.games} replays are the same, byte for byte.")
    pool.close()


if __name__ == "__main__":
    main()
