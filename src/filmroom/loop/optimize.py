"""The whole loop: baseline, survey, hypothesis, test, gate, and round again."""

from dataclasses import dataclass

from filmroom.files import write_atomically
from filmroom.loop import gate
from filmroom.loop.bench import Bench
from filmroom.loop.entries import Campaign
from filmroom.loop.planning import plan_eval
from filmroom.loop.progress import Listener, Started
from filmroom.loop.proposers.knobs import propose
from filmroom.loop.record import Docket, Record
from filmroom.loop.registration import register
from filmroom.loop.studies import Studies
from filmroom.loop.trial import run_test
from filmroom.stats.evidence import MIN_BLOCKS

# Of what is left of the budget, so that a small one still leaves most for the test.
_BASELINE_SHARE, _SCREEN_SHARE = 0.15, 0.35
_FEWEST_FOR_A_TURN = 4 * MIN_BLOCKS


@dataclass(frozen=True)
class Iteration:
    """One hypothesis of the loop. `estimate`, `low` and `high` are candidate minus baseline."""

    hypothesis: str
    candidate: str
    change: str
    metric: str
    unit: str
    role: str | None
    verdict: str
    estimate: float | None
    low: float | None
    high: float | None
    promoted: bool
    episodes: int


@dataclass(frozen=True)
class Optimization:
    """A campaign so far, over every run of the loop. `stopped` says why this run ended."""

    goal: str
    start: str
    champion: str
    episodes: int
    iterations: list[Iteration]
    stopped: str
    report: str | None = None


def optimize(
    bench: Bench,
    campaign: Campaign,
    iterations: int | None,
    budget: int | None,
    seed: int | None,
    listener: Listener,
) -> Optimization:
    """Runs, or resumes, the loop. The limits cover the campaign. The caller holds the record."""
    record, budget = bench.record, budget or bench.settings.budget.episodes
    studies = Studies(bench, campaign, campaign.seed if seed is None else seed, listener)
    champion, spent = record.champion(campaign), record.spent(campaign)
    per_arm = max(min(budget - spent, bench.settings.budget.test) // 2, 1)
    metric = bench.catalog[campaign.goal.objective]
    listener(
        Started(
            campaign,
            champion,
            spent,
            plan_eval(bench, campaign.goal, campaign.design, champion, per_arm, metric, None),
        )
    )
    stopped = None
    while not stopped:
        stopped = (
            _finish_last_turn(studies, budget)
            or _reason_to_stop(studies, iterations, budget)
            or _begin_turn(studies, budget)
        )
    turns = [_iteration(record, docket) for docket in _turns(studies) if docket.outcome]
    return Optimization(
        campaign.goal.sentence,
        campaign.start,
        record.champion(campaign),
        record.spent(campaign),
        turns,
        stopped,
    )


def _turns(studies: Studies) -> list[Docket]:
    return [d for d in studies.bench.record.dockets(studies.campaign) if d.registration.automatic]


def _finish_last_turn(studies: Studies, budget: int) -> str | None:
    """Tests the latest hypothesis, and takes a winner through the gate. Says why, if it cannot."""
    bench, campaign, record = studies.bench, studies.campaign, studies.bench.record
    turns = _turns(studies)
    if not turns or turns[-1].latest("successor", None):
        return None
    docket = turns[-1]
    allowed = max(budget - record.spent(campaign), 0) + docket.episodes
    outcome = run_test(bench, docket, studies.listener, most_episodes=max(allowed, 1))
    been_through = any(link.test == docket.registration.number for link in record.chain(campaign))
    if (
        outcome.winner
        and not been_through
        and docket.registration.baseline == record.champion(campaign)
    ):
        studies.listener(gate.promote(record, docket))
    if any(check.name == "counts_agree" and not check.passed for check in outcome.lead.checks):
        return (
            f"episodes of {outcome.name} keep failing or are missing; `filmroom survey` shows why"
        )
    return None


def _reason_to_stop(studies: Studies, iterations: int | None, budget: int) -> str | None:
    turns, plateau = _turns(studies), studies.bench.settings.budget.plateau
    if iterations is not None and len(turns) >= iterations:
        return f"it reached the limit of {iterations} iteration{'s' * (iterations != 1)}"
    if (left := budget - studies.bench.record.spent(studies.campaign)) < _FEWEST_FOR_A_TURN:
        spent = f"the budget of {budget} episodes is spent"
        return (
            spent
            if turns
            else f"a turn needs at least {_FEWEST_FOR_A_TURN} episodes, and {max(left, 0)} are left"
        )
    recent = [docket.outcome for docket in turns[-plateau:]]
    if len(recent) == plateau and not any(outcome and outcome.winner for outcome in recent):
        return f"it reached a plateau: {plateau} hypotheses in a row showed no gain"
    return None


def _begin_turn(studies: Studies, budget: int) -> str | None:
    """Surveys the champion, and registers the next hypothesis. Says why, if there is none."""
    bench, campaign, sizes = studies.bench, studies.campaign, studies.bench.settings.budget

    def affordable(wanted: int, share: float) -> int:
        """Leaves out this turn's own screens, so that a resumed turn sizes the rest alike."""
        turn = len(bench.record.dockets()) + 1
        begun = sum(
            s.episodes for s in studies.all() if (s.kind, s.before_hypothesis) == ("screen", turn)
        )
        return min(wanted, int(share * (budget - bench.record.spent(campaign) + begun)))

    champion = bench.policies.find(bench.record.champion(campaign))
    baseline = studies.baseline(champion.label, max(affordable(sizes.baseline, _BASELINE_SHARE), 2))
    if not baseline.results:
        return f"no baseline episode of {champion.label} was valid; `filmroom survey` shows why"
    proposal = propose(studies, champion, baseline, affordable(sizes.screen, _SCREEN_SHARE))
    if proposal is None:
        return f"{champion.label} has no knob change left to try"
    write_atomically(
        bench.root / "hypotheses" / f"{proposal.name}.toml", proposal.hypothesis.to_toml()
    )
    docket = register(
        bench, campaign, proposal.name, proposal.hypothesis, automatic=True, seed=studies.seed
    )
    studies.listener(docket.registration)
    return None


def _iteration(record: Record, docket: Docket) -> Iteration:
    registration, outcome = docket.registration, docket.outcome
    assert outcome is not None
    finding, decision = outcome.lead, outcome.lead.decision
    return Iteration(
        hypothesis=registration.name,
        candidate=finding.candidate,
        change=registration.changes[finding.candidate],
        metric=finding.metric,
        unit=finding.unit,
        role=finding.role,
        verdict=decision.verdict.value,
        estimate=decision.estimate,
        low=decision.low,
        high=decision.high,
        promoted=any(link.test == registration.number for link in record.chain()),
        episodes=outcome.episodes,
    )
