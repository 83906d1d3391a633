"""The public players, which are not part of this project. Tests that need them skip without them.

$FILMROOM_TEST_PLAYERS holds `player_labs/` and `coworld-crewrift/`, and
$FILMROOM_TEST_PLAYERS_PYTHON is a Python with their packages.
"""

from pathlib import Path

import pytest

from tests.games.crewrift.league_player.players import setting


@pytest.fixture(scope="session")
def players():
    return Path(setting("FILMROOM_TEST_PLAYERS")).resolve()
