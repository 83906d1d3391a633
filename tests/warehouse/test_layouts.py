"""Every folder layout that Coworld's tools and competitors' scripts leave behind."""

import gzip
import json
import zipfile
import zlib

import pytest

from filmroom import InputError
from tests.support import episode_row

ROSTER = [f"bot{slot}:v2" for slot in range(8)]
EREQ = "ereq_0c1fc4cf-0000-4000-8000-000000000001"
VERSION = "8dd1ef86-0000-4000-8000-000000000002"
ROW = episode_row(ROSTER, id=EREQ)
RECORDED = {
    "id": VERSION,
    "policy_results": [
        {"position": n, "policy": {"name": f"bot{n}", "version": 2}} for n in range(8)
    ],
}


def layouts(game):
    """By name: the files, and whether they say who sat where and hold an artifact."""
    results, replay, log, artifact = (
        json.dumps(game.results),
        game.replay,
        game.log_endings[3],
        game.artifacts[3],
    )
    row = json.dumps(ROW)
    stored = {
        "results.json": results,
        "replay": replay,
        "policy_agent_3.log": gzip.compress(log.encode()),
        "policy_artifact_3.zip": artifact,
    }
    receipts = [
        {
            "kind": "artifact",
            "episode_request_id": EREQ,
            "artifact_id": name,
            "filename": name,
            "state": "completed",
            "path": f"h{n}/{name}",
        }
        for n, name in enumerate(stored)
    ]
    return {
        "run-episode": (
            {
                "results/episode-0001/results.json": results,
                "results/episode-0001/replay": replay,
                "results/episode-0001/policy_artifact_3.zip": artifact,
            },
            False,
            True,
        ),
        "download": (
            {
                "manifest.jsonl": "\n".join(map(json.dumps, receipts[:3])) + '\n{"torn',
                "h3/download.json": json.dumps(receipts[3]),
                **{receipt["path"]: stored[receipt["filename"]] for receipt in receipts},
            },
            False,
            True,
        ),
        "replays and episode-logs": (
            {
                f"replays/{EREQ}.replay": replay,
                f"logs/{EREQ}-policy_agent_3.zip": artifact,
                f"logs/{EREQ}-game.log": "x",
            },
            False,
            True,
        ),
        "player_labs": (
            {
                "index.json": "[]",
                "20260701T010203_ereq_0c1fc4cf-00/episode.json": row,
                "20260701T010203_ereq_0c1fc4cf-00/replay.json.z": zlib.compress(replay),
                "20260701T010203_ereq_0c1fc4cf-00/artifacts/policy_artifact_3.zip": artifact,
            },
            True,
            True,
        ),
        "player_labs league": (
            {
                "x/episode.json": json.dumps(RECORDED),
                "x/replay.json": replay,
                "x/logs/policy_agent_3.log": log,
            },
            True,
            False,
        ),
        "optimizer-seed": (
            {
                f"xreq_1/{EREQ}/episode.json": row,
                f"xreq_1/{EREQ}/results.bin": results,
                f"xreq_1/{EREQ}/replay.bin": replay,
                f"xreq_1/{EREQ}/artifacts/{VERSION}.3.zip": artifact,
                f"xreq_1/{EREQ}/.done": "",
            },
            True,
            True,
        ),
        "coworld-tools": (
            {
                "s/episode.json": json.dumps({"id": VERSION}),
                "s/episode_request.json": row,
                "s/replay.json": replay,
                "s/logs/bot3_slot3_v2.log": log,
            },
            True,
            False,
        ),
    }


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def seat_three(lab):
    query = """
        SELECT policy, valid, replay_status, source FROM seats JOIN episodes USING (episode_id)
        LEFT JOIN traces USING (episode_id, slot) WHERE slot = 3
    """
    return [tuple(row.values()) for row in lab.sql(query).to_pylist()]


def test_each_layout_gives_the_whole_episode(open_lab, games, tmp_path):
    for name, (files, seated, has_artifact) in layouts(games[0]).items():
        lab = open_lab(tmp_path / f"lab for {name}")
        report = lab.import_episodes(lay_out(tmp_path / name, files))
        assert (report.imported, report.duplicates, report.skipped, report.unseated) == (
            1,
            0,
            [],
            not seated,
        ), name
        assert seat_three(lab) == [
            (
                "bot3:v2" if seated else "Player4",
                True,
                "verified",
                "sqlite" if has_artifact else "summary",
            )
        ], name


def test_a_bundle_is_read_by_its_manifest_and_cannot_write_outside(lab, games, tmp_path):
    files = {"results": "odd/r", "replay": "../../p", "player_logs": {"3": "logs/three"}}
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as bundle:
        bundle.writestr(
            "manifest.json", json.dumps({"ereq_id": EREQ, "status": "success", "files": files})
        )
        for name, content in {
            "odd/r": json.dumps(games[0].results),
            "../../p": games[0].replay,
            "logs/three": games[0].log_endings[3],
        }.items():
            bundle.writestr(name, content)
    lab.import_episodes(tmp_path / "bundle.zip")
    assert seat_three(lab) == [("Player4", True, "verified", "summary")]
    assert (lab.root / ".filmroom/evidence" / EREQ / "replay").exists()
    assert not list(tmp_path.rglob("p"))


def test_a_receipt_cannot_point_outside_its_folder(lab, games, tmp_path):
    (tmp_path / "secret").write_bytes(games[0].replay)
    receipt = {
        "episode_request_id": EREQ,
        "artifact_id": "a",
        "filename": "replay",
        "state": "completed",
        "path": "../secret",
    }
    lab.import_episodes(lay_out(tmp_path / "download", {"manifest.jsonl": json.dumps(receipt)}))
    assert lab.sql("SELECT invalid_reason, replay_status FROM episodes").to_pylist() == [
        {"invalid_reason": "no_results", "replay_status": None}
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pages.jsonl", json.dumps({"entries": []}) + "\n" + json.dumps({"entries": [ROW]})),
        ("batch.json", json.dumps({"id": "xreq_1", "episodes": [ROW]}, indent=2)),
        ("list.json", json.dumps(ROSTER)),
        (
            "body.json",
            json.dumps(
                {"roster": [{"slot": n, "player": {"policy_ref": p}} for n, p in enumerate(ROSTER)]}
            ),
        ),
        ("seats.csv", "Seat;Policy\n" + "".join(f"{n};{p}\n" for n, p in enumerate(ROSTER))),
    ],
    ids=lambda value: value[:11],
)
def test_a_roster_names_the_seats_even_afterwards(lab, games, tmp_path, name, content):
    folder = lay_out(tmp_path / "download", layouts(games[0])["download"][0])
    lab.import_episodes(folder)
    report = lab.import_episodes(folder, roster=lay_out(tmp_path, {name: content}) / name)
    assert (report.imported, report.unseated, seat_three(lab)[0][0]) == (1, 0, "bot3:v2")


def test_a_rotating_request_is_no_roster(lab, tmp_path):
    body = json.dumps({"roster": [{"player": {"policy_ref": "bot:v1"}}]})
    with pytest.raises(InputError, match="rotates"):
        lab.import_episodes(tmp_path, roster=lay_out(tmp_path, {"body.json": body}) / "body.json")
