"""The remote platform under faults, and where its token may go."""

import time

import pytest
import yaml

from filmroom.errors import FilmroomError, InputError
from filmroom.platform import errors
from filmroom.platform.remote import credentials
from tests.platform import proxy as faults
from tests.platform.proxy import ALWAYS, Proxy, respond
from tests.platform.toy import body, played

PASSING_FAULTS = {
    "rejected 429": respond(429, Retry_After="1", X_RateLimit_Outcome="rejected"),
    "plain 429": respond(429, Retry_After="60"),
    "bare 429": respond(429),
    "500": respond(500),
    "503": respond(503, b"<html>Down</html>"),
    "reset": faults.reset,
    "lost answer": faults.lose_answer,
    "cut answer": faults.cut_at(0.5),
}


def routes(remote, batch):
    """For each route, a part of its path and a call that is true when it worked."""
    row = batch.episodes[0]
    [entry] = remote.manifest([row.id], ["game_logs"]).entries
    return {
        "episode-requests?": lambda: remote.episodes([batch.id]).entries,
        "/changes": lambda: remote.changes([batch.id]).entries,
        "/download-manifest": lambda: remote.manifest([batch.id], ["replay"]).entries,
        row.id: lambda: remote.episode(row.id).status == "completed",
        "/artifacts/logs": lambda: remote.artifact(row.id, "logs") == b"game with seed 0\n",
        "/policy-logs/": lambda: remote.player_log(row.id, 0) == b"secret of mine:v1\n",
        "/stats/": lambda: remote.policy_version_id("mine") == row.policy_version_ids[0],
        "/experience-requests": lambda: remote.create_batch(body()).status == "pending",
        "/storage/": lambda: b"".join(remote.read(entry)) == b"game with seed 0\n",
    }


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_every_route_gets_over_a_passing_fault(remote, proxy, local, fault):
    batch = played(local, 1)
    for part, call in routes(remote, batch).items():
        rule = proxy.on(part, PASSING_FAULTS[fault], times=2)
        assert call(), part
        assert rule.hits == 2, part
    assert len(local.batches().entries) == 2, "a retried create must make one batch"

    row = remote.episode(batch.episodes[0].id)
    proxy.on("/replays/session", PASSING_FAULTS[fault])
    with pytest.raises(errors.NotFoundError, match="no static replay viewer"):
        remote.viewer_session(row)


def test_retries_back_off_and_end(remote, proxy, pauses):
    proxy.on("/", respond(503, b'{"detail": {"message": "Down\\u001b[2J\\nnow"}}'), ALWAYS)
    with pytest.raises(errors.UnreachableError, match=r"HTTP 503: Down \[2J now\. Check"):
        remote.batches()
    assert len(proxy.seen) == 5
    assert pauses == sorted(pauses) and pauses[3] >= 2


def test_retry_after_is_obeyed_within_reason(remote, proxy, pauses):
    proxy.on("/", respond(429, Retry_After="60"))
    remote.batches()
    assert 60 <= pauses.pop() < 61
    proxy.on("/", respond(429, Retry_After="Fri, 01 Jan 2100 00:00:00 GMT"))
    with pytest.raises(errors.UnreachableError, match="Try again in"):
        remote.batches()
    assert pauses == []


def test_a_refusal_is_not_retried(remote, proxy):
    proxy.on("/", respond(402, b'{"detail": "No credits"}', X_Request_Id="r1"))
    with pytest.raises(errors.PlatformError, match=r"No credits \(HTTP 402 .*request r1"):
        remote.create_batch(body())
    assert len(proxy.seen) == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(b"<html>Sign in</html>", "other than JSON"), (b'{"entries": 3}', r"cannot read \(entries")],
)
def test_a_strange_answer_with_status_200_is_explained(remote, proxy, answer, cause):
    proxy.on("/", respond(200, answer), ALWAYS)
    with pytest.raises(errors.PlatformError, match=cause):
        remote.batches()


def trickle(exchange):
    exchange.send(faults.Answer(200, b" " * 100_000), share=0)
    while not exchange.server.released.wait(0.05):
        exchange.wfile.write(b" ")


