"""What a hosted campaign and a confirmation both need: a cap, a dry run, and how to submit."""

import math
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from filmroom.errors import InputError
from filmroom.lab.hosted_parts import HostedParts
from filmroom.lab.parts import LabParts
from filmroom.loop.context import LoopContext
from filmroom.loop.hosted.preview import PreviewPolicies, SignedOutLeague, SignedOutRegistry
from filmroom.platform.errors import SessionExpiredError, UnauthorizedError


def previewing(parts: LabParts) -> tuple[LoopContext, HostedParts]:
    """A hosted lab's parts for a dry run. With no token, they are not `parts.hosted`."""
    hosted, connect = parts.hosted, partial(parts.remote, parts.settings.platform)
    assert hosted
    try:
        connect()  # this only looks for a token
    except SessionExpiredError:
        raise
    except UnauthorizedError:
        lab = parts.root, parts.settings, parts.game, parts.record
        hosted = HostedParts(*lab, connect, SignedOutRegistry, SignedOutLeague)
    policies = hosted.policies(None, PreviewPolicies)
    return replace(parts.context, policies=policies, league=hosted.league), hosted


@contextmanager
def capped(parts: LabParts, credits: float | None) -> Iterator[None]:
    """Puts this cap in place of the lab's own, if one is given."""
    if credits is None:
        yield
        return
    if not 0 < credits < math.inf:
        raise InputError(f"The credits must be a number above 0, not {credits:g}.")
    if parts.hosted is None:
        raise InputError("This lab plays on this machine, which costs no credits. Use --budget.")
    parts.hosted.ledger.cap = credits
    try:
        yield
    finally:
        parts.hosted.ledger.cap = parts.settings.budget.credits


def submission(champion: str, league: str, server: str) -> str:
    """The command that submits the champion. It cannot be undone, so a person must run it."""
    return shlex.join(["coworld", "submit", champion, "--league", league, "--server", server])
