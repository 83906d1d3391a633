"""The house policies, as builds that can be registered."""

from pathlib import Path

from filmroom.games.crewrift.engines import EngineVersion
from filmroom.wire.jobs import PolicyBuild

_NAMES = ("grinder", "prowler", "shepherd", "sleuth")
# By version: its folder, and the name that its builds give to the modules that they share.
_CODE = {1: (".", "7af0efc7484f"), 2: ("v2", "2")}


def house_builds(engine: EngineVersion) -> dict[str, PolicyBuild]:
    """The house policies that came with an engine version, by name."""
    folder, code = _CODE[engine.house]
    paths = {name: Path(__file__).parent / folder / f"{name}.py" for name in _NAMES}
    return {
        name: PolicyBuild(source=path.read_text(), environment={"house": code})
        for name, path in paths.items()
    }
