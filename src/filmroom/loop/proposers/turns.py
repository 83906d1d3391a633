"""Asking a proposer, and registering its hypothesis."""

import re
from collections.abc import Iterator

from filmroom._util.files import write_atomically
from filmroom._util.units import effect
from filmroom.errors import InputError
from filmroom.loop.context import LoopContext
from filmroom.loop.diagnosing import current_diagnosis
from filmroom.loop.experiment.registration import register
from filmroom.loop.hypothesis import Data, Hypothesis
from filmroom.loop.proposers.protocol import Attempt, Proposal, Proposer, Turn
from filmroom.loop.record.entries import Campaign, FailedProposal, Study
from filmroom.loop.record.folder import RegisteredTest
from filmroom.loop.studies import Studies
from filmroom.stats.evidence import WIN_RATE_DELTA

_LONGEST_NAME = 60


def take_turn(
    studies: Studies,
    proposer: Proposer,
    proposer_name: str,
    baseline: Study,
    episodes: int,
    left: int,
) -> RegisteredTest | FailedProposal | None:
    """Registers the next hypothesis, or records why not. None if the proposer has no more."""
    context, campaign, number = studies.context, studies.campaign, studies.turn
    champion = context.policies.find(baseline.policy)
    turn = Turn(
        number=number,
        goal=campaign.goal,
        champion=champion,
        knobs=context.policies.specs(champion),
        standing=baseline.results,
        patterns=baseline.leads,
        tried=list(attempts(context, campaign)),
        episodes=episodes,
        studies=studies,
        left=left,
        diagnosis=current_diagnosis(context, campaign),
    )
    try:
        if (proposal := proposer.propose(turn)) is None:
            return None
        name, hypothesis = _name(context, proposal), _with_campaign_rules(proposal, turn)
        hypothesis.require_all_parts("The hypothesis")
        write_atomically(context.root / "hypotheses" / f"{name}.toml", hypothesis.to_toml())
        return register(
            context, campaign, name, hypothesis, proposer=proposer_name, seed=studies.seed
        )
    except InputError as error:
        failed = FailedProposal(
            campaign=campaign.number, turn=number, proposer=proposer_name, reason=str(error)
        )
        context.record.add_failed_proposal(failed)
        return failed


def _name(context: LoopContext, proposal: Proposal) -> str:
    words = re.sub(r"[^\w-]+", "-", proposal.name, flags=re.ASCII).strip("-")
    return f"h{len(context.record.tests()) + 1}-{words or 'change'}"[:_LONGEST_NAME]


def _with_campaign_rules(proposal: Proposal, turn: Turn) -> Hypothesis:
    """Resets what a proposer may not choose: the baseline, the data and the goal's measure."""
    hypothesis = proposal.hypothesis
    judged = {
        attempt.candidate: attempt
        for attempt in turn.tried
        if attempt.baseline == turn.champion.label and attempt.verdict not in ("rerun", "continue")
    }
    for variant in hypothesis.change.variants:
        if not variant.knobs and variant.policy and (earlier := judged.get(variant.policy)):
            raise InputError(f"The same change was already tested in {earlier.hypothesis}.")
    prediction = hypothesis.prediction
    if prediction.metric in (None, turn.goal.objective):
        is_smaller = 0 < (proposal.effect or 0) < (turn.goal.effect or WIN_RATE_DELTA)
        own = {"direction": None, "effect": proposal.effect if is_smaller else None, "range": None}
        prediction = prediction.model_copy(update=own)
    salted = turn.studies.context.settings.eval.salted
    events = {key: getattr(hypothesis.data, key) or None for key in ("activation", "trigger")}
    return hypothesis.model_copy(
        update={
            "change": hypothesis.change.model_copy(update={"baseline": None}),
            "prediction": prediction,
            "data": Data.checked(events | {"salted": salted}, "The hypothesis"),
        }
    )


def attempts(context: LoopContext, campaign: Campaign) -> Iterator[Attempt]:
    """Each candidate that has a verdict, the oldest first, and then each failed proposal."""
    promoted = {(link.test, link.champion) for link in context.record.chain(campaign)}
    for test in context.record.tests(campaign):
        registration, outcome = test.registration, test.outcome
        before = context.policies.find(registration.baseline).build
        for finding in outcome.findings if outcome else ():
            after, d = context.policies.find(finding.candidate).build, finding.decision
            changed = {k: v for k, v in after.knobs.items() if before.knobs.get(k) != v}
            figures = ""
            if d.estimate is not None:
                figures = (
                    f"{effect(d.estimate, *finding.interval, finding.unit)} in {finding.metric}, "
                )
            yield Attempt(
                hypothesis=registration.name,
                result=f"{figures}{d.verdict.replace('_', ' ')}. {finding.meaning}",
                summary=registration.hypothesis.change.summary
                or registration.changes[finding.candidate],
                baseline=registration.baseline,
                candidate=finding.candidate,
                knobs=changed if after.code_digest == before.code_digest else {},
                role=finding.role,
                verdict=d.verdict.value,
                promoted=(registration.number, finding.candidate) in promoted,
            )
    for failed in context.record.failed_proposals(campaign):
        yield Attempt(hypothesis=f"turn {failed.turn}", result=failed.reason)
