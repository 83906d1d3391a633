"""What this copy of filmroom can do."""

import platform
from collections.abc import Iterator
from importlib.metadata import entry_points
from importlib.util import find_spec

from filmroom._util.version import VERSION
from filmroom.errors import describe
from filmroom.lab.upkeep.findings import Diagnosis

_EXTRAS = {
    "mcp": "mcp",
    "paintarena": "coworld",
    "postgres": "psycopg",
    "ray": "ray",
    "s3": "obstore",
}


def examine_install() -> Iterator[Diagnosis]:
    present = [extra for extra, module in _EXTRAS.items() if find_spec(module)]
    extras = f"with the extras {', '.join(present)}" if present else "with no extras"
    yield Diagnosis(
        "install", "ok", f"filmroom {VERSION} on Python {platform.python_version()}, {extras}."
    )
    for kind in ("games", "proposers"):
        installed, broken = entry_points(group=f"filmroom.{kind}"), []
        for entry in installed:
            try:
                entry.load()
            except Exception as error:
                broken.append(f"{entry.name} cannot be loaded: {describe(error)}.")
        if broken or not installed:
            yield Diagnosis(kind, "problem", " ".join(broken) or "None found. Install it again.")
        else:
            yield Diagnosis(kind, "ok", f"{', '.join(sorted(installed.names))}.")
