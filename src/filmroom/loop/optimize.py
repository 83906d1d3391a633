"""The whole loop: baseline, diagnosis, hypothesis, smoke run, test, promotion, and repeat."""

import time
from dataclasses import dataclass, field

from filmroom._util.units import counted
from filmroom.loop.confirm.summary import Confirmation
from filmroom.loop.context import LoopContext
from filmroom.loop.diagnosing import Diagnose, diagnose_if_due
from filmroom.loop.experiment import gate
from filmroom.loop.experiment.planning import episodes_within, plan_eval
from filmroom.loop.experiment.trial import run_test
from filmroom.loop.hosting import CreditsError
from filmroom.loop.progress import Listener, LoopStarted, PlayerWarning
from filmroom.loop.proposers.protocol import Proposer
from filmroom.loop.proposers.turns import take_turn
from filmroom.loop.record.entries import Campaign, Ending, FailedProposal
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.loop.studies import Studies
from filmroom.stats.evidence import MIN_BLOCKS

# Of what is left of the budget, so that a small one still leaves most for the test.
_BASELINE_SHARE, _SCREEN_SHARE = 0.15, 0.4
FEWEST_FOR_A_TURN = 4 * MIN_BLOCKS
_ANALYSIS_SECONDS = 45  # for the patterns, the last verdict and the report


@dataclass(frozen=True)
class Iteration:
    """One turn of the loop. `estimate`, `low` and `high` are candidate minus baseline.

    A turn whose proposal could not be registered has only a `reason`.
    """

    reason: str
    hypothesis: str | None = None
    candidate: str | None = None
    change: str | None = None
    metric: str | None = None
    unit: str | None = None
    role: str | None = None
    verdict: str | None = None
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    promoted: bool = False
    episodes: int = 0


@dataclass(frozen=True)
class Optimization:
    """A campaign so far, over every run of the loop.

    Attributes:
        stopped: Why this run ended.
        submit: In a hosted campaign with a new champion, the command that would submit it.
        credits: What a hosted campaign has cost, by the platform's estimates.
        resume_at: If it paused for lack of credits, the time of the next refill.
        confirmation: In a lab with a `[confirm]` table, the hosted half. `champion`, `episodes` and
            `iterations` are then local, and `submit` is for the confirmed champion only.
    """

    goal: str
    start: str
    champion: str
    episodes: int
    iterations: list[Iteration]
    stopped: str
    report: str | None = None
    submit: str | None = None
    warnings: list[str] = field(default_factory=list)
    credits: float | None = None
    resume_at: str | None = None
    confirmation: Confirmation | None = None


