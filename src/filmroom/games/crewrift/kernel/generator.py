"""The game's random generator, xoroshiro128+ (55, 14, 36), on a pair of unsigned words."""

import numpy as np

from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.state import Array

_JUMP = np.array([0xBEAC0467EBA5FACB, 0xD86B048B86AA9922], np.uint64)
_LARGEST = np.uint64(2**64 - 1)
_MOST_REDRAWS = 21


@inner
def _rotate(word: np.uint64, bits: np.uint64) -> np.uint64:
    return (word << bits) | (word >> (np.uint64(64) - bits))


@inner
def draw(words: Array) -> np.uint64:
    first, second = words[0], words[1]
    mixed = first ^ second
    words[0] = _rotate(first, np.uint64(55)) ^ mixed ^ (mixed << np.uint64(14))
    words[1] = _rotate(mixed, np.uint64(36))
    return np.uint64(first + second)


@inner
def upto(words: Array, most: int) -> int:
    """An integer from 0 to `most` inclusive. A choice of one uses no output."""
    if most == 0:
        return 0
    fair_limit = _LARGEST - _LARGEST % np.uint64(most)
    output = draw(words)
    for _ in range(_MOST_REDRAWS):
        if output <= fair_limit:
            break
        output = draw(words)
    return int(np.int64(output % np.uint64(most + 1)))


@entry
def seed_generator(words: Array, seed: int) -> None:
    """Puts the generator in the state that the game gives it for `seed`."""
    if seed == 0:
        seed = 2147483647
    words[0], words[1] = seed >> 16, seed & 0xFFFF
    first = second = np.uint64(0)
    for polynomial in _JUMP:
        for bit in range(64):
            if polynomial >> np.uint64(bit) & np.uint64(1):
                first ^= words[0]
                second ^= words[1]
            draw(words)
    words[0], words[1] = first, second
    draw(words)
