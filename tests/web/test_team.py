"""The pages of `filmroom serve`: signing in, and who sees which games and traces."""

import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import httpx2
import pytest
from playwright.sync_api import expect

from filmroom.server import Host, ServerSettings
from filmroom.web import TeamPages
from filmroom.wire.jobs import EpisodePlan
from tests.support import episode_row, play, policy, write_episode
from tests.web.support import PHONE, browsing, links_in, listed, text_of

pytestmark = pytest.mark.slow

USERS = ("me", "alice", "bob")
# Each owner's policy logs a mode of its own name.
TRACING = """
from filmroom.games.crewrift.policy import *
class Tracing(Policy):
    def play(self, view):
        self.mode = "secret_of_{}"
        return Wait()
"""


@contextmanager
def serving(lab, plays=True, **settings):
    with (
        closing(TeamPages(lab.root, plays=plays)) as pages,
        Host(lab.local_platform, ServerSettings(10**6, **settings), pages=pages.app_for) as host,
    ):
        yield host.url


@pytest.fixture(scope="module")
def team(open_lab, tmp_path_factory):
    """Each user has a private game, and all sit in a public one. The lab has imported another."""
    folder = tmp_path_factory.mktemp("team")
    lab = open_lab(folder / "lab")
    for user in USERS:
        (folder / f"{user}s.py").write_text(TRACING.format(user))
        lab.add_policy(folder / f"{user}s.py", owner=user)
    lab.add_policy("starter", name="bobs-draft", owner="bob")
    platform = lab.local_platform

    def played(user, *others, **options):
        roster = [*others, *["mes", "alices", "bobs"], *["sleuth"] * 5][:8]
        plan = EpisodePlan(roster=roster, seed=len(games), traced=list(range(8)))
        batch = platform.as_user(user).submit([plan], **options)
        platform.work([batch.id])
        return platform.as_user(user).batch(batch.id)

    games = {}
    games["public"] = played("alice")
    for user in USERS:
        games[user] = played(user, *["bobs-draft"] * (user == "bob"), private=True)
    lab.import_episodes(games["me"].id, games["public"].id)
    body = TRACING.format("me").split("class Tracing(Policy):\n")[1]
    elsewhere = play([policy(body)] * 8, traced=True, maxTicks=200)
    row = episode_row(["league:v1"] * 8)
    lab.import_episodes(write_episode(folder, row, played=elsewhere))
    lab.new_hypothesis(
        "plan",
        {
            "pattern": "A.",
            "mechanism": "B.",
            "prediction": {"null": "C."},
            "change": {"variants": [{"knobs": {"bluff": 0}}]},
        },
    )
    lab.register("plan")
    ids = {name: batch.episodes[0].id for name, batch in games.items()} | {"imported": row["id"]}
    tokens = {user: platform.tokens.create(user) for user in USERS}
    with serving(lab) as url:
        yield SimpleNamespace(lab=lab, url=url, ids=ids, batches=games, tokens=tokens)


@contextmanager
def signed_in(url, token):
    with httpx2.Client(base_url=url, timeout=300) as client:
        assert client.post("/sign-in", data={"token": token}).status_code == 303
        while "still being read" in client.get("/tests").raise_for_status().text:
            time.sleep(0.1)
        yield client


@pytest.mark.parametrize("user", USERS)
def test_a_user_sees_public_imported_and_own_games_and_only_own_traces(team, user):
    visible = {team.ids[name] for name in ("public", "imported", user)}
    others = [name for name in USERS if name != user]
    with signed_in(team.url, team.tokens[user]) as client:
        assert set(listed(client)) == visible
        assert "of 3 episodes are valid" in text_of(client.get("/"))
        for name in others:
            for page in ("/games/{}", "/replays/{}", "/decisions/{}?seat=0"):
                assert client.get(page.format(team.ids[name])).status_code == 404
            assert client.get("/games", params={"batch": team.batches[name].id}).status_code == 400
            assert listed(client, metric=f"mode_share:secret_of_{name}", low=0.01) == []
        assert listed(client, metric=f"mode_share:secret_of_{user}", low=0.01) != []
        addresses = ["/", "/games", "/moments", *(f"/replays/{each}" for each in visible)]
        addresses += [f"/?policy={name}s" for name in USERS]
        everything = "".join(client.get(each).raise_for_status().text for each in addresses)
    assert f"secret_of_{user}" in everything and ("bobs-draft" in everything) == (user == "bob")
    for name in others:
        assert f"secret_of_{name}" not in everything
        assert team.ids[name][:13] not in everything and team.batches[name].id not in everything


