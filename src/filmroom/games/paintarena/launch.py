"""Runs one of the `coworld` package's Paint Arena programs, unchanged.

The package's `__init__` imports all its tooling, which takes longer than a game. It is skipped.
"""

import runpy
import sys
from importlib.util import find_spec, module_from_spec

if __name__ == "__main__":
    if (package := find_spec("coworld")) is None:
        sys.exit("Paint Arena needs the coworld package, from filmroom's `paintarena` extra.")
    sys.modules["coworld"] = module_from_spec(package)
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
