"""Checks the installation: its extras, games and proposers."""

import platform
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import distributions, entry_points, requires

from filmroom._util.version import VERSION
from filmroom.errors import describe
from filmroom.lab.upkeep.findings import Diagnosis

_REQUIREMENT = re.compile(r"([\w.-]+).*extra == ['\"](\w+)")


def _installed_extras() -> list[str]:
    """The extras whose packages are all installed."""
    packages = defaultdict(list)
    for requirement in requires("filmroom") or ():
        if found := _REQUIREMENT.match(requirement):
            packages[found[2]].append(found[1])
    packages.pop("dev", None)
    return [e for e, names in packages.items() if all(any(distributions(name=n)) for n in names)]


def examine_install() -> Iterator[Diagnosis]:
    present = _installed_extras()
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
