"""Starting or resuming a lab's campaign, and previewing the requests of a hosted one."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from filmroom.errors import FilmroomError, InputError
from filmroom.lab.confirming import confirm, preview_confirmation, warn_if_not_publishable
from filmroom.lab.experiments import diagnosing
from filmroom.lab.hosted_half import HostedHalf
from filmroom.lab.hosted_runs import capped, previewing, submission
from filmroom.lab.parts import LabParts
from filmroom.loop.experiment.planning import checked_hours
from filmroom.loop.experiment.trial import UNLIMITED
from filmroom.loop.hosted.preview import next_requests
from filmroom.loop.hosting import RivalRefusedError
from filmroom.loop.optimize import FEWEST_FOR_A_TURN, Loop, Optimization
from filmroom.loop.progress import Listener, PlayerWarning, StepProgress, collecting_warnings
from filmroom.loop.proposers.protocol import load_proposer
from filmroom.loop.studies import Studies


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
    parts.require_own_tests()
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
    confirms = parts.settings.confirm is not None
    with capped(HostedHalf(parts) if confirms else parts, credits), parts.changing_record():
        if confirms:
            warn_if_not_publishable(parts, listener)
        context, diagnose, result = parts.uploading_context, diagnosing(parts, listener), None
        while result is None:
            campaign = context.campaign(new=new_campaign, seed=seed)
            if parts.hosted:
                parts.hosted.ledger.require_same_player()
            studies = Studies(context, campaign, campaign.seed if seed is None else seed, listener)
            try:
                result = Loop(studies, chosen, name, iterations, budget, deadline, diagnose).run()
            except RivalRefusedError:
                if not context.field_was_refused(campaign):
                    raise
                new_campaign = False  # it starts over by itself, with the field pinned again
    if confirms:
        try:
            found = confirm(parts, listener, credits=credits, deadline=deadline)
        except FilmroomError as error:
            raise FilmroomError(
                f"The search ended with {result.champion} as the local champion, and its report "
                f"is {write_report()}. It could not be confirmed: {error}\n"
                "`filmroom confirm` goes on from here."
            ) from None
        result = replace(result, confirmation=found, submit=found.submit, resume_at=found.resume_at)
    elif result.champion != result.start:
        result = replace(result, submit=_submission(parts, result.champion))
    listener(StepProgress("Writing the report", 0, 1))
    return replace(result, report=str(write_report()), warnings=warnings)


def preview(
    parts: LabParts,
    budget: int | None,
    seed: int | None,
    new_campaign: bool,
    credits: float | None,
    listener: Listener,
) -> list[dict[str, Any]]:
    """See `Lab.preview`."""
    parts.require_own_tests()
    if parts.settings.confirm:
        return preview_confirmation(parts, credits, new_campaign, listener)
    if parts.hosted is None:
        raise InputError(
            "This lab plays on this machine, and sends no requests. `filmroom eval plan` sizes "
            "a test, and `filmroom init --hosted` makes a hosted lab."
        )
    context, hosted = previewing(parts)
    campaign = context.next_campaign(new=new_campaign, seed=seed)
    for text in campaign.design.notes:
        listener(PlayerWarning(text))
    left = max((budget or parts.settings.budget.episodes) - parts.record.spent(campaign), 0)
    with capped(parts, credits):
        if hosted is parts.hosted:
            is_new = campaign.number > len(parts.record.campaigns())
            affordable = hosted.ledger.affordable(FEWEST_FOR_A_TURN, new_campaign=is_new)
            left = left if affordable is None else min(left, affordable)
            listener(hosted.ledger.forecast(left, new_campaign=is_new))
    return next_requests(context, campaign, hosted.requests(), left, seed)


def _submission(parts: LabParts, champion: str) -> str | None:
    if parts.hosted is None:
        return None
    return submission(champion, parts.hosted.registry.division.league.id, parts.settings.platform)
