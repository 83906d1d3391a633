"""An exported policy, run as a process, plays the very games that it plays when built in."""

import pytest

from tests.games.crewrift.client.conftest import STARTER
from tests.games.crewrift.client.exported import as_process, export
from tests.runners.lockstep.support import run, short_game
from tests.support import house_roster, job, policy

ROLES = ["imposter", "crew", "crew", "imposter", *["crew"] * 4]


@pytest.mark.parametrize(
    "version", ["builtin-3+delay.0.4", pytest.param("builtin-3", marks=pytest.mark.slow)]
)
def test_the_replay_and_the_traces_are_the_same(pool, starter, tmp_path, version):
    jobs = [
        job([build, build, *house_roster(6)], roles=ROLES, traced=True, gameOverTicks=3)
        for build in (STARTER, as_process(starter))
    ]
    built_in, exported = run(
        pool, tmp_path, *(j.model_copy(update={"version": version}) for j in jobs)
    )
    assert exported.replay == built_in.replay, exported.log()
    for slot in (0, 1):
        name = f"policy_artifact_{slot}.zip"
        assert (exported.folder / name).read_bytes() == (built_in.folder / name).read_bytes()
        assert (exported.status(slot)["exit_code"], exported.status(slot)["warnings"]) == (0, [])
    assert "meeting_vote_selected" in exported.log() + exported.log(1)


def test_a_crash_counts_against_the_seat_and_leaves_the_game_valid(pool, tmp_path):
    (folder := tmp_path / "player").mkdir()
    export(policy("def play(self, view): 1 / 0"), folder)
    [played] = run(pool, tmp_path, short_game(as_process(folder)))
    assert played.outcome.scores and played.status()["exit_code"] == 1
    assert "ZeroDivisionError" in played.log()
