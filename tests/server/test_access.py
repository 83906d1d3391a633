"""Every route, as the owner, as another user and with no token."""

import dataclasses
import io
import json
import zipfile
from contextlib import closing
from urllib.parse import urlsplit

import httpx2
import pytest

from filmroom.server import Host, OwnViewer, ServerSettings
from filmroom.server.league import DIVISION_ID
from filmroom.wire.ids import derive_id
from tests.platform.toy import GAME, body, open_platform, plans, played

API = "/observatory"
BATCHES = f"{API}/v2/experience-requests"
EPISODES = f"{API}/v2/episode-requests"
EPISODE = EPISODES + "/{episode_id}"
SEAT_FILES = "include=player_logs&include=player_artifact&include=results&agent=0&agent=1"

# The owner made the batch and owns seat 0; the other user owns seat 1.
# route, query: the status for (owner, other, no token), and for the other if the batch is private.
TABLE = {
    ("POST", BATCHES, ""): (200, 200, 401, 200),
    ("GET", BATCHES, ""): (200, 200, 401, 200),
    ("GET", BATCHES + "/{batch_id}", ""): (200, 200, 401, 404),
    ("POST", BATCHES + "/{batch_id}/cancel", ""): (409, 403, 401, 404),
    ("GET", BATCHES + "/{batch_id}/episodes", ""): (200, 200, 401, 404),
    ("GET", BATCHES + "/{batch_id}/episode-requests", ""): (200, 200, 401, 404),
    ("GET", EPISODES, "ids={batch_id}&view=results"): (200, 200, 401, 200),
    ("GET", EPISODES + "/changes", "ids={batch_id}&view=results"): (200, 200, 401, 404),
    ("GET", EPISODES + "/download-manifest", "ids={batch_id}&" + SEAT_FILES): (200, 200, 401, 200),
    ("GET", EPISODE, ""): (200, 200, 401, 404),
    ("GET", EPISODE + "/artifacts/{kind}", ""): (200, 200, 401, 404),
    ("GET", EPISODE + "/policy-artifacts", ""): (200, 200, 401, 404),
    ("GET", EPISODE + "/{version_id}/policy-logs/{seat}", ""): (200, 403, 401, 404),
    ("GET", EPISODE + "/{version_id}/policy-artifact/{seat}", ""): (200, 403, 401, 404),
    ("GET", EPISODE + "/bundle", ""): (200, 200, 401, 404),
    ("GET", API + "/whoami", ""): (200, 200, 200, 200),
    ("GET", API + "/players", ""): (200, 200, 401, 200),
    ("POST", API + "/players/{player_id}/login", ""): (200, 404, 401, 404),
    ("GET", API + "/usage/me/credits", ""): (200, 200, 401, 200),
    ("GET", API + "/v2/policies/{policy_id}/selection-access", ""): (200, 200, 401, 200),
    ("PUT", API + "/v2/policies/{policy_id}/selection-access", ""): (200, 403, 401, 403),
    ("GET", API + "/stats/policy-versions", ""): (200, 200, 401, 200),
    ("GET", API + "/v2/policy-versions/{version_id}/episode-requests", ""): (200, 200, 401, 200),
    ("GET", API + "/v2/rounds/{round_id}/episode-requests", ""): (200, 200, 401, 404),
    ("GET", API + "/v2/leagues", ""): (200, 200, 401, 200),
    ("GET", API + "/v2/divisions", ""): (200, 200, 401, 200),
    ("GET", API + "/v2/divisions/{division_id}/leaderboard", ""): (200, 200, 401, 200),
    ("GET", API + "/v2/league-policy-memberships", ""): (200, 200, 401, 200),
    ("GET", API + "/v2/coworlds/{name}/feed-posts/check", ""): (200, 200, 401, 200),
    ("GET", API + "/v2/coworlds/{coworld_id}", ""): (200, 200, 200, 200),
    ("POST", API + "/v2/coworlds/replays/session", ""): (200, 200, 401, 404),
    # No token opens these: without a true grant they refuse everyone.
    ("GET", "/storage/{grant}/{episode_id}/{name}", ""): (403, 403, 403, 403),
    ("GET", "/viewer/{grant}/{episode_id}/own/episode-data", ""): (403, 403, 403, 403),
    ("GET", "/viewer/{grant}/{episode_id}/{which}/{name}", ""): (403, 403, 403, 403),
}


