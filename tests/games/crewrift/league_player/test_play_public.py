"""The public players finish whole games on the engine, in both roles and at one table."""

import pytest

from tests.games.crewrift.league_player.players import AALN, CREWBORG, LAB, made, setting
from tests.runners.lockstep.support import run
from tests.support import GAME, house_roster, job

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def builds(players, shared, tmp_path_factory):
    python = setting("FILMROOM_TEST_PLAYERS_PYTHON")
    return [
        made(tmp_path_factory.mktemp("league") / "lab", players / folder, python=python)[0]
        for folder in (LAB, CREWBORG, AALN)
    ]


def test_each_plays_both_roles_beside_the_others(builds, pool, tmp_path):
    seatings = [["imposter"] * 2 + ["crew"] * 6, ["crew"] * 2 + ["imposter"] * 2 + ["crew"] * 4]
    games = [
        job([*builds, *house_roster(5)], roles=roles, mapPath="data/croatoan.resources")
        for roles in seatings
    ]
    for played, roles in zip(run(pool, tmp_path, *games), seatings, strict=True):
        results = GAME.replay_reader.verify(played.replay).results
        for slot in range(len(builds)):
            assert (played.status(slot)["exit_code"], played.status(slot)["warnings"]) == (0, [])
            assert (played.folder / f"policy_artifact_{slot}.zip").exists()
            assert results["tasks"][slot] > 0 or roles[slot] == "imposter"
            assert results["vote_timeout"][slot] == 0
