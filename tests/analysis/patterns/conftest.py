from contextlib import ExitStack

import pytest

from filmroom.analysis.metrics import Catalog
from tests.analysis.patterns.choreography import staged
from tests.analysis.patterns.games import GAMES
from tests.support import GAME


@pytest.fixture(scope="session")
def catalog():
    return Catalog(GAME)


@pytest.fixture(scope="session")
def game(tmp_path_factory):
    """The tables of one choreographed game, whose episode id is its name."""
    with ExitStack() as stack:
        opened = {
            name: stack.enter_context(staged(tmp_path_factory.mktemp(name), {name: make()}).open())
            for name, make in GAMES.items()
        }
        yield opened.__getitem__


@pytest.fixture(scope="session")
def planted(open_lab, tmp_path_factory):
    """80 matched games as imposter by the starter, and by a version that kills before witnesses."""
    folder = tmp_path_factory.mktemp("planted") / "lab"
    open_lab(folder)
    settings = folder / "filmroom.toml"
    settings.write_text(settings.read_text().replace('roles = "rotate"', 'roles = "imposter"'))
    lab = open_lab(folder)
    bold = lab.add_policy("starter", knobs={"witnesses": 2})
    lab.run_eval("starter:v1", bold.label, episodes=80, seed=1)
    return lab
