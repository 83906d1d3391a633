"""What the server promises beyond the `Platform` protocol."""

import dataclasses
import io
import json
import re
import socket
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest

from filmroom.errors import FilmroomError
from filmroom.server import Host, OwnViewer, ServerSettings, signed_links
from tests.platform.toy import GAME, body, open_platform, plans, played

BATCHES = "/observatory/v2/experience-requests"
EPISODES = "/observatory/v2/episode-requests"


@pytest.fixture
def serve():
    """Starts a server, and gives a client that is signed in as me."""
    with ExitStack() as stack:

        def start(platform, **settings):
            host = stack.enter_context(Host(platform, ServerSettings(**settings)))
            headers = {"Authorization": f"Bearer {platform.tokens.create('me')}"}
            return stack.enter_context(
                httpx2.Client(base_url=host.url, headers=headers, timeout=60)
            )

        yield start


@pytest.fixture
def client(serve, local):
    return serve(local)


def own_log(client, local):
    query = {"ids": played(local, 1).id, "include": "player_logs"}
    return client.get(f"{EPISODES}/download-manifest", params=query).json()["entries"][0]


@pytest.mark.parametrize(
    ("headers", "status", "content"),
    [
        ({}, 200, b"secret of mine:v1\n"),
        ({"Range": "bytes=10-"}, 206, b"mine:v1\n"),
        ({"Range": "bytes=0-5"}, 206, b"secret"),
        ({"Range": "bytes=-3"}, 206, b"v1\n"),
        ({"Range": "bytes=15-999"}, 206, b"v1\n"),
        ({"Range": "bytes=0-1,4-5"}, 200, b"secret of mine:v1\n"),
        ({"Range": "bytes=18-"}, 416, b"No bytes"),
        ({"If-Match": '"other"'}, 412, b"another version"),
    ],
)
def test_storage_honours_range_and_if_match(client, local, headers, status, content):
    entry = own_log(client, local)
    response = httpx2.get(entry["url"], headers={"If-Match": entry["etag"]} | headers)
    assert response.status_code == status
    assert response.content == content if response.is_success else content in response.content


def test_a_link_opens_one_file_for_a_while_and_dies_with_its_user(client, local, monkeypatch):
    url = own_log(client, local)["url"]
    expires = url.split("~")[1]
    for altered in (
        url.replace("policy_agent_0", "policy_agent_1"),
        url.replace("/me~", "/rival~"),
        url.replace(expires, "9999999999"),
        url.replace(f"~{expires}~", "é"),
    ):
        assert httpx2.get(altered).json() == {"detail": "This link is not valid."}
    with monkeypatch.context() as patch:
        patch.setattr(signed_links, "time", type("Later", (), {"time": lambda: int(expires) + 1}))
        assert "expired" in httpx2.get(url).text
    assert httpx2.get(url).status_code == 200
    local.tokens.revoke("me")
    assert (httpx2.get(url).status_code, client.get(BATCHES).status_code) == (403, 401)


def test_a_file_that_was_deleted_from_the_disk_is_not_found(client, local, tmp_path):
    url = own_log(client, local)["url"]
    next(tmp_path.rglob("policy_agent_0.log")).unlink()
    assert httpx2.get(url).status_code == 404


