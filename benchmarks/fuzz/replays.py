"""Replays: changed records and configs, then hashes forged to match.

A changed replay would stop at its next hash. With forged ones the kernel plays all of it, and
the tables and the event stream are built from whatever happens.
"""

import gzip
import json
import struct
import zlib
from collections import deque
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from benchmarks.fuzz.mutations import NUMBERS, TEXTS, mutated_bytes, mutated_value, some
from filmroom.games.crewrift.config import GameConfig
from filmroom.games.crewrift.kernel import playback
from filmroom.games.crewrift.kernel.actions import FLIP
from filmroom.games.crewrift.kernel.state import GAME_OVER, LOBBY
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import actions_of
from filmroom.games.crewrift.setup import ERAS, Setup
from filmroom.plugin.protocol import EpisodeEvidence
from tests.games.crewrift.oracle import state_hash
from tests.support import GAME, PRIME, house_roster, play

_SETTINGS = [key for key, value in GameConfig().keys().items() if type(value) is int]
_HASTY = {"startWaitTicks": 0, "roleRevealTicks": 0, "killCooldownTicks": 20, "killRange": 60}
_HASTY |= {"voteTimerTicks": 40, "voteResultTicks": 2, "taskCompleteTicks": 1, "ventRange": 300}


class Script(NamedTuple):
    """A replay without its hashes. A record is its tick, type, player and remaining bytes."""

    keys: dict
    records: list[tuple[int, int, int, bytes]]
    ticks: int


def _text(value: str) -> bytes:
    data = value.encode(errors="surrogatepass")
    return struct.pack("<H", len(data)) + data


def join(tick: int, place: int, name: str, slot: int = -1):
    return tick, 3, place, _text(name) + struct.pack("<h", slot) + _text("")


def chat(tick: int, place: int, text: str):
    return tick, 5, place, _text(text)


def written(script: Script, hashes=()) -> bytes:
    parts = [b"CREWRIFT\3\0", _text("crewrift"), _text("1"), bytes(8)]
    parts.append(_text(json.dumps(script.keys)))
    for tick, kind, place, rest in sorted(script.records, key=lambda record: record[0]):
        parts.append(struct.pack("<BIB", kind, tick * 1000 // 24, place) + rest)
    return b"".join([*parts, *(struct.pack("<BIQ", 1, *entry) for entry in hashes)])


def _script_of(data: bytes) -> Script:
    replay = decode(data)
    records = [(t, 2, place, bytes([keys])) for t, _, place, keys, _ in replay.inputs.tolist()]
    records += [join(*one) for one in replay.joins] + [chat(*one) for one in replay.chats]
    records += [(one.tick, 4, one.place, b"") for one in replay.leaves]
    return Script(replay.config.keys(), records, len(replay.hashes))


def random_game(rng: Random, keys: dict, ticks: int) -> Script:
    """Players who mash buttons, under rules that let much happen soon."""
    players = rng.choice([1, 2, 5, 8, 8, 16])
    records = [join(0, place, f"p{place}") for place in range(players)]
    for _ in range(ticks * players // 6):
        records.append((rng.randrange(ticks), 2, rng.randrange(players), rng.randbytes(1)))
    rules = {"seed": rng.randrange(99), "minPlayers": players, "maxTicks": ticks // 2}
    rules |= {"buttonCalls": rng.choice([0, 0, 1, 9]), "maxSpeed": 9000, "accel": 900}
    return Script(_HASTY | rules | keys, records, ticks)


def _mutated(rng: Random, script: Script) -> Script:
    keys, records = dict(script.keys), list(script.records)
    players = sum(kind == 3 for _, kind, _, _ in records)
    for _ in some(rng):
        tick, kind = rng.randrange(script.ticks + 1), rng.random()
        place = rng.choice([0, 0, rng.randrange(16), rng.randrange(256)])
        if kind < 0.4:
            keys[rng.choice(_SETTINGS)] = rng.choice(NUMBERS[:-5]) * rng.choice([1, 1, 1, -1])
        elif kind < 0.5 and isinstance(changed := mutated_value(rng, keys), dict):
            keys = changed
        elif kind < 0.65:
            records += [(tick, 4, place, b"")] * rng.choice([1, 1, 2, players])
        elif kind < 0.85:  # someone leaves, and someone takes the last place in the list
            name = rng.choice([*TEXTS, "p0", "Player1"])
            slot = rng.choice([-1, -1, -1, 0, 15, 16, -(2**15)])
            records += [(tick, 4, 0, b""), join(tick + rng.randrange(99), players - 1, name, slot)]
        elif kind < 0.9:
            records.append(join(tick, players, rng.choice(TEXTS), rng.choice([-1, 15])))
        else:
            said = rng.choice([*TEXTS, "red sus", "p1"])
            records += [chat(at, place, said) for at in range(tick, script.ticks, 29)]
    return Script(keys, records, script.ticks)


def forged(rng: Random, script: Script) -> bytes:
    """The replay, with true hashes at some ticks, and now and then unrecorded lost sockets."""
    replay = decode(written(script))
    setup = Setup.of(replay.config, rng.choice(ERAS), (one.name for one in replay.joins))
    games, actions, hashes = setup.new_game(), actions_of(replay, setup), []
    tick, past_the_end, flip_rate = 0, rng.random() < 0.1, rng.choice([0, 0, 0.05])
    while tick < script.ticks + 500 * past_the_end:
        if games[0]["phase"] == GAME_OVER and not past_the_end:
            break
        if games[0]["phase"] != LOBBY and rng.random() < flip_rate:
            flip = (tick, FLIP, 0, rng.randrange(256), 0)
            actions, tick = np.insert(actions, games[0]["next_action"], flip), tick + 1
        else:
            tick += rng.randint(1, max(script.ticks // 10, 2))
        playback.check_hashes(games, setup.map.board, actions, np.array([(tick, 0)], playback.HASH))
        hashes.append((tick, state_hash(games[0], len(setup.map.tasks))))
        if games[0]["clock"] < tick:  # the game refuses a record, and there the replay diverges
            break
    return written(script, hashes)


def check(data: bytes, rng: Random) -> str:
    """Reads a replay in each way that filmroom does."""
    account = GAME.reconstruct(EpisodeEvidence(replay=data))
    for table in account.tables.values():
        table.validate(full=True)
    status = account.episode["replay_status"]
    assert status == "verified" or not account.episode.get("winner")
    if rng.random() < 0.3:
        report, rows = GAME.replay_reader.expand(data, 500, True)
        assert deque(rows, 1)[0]["value"]["complete"] == (status == report.status == "verified")
    return status


@contextmanager
def target(scratch: Path, episodes: Path | None):
    files = [path.read_bytes() for path in sorted(episodes.glob("*/replay"))] if episodes else []
    files.append(play(house_roster(), maxTicks=1200).replay)
    scripts = [_script_of(data) for data in files]

    def run_case(rng: Random) -> str:
        if (kind := rng.random()) < 0.25:
            data = mutated_bytes(rng, rng.choice(files), near=range(0, 1500, 32))
            pack = rng.choice([bytes, bytes, gzip.compress, zlib.compress])
            return check(pack(data) if kind < 0.2 else mutated_bytes(rng, pack(data)), rng)
        made = {"mapPath": PRIME["mapPath"]}
        script = rng.choice(scripts) if kind < 0.55 else random_game(rng, made, ticks=600)
        return check(forged(rng, _mutated(rng, script)), rng)

    yield run_case
