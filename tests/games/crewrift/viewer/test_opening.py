"""`replay-open` with filmroom's viewer, and the server's sessions."""

import json
import re
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx2
import pytest
from playwright.sync_api import expect

from filmroom.games.crewrift.replays.container import inflate
from filmroom.platform.remote import RemotePlatform, save_token
from filmroom.report.viewer_page import single_page
from filmroom.server import Host, ServerSettings
from filmroom.wire.jobs import EpisodePlan
from tests.games.crewrift.viewer.staged import staged_game, watching
from tests.support import GAME


@pytest.fixture
def replay_open(cli, tmp_path, monkeypatch):
    """The command, outside any lab. Asking the default, public server would fail the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("filmroom.platform.remote.DEFAULT_SERVER", "http://127.0.0.1:1")
    return lambda *arguments: cli("replay-open", *arguments, "--no-open-browser")


def page_path(ran):
    assert ran.code == 0, ran.err
    return Path(unquote(urlsplit(ran.out.strip()).path))


def scene_in(ran):
    html = page_path(ran).read_text(encoding="utf-8")
    return json.loads(re.search(r'id="episode-data">(.*?)</script>', html)[1])


def test_a_file_needs_no_lab_and_a_folder_adds_its_traces(replay_open, staged):
    bare = scene_in(replay_open(staged / "replay"))
    assert bare["beliefs"] == {} and bare["chance"]["points"] == []
    assert "in a lab" in bare["chance"]["note"]
    ran = replay_open(staged, "--tick", 400, "--seat", 1, "--out", "game.html")
    assert page_path(ran) == Path("game.html").resolve()
    whole = scene_in(ran)
    assert (len(whole["beliefs"]), whole["start"]) == (8, {"tick": 400, "seat": 1})
    assert whole["tracks"] == bare["tracks"]


def test_the_replays_seat_tokens_stay_out_of_the_page(scene):
    assert b"seat-3" in inflate(staged_game().replay)[0]
    assert not re.search(r"seat-\d", single_page(GAME.viewer, scene))


def test_an_imported_episode_opens_from_the_lab(replay_open, lab, staged):
    lab.import_episodes(staged)
    ran = replay_open(staged.name, "--lab", lab.root)
    assert page_path(ran) == lab.root / "reports" / "replays" / f"{staged.name}.html"
    assert "this config has 1." in scene_in(ran)["chance"]["note"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.replay", "There is no file, folder or imported replay"),
        ("notes.txt", "not a replay of crewrift"),
        ("empty", "There is no replay at"),
        ("two", "holds 2 episodes"),
        ("two/a.replay --seat 8", "There is no seat 8. The last is 7."),
        ("two/a.replay --tick 99999", "There is no tick 99999"),
        ("two/a.replay --game-viewer", "is not an ereq_ id"),
    ],
)
def test_bad_input_is_explained(replay_open, arguments, message):
    Path("notes.txt").write_text("no replay")
    for folder in ("empty", "two"):
        Path(folder).mkdir()
    for name in "ab":
        Path("two", f"{name}.replay").write_bytes(staged_game().replay)
    ran = replay_open(*arguments.split())
    assert (ran.code, ran.out) == (2, "") and message in ran.err


@pytest.fixture
def served(lab):
    """A server, a game in which seats 0 (me's) and 1 (house's) are traced, and two users."""
    platform = lab.local_platform
    plan = EpisodePlan(roster=["starter:v1", *["sleuth:v1"] * 7], seed=3, traced=[0, 1])
    batch = platform.submit([plan])
    platform.work([batch.id])
    tokens = {user: platform.tokens.create(user) for user in ("me", "ann")}
    with Host(platform, ServerSettings(viewer=lab.viewer)) as host:
        yield host.url, platform.batch(batch.id).episodes[0].id, tokens


def test_a_session_shows_a_seats_beliefs_only_to_its_owner(served, browser):
    url, episode_id, tokens = served
    for user, traced in (("me", ["0"]), ("ann", [])):
        with closing(RemotePlatform(url, tokens[user])) as remote:
            address = remote.viewer_session(remote.episode(episode_id)).viewer_url
        data = httpx2.get(address.partition("index.html")[0] + "episode-data", timeout=60)
        assert list(data.json()["beliefs"]) == traced and "seat-0" not in data.text
        with watching(browser, address) as page:
            page.locator("#seats button").first.click()
            expect(page.locator("#view")).to_contain_text("Mode" if traced else "No trace")


def test_a_servers_episode_opens_in_our_viewer_unless_told_otherwise(served, replay_open):
    url, episode_id, tokens = served
    save_token(url, tokens["me"])
    fetched = scene_in(replay_open(episode_id, "--server", url))
    assert list(fetched["beliefs"]) == ["0"] and fetched["seats"][0]["policy"] == "starter:v1"
    assert "/own/index.html" in replay_open(episode_id, "--server", url, "--hosted").out
    games = replay_open(episode_id, "--server", url, "--hosted", "--game-viewer")
    assert games.code == 1 and "no static replay viewer for crewrift" in games.err
