"""Checking what a request selects, and reading its cursor."""

import re
from collections.abc import Sequence

from filmroom.platform.errors import RejectedError
from filmroom.platform.refs import common_prefix

_NUMBER = re.compile(r"[0-9]{1,18}")


def check_selection(ids: Sequence[str], most: int) -> str:
    """The prefix that all the ids share."""
    prefix = common_prefix(ids)
    if prefix is None or len(set(ids)) > most:
        raise RejectedError(
            f"Select 1 to {most} ids, all of batches (xreq_...) or all of episodes (ereq_...)."
        )
    return prefix


def check_limit(limit: int, most: int) -> None:
    """Refuses a page size outside 1 to `most`."""
    if not 1 <= limit <= most:
        raise RejectedError(f"The limit must be from 1 to {most}.")


def write_cursor(*numbers: int) -> str:
    """A cursor that holds these numbers."""
    return "c" + "-".join(map(str, numbers))


def read_cursor(cursor: str, count: int) -> list[int]:
    """The `count` numbers in a cursor."""
    parts = cursor[1:].split("-")
    if cursor[:1] != "c" or len(parts) != count or not all(map(_NUMBER.fullmatch, parts)):
        raise RejectedError("That cursor is not from this list. Start again without it.")
    return [int(part) for part in parts]
