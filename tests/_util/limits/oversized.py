"""Small files that ask for far too much. Each is made in milliseconds."""

import gzip
import io
import sqlite3
import struct
import zipfile
import zlib
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.fuzz.artifacts import zipped
from benchmarks.fuzz.replays import Script, join, written
from filmroom.games.crewrift.kernel import playback
from filmroom.games.crewrift.kernel.actions import ACTION, FLIP
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import actions_of
from filmroom.games.crewrift.setup import Setup
from tests.games.crewrift.oracle import state_hash

MIB = 2**20
_QUICK = {"mapPath": "lantern", "seed": 1, "startWaitTicks": 0, "roleRevealTicks": 0}


def deflated(start, mebibytes):
    """A raw deflate stream of `start` and then zeros. A flushed block can simply be repeated."""
    packer = zlib.compressobj(wbits=-15)
    head, block = (
        packer.compress(x) + packer.flush(zlib.Z_FULL_FLUSH) for x in (start, bytes(MIB))
    )
    return head + block * mebibytes + packer.flush()


def gzip_bomb(start, mebibytes):
    return gzip.compress(b"")[:10] + deflated(start, mebibytes) + bytes(8)


def zip_bomb(name, claimed_bytes, others=()):
    """A zip whose first member inflates to 3 GiB, and claims another size."""
    members = {name: deflated(b"", 3072), **dict(others)}
    data = bytearray(zipped(members, zipfile.ZIP_STORED))
    listing = data.index(b"PK\1\2")
    struct.pack_into("<H", data, listing + 10, zipfile.ZIP_DEFLATED)
    struct.pack_into("<I", data, listing + 24, claimed_bytes)
    return bytes(data)


def long_listing(members):
    """A zip that lists one member over and over, and claims to have just that one."""
    data = zipped({"trace.db": b""})
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    closing_record = bytearray(data[end:])
    struct.pack_into("<I", closing_record, 12, (end - start) * members)
    return data[:start] + data[start:end] * members + closing_record


def game(players=8, records=(), **keys):
    joins = [join(0, place, f"p{place}") for place in range(players)]
    return Script(_QUICK | {"minPlayers": players} | keys, [*joins, *records], 0)


def hashed(script, ticks, flips=()):
    """The replay with true hashes at these ticks, had these sockets been lost unrecorded."""
    replay = decode(written(script))
    setup = Setup.of(replay.config, joining=(one.name for one in replay.joins))
    lost = np.array([(tick, FLIP, 0, bits, 0) for tick, bits in flips], ACTION)
    actions = np.concatenate([lost, actions_of(replay, setup)])
    actions, games, hashes = (
        actions[np.argsort(actions["tick"], kind="stable")],
        setup.new_game(),
        [],
    )
    for tick in ticks:
        playback.check_hashes(games, setup.map.board, actions, np.array([(tick, 0)], playback.HASH))
        hashes.append((tick, state_hash(games[0], len(setup.map.tasks))))
    return written(script, hashes)


def database(script):
    with closing(sqlite3.connect(":memory:")) as made:
        made.executescript(script)
        return made.serialize()


def tangled_database():
    """Each branch of the table's tree leads to its first leaf, so the rows come many times."""
    row = "INSERT INTO traces VALUES (1, 'e', zeroblob(3000));"
    data = bytearray(database("CREATE TABLE traces (tick, event, data);" + row * 20))
    root = 4096
    (count,) = struct.unpack_from(">H", data, root + 3)
    cells = [root + at for at in struct.unpack_from(f">{count}H", data, root + 12)]
    for cell in cells:
        data[cell : cell + 4] = data[cells[0] : cells[0] + 4]
    return bytes(data)


def parquet(column, rows, text):
    """One text on every row, stored once."""
    values = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [text])
    pq.write_table(pa.table({column: values}), buffer := io.BytesIO())
    return buffer.getvalue()