@pytest.mark.parametrize("fault", [faults.stall, trickle, respond(429, Retry_After="30")])
def test_a_deadline_ends_a_call_that_would_never_end(remote, proxy, fault):
    proxy.on("/changes", fault, ALWAYS)
    with pytest.raises(errors.DeadlineError):
        remote.changes(["xreq_a"], deadline=time.monotonic() + 0.5)
    assert len(proxy.seen) <= 1


def test_the_token_goes_neither_to_storage_nor_across_a_redirect(remote, proxy, host, local):
    row = played(local, 1).episodes[0]
    [entry] = remote.manifest([row.id], ["replay"]).entries
    assert "authorization" in proxy.seen[0].headers
    replay = b"".join(remote.read(entry))
    with Proxy(host.url) as elsewhere:
        for target in (entry.url, entry.url.replace(proxy.url, elsewhere.url)):
            proxy.on("/artifacts/replay", respond(302, Location=target))
            assert remote.artifact(row.id, "replay") == replay
    reached = proxy.requests("/storage/") + elsewhere.seen
    assert ["authorization" in request.headers for request in reached] == [False] * 3


def test_a_redirect_loop_ends(remote, proxy):
    proxy.on("/", respond(307, Location="/again"), ALWAYS)
    with pytest.raises(errors.PlatformError, match="HTTP 307"):
        remote.batches()


def test_a_store_that_ignores_range_still_gives_the_right_bytes(remote, proxy, local):
    [entry] = remote.manifest([played(local, 1).id], ["replay"]).entries
    proxy.on("/storage/", respond(200, b"0123456789"))
    assert b"".join(remote.read(entry, 4)) == b"456789"


def test_a_file_address_from_a_server_is_not_opened(remote, local):
    [entry] = local.manifest([played(local, 1).id], ["replay"]).entries
    assert entry.url.startswith("file:")
    with pytest.raises(errors.TransferError, match="not a usable HTTP address"):
        next(remote.read(entry))


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTMAX_CONFIG_DIR", str(tmp_path))
    return tmp_path / "credentials.yaml"


def test_a_token_is_found_only_for_exactly_its_server(saved):
    saved.write_text(yaml.safe_dump({"tokens": {"http://127.0.0.1:1": "a"}, "other": 1}))
    credentials.save_token("http://127.0.0.1:2/", "b")
    assert [credentials.load_login(f"http://127.0.0.1:{end}").token for end in ("1/", "2")] == [
        "a",
        "b",
    ]
    assert (yaml.safe_load(saved.read_text())["other"], saved.stat().st_mode & 0o777) == (1, 0o600)
    with pytest.raises(errors.UnauthorizedError, match="filmroom token save"):
        credentials.load_login("http://localhost:1")


def test_a_live_player_session_wins_and_the_user_never_stands_in_for_it(saved):
    server = "http://127.0.0.1:1"

    def token(active, expires):
        session = {"active": active, "cache": {"p": {"token": "ply", "expires_at": expires}}}
        saved.write_text(
            yaml.safe_dump({"tokens": {server: "u"}, "player_sessions": {server: session}})
        )
        return credentials.load_login(server).token

    assert (token("p", "2100-01-01T00:00:00Z"), token(None, "2001-01-01")) == ("ply", "u")
    for active, expires in (("p", "2001-01-01"), ("p", "soon"), ("q", "2100-01-01")):
        with pytest.raises(FilmroomError, match=f"`coworld player use {active} --server {server}`"):
            token(active, expires)


def test_a_damaged_credentials_file_is_neither_quoted_nor_replaced(saved):
    saved.write_text("tokens: [hunter2")
    with pytest.raises(FilmroomError, match="is damaged") as raised:
        credentials.save_token("http://127.0.0.1:1", "b")
    assert "hunter2" not in str(raised.value) and saved.read_text() == "tokens: [hunter2"


@pytest.mark.parametrize("server", ["", "127.0.0.1:8000", "ftp://x", "http://", "http://x:y"])
def test_a_malformed_address_is_refused(server):
    with pytest.raises(InputError, match="not a server address"):
        credentials.server_key(server)
