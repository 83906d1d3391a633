"""Changes of knobs that an earlier test points to, and that need no screening."""

from filmroom._util.units import signed
from filmroom.loop.hypothesis import Data
from filmroom.loop.proposers.knob_wording import proposal_of
from filmroom.loop.proposers.protocol import Attempt, Proposal, Turn
from filmroom.loop.record.entries import BASELINE
from filmroom.loop.studies import KnobValues

_PROMISING_ERRORS = 2  # standard errors


def follow_up(turn: Turn) -> Proposal | None:
    """A winner that is not yet in the champion, or the good part of a change that failed."""
    if winner := next((a for a in turn.tried if _awaits_a_joint_test(a, turn)), None):
        return _joint_proposal(turn, winner)
    return _part_that_gained(turn)


def _part_that_gained(turn: Turn) -> Proposal | None:
    """One role's knobs, if the last test was of several roles' and that role gained."""
    tests = turn.studies.context.record.tests(turn.studies.campaign)
    if not (tests and (outcome := tests[-1].outcome)) or turn.goal.objective != "win_rate":
        return None
    tried = [attempt for attempt in turn.tried if attempt.baseline == turn.champion.label]
    whole = next((a for a in tried if a.candidate == outcome.lead.candidate), None)
    if not whole or whole.verdict not in ("no_signal", "regression"):
        return None
    results = zip(tests[-1].registration.guardrails, outcome.lead.decision.guardrails, strict=True)
    for guardrail, result in results:
        role, *others = {stratum.role for stratum in guardrail.measure.strata}
        is_on_wins = (guardrail.measure.metric, guardrail.against) == ("win_rate", BASELINE)
        if others or not (role and is_on_wins and result.estimate and result.se):
            continue
        change = {k: v for k, v in whole.knobs.items() if turn.knobs[k].role in (None, role)}
        is_new = change and all(attempt.knobs != change for attempt in tried)
        if is_new and result.estimate > _PROMISING_ERRORS * result.se:
            gain = signed(result.estimate, "share")
            pattern = f"{whole.hypothesis} failed as a whole, but as {role} it gave {gain}."
            null = f"That was luck, and win_rate as {role} does not improve."
            return proposal_of(turn, change, role, pattern, null, Data())
    return None


def _still_to_add(attempt: Attempt, turn: Turn) -> KnobValues:
    """An attempt's changes, but for knobs that the champion has set since, or no longer has."""
    before = turn.studies.context.policies.find(attempt.baseline or "").build.knobs
    return {
        name: value
        for name, value in attempt.knobs.items()
        if turn.champion.build.knobs.get(name) == before.get(name)
        and name in turn.knobs
        and turn.knobs[name].allows(value)
    }


def _awaits_a_joint_test(attempt: Attempt, turn: Turn) -> bool:
    """Whether it won against an earlier champion, but another change was promoted."""
    if attempt.verdict != "signal" or attempt.promoted or attempt.baseline == turn.champion.label:
        return False
    change = _still_to_add(attempt, turn)
    later = turn.tried[turn.tried.index(attempt) + 1 :]
    retried = any(other.knobs == change and other.baseline != attempt.baseline for other in later)
    return bool(change) and not retried


def _joint_proposal(turn: Turn, winner: Attempt) -> Proposal:
    pattern = (
        f"{winner.candidate} beat {winner.baseline} in {winner.hypothesis}: {winner.result}. "
        f"{turn.champion.label} won separately, and good changes can interfere."
    )
    null = "The two changes overlap or interfere, so together they gain nothing more."
    return proposal_of(turn, _still_to_add(winner, turn), winner.role, pattern, null, Data())
