"""Episodes that end badly or late, and MCP calls that must not wait for them."""

import json
import threading
import time

import pytest

from filmroom import FilmroomError
from filmroom.agent import experiments
from filmroom.analysis.appearances import appearances
from filmroom.evidence import collect
from filmroom.platform.local import working
from filmroom.stats.launches import Treatment
from filmroom.wire.jobs import EpisodeOutcome
from tests.loop.conftest import draft
from tests.platform.proxy import ALWAYS, respond

pytestmark = pytest.mark.slow


def treatments(lab):
    with lab._parts.warehouse.open() as tables:
        return [each.treatment for each in appearances(tables, ["rival-i:v1"])]


def test_a_dead_seat_is_seen_but_an_inconclusive_episode_blames_nobody(softmax, hosted):
    server = softmax()
    endings = iter([None, EpisodeOutcome(error_type="episode_inconclusive", error="Still on.")])

    def kill_the_tested_seat(job, folder):
        slot = [seat.policy for seat in job.seats].index("rival-i:v1")
        players = [{"slot": slot, "state": "exited", "exit_code": 137}]
        status = {"schema_version": "1", "players": players}
        (folder / "player_status.json").write_text(json.dumps(status))
        return next(endings, None)

    server.games.tamper = kill_the_tested_seat
    lab = hosted(server)
    assert "rival-i:v1 faulted in 1 of 2 seats." in lab.run_eval("rival-i", episodes=2).warnings
    assert sorted(treatments(lab)) == [Treatment.VOID, Treatment.WORST]

    server.proxy.on("/player-status", respond(200, b"<html>"), ALWAYS)
    lab = hosted(server, "unreadable")
    lab.run_eval("rival-i", episodes=1)
    assert treatments(lab) == [Treatment.KEEP]


def test_an_episode_that_is_still_running_at_the_deadline_is_void(softmax, hosted):
    server, released = softmax(), threading.Event()
    server.games.tamper = lambda job, folder: released.wait(60) and None
    lab = hosted(server, hosted={"deadline_seconds": 2})
    with pytest.raises(FilmroomError, match="Every episode failed"):
        lab.run_eval("rival-i", episodes=1)
    released.set()
    assert lab.sql("SELECT error_type FROM episodes")[0].to_pylist() == ["episode_inconclusive"]
    assert treatments(lab) == [Treatment.VOID]


def test_mcp_calls_pause_while_the_platform_plays_and_resume_without_paying_again(
    softmax, hosted, monkeypatch
):
    monkeypatch.setattr(collect, "_SHORT_POLL_SECONDS", 0.1)
    server = softmax(play=False)
    lab = hosted(server, hosted={"match_seeds": False})
    draft(lab, variants=[{"bluff": 0}], data={"episodes": 20})
    lab.register("h")
    for _ in range(2):
        began = time.monotonic()
        assert "Test of h" in experiments.test_hypothesis(lab, "h", seconds=1)["paused"]
        assert time.monotonic() - began < 15
    with working(server.platform):
        answers = (experiments.test_hypothesis(lab, "h", seconds=0) for _ in range(100))
        done = next(answer for answer in answers if "paused" not in answer)
    assert done["episodes"] == server.paid() == 20
    assert "Baseline of" in experiments.optimize(lab, seconds=0.5)["paused"]


def test_calls_that_pause_still_reach_the_deadline(softmax, hosted, monkeypatch):
    monkeypatch.setattr(collect, "_SHORT_POLL_SECONDS", 0.1)
    server = softmax(play=False)
    lab = hosted(server, hosted={"deadline_seconds": 3})
    assert "paused" in experiments.run_eval(lab, ["rival-i"], 1, seconds=0)
    time.sleep(3)
    assert "cancelled" in experiments.run_eval(lab, ["rival-i"], 1, seconds=0)["warnings"][-1]
