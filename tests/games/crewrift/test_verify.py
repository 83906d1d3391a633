"""Re-simulation against the real game's own hashes and results."""

import gzip
import json
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filmroom import InputError, verify_replay
from filmroom.games.crewrift.kernel import playback
from filmroom.games.crewrift.kernel.actions import ACTION, FLIP
from filmroom.games.crewrift.kernel.generator import seed_generator
from filmroom.games.crewrift.kernel.state import GAME_OVER, PLAYING
from filmroom.games.crewrift.replays import format as codec
from filmroom.games.crewrift.replays.history import history_of
from filmroom.games.crewrift.replays.verification import actions_of, verify
from filmroom.games.crewrift.setup import ERAS, Setup
from filmroom.plugin.protocol import EpisodeEvidence
from tests.games.crewrift.oracle import state_hash
from tests.support import GAME, house_roster, play, policy


@pytest.fixture(scope="module")
def played():
    return play(house_roster())


def test_every_reference_episode_verifies_and_gives_its_results_file(episodes):
    for name, episode in episodes.items():
        report = verify_replay(episode["folder"] / "replay")
        assert (report.status, report.ticks) == ("verified", episode["ticks"]), name
        if name != "sim-29-two-games":
            assert report.results == json.loads((episode["folder"] / "results.json").read_text()), (
                name
            )


def test_the_games_own_test_replays_verify_under_their_eras(shared):
    folder = shared / "crewrift" / "upstream"
    present, old = (
        verify_replay(folder / "notsus.bitreplay"),
        verify_replay(folder / "notsus-519d477.bitreplay"),
    )
    assert (present.status, present.ticks, present.detail) == ("verified", 8230, None)
    assert (old.status, old.ticks, old.final_hash) == ("verified", 7529, "669966F1AE438E35")
    assert "before 2026-06-24" in old.detail


def test_unrecorded_connection_changes_are_found_exactly(episodes):
    lost = [e for e in episodes.values() if not e["hashes_match"]]
    assert len(lost) == 4
    for episode in lost:
        events = GAME.reconstruct(
            EpisodeEvidence(replay=(episode["folder"] / "replay").read_bytes())
        ).tables["events"]
        found = [
            {"after_tick": e["tick"] - 1, "slot": e["slot"], "connected": e["kind"] == "reconnect"}
            for e in events.to_pylist()
            if e["kind"] in ("disconnect", "reconnect")
        ]
        assert found == episode["unrecorded_connection_changes"]


@pytest.mark.parametrize(
    ("seed", "words"),
    [(0, (0xE9D35CAF764855D8, 0xC5E3B18F77A71BA1)), (42, (0x29289189A27A1CFC, 0x8CDD58E85E1C507E))],
)
def test_seeding_matches_the_games_generator(seed, words):
    state = np.zeros(2, np.uint64)
    seed_generator(state, seed)
    assert tuple(state.tolist()) == words


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress])
def test_compression_is_told_by_content(played, pack, tmp_path):
    (tmp_path / "replay.json").write_bytes(pack(played.replay))
    assert verify_replay(tmp_path / "replay.json").results == played.results
    assert GAME.replay_digest(pack(played.replay)) == GAME.replay_digest(played.replay)


def rehashed(replay, era, flips=()):
    """The replay that a server of that era would have written, had these sockets been lost."""
    setup = Setup.of(replay.config, era)
    actions = np.concatenate(
        [
            np.array([(t, FLIP, 0, bits, 0) for t, bits in flips], ACTION),
            actions_of(replay, setup),
        ]
    )
    actions, games, hashes = (
        actions[np.argsort(actions["tick"], kind="stable")],
        setup.new_game(),
        replay.hashes.copy(),
    )
    for place in range(len(hashes)):
        playback.check_hashes(games, setup.map.board, actions, hashes[place : place + 1])
        hashes["hash"][place] = state_hash(games[0], len(setup.map.tasks))
        if games[0]["phase"] == GAME_OVER:
            return replace(replay, hashes=hashes[: place + 1])
    raise AssertionError("the game did not end")


@pytest.fixture(scope="module")
def idle_game():
    return codec.decode(
        play([policy("pass")] * 8, maxTicks=120, startWaitTicks=0, roleRevealTicks=0).replay
    )


