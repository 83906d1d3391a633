"""python -m benchmarks.fuzz TARGET [--seconds 600] [--episodes FOLDER]

A case is a number, which seeds its mutations: `--first N --cases 1` repeats one. A target may
refuse a case with an `InputError`. Any other exception is a finding, and so is a slow case.
"""

import argparse
import faulthandler
import importlib
import itertools
import os
import resource
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path
from random import Random

from filmroom.errors import InputError

_SLOW_SECONDS, _HUNG_SECONDS, _MEMORY_BYTES = 10, 300, 6 * 2**30


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("target", choices=["replays", "maps", "artifacts", "sequences"])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--episodes", type=Path, help="real episode folders to start from")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--cases", type=int)
    options = parser.parse_args()

    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    with tempfile.TemporaryDirectory() as scratch:
        # Numba's cache does not tell checked code from unchecked, so this run keeps its own.
        os.environ["NUMBA_BOUNDSCHECK"] = "1"
        os.environ["NUMBA_CACHE_DIR"] = os.environ.get("FUZZ_NUMBA_CACHE", scratch)
        module = importlib.import_module(f"benchmarks.fuzz.{options.target}")
        with module.target(Path(scratch), options.episodes) as run_case:
            cases = itertools.islice(itertools.count(options.first), options.cases)
            return fuzz(run_case, cases, options.seconds)


def fuzz(run_case, cases, seconds: float) -> int:
    outcomes, findings = Counter(), Counter()
    deadline, began, slowest = time.monotonic() + seconds, time.process_time(), 0.0
    for case in itertools.takewhile(lambda _: time.monotonic() < deadline, cases):
        faulthandler.dump_traceback_later(_HUNG_SECONDS, exit=True)
        start = time.process_time()
        try:
            outcomes[run_case(Random(case))] += 1
        except InputError:
            outcomes["refused"] += 1
        except Exception as error:
            outcomes["failed"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "filmroom" in frame.filename] or frames
            place = f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}"
            findings[place] += 1
            if findings[place] == 1:
                print(f"Case {case}:", traceback.format_exc()[-1500:], flush=True)
        slowest = max(slowest, spent := time.process_time() - start)
        if spent > _SLOW_SECONDS:
            findings["slow"] += 1
            print(f"Case {case} took {spent:.0f} s.", flush=True)
    faulthandler.cancel_dump_traceback_later()
    print(f"{outcomes.total():,} cases in {time.process_time() - began:.0f} CPU s:", dict(outcomes))
    print(f"The slowest took {slowest:.1f} s. Findings:", dict(findings) or "none")
    return int(bool(findings))


sys.exit(main())
