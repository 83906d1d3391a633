"""Map files: mutated, loaded, and then played on, since the kernel trusts a map that loads."""

import os
import struct
import zlib
from contextlib import contextmanager
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np

from benchmarks.fuzz.mutations import NUMBERS, mutated_bytes, mutated_pieces, some
from benchmarks.fuzz.replays import check, forged, random_game
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH
from filmroom.games.crewrift.maps import library
from filmroom.games.crewrift.tables import spells

_NAMES = ["task", "task", "vent", "Vent2", "vent-", "ventİ", "Bridge", "Hall", "rooms", "\0"]


def chunk(kind: int, body: bytes) -> bytes:
    return struct.pack("<IH", len(body) + 6, kind) + body


def cel(layer: int, x: int, y: int, width: int, height: int, pixels: bytes) -> bytes:
    header = struct.pack("<HhhBH7xHH", layer, x, y, 255, 2, width, height)
    return chunk(0x2005, header + zlib.compress(pixels, 1))


def picture(chunks: list[bytes], depth: int = 32) -> bytes:
    header = struct.pack("<4x5H", 0xA5E0, 1, WIDTH, HEIGHT, depth).ljust(128, b"\0")
    return header + struct.pack("<IHH4xI", 0, 0xF1FA, 0, len(chunks)) + b"".join(chunks)


def block(name: str, x: int, y: int, width: int, height: int) -> list[str]:
    sides = {"left": x, "top": y, "width": width, "height": height}
    return [f"/* {name} */", *(f"{k}: {v}px;" for k, v in sides.items()), "background: #123456;"]


def _place(rng: Random, size: int) -> tuple[int, int]:
    """A start and a length, often touching an edge."""
    length = rng.choice([1, 2, 14, 14, 100, size])
    return rng.choice([0, size - length, rng.randint(0, size - length)]), length


def _made_picture(rng: Random) -> bytes:
    depth, chunks = rng.choice([8, 16, 32]), []
    if depth == 8:
        entries = struct.pack("<H4B", 0, 0, 0, 0, 255) + struct.pack("<H4BH", 1, 0, 0, 0, 9, 0)
        modern = chunk(0x2019, struct.pack("<III8x", 2, 0, 1) + entries)
        chunks.append(rng.choice([modern, chunk(4, struct.pack("<HBB6x", 1, 0, 2))]))
    for layer in (1, *(rng.randrange(3) for _ in some(rng))):
        (x, width), (y, height) = _place(rng, WIDTH), _place(rng, HEIGHT)
        shift = rng.choice([0, 0, 0, -7, 7, -(2**15) + x + y]) if layer != 1 else 0
        pixels = np.arange(width * height).repeat(depth // 8) % rng.choice([7, 50, 10**6]) != 3
        chunks.append(cel(layer, max(x + shift, -(2**15)), y, width, height, pixels.tobytes()))
    return picture(chunks, depth)


def _made_lines(rng: Random) -> list[str]:
    lines = []
    for _ in range(rng.choice([1, 3, 12, 12, 40, 300])):
        (x, width), (y, height) = _place(rng, WIDTH), _place(rng, HEIGHT)
        lines += block(rng.choice(_NAMES), x, y, width, height)
    return lines


def _chunk_starts(data: bytes) -> list[int]:
    starts = [0, 128, 144]
    while starts[-1] + 4 <= len(data):
        starts.append(starts[-1] + struct.unpack_from("<I", data, starts[-1])[0])
    return starts[:-1]


@contextmanager
def target(scratch: Path, episodes: Path | None):
    real = Path(os.environ[library.DATA_VARIABLE], "croatoan") if episodes else None

    def run_case(rng: Random) -> str:
        lines, data = _made_lines(rng), _made_picture(rng)
        if real and rng.random() < 0.4:
            lines = real.with_suffix(".resources").read_text().splitlines()
        if real and rng.random() < 0.2:
            data = real.with_suffix(".aseprite").read_bytes()
        if rng.random() < 0.5:
            spares = [*lines, *block(rng.choice(_NAMES), *rng.choices(NUMBERS, k=4))]
            lines = mutated_pieces(rng, lines, spares)
        if rng.random() < 0.5:
            data = mutated_bytes(rng, data, _chunk_starts(data))
        (scratch / "fuzzed.resources").write_text("\n".join(lines), errors="surrogatepass")
        (scratch / "fuzzed.aseprite").write_bytes(data)
        # A real process meets a few maps, and keeps them for good.
        library._from_folder.cache_clear()
        spells._stations.cache_clear()
        tasks = min(len(library.load_map("fuzzed").tasks), rng.choice([1, 8, 128]))
        keys = {"mapPath": "fuzzed", "tasksPerPlayer": tasks}
        return check(forged(rng, random_game(rng, keys, ticks=300)), rng)

    with patch.dict(os.environ, {library.DATA_VARIABLE: str(scratch)}):
        yield run_case