@pytest.mark.parametrize(("era", "outcome"), list(zip(ERAS, ["crew", "draw", "draw"], strict=True)))
def test_each_era_is_recognised_even_with_three_sockets_lost_at_once(idle_game, era, outcome):
    verified = verify(rehashed(idle_game, era, flips=[(30, 0b10010010), (50, 0b10)]))
    assert (verified.status, verified.setup.era, verified.outcome) == ("verified", era, outcome)
    assert "recovered 4 unrecorded" in verified.report().detail


def test_a_replay_that_diverges_keeps_only_what_came_before(played):
    replay = codec.decode(played.replay)
    replay.hashes["hash"][799] ^= 1
    verified = verify(replay)
    report, history = verified.report(), history_of(verified)
    assert (report.status, report.ticks, report.diverged_at, report.results) == (
        "diverged",
        799,
        800,
        None,
    )
    assert history.frames["tick"].max() == 799
    assert history.events["tick"].max() <= 799
    assert history.sightings["tick_end"].max() == 800


def test_a_changed_input_is_caught(played):
    replay = codec.decode(played.replay)
    replay.inputs["value"][0] ^= 0x0F
    assert verify(replay).diverged_at == replay.inputs["tick"][0] + 1


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_file_is_salvaged_and_never_called_verified(played, pack):
    packed = pack(played.replay)
    for size in (len(packed) // 2, len(packed) - 3):
        report = GAME.replay_reader.verify(packed[:size])
        assert (report.status, report.results, report.diverged_at) == ("truncated", None, None)
        assert report.ticks > 500


def test_a_file_that_stops_between_records_in_play_is_truncated(played):
    replay = codec.decode(played.replay)
    early = replace(
        replay,
        hashes=replay.hashes[:600],
        inputs=replay.inputs[replay.inputs["tick"] < 600],
        chats=[],
    )
    verified = verify(codec.decode(codec.encode(early)))
    assert (verified.status, verified.final[0]["phase"]) == ("truncated", PLAYING)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: b'{"frames": []}', "not a replay"),
        (lambda data: data[:30], "inside its header"),
        (lambda data: data[:8] + b"\x04" + data[9:], "format 4"),
        (lambda data: data + b"\x09", "unknown record type"),
        (lambda data: data + struct.pack("<BIBB", 2, 0, 0, 0), "runs backwards"),
        (lambda data: data + struct.pack("<BIQ", 1, 2**32 - 1, 0), "longer than the limit"),
        (lambda data: data.replace(b'"accel":76', b'"accel":""'), "accel"),
        (lambda data: data.replace(b"data/lantern", b"../../passwd"), "Unknown map 'passwd'"),
    ],
)
def test_an_unreadable_file_is_reported_with_its_cause(played, tmp_path, damage, cause):
    (tmp_path / "replay").write_bytes(damage(played.replay))
    report = verify_replay(tmp_path / "replay")
    assert (report.status, report.ticks, report.results) == ("unreadable", 0, None)
    assert cause in report.detail


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=6))
def test_damaged_bytes_never_give_a_different_truth(played, changes):
    data = bytearray(played.replay)
    for at, value in changes:
        data[at % len(data)] = value
    try:
        account = GAME.reconstruct(EpisodeEvidence(replay=bytes(data)))
    except InputError:
        return
    wins = [seat.get("win") for seat in account.seats]
    whole = account.episode["replay_status"] == "verified"
    assert wins == (played.results["win"] if whole else [None] * len(wins))


def test_the_command_reports_each_file_and_exits_with_2_unless_all_verify(cli, played, tmp_path):
    (good := tmp_path / "good").write_bytes(played.replay)
    (cut := tmp_path / "cut").write_bytes(played.replay[:20_000])
    assert cli("replay", "verify", good).code == 0
    ran = cli("replay", "verify", good, cut, tmp_path / "absent", "--json")
    assert (ran.code, [row["status"] for row in ran.json]) == (
        2,
        ["verified", "truncated", "unreadable"],
    )
    assert {"path", "status", "ticks", "diverged_at", "final_hash", "results"} <= ran.json[0].keys()
