"""Telling when an episode is only an earlier one, played again."""

import hashlib
import re
import zlib

from filmroom.files import digest_of
from filmroom.games.configs import TOKEN_PREFIX
from filmroom.games.protocol import Evidence

_MOST_BYTES, _PIECE_BYTES = 2**28, 2**14
_GZIP_OR_ZLIB = 47
_TOKENS = re.compile(rb'"tokens":\s*\[[^\]]{0,65536}\]|' + TOKEN_PREFIX.encode() + rb"[0-9a-f]{32}")


def inflated(replay: bytes) -> bytes:
    """A replay without its gzip or zlib. One that is damaged or huge is left as it is."""
    stream, size = zlib.decompressobj(_GZIP_OR_ZLIB), 0
    try:
        for at in range(0, len(replay), _PIECE_BYTES):  # measured first, so a bomb takes no memory
            size += len(stream.decompress(replay[at : at + _PIECE_BYTES]))
            if stream.eof or size > _MOST_BYTES:
                break
    except zlib.error:
        return replay
    return zlib.decompress(replay, _GZIP_OR_ZLIB) if stream.eof and size <= _MOST_BYTES else replay


def digests(evidence: Evidence, deterministic: bool | None) -> dict[str, str | None]:
    """`setup_digest` and `repeat_digest`, but for the roster, which the warehouse adds.

    A real-time game can differ by a late move, so one that is known to be deterministic is
    judged by its set-up alone. Any other has repeated if its whole replay has.
    """
    if deterministic is False or evidence.config is None:
        return {}
    setup = digest_of({key: value for key, value in evidence.config.items() if key != "tokens"})
    repeat = setup if deterministic else None
    if not deterministic and evidence.replay and evidence.results:
        replay = hashlib.sha256(_TOKENS.sub(b"", inflated(evidence.replay))).hexdigest()
        repeat = digest_of([setup, replay, evidence.results["scores"]])
    return {"setup_digest": setup, "repeat_digest": repeat}
