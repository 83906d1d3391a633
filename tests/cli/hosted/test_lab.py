"""The commands in a real lab, with no server running."""

import io
import json
import sys
from pathlib import Path

import pytest


@pytest.fixture
def lab(filmroom, tmp_path, monkeypatch):
    assert filmroom("init", "lab").code == 0
    monkeypatch.chdir(tmp_path / "lab")
    roster = [{"player": {"policy_ref": "starter"}}] * 8
    Path("body.json").write_text(json.dumps({"roster": roster, "num_episodes": 2}))


@pytest.mark.slow
@pytest.mark.usefixtures("lab")
def test_watch_and_download_play_the_labs_own_batches(filmroom):
    first, second = (filmroom("xp-request", "create", "body.json", "--json") for _ in range(2))
    assert f"filmroom xp-request watch {first.json['id']}" in first.err
    assert filmroom("xp-request", "watch", first.json["id"]).code == 0
    statuses = [row["status"] for row in filmroom("xp-request", "list", "--json").json["entries"]]
    assert statuses == ["pending", "completed"]

    download = ("xp-request", "download", second.json["id"], "--include", "results", "-d", "d")
    assert "add --watch" in filmroom(*download).err
    assert filmroom(*download, "--watch", "--unpack").code == 0
    episode = second.json["episodes"][0]["id"]
    results = json.loads(Path("d", "episodes", episode, "results.json").read_text())
    row = filmroom("episodes", episode, "--json").json
    assert [seat["score"] for seat in row["participant_scores"]] == results["scores"]


@pytest.mark.usefixtures("lab")
def test_a_token_is_made_saved_listed_and_revoked(filmroom, monkeypatch, tmp_path):
    token = filmroom("token", "create", "ann").out
    monkeypatch.setattr(sys, "stdin", io.StringIO(token))
    assert filmroom("token", "save", "--server", "http://127.0.0.1:1").code == 0
    assert token in (tmp_path / "softmax" / "credentials.yaml").read_text()
    [listed] = filmroom("token", "list", "--json").json
    assert (listed["user"], listed["revoked_at"]) == ("ann", None)
    assert filmroom("token", "revoke", "ann").out == f"Revoked {listed['id']}\n"
    assert filmroom("token", "list", "--json").json[0]["revoked_at"]
    assert filmroom("token", "create", "a b").code == 2