class Team:
    def __init__(self, platform, host, client):
        self.platform, self.host, self.client = platform, host, client
        self.tokens = {user: platform.tokens.create(user) for user in ("me", "rival")}
        self.public = played(platform, 1, round_id="round_public")
        self.private = played(platform, 1, round_id="round_private", private=True)
        platform.submit(plans(1))

    def ask(self, user, route, batch):
        method, path, query = route
        row = batch.episodes[0]
        names = {"batch_id": batch.id, "episode_id": row.id, "round_id": row.round_id, "seat": 0}
        names |= {"version_id": row.policy_version_ids[0], "coworld_id": row.coworld_id}
        names |= {"kind": "results", "name": "replay", "which": "game", "grant": "me~9999999999~00"}
        names |= {"division_id": DIVISION_ID, "policy_id": row.participants[0].policy_id}
        names |= {"player_id": f"ply_{derive_id('player', 'me')}"}
        wish = {"coworld_id": row.coworld_id, "episode_id": str(row.episode_id), "replay_uri": "x"}
        bodies = {
            "POST": {BATCHES: body(1)}.get(path, wish),
            "PUT": {"selection_scope": "any_request"},
        }
        return self.client.request(
            method,
            f"{path}?{query}".format(**names),
            json=bodies.get(method),
            headers={"Authorization": f"Bearer {self.tokens[user]}"} if user else {},
        )

    def reachable(self, response):
        """A response's bytes, and those of all that it packs or links to."""
        found = response.content
        if found.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(found)) as bundle:
                return b"".join(map(bundle.read, bundle.namelist()))
        for text in found.decode(errors="replace").split('"'):
            if text.startswith(f"{self.host.url}/storage/"):
                found += self.client.get(text).raise_for_status().content
            elif text.startswith(f"{self.host.url}/viewer/"):
                data = urlsplit(text).path.replace("index.html", "episode-data")
                found += self.client.get(data).raise_for_status().content
        return found


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    (folder / "index.html").write_text("viewer")

    def show_all(files):
        return json.dumps([content.decode(errors="replace") for content in files.values()]).encode()

    settings = ServerSettings(viewer=OwnViewer(folder, show_all), weekly_credits=1000)
    game = dataclasses.replace(GAME, viewer_bundle=folder)
    with (
        closing(open_platform(folder / "platform", game=game)) as platform,
        Host(platform, settings) as host,
        httpx2.Client(base_url=host.url) as client,
    ):
        yield Team(platform, host, client)


def test_the_table_holds_every_route(team):
    paths = team.client.get("/openapi.json").json()["paths"]
    served = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert served == {(method, path) for method, path, _ in TABLE}


@pytest.mark.parametrize("route", TABLE, ids=lambda route: f"{route[0]} {route[1]}")
def test_who_gets_what(team, route):
    owner, other, nobody = (team.ask(user, route, team.public) for user in ("me", "rival", None))
    excluded = team.ask("rival", route, team.private)
    assert tuple(each.status_code for each in (owner, other, nobody, excluded)) == TABLE[route]
    assert team.ask("me", route, team.private).status_code == owner.status_code

    assert b"secret of theirs" not in team.reachable(owner)
    assert b"secret of mine" not in team.reachable(other)
    assert b"secret" not in team.reachable(nobody) + team.reachable(excluded)
    assert b"# mine" not in team.reachable(other), "a policy's source never leaves"
    if excluded.is_success:
        assert team.private.episodes[0].id not in excluded.text
    assert team.private.id not in other.text


@pytest.mark.parametrize("ending", ["/bundle", "/download-manifest", "/session"])
def test_the_routes_that_pack_or_link_do_give_each_their_own(team, ending):
    [route] = (route for route in TABLE if route[1].endswith(ending))
    assert b"zip secret of mine" in team.reachable(team.ask("me", route, team.public))
    assert b"zip secret of theirs" in team.reachable(team.ask("rival", route, team.public))