@dataclass(frozen=True)
class Loop:
    """One run of the loop. Its limits cover the campaign. The caller locks the record.

    Every step is recorded before its episodes are played, and the next step follows from the
    record alone, so a stopped loop resumes by running again.

    Attributes:
        deadline: When this run should be over, by `time.monotonic`.
        diagnose: None if the lab cannot play experiments.
    """

    studies: Studies
    proposer: Proposer
    proposer_name: str
    iterations: int | None
    budget: int
    deadline: float | None = None
    diagnose: Diagnose | None = None

    @property
    def _record(self) -> Record:
        return self.studies.context.record

    @property
    def _left(self) -> int:
        campaign = self.studies.campaign
        left = self.budget - self._record.spent(campaign)
        if spending := self.studies.context.spending:
            affordable = spending.affordable(FEWEST_FOR_A_TURN)
            left = left if affordable is None else min(left, affordable)
        if self.deadline is None:
            return left
        seconds = self.deadline - time.monotonic() - _ANALYSIS_SECONDS
        champion = self._record.champion(campaign)
        return min(left, episodes_within(self.studies.context, campaign.design, champion, seconds))

    def run(self) -> Optimization:
        campaign = self.studies.campaign
        _announce(self.studies.context, campaign, self._left, self.studies.listener)
        spending, stopped, resume_at, unpaid = self.studies.context.spending, None, None, 0
        try:
            while not stopped:
                stopped = self._finish_last_turn() or self._reason_to_stop() or self._begin_turn()
        except CreditsError as pause:
            stopped, resume_at = pause.reason, pause.resume_at
            if spending:  # the record counts a step's episodes from when they are planned
                unpaid = max(self._record.spent(campaign) - spending.episodes_bought(), 0)
        spent = self._record.spent(campaign)
        self._record.save_ending(
            Ending(campaign=campaign.number, spent=spent, budget=self.budget, reason=stopped)
        )
        so_far = spending.forecast(0) if spending else None
        turns = (_iteration(self._record, turn) for turn in self._record.turns(campaign))
        return Optimization(
            campaign.goal.sentence,
            campaign.start,
            self._record.champion(campaign),
            spent - unpaid,
            [turn for turn in turns if turn],
            stopped,
            credits=so_far.spent if so_far and so_far.basis else None,
            resume_at=resume_at,
        )

    def _finish_last_turn(self) -> str | None:
        """Tests the latest hypothesis, and promotes a winner. Returns a reason to stop, if any."""
        campaign, record = self.studies.campaign, self._record
        test = next(reversed(record.turns(campaign)), None)
        if not isinstance(test, RegisteredTest) or test.latest("successor", None):
            return None
        outcome = run_test(
            self.studies.context,
            test,
            self.studies.listener,
            lambda: max(max(self._left, 0) + test.episodes, 1),
        )
        number, baseline = test.registration.number, test.registration.baseline
        been_through = any(link.test == number for link in record.chain(campaign))
        if outcome.winner and not been_through and baseline == record.champion(campaign):
            self.studies.listener(gate.promote(record, test))
        failed = {check.name for check in outcome.lead.checks if check.passed is False}
        if "counts_agree" in failed:
            return f"episodes of {outcome.name} keep failing or are missing; `survey` shows why"
        if "distinct_games" in failed and outcome.wants_more:
            return f"the games of {outcome.name} only repeat earlier ones; vary the config"
        return None

    def _reason_to_stop(self) -> str | None:
        turns, limit = self._record.turns(self.studies.campaign), self.iterations
        if limit is not None and len(turns) >= limit:
            return f"it reached the limit of {counted(limit, 'iteration')}"
        if (
            self._left + self._spent_this_turn("baseline", "diagnosis", "screen")
            < FEWEST_FOR_A_TURN
        ):
            if self._left < self.budget - self._record.spent(self.studies.campaign):
                if self.studies.context.spending:
                    return (
                        f"the cap in credits does not cover the {FEWEST_FOR_A_TURN} episodes of a "
                        "new test. To go on, raise budget.credits or --credits"
                    )
                return f"the time left is too short for {FEWEST_FOR_A_TURN} more episodes"
            if turns:
                return f"too few of the budget's {self.budget:,} episodes are left for another test"
            return f"a test needs {FEWEST_FOR_A_TURN} episodes, and {max(self._left, 0)} are left"
        plateau = self.studies.context.settings.budget.plateau
        recent = turns[-plateau:]
        if len(recent) < plateau or not all(map(self._is_own_miss, recent)):
            return None
        if all(isinstance(turn, FailedProposal) for turn in recent):
            return f"{plateau} proposals in a row could not be used"
        return f"it reached a plateau: {plateau} hypotheses in a row showed no gain"

    def _is_own_miss(self, turn: RegisteredTest | FailedProposal) -> bool:
        """Whether this proposer's turn found no gain. Other proposers' turns do not count."""
        if isinstance(turn, FailedProposal):
            return turn.proposer == self.proposer_name
        won = turn.outcome and turn.outcome.winner
        return turn.registration.proposer == self.proposer_name and not won

    def _spent_this_turn(self, *kinds: str) -> int:
        """Episodes of these kinds in this turn. Adding them back keeps a resumed turn's sizes."""
        turn = self.studies.turn
        return sum(s.episodes for s in self.studies.all() if s.turn == turn and s.kind in kinds)

    def _begin_turn(self) -> str | None:
        """Studies the champion, and registers the next hypothesis. Or returns why it cannot."""
        sizes = self.studies.context.settings.budget
        champion = self._record.champion(self.studies.campaign)
        baseline = self.studies.baseline(champion, baseline_size(self.studies.context, self._left))
        if not baseline.results:
            return f"no baseline episode of {champion} was valid; `filmroom survey` shows why"
        if self.diagnose:
            diagnose_if_due(self.studies, self.diagnose, champion, self._left)
        left = self._left + self._spent_this_turn("screen")
        screening = min(sizes.screen, int(_SCREEN_SHARE * left))
        turn = take_turn(self.studies, self.proposer, self.proposer_name, baseline, screening, left)
        if turn is None:
            return f"the {self.proposer_name} proposer has nothing left to try on {champion}"
        self.studies.listener(turn if isinstance(turn, FailedProposal) else turn.registration)
        return None


def baseline_size(context: LoopContext, episodes_left: int) -> int:
    return min(context.settings.budget.baseline, int(_BASELINE_SHARE * episodes_left))


def _announce(context: LoopContext, campaign: Campaign, left: int, listener: Listener) -> None:
    champion, metric = context.record.champion(campaign), context.catalog[campaign.goal.objective]
    per_arm = max(min(left, context.settings.budget.test) // 2, 1)
    plan = plan_eval(context, campaign.goal, campaign.design, champion, per_arm, metric, None)
    each, left = context.time_of_an_episode(campaign.design, champion), max(left, 0)
    seconds = each and left * each.seconds + _ANALYSIS_SECONDS
    listener(LoopStarted(campaign, champion, context.record.spent(campaign), plan, left, seconds))
    for text in campaign.design.notes:
        listener(PlayerWarning(text))
    if context.spending:
        listener(context.spending.forecast(left))


def _iteration(record: Record, turn: RegisteredTest | FailedProposal) -> Iteration | None:
    if isinstance(turn, FailedProposal):
        return Iteration(turn.reason)
    registration, outcome = turn.registration, turn.outcome
    if outcome is None:
        return None
    finding, decision = outcome.lead, outcome.lead.decision
    return Iteration(
        reason=finding.meaning,
        hypothesis=registration.name,
        candidate=finding.candidate,
        change=registration.changes[finding.candidate],
        metric=finding.metric,
        unit=finding.unit,
        role=finding.role,
        verdict=decision.verdict.value,
        estimate=decision.estimate,
        low=finding.interval[0],
        high=finding.interval[1],
        promoted=any(link.test == registration.number for link in record.chain()),
        episodes=outcome.episodes,
    )
