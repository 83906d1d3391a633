"""Where a lab's confirmations stand, and how well local effects have predicted hosted ones."""

from collections import defaultdict
from dataclasses import dataclass

from filmroom.loop.confirm.signals import ConfirmationRecord, Effect, Signal
from filmroom.loop.record.charges import charges_in
from filmroom.loop.record.folder import RegisteredTest
from filmroom.stats.slope import Slope, slope_through_zero
from filmroom.stats.verdicts import Rerun


@dataclass(frozen=True)
class HostedTest:
    """One local signal, beside the hosted test of it. The two share no episode.

    Attributes:
        candidate: By its local label, as is `baseline`.
        uploaded_as: The candidate's label on the platform.
        verdict: The hosted one. None until there is one.
        confirmed: Whether it made the candidate the hosted champion, and was not rolled back.
        alpha: The hosted test's error level.
        episodes: Hosted ones, with any that are planned and not yet bought.
        local: What the local tests predicted. It is too large, on average.
        hosted: None without an estimate, or if the hosted episodes could not be trusted.
    """

    hypothesis: str
    candidate: str
    baseline: str
    uploaded_as: str
    change: str
    metric: str
    role: str | None
    unit: str
    verdict: str | None
    confirmed: bool
    alpha: float
    episodes: int
    local_tests: list[str]
    local: Effect | None
    hosted: Effect | None


@dataclass(frozen=True)
class Agreement:
    """How the local effects on one metric compare with the hosted ones.

    Attributes:
        tests: How many have both.
        same_sign: In how many the hosted estimate points the same way.
        covered: In how many the local estimate lies within the hosted interval.
        ratio: Hosted effect over local effect. None with fewer than three tests.
    """

    metric: str
    tests: int
    same_sign: int
    covered: int
    ratio: Slope | None


@dataclass(frozen=True)
class Confirmation:
    """The hosted half of a lab that searches on this machine. All its episodes are hosted ones.

    Attributes:
        champion: The local label of the latest champion that is confirmed, if one is.
        uploaded_as: That version's label on the platform.
        waiting: The local version whose hosted test is under way, or else is next.
        episodes: Those that the present hosted campaign has bought, out of its `budget`.
        credits: What that campaign has cost, by the platform's estimates, if it gives any.
        stopped: After a run, why it left a signal waiting or undecided.
        resume_at: If that was for lack of credits, the time of the next refill.
        submit: After a run, the command that would submit the confirmed champion.
    """

    platform: str
    champion: str | None
    uploaded_as: str | None
    waiting: str | None
    episodes: int
    budget: int
    credits: float | None
    tests: list[HostedTest]
    agreement: list[Agreement]
    stopped: str | None = None
    resume_at: str | None = None
    submit: str | None = None


def confirmation_of(record: ConfirmationRecord, platform: str, budget: int) -> Confirmation:
    """Reads the two records."""
    campaigns, sent = record.hosted.campaigns(), record.sent()
    standing = {link.test for each in campaigns for link in record.hosted.standing(each)}
    names = {test.registration.number: test.registration.name for test in record.local.tests()}
    tests = [_row(*each, standing, names) for each in sent]
    champion = record.hosted_champion()
    if not any(test.confirmed and (test.candidate, test.uploaded_as) == champion for test in tests):
        champion = None
    under_way, waiting = record.under_way(), record.waiting()
    charges = charges_in(record.hosted.folder / "hosted" / "credits")
    charges = [charge for charge in charges if charge.campaign == len(campaigns)]
    costs = [charge.credits for charge in charges if charge.credits is not None]
    return Confirmation(
        platform=sent[-1][0].platform if sent else platform,
        champion=champion[0] if champion else None,
        uploaded_as=champion[1] if champion else None,
        waiting=under_way[0].candidate if under_way else waiting[-1].champion if waiting else None,
        episodes=sum(charge.episodes for charge in charges),
        budget=budget,
        credits=sum(costs) if costs else None,
        tests=tests,
        agreement=_agreement(tests, [test for _, test in sent]),
    )


def _row(
    signal: Signal, test: RegisteredTest, standing: set[int], names: dict[int, str]
) -> HostedTest:
    registration, outcome, hosted = test.registration, test.outcome, None
    if outcome and (decision := outcome.lead.decision).rerun is not Rerun.BAD_DATA:
        low, high = outcome.lead.interval
        if decision.estimate is not None and low is not None and high is not None:
            hosted = Effect(decision.estimate, low, high, decision.forecast or 0)
    return HostedTest(
        hypothesis=registration.name,
        candidate=signal.candidate,
        baseline=signal.baseline,
        uploaded_as=registration.candidates[0].policy or "",
        change=registration.hypothesis.change.summary,
        metric=registration.primary.metric,
        role=registration.hypothesis.prediction.role,
        unit=signal.unit,
        verdict=outcome.verdict.value if outcome else None,
        confirmed=registration.number in standing,
        alpha=registration.rule.alpha,
        episodes=test.episodes,
        local_tests=[names[number] for number in signal.tests],
        local=signal.effect,
        hosted=hosted,
    )


def _agreement(rows: list[HostedTest], tests: list[RegisteredTest]) -> list[Agreement]:
    """Every test with both effects counts, whatever its verdict, or the good ones would flatter."""
    pairs = defaultdict[str, list[tuple[Effect, Effect, float]]](list)
    for row, test in zip(rows, tests, strict=True):
        if row.local and row.hosted and test.outcome and (se := test.outcome.lead.decision.se):
            pairs[row.metric].append((row.local, row.hosted, se))
    return [
        Agreement(
            metric=metric,
            tests=len(found),
            same_sign=sum(here.estimate * there.estimate > 0 for here, there, _ in found),
            covered=sum(there.low <= here.estimate <= there.high for here, there, _ in found),
            ratio=slope_through_zero(
                *zip(*((a.estimate, b.estimate, se) for a, b, se in found), strict=True)
            ),
        )
        for metric, found in pairs.items()
    ]
