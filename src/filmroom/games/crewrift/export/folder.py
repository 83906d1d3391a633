"""The files of an exported player."""

import json
import shutil
import sys
from pathlib import Path
from string import Template

from filmroom._util.version import VERSION
from filmroom.games.crewrift.export.requirements import imports_of, pinned, refuse_unless_carried
from filmroom.policies.folders import write_builtin_policy
from filmroom.wire.jobs import PolicyBuild

_TEMPLATE = Path(__file__).with_name("template")
_CREWRIFT = Path(__file__).parents[1]
_FILMROOM = _CREWRIFT.parents[1]
_KERNEL = (
    "attributes autopilot basics cooldowns floor frame movement prediction routes seat senses "
    "sight state text"
)
# The part of filmroom that a player carries, and the packages that this part imports.
_CARRIED = (
    "errors.py",
    "plugin/knobs.py",
    "wire/headings.py",
    *(f"games/crewrift/{name}.py" for name in ("briefing", "chat", "meeting", "seat_views")),
    *(f"games/crewrift/kernel/{name}.py" for name in _KERNEL.split()),
    "games/crewrift/client/*.py",
    "games/crewrift/house/**/*.py",
    "games/crewrift/maps/model.py",
    "games/crewrift/play/orders.py",
    "games/crewrift/play/policy_driver.py",
    "games/crewrift/policy/*.py",
    "games/crewrift/sprite/ids.py",
    "games/crewrift/sprite/messages.py",
)
_PACKAGES = ("numpy", "pyarrow", "scipy", "websockets")


def write_player(build: PolicyBuild, label: str, out: Path) -> None:
    """See `PlayerExporter.export`."""
    entry = write_builtin_policy(build, out / "policy")
    _copy_client(out / "filmroom")
    imports = imports_of(out / "policy")
    refuse_unless_carried(imports, out)
    requirements = pinned(_PACKAGES, imports, out / "policy")
    (out / "requirements.txt").write_text("".join(f"{line}\n" for line in requirements), "utf-8")
    facts = {
        "policy": label,
        "digest": build.digest,
        "filmroom": VERSION,
        "entry": entry,
        "knobs": build.knobs,
    }
    (out / "player.json").write_text(json.dumps(facts, indent=2) + "\n", "utf-8")
    values = {"label": label, "python": "{}.{}".format(*sys.version_info)}
    for path in _TEMPLATE.glob("*.txt"):
        text = Template(path.read_text("utf-8")).substitute(values)
        (out / path.stem).write_text(text, "utf-8")


def _copy_client(package: Path) -> None:
    sources = {path for pattern in _CARRIED for path in _FILMROOM.glob(pattern)}
    copies = {package / path.relative_to(_FILMROOM): path for path in sources}
    del copies[package / "games/crewrift/house/builds.py"]  # only a lab registers versions
    copies[package / "games/crewrift/kernel/jit.py"] = _CREWRIFT / "kernel" / "interpreted.py"
    for copy, source in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    for folder in package.glob("**/"):
        (folder / "__init__.py").touch()
