"""`replay-open`. Docker here is a script that plays its part."""

import dataclasses
import json
import shlex
import signal
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest

from filmroom.cli.hosted import connection, replay
from tests.platform.proxy import ALWAYS, edit_json, respond
from tests.platform.toy import played

pytestmark = pytest.mark.slow

GAME = """
import http.server, json, os, sys, urllib.request
settings = dict(os.environ)
if sys.argv[1:2] == ["run"]:
    json.dump(sys.argv[1:], open("docker.json", "w"))
    options = dict(word.split("=", 1) for word in sys.argv if word.startswith(("--p", "--v")))
    host, port, _ = options["--publish"].split(":")
    replay = "file://" + options["--volume"].split(":")[0] + "/replay"
    settings = {"COGAME_HOST": host, "COGAME_PORT": port, "COGAME_LOAD_REPLAY_URI": replay}

class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(urllib.request.urlopen(settings["COGAME_LOAD_REPLAY_URI"]).read())

address = settings["COGAME_HOST"], int(settings["COGAME_PORT"])
http.server.HTTPServer(address, Page).serve_forever()
"""


@pytest.fixture
def replay_open(server, proxy, local, tmp_path, monkeypatch):
    """The command for an episode of a game that declares only an image, with nothing on PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    runnable = {"image": "toy:1", "run": ["/bin/game", "--x"], "env": {"A": "b c"}}
    declare = edit_json(lambda coworld: coworld.update(manifest={"game": {"runnable": runnable}}))
    proxy.on("/coworlds/cow_", declare, ALWAYS)
    return ("replay-open", played(local, 1).episodes[0].id, "--no-open-browser", *server)


def install(name):
    Path(name).write_text(f"#!{sys.executable}{GAME}")
    Path(name).chmod(0o755)


@pytest.mark.parametrize("program", ["docker", "my game"])
def test_replay_mode_gets_the_replay_as_it_is_and_ends_with_the_command(
    spawn, replay_open, program
):
    install(program)
    options = () if program == "docker" else ("--replay-command", shlex.quote(program))
    with spawn("filmroom", *replay_open, *options) as process:
        url = process.stdout.readline().strip()
        assert url.endswith("/client/replay") and httpx2.get(url).content == b"\x00\xffreplay"
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    with pytest.raises(httpx2.ConnectError):
        httpx2.get(url)
    if program == "docker":
        words = json.loads(Path("docker.json").read_text())
        assert words[-3:] == ["--entrypoint=/bin/game", "toy:1", "--x"] and "--env=A=b c" in words


def test_when_replay_mode_cannot_start_the_message_says_why(filmroom, replay_open):
    ran = filmroom(*replay_open, "--with-artifacts", "--artifacts-dir", "zips")
    assert ran.code == 1 and "Docker is not installed" in ran.err and "--replay-command" in ran.err
    assert [path.name for path in Path("zips").iterdir()] == ["policy_artifact_0.zip"]
    crash = shlex.join([sys.executable, "-c", "exit('bad replay')"])
    assert "Its last line: bad replay" in filmroom(*replay_open, "--replay-command", crash).err
    assert "Cannot start absent" in filmroom(*replay_open, "--replay-command", "absent").err


@pytest.mark.parametrize(("url", "opened"), [("http://127.0.0.1:1/v", True), ("file:///x", False)])
def test_only_a_web_address_is_opened(filmroom, server, proxy, local, monkeypatch, url, opened):
    browser = []
    monkeypatch.setattr("webbrowser.open", browser.append)
    proxy.on("/session", respond(200, json.dumps({"viewer_url": url, "ready": True}).encode()))
    ran = filmroom("replay-open", played(local, 1).episodes[0].id, "--hosted", *server)
    assert (ran.code, browser) == ((0, [url]) if opened else (1, []))


def test_a_lab_serves_its_games_viewer_itself(filmroom, local, tmp_path, monkeypatch):
    Path("index.html").write_text("the viewer")
    local.game = dataclasses.replace(local.game, viewer_bundle=tmp_path)
    lab = SimpleNamespace(server_url=None, local_platform=local, viewer=None)
    lab.has_replay = lambda episode_id: False
    for module in (connection, replay):
        monkeypatch.setattr(module, "open_lab", lambda context, folder: lab)
    shown = []

    def browse(url):
        [stored] = parse_qs(urlsplit(url).fragment)["replay"]
        shown.extend(httpx2.get(address).content for address in (url, stored))
        raise KeyboardInterrupt

    monkeypatch.setattr("webbrowser.open", browse)
    assert filmroom("replay-open", played(local, 1).episodes[0].id, "--lab", ".").code == 0
    assert shown == [b"the viewer", b"\x00\xffreplay"]


@pytest.mark.parametrize(("which", "ending"), [("own", "&tick=12&seat=0"), ("game", "")])
def test_a_hosted_viewer_is_given_the_tick_and_seat_or_the_user_is_told(
    filmroom, server, proxy, local, which, ending
):
    url = f"http://127.0.0.1:1/viewer/g/e/{which}/index.html#replay=r"
    proxy.on("/session", respond(200, json.dumps({"viewer_url": url, "ready": True}).encode()))
    options = "--hosted", "--tick", "12", "--seat", "0", "--no-open-browser"
    ran = filmroom("replay-open", played(local, 1).episodes[0].id, *options, *server)
    assert (ran.out.strip(), "--tick or --seat" in ran.err) == (url + ending, not ending)
