"""Frames are those of the real server, and whatever a player sends is read as it would read it."""

import struct

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.sprite.messages import echo_of, read_answer
from tests.games.crewrift.wire import messages, records
from tests.support import GAME, house_roster, play

SEATS = {"prime-notsus": (1, 2, 3), "crewborg-short": (0, 2), "scripted-tour": (0, 2, 4, 5)}


@pytest.mark.parametrize(("game", "slot"), [(g, slot) for g in SEATS for slot in SEATS[g]])
def test_every_frame_of_a_capture_is_matched(shared, cli, tmp_path, game, slot):
    folder = shared / "crewrift/captures" / game
    ran = cli(
        "replay", "frames", folder / "replay.bitreplay", "--slot", slot, "--out", tmp_path / "f"
    )
    ours = [frame for _, frame in records((tmp_path / "f").read_bytes())]
    capture = pa.CompressedInputStream(str(folder / f"slot-{slot}.wire.zst"), "zstd").read()
    real = [frame for direction, frame in records(capture) if direction == 0]
    # The server builds the last tick's frame a second time, which may or may not arrive.
    assert ran.code == 0 and len(real) - len(ours) in (0, 1)
    for number, (expected, frame) in enumerate(zip(real, ours, strict=False)):
        assert messages(frame) == messages(expected), f"frame {number}"


@pytest.mark.slow
def test_every_reference_replay_gives_frames_that_can_be_read(shared):
    """They have leavers, lost sockets, older rules and other numbers of players."""
    for path in sorted(shared.glob("crewrift/episodes/*/replay")):
        slot = max(decode(path.read_bytes()).joins[0].slot, 0)
        report, frames = GAME.engine.frames(path.read_bytes(), slot)
        frames = list(frames)
        ticks = [
            int(message[3].split()[1])
            for frame in frames[1::97]
            for message in messages(frame)
            if message[0] == 5016
        ]
        assert ticks and ticks == sorted(ticks) and ticks[-1] <= report.ticks, path


def test_frames_of_an_empty_seat_or_a_cut_replay_say_so(cli, tmp_path):
    replay, out = tmp_path / "game", tmp_path / "frames"
    replay.write_bytes(whole := play(house_roster(), maxTicks=20).replay)
    ran = cli("replay", "frames", replay, "--slot", 9, "--out", out)
    assert (ran.code, "Nobody played in slot 9" in ran.err, out.exists()) == (2, True, False)
    assert cli("replay", "frames", replay, "--slot", 0, "--out", replay).code == 2
    assert replay.read_bytes() == whole
    replay.write_bytes(whole[:-3000])
    ran = cli("replay", "frames", replay, "--slot", 0, "--out", out, "--json")
    assert (ran.code, ran.json["status"], "is partial" in ran.err) == (2, "truncated", True)
    assert ran.json["frames"] == len(list(records(out.read_bytes()))) > 300


PARTS = st.one_of(
    st.tuples(st.just("buttons"), st.integers(0, 255)),
    st.tuples(st.sampled_from(["chat", "drawing"]), st.binary(max_size=9)),
    st.tuples(st.just("other"), st.sampled_from([b"\x85", b"\x83ab", b"\x82abcd", b"\x82abcd\0"])),
)
WRITE = {
    "buttons": lambda mask: bytes([0x84, mask]),
    "chat": lambda text: struct.pack("<BH", 0x81, len(text)) + text,
    "drawing": lambda data: struct.pack("<BI", 0x86, len(data)) + data,
    "other": bytes,
}


@settings(derandomize=True)
@given(st.lists(PARTS), st.sampled_from([b"", b"\x84", b"\x81\x09\x00cut", b"\x85\x07\x84\x01"]))
def test_messages_that_share_a_websocket_message_are_read_up_to_any_damage(parts, damage):
    def of(wanted):
        return [value for kind, value in parts if kind == wanted]

    answer = read_answer(b"".join(WRITE[kind](value) for kind, value in parts) + damage)
    assert answer == (of("buttons"), b"".join(of("chat")), b"".join(of("drawing")))


@settings(derandomize=True)
@given(st.binary(max_size=40))
def test_a_drawing_is_echoed_under_its_own_ids_whatever_follows_it(rest):
    sprite = struct.pack("<BHHHI2sH3s", 1, 8003, 1, 1, 2, b"px", 3, b"dot")
    echo, placed = echo_of(sprite + struct.pack("<BHhhhBH", 2, 5, -1, 2, 9000, 4, 8003) + rest)
    expected = struct.pack("<BHHHI2sH3s", 1, 55003, 1, 1, 2, b"px", 3, b"dot")
    assert echo.startswith(expected + struct.pack("<BHhhhBH", 2, 55005, -1, 2, 32767, 0, 55003))
    assert placed[0] == 55005 and all(55000 <= thing < 63000 for thing in placed)
