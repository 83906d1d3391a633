"""Promotion and rollback. Only a registered test's signal changes the champion."""

from filmroom.errors import InputError
from filmroom.loop.experiment.trial import recompute
from filmroom.loop.record.entries import Promotion
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.stats.verdicts import GuardrailState, Verdict


def test_named(record: Record, name: str | None) -> RegisteredTest:
    """Returns the newest test with that name or candidate, or with no name the newest of all."""
    if not (tests := record.tests()):
        raise InputError("Nothing is registered, and only a registered test can promote.")
    about = (d for d in reversed(tests) if name is None or name in d.registration.changes)
    return next(about, None) or record.test(name or "")


def obstacle(record: Record, test: RegisteredTest) -> str | None:
    """Returns the reason why a test's winner cannot become the champion now, or None if it can."""
    campaign, registration = record.campaigns()[-1], test.registration
    champion = record.champion(campaign)
    if test.outcome and test.outcome.winner == champion:
        return f"{champion} is already the champion."
    if registration.campaign != campaign.number or registration.baseline != champion:
        return (
            f"{registration.name} beat {registration.baseline}, but the champion is {champion}. "
            "Changes can interfere, so test the two together as a new hypothesis."
        )
    return None


def promote(record: Record, test: RegisteredTest) -> Promotion:
    """Makes a test's winner the champion, after computing its verdict again from the inputs."""
    test.require_intact()
    campaign = record.campaigns()[-1]
    registration, outcome, champion = test.registration, test.outcome, record.champion(campaign)
    name = registration.name
    if outcome is None:
        raise InputError(f"{name} has no verdict. Run `filmroom hypothesis test {name}`.")
    if outcome.winner is None:
        raise InputError(
            f"{name} cannot be promoted: its verdict is {outcome.verdict}. {outcome.lead.meaning}"
        )
    decision = recompute(test).get(outcome.winner)
    cleared = decision and all(g.state is GuardrailState.CLEARED for g in decision.guardrails)
    if not (
        decision
        and decision.verdict is Verdict.SIGNAL
        and cleared
        and outcome.registration == test.digest
    ):
        raise InputError(f"The stored verdict of {name} does not follow from its stored inputs.")
    if reason := obstacle(record, test):
        raise InputError(reason)
    link = Promotion(
        campaign=campaign.number,
        action="promote",
        champion=outcome.winner,
        previous=champion,
        test=registration.number,
        reason=name,
    )
    record.add_link(link)
    return link


def rollback(record: Record, reason: str) -> Promotion:
    """Undoes the latest promotion that has not been undone yet."""
    campaigns = record.campaigns()
    if not (campaigns and (standing := record.standing(campaigns[-1]))):
        raise InputError("There is no promotion to undo in this campaign.")
    last = standing[-1]
    link = Promotion(
        campaign=last.campaign,
        action="rollback",
        champion=last.previous,
        previous=last.champion,
        test=last.test,
        reason=reason,
    )
    record.add_link(link)
    return link