def test_the_rate_limit_is_per_user_and_comes_before_the_request_acts(serve, local):
    client = serve(local, requests_per_minute=2)
    *allowed, refused = (client.post(BATCHES, json=body()) for _ in range(3))
    assert [response.status_code for response in (*allowed, refused)] == [200, 200, 429]
    assert refused.headers["X-RateLimit-Outcome"] == "rejected"
    assert 1 <= int(refused.headers["Retry-After"]) <= 30
    assert len(local.batches().entries) == 2
    other = {"Authorization": "", "X-Auth-Token": local.tokens.create("rival")}
    assert client.get(BATCHES, headers=other).status_code == 200


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b"{", 422),
        (b"[]", 422),
        (b"\xff\xfe", 422),
        (b"[" * 100_000, 400),
        (b" " * (2 << 20), 413),
        (json.dumps(body(title="\ud800")).encode(), 422),
        (json.dumps(body(num_episodes=10**30)).encode(), 422),
        (json.dumps(body(roster=["mine:v" + "9" * 30, "a\0b"])).encode(), 400),
        *(
            (json.dumps(body(game_config_overrides={"fail": odd})).encode(), 422)
            for odd in (float("nan"), "\ud800", "x" * 200_000, json.loads("[" * 220 + "]" * 220))
        ),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_body_gets_one_line(client, local, content, status):
    response = client.post(BATCHES, content=content, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert len(response.json()["detail"]) < 300 and response.headers["X-Request-Id"]
    assert local.batches().entries == []


@pytest.mark.parametrize(
    "query",
    [
        "",
        "?ids=xreq_a&limit=201",
        "?ids=xreq_a&view=all",
        "?ids=xreq_a&cursor=c" + "9" * 30,
        "/changes?ids=xreq_a&wait_seconds=nan",
        "/changes?ids=ereq_a",
        "/download-manifest?ids=xreq_a&include=all",
        "/ereq_a/bundle?include=all",
    ],
)
def test_a_bad_query_is_refused(client, query):
    assert client.get(EPISODES + query).status_code in (400, 422)


def test_the_manifest_takes_the_two_hundred_ids_of_an_official_refresh(client, local):
    ids = [row.id for row in played(local, 200).episodes]
    response = client.get(f"{EPISODES}/download-manifest", params={"ids": ids, "include": "replay"})
    assert len(response.json()["entries"]) == 200


def test_held_polls_do_not_use_up_the_server(client, local):
    query = {"ids": local.submit(plans(1)).id}
    query["cursor"] = client.get(f"{EPISODES}/changes", params=query).json()["next_cursor"]
    with ThreadPoolExecutor(45) as pool:
        held = query | {"wait_seconds": 25}
        polls = [pool.submit(client.get, f"{EPISODES}/changes", params=held) for _ in range(45)]
        time.sleep(0.5)
        assert client.get(BATCHES).is_success
        assert not any(poll.done() for poll in polls)
        local.work()
        assert all(poll.result().json()["entries"] for poll in polls)


def test_a_bundle_lists_what_it_holds(client, local):
    episode = played(local, 1).episodes[0].id
    include = {"include": "results,game_logs,player_artifact,error_info"}
    bundle = zipfile.ZipFile(
        io.BytesIO(client.get(f"{EPISODES}/{episode}/bundle", params=include).content)
    )
    assert json.loads(bundle.read("manifest.json")) == {
        "ereq_id": episode,
        "status": "success",
        "include": ["results", "game_logs", "player_artifact"],
        "files": {
            "results": "results.json",
            "game_logs": {"combined": "logs/game.log"},
            "player_artifact": {"0": "artifacts/policy_artifact_0.zip"},
        },
    }
    assert len(bundle.namelist()) == 4


def test_a_session_serves_a_viewer_and_the_replay_and_nothing_else(serve, tmp_path):
    for name in ("game", "own"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "index.html").write_text(f"{name} viewer")
    (tmp_path / "game" / "link").symlink_to(tmp_path / "store.db")
    game = dataclasses.replace(GAME, viewer_bundle=tmp_path / "game")
    with closing(open_platform(tmp_path, game=game)) as platform:
        client = serve(platform, viewer=OwnViewer(tmp_path / "own", lambda files: b"{}"))
        row = played(platform, 1).episodes[0]
        wish = {"coworld_id": row.coworld_id, "episode_id": str(row.episode_id), "replay_uri": "x"}
        for name, query in (("own", ""), ("game", "?game_viewer=true")):
            session = client.post(f"/observatory/v2/coworlds/replays/session{query}", json=wish)
            url = session.json()["viewer_url"]
            assert httpx2.get(url).text == f"{name} viewer"
        [replay] = parse_qs(urlsplit(url).fragment)["replay"]
        assert httpx2.get(replay).content == b"\x00\xffreplay"
        for name in ("..%2Fstore.db", "link", "%00", str(tmp_path / "store.db"), "x" * 5000):
            assert httpx2.get(url.replace("index.html", name)).status_code == 404


def test_a_port_in_use_is_explained(host, local):
    with pytest.raises(FilmroomError, match=r"already in use\. Choose another"):
        Host(local, port=urlsplit(host.url).port)


def test_a_body_that_is_announced_too_large_is_refused_before_it_is_sent(client):
    with socket.create_connection((client.base_url.host, client.base_url.port), 30) as connection:
        head = f"POST {BATCHES} HTTP/1.1\r\nHost: x\r\nContent-Length: {10**12}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_unannounced_length_is_refused_at_the_limit(client):
    response = client.post(BATCHES, content=(b" " * 2**16 for _ in range(17)))
    assert (response.status_code, "1048576 bytes" in response.text) == (413, True)


def test_a_user_may_queue_only_so_many_episodes(serve, local):
    client = serve(local, queued_per_user=3)
    answers = [client.post(BATCHES, json=body(count)) for count in (2, 2, 1)]
    assert [answer.status_code for answer in answers] == [200, 409, 200]
    assert "limit of 3" in answers[1].json()["detail"]


def test_the_docs_page_lists_every_route_and_loads_nothing(client):
    page = client.get("/docs").text
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        assert all(f"{method.upper()} {path}<" in page for method in methods)
    assert not re.search(r"<script|<link|src=|https?://", page)
    assert set(re.findall(r'href="#(.+?)"', page)) <= set(re.findall(r'id="(.+?)"', page))
