"""How policies, batches and episodes are named."""

import re
from collections.abc import Iterable
from uuid import UUID

BATCH_PREFIX = "xreq_"
EPISODE_PREFIX = "ereq_"
LEAGUE_ID, DIVISION_ID = "league_local", "div_local"  # on a filmroom server

_VERSIONED = re.compile(r"(.+):[vV]?([0-9]{1,9})")


def as_uuid(text: str) -> UUID | None:
    """Returns the text as a UUID, or None if it is not one."""
    try:
        return UUID(text)
    except ValueError:
        return None


def split_policy_ref(ref: str) -> tuple[str, int | None]:
    """Returns the name and the version, if any, of `name`, `name:vN` or `name:N`."""
    match = _VERSIONED.fullmatch(ref)
    return (match[1], int(match[2])) if match else (ref, None)


def common_prefix(ids: Iterable[str]) -> str | None:
    """Returns the batch prefix or the episode prefix if all ids have it, else None."""
    prefixes = {selector[: len(BATCH_PREFIX)] for selector in ids}
    return prefixes.pop() if prefixes in ({BATCH_PREFIX}, {EPISODE_PREFIX}) else None
