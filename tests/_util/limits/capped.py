"""Reads each file that it is given under a cap on memory and CPU time, and says what happened.

python -m tests._util.limits.capped READER=PATH...
"""

import json
import resource
import sys
import time
from pathlib import Path

from filmroom import InputError, expand_replay
from filmroom._util.files import read_bytes, read_json, read_toml
from filmroom.games.crewrift.artifacts.archive import read_artifact
from filmroom.games.crewrift.artifacts.logs import read_log
from filmroom.games.crewrift.maps.aseprite import parse_masks
from filmroom.warehouse.layouts import find
from filmroom.warehouse.sources import Skipped
from filmroom.warehouse.tabular import read_table

EXTRA_BYTES, SECONDS = 400 * 2**20, 15


def _episode(path):
    [found] = find([path], lambda start: False)
    if isinstance(found, Skipped):
        return found.reason
    return [len(file.read()) for file in found.files.values()]


READERS = {
    "replay": lambda path: expand_replay(path)[0].detail,
    "artifact": read_artifact,
    "log": lambda path: read_log(read_bytes(path)),
    "map": lambda path: parse_masks(read_bytes(path)),
    "episode": _episode,
    "table": lambda path: len(read_table(path, ["slot"], {})),
    "json": read_json,
    "toml": read_toml,
}


def _cap(kind, amount):
    resource.setrlimit(kind, (amount, resource.getrlimit(kind)[1]))


def main():
    for number, argument in enumerate(sys.argv[1:]):
        reader, _, path = argument.partition("=")
        if number:  # the first file is sound, and loads or compiles the kernel
            _cap(resource.RLIMIT_CPU, int(time.process_time()) + SECONDS)
        if number == 1:
            pages = int(Path("/proc/self/statm").read_text().split()[5])
            _cap(resource.RLIMIT_DATA, pages * resource.getpagesize() + EXTRA_BYTES)
        try:
            said = str(READERS[reader](Path(path)))[:300]
        except InputError as error:
            said = str(error).replace(path, "FILE")
        except MemoryError:
            said = "It ran out of memory."
        print(json.dumps(said), flush=True)


if __name__ == "__main__":
    main()
