"""Starting or resuming a lab's campaign, and previewing the requests of a hosted one."""

import math
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from filmroom.errors import InputError
from filmroom.lab.hosted_parts import HostedParts
from filmroom.lab.parts import LabParts
from filmroom.loop.experiment.planning import checked_hours
from filmroom.loop.experiment.trial import UNLIMITED
from filmroom.loop.hosted.preview import (
    PreviewPolicies,
    SignedOutLeague,
    SignedOutRegistry,
    next_requests,
)
from filmroom.loop.hosting import RivalRefusedError
from filmroom.loop.optimize import FEWEST_FOR_A_TURN, Loop, Optimization
from filmroom.loop.progress import Listener, PlayerWarning, StepProgress, collecting_warnings
from filmroom.loop.proposers.protocol import load_proposer
from filmroom.loop.studies import Studies
from filmroom.platform.errors import SessionExpiredError, UnauthorizedError


def optimize(
    parts: LabParts,
    iterations: int | None,
    budget: int | None,
    seed: int | None,
    proposer: str | None,
    new_campaign: bool,
    hours: float | None,
    credits: float | None,
    listener: Listener,
    write_report: Callable[[], Path],
) -> Optimization:
    """See `Lab.optimize`."""
    configured = parts.settings.proposer
    name = proposer or configured.name or ("command" if configured.command else "knobs")
    if name == "command" and not configured.command:
        raise InputError('Name the command in filmroom.toml, as [proposer] command = "...".')
    if any(limit is not None and limit < 1 for limit in (iterations, budget)):
        raise InputError("The iterations and the budget must be at least 1.")
    deadline = None if hours is None else time.monotonic() + 3600 * checked_hours(hours)
    budget = budget or (UNLIMITED if deadline else parts.settings.budget.episodes)
    chosen, warnings = load_proposer(name), list[str]()
    listener = collecting_warnings(listener, warnings)
    with _capped(parts, credits), parts.changing_record():
        context, result = parts.uploading_context, None
        while result is None:
            campaign = context.campaign(new=new_campaign, seed=seed)
            if parts.hosted:
                parts.hosted.ledger.require_same_player()
            studies = Studies(context, campaign, campaign.seed if seed is None else seed, listener)
            try:
                result = Loop(studies, chosen, name, iterations, budget, deadline).run()
            except RivalRefusedError:
                if not context.field_was_refused(campaign):
                    raise
                new_campaign = False  # it starts over by itself, with the field pinned again
    listener(StepProgress("Writing the report", 0, 1))
    submit = _submission(parts, result.champion) if result.champion != result.start else None
    return replace(result, report=str(write_report()), submit=submit, warnings=warnings)


def preview(
    parts: LabParts,
    budget: int | None,
    seed: int | None,
    new_campaign: bool,
    credits: float | None,
    listener: Listener,
) -> list[dict[str, Any]]:
    """See `Lab.preview`."""
    if (hosted := parts.hosted) is None:
        raise InputError(
            "This lab plays on this machine, and sends no requests. `filmroom eval plan` sizes "
            "a test, and `filmroom init --hosted` makes a hosted lab."
        )
    connect = partial(parts.remote, parts.settings.platform)
    try:
        connect()  # this only looks for a token
    except SessionExpiredError:
        raise
    except UnauthorizedError:
        lab = parts.root, parts.settings, parts.game, parts.record
        hosted = HostedParts(*lab, connect, SignedOutRegistry, SignedOutLeague)
    policies, is_signed_in = hosted.policies(None, PreviewPolicies), hosted is parts.hosted
    context = replace(parts.context, policies=policies, league=hosted.league)
    campaign = context.next_campaign(new=new_campaign, seed=seed)
    for text in campaign.design.notes:
        listener(PlayerWarning(text))
    left = max((budget or parts.settings.budget.episodes) - parts.record.spent(campaign), 0)
    with _capped(parts, credits):
        if is_signed_in:
            is_new = campaign.number > len(parts.record.campaigns())
            affordable = hosted.ledger.affordable(FEWEST_FOR_A_TURN, new_campaign=is_new)
            left = left if affordable is None else min(left, affordable)
            listener(hosted.ledger.forecast(left, new_campaign=is_new))
    return next_requests(context, campaign, hosted.requests(), left, seed)


@contextmanager
def _capped(parts: LabParts, credits: float | None) -> Iterator[None]:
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


def _submission(parts: LabParts, champion: str) -> str | None:
    """The command that submits the champion. It cannot be undone, so a person must run it."""
    if parts.hosted is None:
        return None
    league = parts.hosted.registry.division.league.id
    server = parts.settings.platform
    return shlex.join(["coworld", "submit", champion, "--league", league, "--server", server])
