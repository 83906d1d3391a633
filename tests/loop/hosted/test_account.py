"""Credits, and player sessions."""

import json
import time
from datetime import UTC, datetime

import pytest

from filmroom import FilmroomError
from filmroom.platform.errors import OutOfCreditsError, SessionExpiredError, UnauthorizedError
from filmroom.platform.remote import RemotePlatform
from filmroom.platform.remote.credentials import load_login
from filmroom.wire.jobs import PolicyBuild
from tests.platform.proxy import ALWAYS, forward, respond
from tests.platform.toy import body

RIVALS_ONLY = body(4, ["rival-a:v1"] * 8)


@pytest.mark.slow
def test_the_dry_run_and_the_plan_show_the_cost(softmax, hosted, cli):
    server = softmax(weekly_credits=100, episode_credits=0.25, play=False)
    lab = hosted(server)
    assert lab.plan_eval(episodes=50).credits.basis == "assumed"
    RemotePlatform(server.url).create_batch(RIVALS_ONLY)
    plan = cli("eval", "plan", "--episodes", 50, "--lab", lab.root, "--json").json["credits"]
    assert [plan[key] for key in ("cost", "basis", "balance")] == [25, "recent", 99]
    assert (
        "100 episodes would cost about 25 credits"
        in cli("eval", "plan", "--episodes", 50, "--lab", lab.root).out
    )

    ran = cli("optimize", "--dry-run", "--lab", lab.root)
    episodes = sum(request["num_episodes"] for request in ran.json)
    assert f"{episodes} episodes, for about {episodes / 4:g} credits" in ran.err
    assert "2,000 episodes would cost about 500 credits" in ran.err and "will pause" in ran.err
    capped = cli("optimize", "--dry-run", "--credits", 20, "--lab", lab.root)
    assert sum(request["num_episodes"] for request in capped.json) == 80
    assert server.paid() == 4


@pytest.mark.slow
def test_a_campaign_stays_within_its_cap_and_goes_on_when_that_is_raised(softmax, hosted):
    server = softmax(weekly_credits=10_000, episode_credits=2)
    lab = hosted(server, budget={"credits": 15}, hosted={"uploads": 2, "match_seeds": False})
    first = lab.optimize()
    assert first.credits == 2 * server.paid() <= 15 and "raise budget.credits" in first.stopped
    with pytest.raises(FilmroomError, match="would pass the cap of 15 credits"):
        lab.run_eval(episodes=5)
    second = lab.optimize(credits=250)
    assert 200 < second.credits == 2 * server.paid() <= 250
    assert second.iterations and second.resume_at is None
    for bad in (0, float("nan")):
        with pytest.raises(FilmroomError, match="above 0"):
            lab.optimize(credits=bad)


@pytest.mark.slow
def test_an_eval_that_runs_out_of_credits_resumes_and_pays_once(softmax, hosted, cli):
    server = softmax(weekly_credits=12)
    lab = hosted(server, hosted={"match_seeds": False})
    refill = RemotePlatform(server.url).credits().status.next_refill_at
    assert 0 < (refill - datetime.now(UTC)).total_seconds() <= 7 * 86400
    with pytest.raises(FilmroomError, match=f"Paused.*HTTP 402.*{refill:%Y-%m-%d}T00:00:00Z"):
        lab.run_eval("rival-i", episodes=20)
    assert 0 < server.paid() <= 12
    server.grant(20)
    server.platform.add_policy("rival-a", PolicyBuild(source="# newer"), "bob")
    assert lab.run_eval("rival-i", episodes=20).episodes == server.paid() == 20
    assert lab.plan_eval().credits.basis == "previews"


def test_a_server_without_credits_says_so_and_ignores_a_cap(softmax, hosted, cli):
    server = softmax(play=False)
    lab = hosted(server, budget={"credits": 1})
    ran = cli("optimize", "--dry-run", "--lab", lab.root)
    assert len(ran.json) > 100 and "no credits, so the cap in credits has no effect" in ran.err
    assert lab.plan_eval().credits.cost is None
    server.proxy.on("/experience-requests", respond(402, b'{"detail": {"message": "Empty"}}'))
    with pytest.raises(FilmroomError, match=r"Empty.*Run this again when there are more"):
        lab.run_eval("rival-i", episodes=1)


def test_the_server_charges_once_for_a_batch_and_refunds_what_is_cancelled(softmax, coworld):
    server = softmax(weekly_credits=3, episode_credits=0.5, play=False)
    ann, keyed = RemotePlatform(server.url), RIVALS_ONLY | {"idempotency_key": "k"}
    batch = ann.create_batch(keyed)
    assert (batch.estimated_credits, ann.create_batch(keyed).id) == (2, batch.id)
    with pytest.raises(OutOfCreditsError, match="costs 2 credits, and you have 1"):
        ann.create_batch(RIVALS_ONLY)
    shown = coworld("credits", "--json", "--server", server.url).json
    assert (shown["status"]["balance_credits"], shown["recent_requests"][0]["episodes"]) == (1, 4)
    ann.cancel(batch.id)
    assert ann.credits().status.balance_credits == 3


def use_player(coworld, server):
    [player] = json.loads(coworld("player", "list", "--json", "--server", server.url).out)
    assert coworld("player", "use", player["id"], "--server", server.url).code == 0
    return f"`coworld player use {player['id']} --server {server.url}`"


def test_nothing_goes_out_as_the_user_when_a_session_ends(softmax, hosted, cli, coworld):
    server = softmax(session_seconds=2, play=False)
    lab = hosted(server)
    remedy = use_player(coworld, server)
    running, login = RemotePlatform(server.url), load_login(server.url)
    assert running.whoami().subject_type == "player"
    time.sleep((login.expires_at - datetime.now(UTC)).total_seconds())
    server.proxy.seen.clear()
    with pytest.raises(SessionExpiredError, match=remedy):
        running.batches()
    for words in (["optimize"], ["optimize", "--dry-run"], ["xp-request", "list"]):
        ran = cli(*words, "--lab", lab.root)
        assert (ran.code, remedy in ran.err, login.token in ran.err) == (1, True, False)
    assert (server.proxy.seen, server.calls()) == ([], [])
    with pytest.raises(UnauthorizedError, match="expired"):
        RemotePlatform(server.url, login.token).batches()

    use_player(coworld, server)  # in another terminal, say
    assert running.whoami().subject_type == "player"


def test_a_session_that_the_server_ends_is_named_too(softmax, coworld):
    server = softmax(weekly_credits=5, play=False)
    remedy = use_player(coworld, server)
    player = RemotePlatform(server.url)

    def for_users_only(exchange):
        is_player = "Bearer ply_" in exchange.headers["Authorization"]
        (respond(403) if is_player else forward)(exchange)

    server.proxy.on("/credits", for_users_only, ALWAYS)
    assert player.credits().status.balance_credits == 5
    with pytest.raises(UnauthorizedError):
        RemotePlatform(server.url, player.login.token[:-4] + "0000").batches()
    server.platform.tokens.revoke("ann")
    with pytest.raises(SessionExpiredError, match=remedy):
        player.batches()


def test_a_campaign_does_not_go_on_as_someone_else(softmax, hosted, coworld):
    server = softmax(weekly_credits=2, play=False)
    remedy = use_player(coworld, server)
    assert hosted(server).optimize().resume_at
    assert coworld("player", "unset", "--server", server.url).code == 0
    with pytest.raises(FilmroomError, match=f"you now act as your user. Run {remedy}"):
        hosted(server).optimize()
