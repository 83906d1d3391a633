"""Past each limit comes a refusal that names it, within a cap on memory and time."""

import gzip
import json
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.fuzz.artifacts import zipped
from benchmarks.fuzz.maps import cel, chunk, picture
from benchmarks.fuzz.replays import chat, join, written
from tests._util.limits.oversized import (
    MIB,
    database,
    game,
    gzip_bomb,
    hashed,
    long_listing,
    parquet,
    tangled_database,
    zip_bomb,
)
from tests.conftest import require

ROOT = Path(__file__).parents[3]
BUNDLE = {"manifest.json": b'{"files": {}}'}
TRACES = "CREATE TABLE traces (tick, event, data);"
ENDLESS = {"maxTicks": 0, "disconnectTimeoutTicks": 0, "tasksPerPlayer": 1}


def with_database(content):
    return zipped({"trace.db": content})


def inputs(count, tick=0):
    return struct.pack("<BIBB", 2, tick * 1000 // 24, 0, 0) * count


def one_wrong_hash(records):
    return hashed(game(16), [5]) + records + struct.pack("<BIQ", 1, 6, 0)


def restless_game():
    """Eight players stand at a wall, and eight dash in and out of their sight on every tick."""
    keys = [(t, 2, p, bytes([4 << t % 2])) for t in range(1, 10_000) for p in range(8)]
    keys += [(1, 2, p, b"\4") for p in range(8, 16)]
    return hashed(game(16, keys, **ENDLESS, accel=10**6, maxSpeed=10**5), [10_000])


# reader, file name, content, and what must be said
CASES = {
    "a sound replay": ("replay", "r", lambda: hashed(game(), [1, 2], [(1, 1)]), "recovered 1"),
    "replay bomb": ("replay", "r", lambda: gzip_bomb(b"CREWRIFT", 4096), "limit of 256 MiB"),
    "ticks": ("replay", "r", lambda: written(game(), [(500_001, 0)]), "limit of 500,000 ticks"),
    "play": ("replay", "r", lambda: hashed(game(2, **ENDLESS), [100_002]), "100,000 ticks of play"),
    "records": (
        "replay",
        "r",
        lambda: gzip.compress(written(game()) + inputs(2_000_000), 1),
        "limit of 2,000,000 records",
    ),
    "chats": (
        "replay",
        "r",
        lambda: written(game()) + (b"\5" + bytes(7)) * 200_000,
        "200,000 joins, leaves and chats",
    ),
    "events": ("replay", "r", restless_game, "500,000 events or sightings"),
    "names": (
        "replay",
        "r",
        lambda: written(game(records=[join(1, 8, str(n)) for n in range(60)])),
        "limit of 64 players",
    ),
    "long name": (
        "replay",
        "r",
        lambda: written(game(records=[join(1, 8, "a" * 1001)])),
        "1,000 characters",
    ),
    "a tick that is dear to try again": (
        "replay",
        "r",
        lambda: one_wrong_hash(inputs(100_000, tick=5)),
        "lost sockets reached its limit at tick 6",
    ),
    "sockets lost without end": (
        "replay",
        "r",
        lambda: hashed(game(10, **ENDLESS), range(1, 600), [(t, 1) for t in range(1, 600)]),
        "lost sockets reached its limit",
    ),
    "a second game on the first one's clock": (
        "replay",
        "r",
        lambda: hashed(game(records=[chat(99, 0, "hi")], maxTicks=5, gameOverTicks=5), [100]),
        "past the end of its game",
    ),
    "deep config": (
        "replay",
        "r",
        lambda: written(game(deep=json.loads("[" * 100 + "]" * 100))),
        "limit of 100 levels",
    ),
    "large member": ("artifact", "a.zip", lambda: zip_bomb("trace.db", 2**30 + 1), "1,024 MiB"),
    "large archive": ("artifact", "a.zip", lambda: zip_bomb("x", 3072 * MIB), "2,048 MiB"),
    "member that lies": ("artifact", "a.zip", lambda: zip_bomb("trace.db", 99), "Bad CRC"),
    "members": ("artifact", "a.zip", lambda: long_listing(2001), "limit of 2,000 members"),
    "a million members": ("artifact", "a.zip", lambda: long_listing(10**6), "2,000 members"),
    "bzip2": (
        "artifact",
        "a.zip",
        lambda: zipped({"trace.db": b"x"}, zipfile.ZIP_BZIP2),
        "neither stored nor deflated",
    ),
    "computed column": (
        "artifact",
        "a.zip",
        lambda: with_database(
            database(
                "CREATE TABLE traces (tick, event); INSERT INTO traces VALUES (1, 'e');"
                "ALTER TABLE traces ADD COLUMN data AS (hex(zeroblob(4e8)))"
            )
        ),
        "computed column",
    ),
    "long default": (
        "artifact",
        "a.zip",
        lambda: with_database(database(f"CREATE TABLE traces (data DEFAULT '{'x' * 999}')")),
        "long default",
    ),
    "tangled pages": ("artifact", "a.zip", lambda: with_database(tangled_database()), "is damaged"),
    "tables": (
        "artifact",
        "a.zip",
        lambda: with_database(
            database(TRACES + "".join(f"CREATE VIEW v{n} AS SELECT 1;" for n in range(1500)))
        ),
        "limit of some 1,000 tables",
    ),
    "long value": (
        "artifact",
        "a.zip",
        lambda: with_database(
            database(f"{TRACES} INSERT INTO traces VALUES (1, 'e', zeroblob({17 * MIB}))")
        ),
        "limit of 16 MiB",
    ),
    "telemetry lines": (
        "artifact",
        "a.zip",
        lambda: zipped({"telemetry.jsonl": b"{}\n" * 3_000_001}),
        "limit of 3,000,000 lines",
    ),
    "repeated text": (
        "artifact",
        "a.zip",
        lambda: zipped({"telemetry.parquet": parquet("name", 5000, "x" * 2 * MIB)}),
        "limit of 1,024 MiB",
    ),
    "log line": ("log", "log", lambda: b"{" * 17 * MIB, "limit of 16 MiB"),
    "log that starts as a literal": ("log", "log", lambda: b"b''" + b",1" * 4 * MIB, "None"),
    "chunks": ("map", "m", lambda: picture([chunk(0, b"")] * 1001), "limit of 1,000 chunks"),
    "cels": (
        "map",
        "m",
        lambda: picture([cel(1, 0, 0, 2000, 1500, bytes(3_000_000))] * 999, depth=8),
        "16 times the map's pixels",
    ),
    "bundle members": ("episode", "b.zip", lambda: long_listing(10**5), "2,000 members"),
    "bundle": (
        "episode",
        "b.zip",
        lambda: zip_bomb("results.json", 2**30 + 1, BUNDLE),
        "1,024 MiB",
    ),
    "gzip in a bundle": (
        "episode",
        "b.zip",
        lambda: zipped(BUNDLE | {"results.json": gzip_bomb(b"", 4096)}),
        "limit of 1,024 MiB",
    ),
    "table rows": ("table", "t.csv", lambda: b"slot\n" + b"1\n" * 2_000_001, "2,000,000 rows"),
    "Parquet rows": ("table", "t.parquet", lambda: parquet("slot", 2_000_001, "1"), "000 rows"),
    "columns": ("table", "t.csv", lambda: b"slot" + b",a" * 2000, "limit of 2,000 columns"),
    "JSON at the limit": ("json", "j", lambda: b"[" * 100 + b"]" * 99 + b",[]]", "[[[[["),
    "JSON depth": ("json", "j", lambda: b"[" * 101 + b"]" * 101, "limit of 100 levels"),
    "JSON abyss": ("json", "j", lambda: b'{"a":' * 10**6, "limit of 100 levels"),
    "JSON values": ("json", "j", lambda: b"[" + b"[]," * 6_000_000, "10,000,000 JSON values"),
    "TOML depth": ("toml", "t", lambda: b"a = " + b"[" * 10**5, "nested too deeply"),
    "TOML size": ("toml", "t", lambda: b"#" * (MIB + 1), "limit of 1 MiB"),
}


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """One process reads them all, since starting it costs more than all the refusals."""
    require(sys.platform == "linux", "needs Linux's limit on a process's memory")
    arguments = []
    for reader, name, content, _ in CASES.values():
        (path := tmp_path_factory.mktemp("case") / name).write_bytes(content())
        arguments.append(f"{reader}={path}")
    ran = subprocess.run(
        [sys.executable, "-m", "tests._util.limits.capped", *arguments],
        cwd=ROOT,
        env=os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"},  # others reserve a gigabyte
        capture_output=True,
        text=True,
        timeout=600,
    )
    lines = [*map(json.loads, ran.stdout.splitlines())]
    ending = f"The process ended with {ran.returncode}: {ran.stderr[-500:]}"
    return dict.fromkeys(CASES, ending) | dict(zip(CASES, lines, strict=False))


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_file_past_a_limit_is_refused_by_name(said, case):
    assert CASES[case][-1] in said[case]
