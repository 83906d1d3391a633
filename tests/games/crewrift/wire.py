"""Reading frames as the protocol's page describes them, with none of filmroom's own code."""

import struct

import numpy as np
import pyarrow as pa

SIZES = {2: 12, 3: 3, 4: 1, 5: 6, 6: 4}
MASKS = (5007, 5010)
VOTE_TIMER = 5013


def records(data):
    """The direction and the payload of each record of a capture."""
    at = 0
    while at < len(data):
        direction, opcode, size = struct.unpack_from("<BBI", data, at)
        assert opcode == 2
        yield direction, data[at + 6 : at + 6 + size]
        at += 6 + size


def messages(frame):
    """Each message but for its art. The masks keep their alpha, and the timer its pixels."""
    found, at = [], 0
    while at < len(frame):
        if frame[at] != 1:
            found.append(frame[at : (at := at + SIZES[frame[at]])])
            continue
        sprite, width, height, size = struct.unpack_from("<HHHI", frame, at + 1)
        packed, length = struct.unpack_from(f"<{size}sH", frame, at + 11)
        label = frame[at + 13 + size : (at := at + 13 + size + length)]
        pixels = pa.decompress(packed, 4 * width * height, "snappy", asbytes=True)
        kept = pixels if sprite == VOTE_TIMER else None
        if sprite in MASKS:
            kept = np.frombuffer(pixels, np.uint8)[3::4].tobytes()
        found.append((sprite, width, height, label, kept))
    return found
