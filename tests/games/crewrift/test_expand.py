"""Our rows against those of the game's own expander."""

import json
from collections import Counter

import pytest

from filmroom import expand_replay
from filmroom.games.crewrift.replays.format import decode
from tests.support import house_roster, json_lines, play


def ours(episode, **options):
    return list(expand_replay(episode["folder"] / "replay", **options)[1])


@pytest.mark.slow
def test_rows_equal_the_games_wherever_its_flaws_do_not_reach(episodes):
    compared = 0
    for name, episode in episodes.items():
        replay = decode((episode["folder"] / "replay").read_bytes())
        # Its rows go wrong at the first leave, stop at a disconnect, and run one tick too far.
        stops = [episode["ticks"] + 1, *(leave.tick + 1 for leave in replay.leaves)]
        end = min(episode.get("first_mismatch_tick", 10**9), *stops)
        for path in episode["folder"].glob("events*.jsonl.gz"):
            expected = [row for row in json_lines(path) if row["ts"] < end]
            rows = [
                row
                for row in ours(episode, snapshot_every=24 * ("snapshot" in path.name))
                if row["ts"] < end
            ]
            lost = {r["ts"] for r in rows if r["key"] == "chat" and r not in expected}
            rows, expected = (
                [row for row in side if row["ts"] not in lost] for side in (rows, expected)
            )
            assert rows == expected, name
            compared += len(rows)
    assert compared > 35_000


def test_every_accepted_line_of_chat_is_there_and_nothing_false_follows_a_leave(episodes):
    recovered = 0
    for name, episode in episodes.items():
        keys, rules = (
            Counter(row["key"] for row in ours(episode, extra_rows=True)),
            Counter(episode["rules"]),
        )
        truth = [
            rules["chat"],
            rules["task"] + rules["ghost_task"],
            rules["kill"],
            rules["eject_crew"] + rules["eject_imposter"],
            0,
            rules["vent"],
        ]
        assert [
            keys[key] for key in ("chat", "completed_task", "kill", "died", "revived", "vent")
        ] == truth, name
        recovered += keys["chat"] - sum(
            r["key"] == "chat" for r in json_lines(episode["folder"] / "events.jsonl.gz")
        )
    assert recovered > 0


def test_the_closing_row_is_the_games(episodes):
    for episode in (e for e in episodes.values() if e["hashes_match"]):
        assert ours(episode)[-1] == json_lines(episode["folder"] / "events.jsonl.gz")[-1]


def test_a_partial_replay_ends_incomplete_and_exits_with_2(cli, tmp_path):
    (tmp_path / "cut").write_bytes(play(house_roster()).replay[:20_000])
    ran = cli("replay", "expand", tmp_path / "cut")
    last = json.loads(ran.out.splitlines()[-1])
    assert (ran.code, last["key"], last["value"]["complete"], last["value"]["outcome"]) == (
        2,
        "trace_complete",
        False,
        "unknown",
    )
    assert "partial" in ran.err
