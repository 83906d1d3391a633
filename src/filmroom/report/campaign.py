"""A campaign in words: what each test changed, and why it stopped."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from filmroom._util.units import counted
from filmroom.errors import FilmroomError
from filmroom.loop.optimize import FEWEST_FOR_A_TURN
from filmroom.loop.record.entries import Campaign, FailedProposal, Registration
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.loop.settings import Budget
from filmroom.plugin.knobs import KnobSpec
from filmroom.policies.library import Policies
from filmroom.policies.version import PolicyVersion
from filmroom.stats.verdicts import Cause, Verdict


class Edit(NamedTuple):
    """One part of a change, such as "bluff from 0.3 to 0.0", and what that knob means."""

    what: str
    about: str = ""


@dataclass(frozen=True)
class Versions:
    """The lab's policy versions, which are read only if they are needed."""

    policies: Callable[[], Policies] | None = None

    def edits(self, registration: Registration, candidate: str) -> list[Edit]:
        """Returns how a candidate differs from its baseline."""
        old, new = self._all.get(registration.baseline), self._all.get(candidate)
        if not (old and new and old.build.has_code and new.build.has_code):
            return [Edit(registration.changes.get(candidate, registration.name))]
        before, after = old.build.knobs, new.build.knobs
        edits, specs = [], {**self.knobs(old.label), **self.knobs(new.label)}
        if old.build.code_digest != new.build.code_digest:
            edits.append(Edit("new code", registration.hypothesis.change.summary))
        for name in sorted(before.keys() | after.keys()):
            was, now = (json.dumps(v[name]) if name in v else "unset" for v in (before, after))
            if was != now:
                about = specs[name].about if name in specs else ""
                edits.append(Edit(f"{name} from {was} to {now}", about))
        return edits or [Edit("no change")]

    def knobs(self, label: str) -> Mapping[str, KnobSpec]:
        """Returns the knobs that a version declares, if its code is here and still loads."""
        with suppress(FilmroomError):
            if self.policies and (version := self._all.get(label)) and version.build.has_code:
                return self.policies().specs(version)
        return {}

    @cached_property
    def _all(self) -> dict[str, PolicyVersion]:
        return {each.label: each for each in self.policies().all()} if self.policies else {}


class Stop(NamedTuple):
    """Why `optimize` is no longer running, and what would make it go on."""

    why: str
    advice: str
    command: str


def why_it_stopped(record: Record, campaign: Campaign, budget: Budget) -> Stop | None:
    """Why the loop stopped. None if it never ran."""
    if (ending := record.ending(campaign)) is None:
        return _worked_out(record, campaign, budget)
    stop = _worked_out(record, campaign, budget.model_copy(update={"episodes": ending.budget}))
    return stop and stop._replace(why=f"The campaign stopped because {ending.reason}.")


def _worked_out(record: Record, campaign: Campaign, budget: Budget) -> Stop | None:
    """By the rules of `Loop`, as a run that was interrupted leaves no reason."""
    turns, spent = record.turns(campaign), record.spent(campaign)
    if not (turns or record.studies(campaign)):
        return None
    more = f"filmroom optimize --budget {2 * spent}"
    last = turns[-1] if turns and isinstance(turns[-1], RegisteredTest) else None
    if last and not last.latest("successor", None) and (stop := _in_a_test(last, more)):
        return stop
    go_on = "Go on with the campaign.", "filmroom optimize"
    if any(study.turn > len(turns) for study in record.studies(campaign)):
        why = (
            "The campaign began another turn, and has no new test. Unless it is still running, the "
            "proposer had nothing left to try, or the run was interrupted."
        )
        return Stop(why, *go_on)
    if budget.episodes - spent < FEWEST_FOR_A_TURN:
        why = (
            "The campaign stopped because its budget was spent: the settings allow "
            f"{budget.episodes:,} episodes, and another test needs {FEWEST_FOR_A_TURN}."
        )
        return Stop(why, "Give the campaign more episodes.", more)
    recent = turns[-budget.plateau :]
    if len(recent) == budget.plateau and not any(map(_found_a_gain, recent)):
        is_unusable = all(isinstance(turn, FailedProposal) for turn in recent)
        result = "could not be used" if is_unusable else "showed no gain"
        why = f"The campaign stopped because {counted(len(recent), 'proposal')} in a row {result}."
        advice = "Change the policy's code, and test that as a hypothesis of your own."
        return Stop(why, advice, "filmroom hypothesis new NAME")
    why = (
        f"The campaign stopped with {counted(budget.episodes - spent, 'episode')} of its budget "
        "left, at that run's own limit of iterations, episodes, hours or credits."
    )
    return Stop(why, *go_on)


def _in_a_test(test: RegisteredTest, more: str) -> Stop | None:
    name, outcome = test.registration.name, test.outcome
    failed = {c.name for c in outcome.lead.checks if c.passed is False} if outcome else ()
    if "counts_agree" in failed:
        why = f"The campaign stopped because episodes of {name} keep failing or are missing."
        return Stop(why, "Find out why its episodes fail.", "filmroom survey")
    if outcome and outcome.wants_more and "distinct_games" in failed:
        why = f"The campaign stopped because the games of {name} only repeat earlier ones."
        return Stop(why, "Vary the config, and start again.", "filmroom optimize --new-campaign")
    if outcome is None or outcome.verdict is Verdict.CONTINUE:
        why = f"{name} has no verdict yet: it is still running, or was interrupted."
        return Stop(why, f"Finish {name}, unless it is running.", "filmroom optimize")
    if outcome.lead.decision.cause is Cause.BUDGET_SPENT:
        why = f"The campaign stopped because it ran out of episodes before {name} had an answer."
        return Stop(why, "Give the campaign more episodes.", more)
    return None


def _found_a_gain(turn: RegisteredTest | FailedProposal) -> bool:
    return isinstance(turn, RegisteredTest) and bool(turn.outcome and turn.outcome.winner)
