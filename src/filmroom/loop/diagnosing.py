"""The diagnosis that applies to a policy, and making one where a campaign has none."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from filmroom.loop.context import LoopContext
from filmroom.loop.record.diagnoses import FOLDER, Diagnoses, FacultyDiagnosis, FacultyRow
from filmroom.loop.record.entries import Campaign, Registration
from filmroom.loop.record.folder import RegisteredTest
from filmroom.loop.studies import Studies

Diagnose = Callable[[str, int, int], FacultyDiagnosis]
"""Diagnoses a policy within some episodes and with a seed, and saves the result."""

_SHARE = 0.12  # of what is left of the budget, at most
_FEWEST = 300  # fewer episodes would show nothing


@dataclass(frozen=True)
class InheritedDiagnosis:
    """A policy's own diagnosis or an ancestor's, with the tests that have changed it `since`."""

    found: FacultyDiagnosis
    since: list[Registration]

    def is_dated(self, row: FacultyRow) -> bool:
        """Whether a later change may have touched this row's role."""
        return any(registration.only_role in (None, row.role) for registration in self.since)

    @property
    def gains(self) -> list[FacultyRow]:
        """The clear gains, with those that may have been taken since last."""
        return sorted(self.found.gains, key=self.is_dated)


def nearest_diagnosis(
    diagnoses: Diagnoses, tests: list[RegisteredTest], policy: str
) -> InheritedDiagnosis | None:
    """Returns the diagnosis of a version or, going back through these tests, of an ancestor."""
    made_by = {
        arm.policy: test.registration
        for test in reversed(tests)
        for arm in test.registration.candidates
    }
    since = []
    while (found := diagnoses.newest(policy)) is None:
        if (registration := made_by.pop(policy, None)) is None:
            return None
        since.append(registration)
        policy = registration.baseline
    return InheritedDiagnosis(found, since[::-1])


def current_diagnosis(context: LoopContext, campaign: Campaign) -> FacultyDiagnosis | None:
    """The champion's, or else an ancestor's, for the roles that are still as they were."""
    saved, record = Diagnoses(context.root / FOLDER), context.record
    if nearest := nearest_diagnosis(saved, record.tests(), record.champion(campaign)):
        rows = [row for row in nearest.found.rows if not nearest.is_dated(row)]
        return replace(nearest.found, rows=rows) if rows else None
    return None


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
