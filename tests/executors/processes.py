"""Looking at processes that a test started."""

import time
from contextlib import suppress
from pathlib import Path

from tests.conftest import require


def _stat(pid):
    require(Path("/proc/self/stat").exists(), "needs Linux's /proc")
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def is_alive(pid):
    return (_stat(pid) or "Z")[0] != "Z"


def family(pid):
    """A process and all below it."""
    parents = {int(p.name): s[1] for p in Path("/proc").glob("[0-9]*") if (s := _stat(p.name))}
    found = [pid]
    for member in found:
        found += [child for child, parent in parents.items() if int(parent) == member]
    return found


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
