"""The diagnosis that a campaign works from, and making one where it has none."""

from collections.abc import Callable
from dataclasses import replace

from filmroom.loop.context import LoopContext
from filmroom.loop.record.diagnoses import FOLDER, Diagnoses, FacultyDiagnosis
from filmroom.loop.record.entries import Campaign
from filmroom.loop.studies import Studies

Diagnose = Callable[[str, int, int], FacultyDiagnosis]
"""Diagnoses a policy within some episodes and with a seed, and saves the result."""

_SHARE = 0.12  # of what is left of the budget, at most
_FEWEST = 300  # fewer episodes would show nothing


def current_diagnosis(context: LoopContext, campaign: Campaign) -> FacultyDiagnosis | None:
    """The champion's, or else an earlier champion's, for the roles that are still as they were."""
    saved, record = Diagnoses(context.root / FOLDER), context.record
    changed = {test.registration.number: test.registration.only_role for test in record.tests()}
    found, stale = saved.newest(record.champion(campaign)), set[str | None]()
    for link in reversed(record.standing(campaign)):
        if not found:
            found = saved.newest(link.previous)
            stale.add(changed[link.test])
    rows = [row for row in found.rows if stale.isdisjoint({None, row.role})] if found else []
    return replace(found, rows=rows) if found and rows else None


def diagnose_if_due(studies: Studies, diagnose: Diagnose, champion: str, left: int) -> None:
    """Diagnoses the champion if the campaign has nothing to go by, and its budget allows.

    The study is saved first. A diagnosis that was stopped starts again, on the same seed.
    """
    context, episodes = studies.context, studies.context.settings.budget.diagnosis
    if current_diagnosis(context, studies.campaign):
        return
    begun = (s for s in studies.all() if s.kind == "diagnosis" and s.policy == champion)
    if (study := next(begun, None)) is None:
        if (episodes := min(episodes, int(_SHARE * left))) < _FEWEST:
            return
        study = studies.begin_diagnosis(champion, episodes)
    found = diagnose(champion, study.episodes, study.seed)
    context.record.save_study(study.model_copy(update={"episodes": found.episodes}))
    studies.listener(found)
