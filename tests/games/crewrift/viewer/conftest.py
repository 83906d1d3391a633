from functools import cache

import pytest

from filmroom.analysis.scenes import scene_of_files
from filmroom.report.viewer_page import single_page
from tests.games.crewrift.viewer.staged import watching, write_staged
from tests.support import GAME


@pytest.fixture(scope="session")
def staged(tmp_path_factory):
    """The staged game's folder."""
    return write_staged(tmp_path_factory.mktemp("staged"))


@pytest.fixture(scope="session")
def scene(staged):
    return scene_of_files(staged, None)[0]


@pytest.fixture
def watch(browser, scene, tmp_path):
    def opened(fragment="", html=None, **options):
        (tmp_path / "page.html").write_text(
            html or single_page(GAME.viewer, scene), encoding="utf-8"
        )
        return watching(browser, (tmp_path / "page.html").as_uri() + fragment, **options)

    return opened


@pytest.fixture
def story(scene):
    """The ticks of the kill, the call and the ejection."""
    [kill] = (event for event in scene["events"] if event["kind"] == "kill")
    [meeting] = scene["meetings"]
    return kill["tick"], meeting["tick"], meeting["end"]


@pytest.fixture(scope="session")
def reference(shared):
    """Gives the folder and the scene of the reference episode whose name starts so."""

    @cache
    def found(name):
        [folder] = (shared / "crewrift" / "episodes").glob(f"{name}*")
        return folder, scene_of_files(folder, None)[0]

    return found


@pytest.fixture
def watch_reference(watch, reference):
    def opened(name, fragment="", **options):
        return watch(fragment, single_page(GAME.viewer, reference(name)[1]), **options)

    return opened
