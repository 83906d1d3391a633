"""An exported player keeps Coworld's player contract, against a server that misbehaves."""

import io
import json
import signal
import socket
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from websockets.sync.server import serve

from filmroom.games.crewrift.client.player import Player
from filmroom.games.crewrift.kernel.state import KEY_A, PLAYING, VOTING
from filmroom.games.crewrift.play.loading import load_policy
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import verify
from filmroom.games.crewrift.simulation import Simulation
from filmroom.games.crewrift.sprite.frames import FrameStream
from filmroom.games.crewrift.sprite.messages import read_answer
from tests.games.crewrift.client.conftest import STARTER
from tests.runners.lockstep.support import SHORT
from tests.support import GAME, house_roster, play, policy

READY = b"\x85"


@pytest.fixture(scope="module")
def replay():
    return play(house_roster(), roles=[*["crew"] * 6, "imposter", "imposter"], **SHORT).replay


@pytest.fixture(scope="module")
def frames(replay):
    return list(GAME.engine.frames(replay, 2)[1])


def start(folder, port, artifact=""):
    environment = {
        "COWORLD_PLAYER_WS_URL": f"ws://127.0.0.1:{port}/player?slot=2&token=sesame",
        "COWORLD_PLAYER_ARTIFACT_UPLOAD_URL": artifact,
    }
    command = [sys.executable, folder / "player.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env=environment, **pipes)


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield server.socket.getsockname()[1]
    finally:
        server.shutdown()


def feed(connection, frames):
    """Sends frames in lockstep, and returns all that came back but the ready messages."""
    answers = []
    for frame in frames:
        connection.send(frame)
        answers += iter(lambda: connection.recv(30), READY)
    return answers


def drop(connection):
    """Ends the socket with no close frame, as the real server does."""
    connection.socket.shutdown(socket.SHUT_RDWR)


def summary_of(artifact):
    return json.loads(zipfile.ZipFile(io.BytesIO(artifact)).read("summary.json"))


def test_it_waits_for_its_game_reconnects_and_uploads_despite_an_error(starter, replay, frames):
    uploads, answers = [], []

    class Storage(BaseHTTPRequestHandler):
        def do_PUT(self):
            uploads.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(503 if len(uploads) == 1 else 200)
            self.end_headers()

    stream, after = None, []
    for game in Simulation.replaying(verify(decode(replay))):
        if game.tick >= 120:
            stream = stream or FrameStream(game, 2)
            after.append(stream.next_frame())
    sockets = [frames[:100], after]

    def game(connection):
        answers.append(feed(connection, sockets.pop(0)))
        drop(connection)

    with socket.socket() as late, serving(HTTPServer(("127.0.0.1", 0), Storage)) as storage:
        late.bind(("127.0.0.1", 0))
        player = start(starter, late.getsockname()[1], f"http://127.0.0.1:{storage}/a?sig=secret")
        assert "Playing" in player.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            player.wait(1)
        late.listen()
        with serving(serve(game, sock=late)):
            log, _ = player.communicate(timeout=60)
    assert player.returncode == 0 and "Lost the game at tick 100" in log, log
    assert all(any(read_answer(sent).buttons[0] for sent in each) for each in answers)
    assert len(uploads) == 2 and summary_of(uploads[1])["episode"]["outcome"] == "crew_wins"
    assert "sesame" not in log and "secret" not in log


def test_it_hands_in_its_trace_when_it_is_stopped(starter, frames, tmp_path):
    def game(connection):
        feed(connection, frames[:50])
        player.send_signal(signal.SIGTERM)
        player.wait(30)

    with serving(serve(game, "127.0.0.1", 0)) as port:
        player = start(starter, port, (tmp_path / "a b.zip").as_uri())
        log, _ = player.communicate(timeout=60)
    assert player.returncode == 0, log
    assert summary_of((tmp_path / "a b.zip").read_bytes())["position_rows"] > 0


def test_a_refusal_or_a_bad_address_is_told_at_once(starter):
    def refuse(connection, _):
        return connection.respond(403, "")

    with serving(serve(print, "127.0.0.1", 0, process_request=refuse)) as port:
        log, _ = (player := start(starter, port)).communicate(timeout=30)
    assert (player.returncode, "HTTP 403" in log, "Traceback" in log) == (1, True, False)
    log, _ = (player := start(starter, "none")).communicate(timeout=30)
    assert (player.returncode, "must be a ws:// address" in log, "sesame" in log) == (
        2,
        True,
        False,
    )


def test_behind_the_game_it_reads_every_frame_and_decides_on_the_newest(frames, capsys):
    watcher = policy("""
        def play(self, view):
            print(view.tick, len(view.path(self.slot)))
    """)
    player = Player(load_policy(watcher, "watcher"), {}, 2)
    assert player.answer(frames[:100]) == [b"\x84\0", READY]
    assert capsys.readouterr().out == "100 93\n"


def test_a_policy_that_crashes_stands_still_and_stays_in_the_game(frames, capsys):
    crasher = policy("""
        def play(self, view):
            return Work(view.tasks[0]) if view.tick < 40 else 1 / 0
    """)
    player = Player(load_policy(crasher, "crasher"), {}, 2)
    answers = [player.answer([frame]) for frame in frames]
    assert {answer[-1] for answer in answers} == {READY}
    assert [answer[0] for answer in answers if len(answer) > 1][-1] == b"\x84\0"
    assert capsys.readouterr().out.count("Seat faulted: it raised ZeroDivisionError") == 1


@pytest.mark.parametrize("phase", [PLAYING, VOTING])
def test_a_player_that_is_started_again_during_a_game_plays_the_rest(phase, capsys):
    games = Simulation.replaying(verify(decode(play(house_roster(), seed=3).replay)))
    game = next(each for each in games if each.tick > 700 and each.phase == phase)
    player, stream = Player(load_policy(STARTER, "starter"), {}, 2), FrameStream(game, 2)
    sent = {message for _ in games for message in player.answer([stream.next_frame()])}
    assert bytes([0x84, KEY_A]) in sent and not player.has_crashed, capsys.readouterr().out
    assert player.game.briefing(2).rules.players == 8
