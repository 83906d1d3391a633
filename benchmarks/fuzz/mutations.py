"""Mutations of bytes, text and JSON values that every target uses."""

from random import Random

NUMBERS = [0, 1, -1, 2, 15, 16, 17, 127, 128, 255, 256, 659, 1235, 2**15, 2**16 - 1]
NUMBERS += [2**31 - 1, 2**31, -(2**31), 2**32 - 1, 2**63 - 1, -(2**63)]
TEXTS = ["", " ", "\0", "\n", "'", '"', "\\", ",", ";", "--", "/*", "*/", "$1", "?", "%s", "{}"]
TEXTS += ["é", "İ", "\N{KELVIN SIGN}", "٣", "😀", "\ud800", "\ufeff", "<b>", "../x", "a" * 300]


def some(rng: Random) -> range:
    """Mostly one or two, since a case that is nearly right gets furthest."""
    return range(1 + int(rng.expovariate(0.6)))


def any_value(rng: Random):
    odd = [None, True, 0.5, 1e308, float("nan"), float("inf"), 10**400, [], {}, [[1]], {"x": {}}]
    return rng.choice(rng.choice([NUMBERS, TEXTS, odd]))


def mutated_value(rng: Random, value):
    """A JSON value with one part replaced or removed."""
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.1:
        return any_value(rng)
    copy = value.copy()
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() < 0.15:
        del copy[key]
    else:
        copy[key] = mutated_value(rng, copy[key])
    return copy


def mutated_bytes(rng: Random, original: bytes, near=()) -> bytes:
    """Changed bytes, most often just after one of the offsets in `near`."""
    data = bytearray(original)
    for _ in some(rng):
        at = rng.randrange(len(data) + 1)
        if near and rng.random() < 0.8:
            at = rng.choice(near) + rng.randrange(32)
        size, kind = rng.choice([1, 1, 2, 4, 8]), rng.random()
        if kind < 0.4:
            data[at : at + size] = (rng.choice(NUMBERS) % 256**size).to_bytes(size, "little")
        elif kind < 0.85:
            data[at : at + size] = rng.randbytes(size)
        elif kind < 0.9:
            del data[at : at + size]
        elif kind < 0.95:
            data[at:at] = data[at : at + rng.randrange(500)]
        else:
            del data[at:]
    return bytes(data)


def mutated_pieces(rng: Random, original: list[str], spares: list[str]) -> list[str]:
    """Words or lines, some of them dropped, replaced, added or garbled."""
    pieces = original.copy()
    for _ in some(rng):
        at, spare = rng.randrange(len(pieces) + 1), rng.choice(spares)
        if rng.random() < 0.4:
            cut = rng.randrange(len(spare) + 1)
            spare = spare[:cut] + str(any_value(rng)) + spare[cut + rng.randrange(3) :]
        pieces[at : at + rng.randrange(2)] = [spare] * rng.choice([0, 1, 1, 1, 2])
    return pieces
