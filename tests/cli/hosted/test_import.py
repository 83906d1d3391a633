"""`import` from a platform: a lab's own, and another lab's server."""

import json
from pathlib import Path

import pytest

from filmroom.platform.remote import save_token

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def team(open_lab, spawn, tmp_path_factory):
    """A served lab with one finished eval, its address, and a token for its owner."""
    lab = open_lab(tmp_path_factory.mktemp("team") / "lab")
    [batch] = lab.run_eval("starter", episodes=3, seed=1, trace=1).batch_ids
    with spawn("filmroom", "serve", "--port", 0, "--lab", lab.root) as process:
        url = "http://" + process.stdout.readline().partition("http://")[2].split()[0]
        yield lab, batch, url, lab.local_platform.tokens.create("me")


@pytest.fixture
def served(team):
    lab, batch, url, token = team
    save_token(url, token)
    return lab, batch, url


def seats(lab):
    return lab.sql("SELECT episode_id, slot, policy, role, win FROM seats ORDER BY ALL")


def test_a_batch_is_followed_downloaded_and_imported_once(served, lab):
    team, _, url = served
    body = {
        "roster": [{"player": {"policy_ref": "starter"}}] * 8,
        "num_episodes": 2,
        "private": True,
    }
    batch = team.local_platform.create_batch(body).id
    first = lab.import_episodes(batch, "xreq_unknown", server=url)
    assert (first.imported, [skipped.path for skipped in first.skipped]) == (2, ["xreq_unknown"])
    found = lab.sql("SELECT DISTINCT batch_id, valid, replay_status FROM episodes").to_pylist()
    assert found == [{"batch_id": batch, "valid": True, "replay_status": "verified"}]
    again = lab.import_episodes(batch, server=url)
    assert (again.imported, again.duplicates) == (0, 2)


def test_a_round_and_a_policy_bring_their_episodes_with_only_our_own_traces(served, lab):
    team, batch, url = served
    round_id = team.local_platform.batch(batch).episodes[0].round_id
    assert lab.import_episodes(round_id=round_id, server=url).imported == 3
    assert seats(lab) == seats(team)
    traced = lab.sql(
        "SELECT DISTINCT policy, source FROM traces JOIN seats USING (episode_id, slot)"
    )
    assert traced.to_pylist() == [{"policy": "starter:v1", "source": "sqlite"}]
    assert lab.import_episodes(policy="starter:v1", server=url).duplicates == 3


def test_an_official_download_takes_its_seating_from_the_server(served, lab, coworld, filmroom):
    team, batch, url = served
    include = ("--include", "results", "--include", "replay")
    assert (
        coworld("xp-request", "download", batch, *include, "-d", "official", "--server", url).code
        == 0
    )
    assert (
        "No seating came with 3 episodes" in filmroom("import", "official", "--lab", lab.root).err
    )
    assert lab.import_episodes("official", server=url).unseated == 0
    assert seats(lab) == seats(team)


def test_our_own_download_says_who_sat_where(served, lab, filmroom):
    team, batch, url = served
    assert (
        filmroom(
            "xp-request", "download", batch, "--include", "results", "-d", "d", "--server", url
        ).code
        == 0
    )
    assert (lab.import_episodes("d").unseated, seats(lab)) == (0, seats(team))


def test_a_labs_own_batch_is_played_on_import(lab, filmroom):
    Path("body.json").write_text(
        json.dumps({"roster": [{"player": {"policy_ref": "sleuth:v1"}}] * 8})
    )
    batch = filmroom("xp-request", "create", "body.json", "--lab", lab.root, "--json").json["id"]
    assert lab.import_episodes(batch).imported == 1