def test_the_labs_own_warehouse_gets_nothing_of_the_teams(team):
    with signed_in(team.url, team.tokens["bob"]):
        modes = team.lab.sql("SELECT DISTINCT mode FROM trace_positions")["mode"].to_pylist()
    assert set(modes) - {"idle"} == {"secret_of_me"} and team.lab.status().episodes == 3


@pytest.mark.parametrize(("user", "status"), [("me", 200), ("alice", 404)])
def test_only_the_owner_sees_the_record(team, user, status):
    with signed_in(team.url, team.tokens[user]) as client:
        assert client.get("/tests/1").status_code == status
        assert bool(links_in(client.get("/tests"), "/tests/")) == (user == "me")


def test_nothing_is_shown_before_signing_in_or_after_revoking(team):
    game = team.ids["public"]
    pages = ["/", "/games", f"/games/{game}", f"/replays/{game}", "/moments", "/tests", "/running"]
    for address in pages:
        answer = httpx2.get(team.url + address)
        assert (answer.status_code, 'name="token"' in answer.text) == (401, True)
    assert httpx2.post(f"{team.url}/what-if").status_code == 401
    assert httpx2.post(f"{team.url}/sign-in", data={"token": "flm_0"}).status_code == 401
    token = team.lab.local_platform.tokens.create("carol")
    assert httpx2.get(
        f"{team.url}/games", headers={"Authorization": f"Bearer {token}"}, timeout=60
    ).is_success
    with signed_in(team.url, token) as client:
        assert token not in str([*client.cookies.values()])
        team.lab.local_platform.tokens.revoke("carol")
        assert client.get("/games").status_code == 401


@pytest.mark.parametrize(
    "back_to", ["//example.test", "/\\example.test", "http://example.test", "/\t/x"]
)
def test_signing_in_leads_only_to_this_server(team, back_to):
    answer = httpx2.post(
        f"{team.url}/sign-in", data={"token": team.tokens["bob"], "back_to": back_to}
    )
    assert answer.headers["Location"] == "/"


def test_the_api_still_refuses_in_json(team):
    assert httpx2.get(f"{team.url}/observatory/nothing").json() == {"detail": "Not Found"}
    assert httpx2.delete(f"{team.url}/observatory/whoami").status_code == 405


def test_a_what_if_is_seen_only_with_its_game(team):
    question = {
        "episode": team.ids["alice"],
        "seat": 1,
        "tick": 400,
        "action": "hold",
        "rollouts": 10,
    }
    with (
        signed_in(team.url, team.tokens["alice"]) as alice,
        signed_in(team.url, team.tokens["bob"]) as bob,
    ):
        assert bob.post("/what-if", data=question).status_code == 404
        address = alice.post("/what-if", data=question).headers["Location"]
        while "will show the answer" in (words := text_of(alice.get(address))):
            time.sleep(0.2)
        assert "as played" in words and alice.get(f"{address}/1").is_success
        assert {bob.get(each).status_code for each in (address, f"{address}/1")} == {404}


@pytest.mark.parametrize("settings", [{"plays": False}, {"weekly_credits": 5}], ids=str)
def test_a_what_if_gets_round_neither_credits_nor_no_play(team, settings):
    question = {"episode": team.ids["public"], "seat": 1, "tick": 400, "action": "hold"}
    with serving(team.lab, **settings) as url, signed_in(url, team.tokens["alice"]) as alice:
        assert "What if" not in text_of(alice.get(f"/games/{team.ids['public']}"))
        assert alice.post("/what-if", data=question).status_code == 403


def test_an_expired_link_leads_through_signing_in_to_its_game(team, browser):
    game, platform = team.ids["public"], team.lab.local_platform
    grant = f"alice~1~{platform.signature('alice', '1', 'viewer', game)}"
    link = f"{team.url}/viewer/{grant}/{game}/own/index.html"
    assert "expired" in httpx2.get(link).json()["detail"]
    with browsing(browser, team.url, PHONE, expected=("401", "403")) as page:
        page.goto(link)
        expect(page.locator("body")).to_contain_text("This link has expired")
        page.get_by_role("link", name="Sign in and open this game").click()
        page.get_by_label("Token").fill(team.tokens["alice"])
        page.keyboard.press("Enter")
        page.frame_locator("#viewer").locator("#timeline[aria-valuenow]").wait_for()
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Token").wait_for()
