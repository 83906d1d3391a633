"""Starting or resuming a lab's campaign, and previewing the requests of a hosted one."""

import shlex
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from filmroom.errors import InputError
from filmroom.lab.hosted_parts import HostedParts
from filmroom.lab.parts import LabParts
from filmroom.loop.experiment.planning import checked_hours
from filmroom.loop.experiment.trial import UNLIMITED
from filmroom.loop.hosted.preview import SignedOutRegistry, next_requests
from filmroom.loop.optimize import Loop, Optimization
from filmroom.loop.progress import Listener, StepProgress, collecting_warnings
from filmroom.loop.proposers.protocol import load_proposer
from filmroom.loop.studies import Studies
from filmroom.platform.errors import UnauthorizedError


def optimize(
    parts: LabParts,
    iterations: int | None,
    budget: int | None,
    seed: int | None,
    proposer: str | None,
    new_campaign: bool,
    hours: float | None,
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
    with parts.changing_record():
        context = parts.uploading_context
        campaign = context.campaign(new=new_campaign, seed=seed)
        studies = Studies(context, campaign, campaign.seed if seed is None else seed, listener)
        result = Loop(studies, chosen, name, iterations, budget, deadline).run()
    listener(StepProgress("Writing the report", 0, 1))
    submit = _submission(parts, result.champion) if result.champion != result.start else None
    return replace(result, report=str(write_report()), submit=submit, warnings=warnings)


def preview(
    parts: LabParts, budget: int | None, seed: int | None, new_campaign: bool
) -> list[dict[str, Any]]:
    """See `Lab.preview`."""
    if (hosted := parts.hosted) is None:
        raise InputError(
            "This lab plays on this machine, and sends no requests. `filmroom eval plan` sizes "
            "a test, and `filmroom init --hosted` makes a hosted lab."
        )
    budget = budget or parts.settings.budget.episodes
    connect = partial(parts.remote, parts.settings.platform)
    try:
        connect()  # this only looks for a token
    except UnauthorizedError:
        hosted = HostedParts(parts.root, parts.settings, parts.game, connect, SignedOutRegistry)
    context = replace(parts.context, policies=hosted.policies(None))
    return next_requests(context, hosted.requests(), budget, seed, new_campaign)


def _submission(parts: LabParts, champion: str) -> str | None:
    """The command that submits the champion. It cannot be undone, so a person must run it."""
    if parts.hosted is None:
        return None
    league = parts.hosted.registry.division.league.id
    server = parts.settings.platform
    return shlex.join(["coworld", "submit", champion, "--league", league, "--server", server])
