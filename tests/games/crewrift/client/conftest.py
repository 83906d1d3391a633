from importlib.resources import files

import pytest

from filmroom.wire.jobs import PolicyBuild
from tests.games.crewrift.client.exported import export

STARTER = PolicyBuild(
    source=files("filmroom.games.crewrift").joinpath("starter/policies/starter.py").read_text(),
    knobs={"after_kill": "vent"},
)


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """The folder of the exported starter."""
    return export(STARTER, tmp_path_factory.mktemp("starter"))
