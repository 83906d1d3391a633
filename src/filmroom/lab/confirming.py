"""Confirming a lab's local signals on its hosted platform, and the dry run of that."""

from dataclasses import replace
from typing import Any

from filmroom.errors import FilmroomError
from filmroom.lab.folder import write_missing_script
from filmroom.lab.hosted_half import HostedHalf
from filmroom.lab.hosted_runs import capped, previewing, submission
from filmroom.lab.parts import LabParts
from filmroom.loop.confirm.run import Confirmer
from filmroom.loop.confirm.summary import Confirmation
from filmroom.loop.hosted.confirmation_preview import first_requests
from filmroom.loop.hosting import CreditsError
from filmroom.loop.progress import Listener, PlayerWarning


def confirm(
    parts: LabParts,
    listener: Listener,
    *,
    credits: float | None = None,
    new_campaign: bool = False,
    again: bool = False,
    deadline: float | None = None,
) -> Confirmation:
    """See `Lab.confirm`. With nothing to confirm, it contacts no platform."""
    half, record = HostedHalf(parts), parts.confirmations
    assert half.hosted
    stopped = resume_at = None
    with capped(half, credits), parts.changing_record():
        if new_campaign or again or record.under_way() or record.waiting():
            _prepare_publishing(half, listener)
            confirmer = Confirmer(parts.context, half.uploading_context, record, listener, deadline)
            try:
                stopped = confirmer.run(new_campaign=new_campaign, again=again)
            except CreditsError as pause:
                stopped, resume_at = pause.reason, pause.resume_at
    found = parts.confirmation()
    assert found
    submit = None
    if found.uploaded_as:
        submit = submission(found.uploaded_as, record.sent()[-1][0].league, found.platform)
    return replace(found, stopped=stopped, resume_at=resume_at, submit=submit)


def warn_if_not_publishable(parts: LabParts, listener: Listener) -> None:
    """Says before a search, and not after it, if its winner could not be uploaded."""
    half = HostedHalf(parts)
    assert half.hosted
    _prepare_publishing(half, listener)
    champion, command = parts.context.champion_as_it_is(), half.hosted.publish_command
    try:
        command.require_able(champion.name, champion.build)
        problem = command.missing_for_image(champion.name, champion.build)
    except FilmroomError as error:
        problem = str(error)
    if problem:
        listener(PlayerWarning(f"A gain could not be confirmed yet. {problem}"))


def _prepare_publishing(half: HostedHalf, listener: Listener) -> None:
    if script := write_missing_script(half.root, half.settings.hosted.publish):
        listener(PlayerWarning(f"Wrote {script}, which uploads a version to be confirmed."))


def preview_confirmation(
    parts: LabParts, credits: float | None, new_campaign: bool, listener: Listener
) -> list[dict[str, Any]]:
    """See `Lab.preview`."""
    half = HostedHalf(parts)
    with capped(half, credits):
        context, hosted = previewing(half)
        confirmer = Confirmer(parts.context, context, parts.confirmations, listener)
        ledger = hosted.ledger if hosted is half.hosted else None
        return first_requests(confirmer, hosted.requests(), ledger, new_campaign)
