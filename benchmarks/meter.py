"""What a `filmroom` command costs, start-up included."""

import subprocess
import sys
import time
from typing import NamedTuple

# A process inherits its parent's peak memory, so a small one stands between.
_BETWEEN = """
import resource, subprocess, sys
output = subprocess.check_output(sys.argv[1:], text=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, output, sep="\\n")
"""


class Metered(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float  # of all its processes
    peak_mb: float  # of the largest


def metered(*arguments: object, python: str = sys.executable) -> Metered:
    """Runs a command of the filmroom that is installed for `python`, and returns what it cost."""
    command = [python, "-m", "filmroom", *map(str, arguments)]
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", _BETWEEN, *command], text=True)
    cpu, peak, output = printed.split("\n", 2)
    megabytes = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
    return Metered(output, time.perf_counter() - started, float(cpu), megabytes)
