"""Telling when an episode is only an earlier one, played again."""

import hashlib
import re
import zlib

from filmroom.files import digest_of
from filmroom.games.configs import TOKEN_PREFIX
from filmroom.games.protocol import Evidence

_MOST_BYTES = 2**28
_GZIP_OR_ZLIB = 47
_TOKENS = re.compile(rb'"tokens":\s*\[[^\]]{0,65536}\]|' + TOKEN_PREFIX.encode() + rb"[0-9a-f]{32}")


def inflated(replay: bytes) -> bytes:
    """A replay without its gzip or zlib, if it has any."""
    try:
        return zlib.decompressobj(_GZIP_OR_ZLIB).decompress(replay, _MOST_BYTES) or replay
    except zlib.error:
        return replay


def digests(evidence: Evidence, deterministic: bool | None) -> dict[str, str | None]:
    """`setup_digest` and `repeat_digest`, but for the roster, which the warehouse adds.

    A real-time game can differ by a late move, so one that is known to be deterministic is
    judged by its set-up alone. Any other has repeated if its whole replay has.
    """
    if deterministic is False or not evidence.config:
        return {}
    setup = digest_of({key: value for key, value in evidence.config.items() if key != "tokens"})
    repeat = setup if deterministic else None
    if not deterministic and evidence.replay and evidence.results:
        replay = hashlib.sha256(_TOKENS.sub(b"", inflated(evidence.replay))).hexdigest()
        repeat = digest_of([setup, replay, evidence.results["scores"]])
    return {"setup_digest": setup, "repeat_digest": repeat}
