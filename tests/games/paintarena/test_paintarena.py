"""Paint Arena, through the real game's processes."""

import json
from importlib.util import find_spec

import pytest

from filmroom import Lab
from filmroom._util import extras
from filmroom.plugin.options import GameOptions, ProcessSettings
from filmroom.plugin.registry import game_with
from filmroom.runners.process import ProcessRunner
from filmroom.wire.jobs import EpisodeJob, PolicyBuild, SeatJob
from filmroom.wire.programs import Program
from tests.conftest import require
from tests.plugin.support import run

NEVER_CONNECTS = "import time; time.sleep(999)"
PLAYS_TEN_TICKS = """
import os, signal
from websockets.sync.client import connect
with connect(os.environ["COWORLD_PLAYER_WS_URL"]) as game:
    for _ in range(10):
        game.recv()
    {then}
    for _ in game:
        pass
"""
IS_KILLED = PLAYS_TEN_TICKS.format(then="os.kill(os.getpid(), signal.SIGKILL)")
# The game's own pause button, never released, is a hang that leaves it answering health checks.
PAUSES_THE_GAME = PLAYS_TEN_TICKS.format(
    then='admin = connect(os.environ["COWORLD_PLAYER_WS_URL"].split("/player")[0] + "/admin"); '
    """admin.send('{"command": "pause"}')"""
)


@pytest.fixture(autouse=True)
def _the_game():
    require(find_spec("coworld"), "needs the paintarena extra")


@pytest.mark.slow
def test_the_starter_lab_plays_both_seats_on_varied_boards(open_lab, tmp_path):
    Lab.init(tmp_path, game="paintarena").close()
    lab = open_lab(tmp_path)
    assert lab.run_eval(episodes=2, seed=1).warnings == []
    played = lab.sql(
        """
        SELECT slot, config::JSON AS config, score, repeat_digest, episode_id,
            (SELECT count(*) FROM positions p WHERE (p.episode_id, p.slot) = (s.episode_id, s.slot))
                AS moves,
            (SELECT sum((v.slot = s.slot)::INT - (target_slot IS NOT DISTINCT FROM s.slot)::INT)
                FROM events v WHERE v.episode_id = s.episode_id) AS tiles
        FROM seats s JOIN episodes USING (episode_id) WHERE subject AND valid ORDER BY slot
        """
    ).to_pylist()
    assert [seat["slot"] for seat in played] == [0, 1]
    assert played[0]["config"] != played[1]["config"]
    for seat in played:
        assert seat["moves"] == json.loads(seat["config"])["max_ticks"]
        assert seat["tiles"] == seat["score"] > 1
    logged = lab.sql("SELECT event FROM trace_events")["event"].to_pylist()
    assert logged.count("knob.lookahead=2") == 2
    assert all(0 <= reading.value <= 1 for reading in lab.survey(metrics=["steal_rate"]).metrics)

    Lab.init(tmp_path / "other", game="paintarena").close()
    other = open_lab(tmp_path / "other")
    bare = lab.root / ".filmroom/evidence" / played[0]["episode_id"] / "replay"
    assert other.import_episodes(bare).imported == 1
    assert (
        other.sql("SELECT score FROM seats WHERE slot = 0")["score"][0].as_py()
        == played[0]["score"]
    )
    lab._parts.cleanup.close()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "config", "seconds", "error_type", "seat", "cause"),
    [
        (
            NEVER_CONNECTS,
            {"player_connect_timeout_seconds": 4},
            60,
            "player_error",
            1,
            "never conn",
        ),
        (IS_KILLED, {}, 60, "player_error", 1, "killed by signal 9"),
        (PAUSES_THE_GAME, {"max_ticks": 10000}, 5, "episode_timeout", None, "within 5 s"),
    ],
    ids=["never connects", "killed mid-game", "game hangs"],
)
def test_each_mishap_ends_as_the_right_failure(
    pool, tmp_path, script, config, seconds, error_type, seat, cause
):
    settings = ProcessSettings(episode_seconds=seconds, grace_seconds=3)
    game = game_with("paintarena", GameOptions(tmp_path, settings))
    scripted = PolicyBuild(program=Program(command=["{python}", "-c", script]))
    seats = [
        SeatJob(policy="raider:v1", build=game.setup.house_policies()["raider"]),
        SeatJob(policy="scripted:v1", build=scripted),
    ]
    config = game.setup.variants(None)["default"] | {"tick_rate": 60} | config
    job = EpisodeJob(game="paintarena", config=config, seed=1, seats=seats)
    [(outcome, folder)] = run(ProcessRunner(pool, game.setup.launch()), tmp_path, job)
    assert (outcome.error_type, outcome.failed_policy_index) == (error_type, seat)
    assert cause in outcome.error
    assert "slot 0 connected" in (folder / "logs/game.log").read_text()


def test_without_the_extra_init_names_it_and_writes_nothing(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda package: None)
    monkeypatch.setattr(
        "filmroom.lab.creation.load_game", lambda name: game_with(name, GameOptions())
    )
    ran = cli("init", tmp_path / "lab", "--game", "paintarena")
    assert ran.code == 1 and ".[paintarena]" in ran.err
    assert not (tmp_path / "lab").exists()
