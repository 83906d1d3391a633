"""Compiles the kernel once, so that the test processes do not all do it at the same time."""

import tempfile
from pathlib import Path

from filmroom import Lab
from tests.support import GAME, PRIME

with tempfile.TemporaryDirectory() as scratch, Lab.init(Path(scratch, "lab")) as lab:
    lab.run_eval(episodes=1, seed=0)
GAME.engine.warm_up_frames(PRIME)
