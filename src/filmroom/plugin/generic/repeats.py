"""Telling when an episode is only an earlier one, played again."""

import hashlib
import re
from contextlib import suppress

from filmroom._util.files import digest_of
from filmroom._util.files.compression import inflate
from filmroom.errors import InputError
from filmroom.plugin.configs import TOKEN_PREFIX
from filmroom.plugin.protocol import EpisodeEvidence

_TOKENS = re.compile(rb'"tokens":\s*\[[^\]]{0,65536}\]|' + TOKEN_PREFIX.encode() + rb"[0-9a-f]{32}")


def inflated(replay: bytes) -> bytes:
    """A replay without its gzip or zlib. One that is damaged or huge is left as it is."""
    with suppress(InputError):
        content, is_cut = inflate(replay, "The replay")
        return replay if is_cut else content
    return replay


def digests(evidence: EpisodeEvidence, deterministic: bool | None) -> dict[str, str | None]:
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
