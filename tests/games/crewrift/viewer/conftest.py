import pytest

from filmroom.analysis.scenes import scene_of_files
from tests.games.crewrift.viewer.staged import write_staged


@pytest.fixture(scope="session")
def staged(tmp_path_factory):
    """The staged game's folder."""
    return write_staged(tmp_path_factory.mktemp("staged"))


@pytest.fixture(scope="session")
def scene(staged):
    return scene_of_files(staged, None)[0]
