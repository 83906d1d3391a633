"""Recognising an episode that is an exact repeat of another."""

import hashlib
import re

from filmroom._util.files import digest_of
from filmroom._util.files.compression import inflate
from filmroom._util.files.disk import TooLargeError
from filmroom._util.system import tell_once
from filmroom.errors import InputError
from filmroom.plugin.configs import TOKEN_PREFIX
from filmroom.plugin.protocol import EpisodeEvidence

_TOKENS = re.compile(rb'"tokens":\s*\[[^\]]{0,65536}\]|' + TOKEN_PREFIX.encode() + rb"[0-9a-f]{32}")


def inflated(replay: bytes) -> bytes:
    """Returns a replay's content if it is whole gzip or zlib data, and else the replay itself.

    One that inflates past the limit is also returned as it is, with a warning. Its episode can
    still be imported, since the results do not depend on it.
    """
    try:
        content, is_cut = inflate(replay, "A replay")
    except TooLargeError as error:
        tell_once(
            f"{error} It is used still compressed, so filmroom may find no events in it, and may "
            "count a repeat of its episode as a new game."
        )
        return replay
    except InputError:  # a game's own format can begin like zlib, so this need not be damage
        return replay
    return replay if is_cut else content


def digests(evidence: EpisodeEvidence, deterministic: bool | None) -> dict[str, str | None]:
    """Returns an episode's `setup_digest` and `repeat_digest`. The warehouse adds the roster.

    In a game that is known to be deterministic, two episodes are the same if their configs are:
    in real time, a late move could still make their replays differ. If that is not known, their
    replays and scores must match too.
    """
    if deterministic is False or evidence.config is None:
        return {}
    setup = digest_of({key: value for key, value in evidence.config.items() if key != "tokens"})
    repeat = setup if deterministic else None
    if not deterministic and evidence.replay and evidence.results:
        replay = hashlib.sha256(_TOKENS.sub(b"", inflated(evidence.replay))).hexdigest()
        repeat = digest_of([setup, replay, evidence.results["scores"]])
    return {"setup_digest": setup, "repeat_digest": repeat}
