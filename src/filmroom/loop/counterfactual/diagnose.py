"""`diagnose`: what each faculty of a policy is worth, found by letting a reference take it over."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from filmroom._util.seeds import seed_from
from filmroom.errors import InputError
from filmroom.loop.context import LoopContext
from filmroom.loop.counterfactual.playing import Experiments
from filmroom.loop.design import Design, PlannedArm
from filmroom.loop.record.diagnoses import FacultyDiagnosis, FacultyRow
from filmroom.stats.bound import ALPHA, radius
from filmroom.stats.estimator import Arm, Comparison, estimate
from filmroom.wire.experiments import TRUTH, ExperimentJob, Takeover
from filmroom.wire.jobs import EpisodePlan, PolicyBuild, SeatJob

_BLOCKS_A_ROUND = 20
_SHARE_FOR_THE_FIELD = 0.1  # of the budget, to find the best opponent in each role
_TUNED_FOR = 0.15  # the difference in win rate at which the intervals are tightest
_TOO_SMALL = 0.03  # a gain in win rate that is not worth more games
_NARROW_ENOUGH, _NARROW_FOR_ITS_SIZE = 0.12, 0.6


@dataclass
class _Row:
    role: str
    faculty: str
    reference: SeatJob
    weight: float
    wins: list[bool] = field(default_factory=list)
    is_open: bool = True
    low: float = -1
    high: float = 1

    def measured(self, own_wins: list[bool], level: float) -> FacultyRow:
        found = estimate(Comparison(Arm(self.wins), Arm(own_wins[: len(self.wins)])))
        assert found
        gain, reach = found.value, radius(found.se, _TUNED_FOR, level)
        # The interval holds at every look, so each of its ends stays the tightest so far.
        self.low, self.high = max(self.low, gain - reach), min(self.high, gain + reach)
        interval = min(self.low, gain), max(self.high, gain)
        names = self.role, self.faculty, self.reference.policy
        return FacultyRow(*names, gain, *interval, len(self.wins), self.weight * gain)


def diagnose(
    context: LoopContext,
    experiments: Experiments,
    policy: str,
    reference: SeatJob | None,
    role: str | None,
    episodes: int,
    seed: int,
) -> FacultyDiagnosis:
    """Plays at most `episodes`, in rounds, for the rows that could still turn out the best."""
    engine, goal, design = experiments.engine, context.goal(), context.design()
    shares = {name: share for name, share in design.role_shares().items() if name}
    roles = [chosen] if (chosen := role or goal.role) else list(shares)
    games = _Games(context, experiments, design, seed, episodes)
    arms = sum(1 + len(engine.faculties) + (name == engine.ceiling[0]) for name in roles)
    if episodes < (least := round(arms * _BLOCKS_A_ROUND / (1 - _SHARE_FOR_THE_FIELD))):
        raise InputError(f"diagnose needs at least {least} episodes here, and 2,000 say far more.")
    references = (
        dict.fromkeys(roles, reference) if reference else games.best_of_field(roles, policy)
    )
    rows = []
    for name in roles:
        weight = shares[name] * (engine.scores_of_a_win[name] if goal.objective == "score" else 1)
        rows += [_Row(name, faculty, references[name], weight) for faculty in engine.faculties]
        if name == engine.ceiling[0]:
            rows.append(_Row(*engine.ceiling, SeatJob(policy=TRUTH, build=PolicyBuild()), weight))
    own_wins, level = defaultdict[str, list[bool]](list), ALPHA / len(rows)
    while games.play_round(policy, [row for row in rows if row.is_open], own_wins):
        _close_settled(rows, [row.measured(own_wins[row.role], level) for row in rows])
    found = [row.measured(own_wins[row.role], level) for row in rows]
    # A gain that is shown comes before a larger one that may be noise.
    found.sort(key=lambda row: (row.reference == TRUTH, row.low <= 0, -row.worth))
    return FacultyDiagnosis(policy, experiments.played, seed, found, experiments.warnings)


def _close_settled(rows: list[_Row], found: list[FacultyRow]) -> None:
    """Closes a row once it is known well enough, or is known not to be the best."""
    ranked = [pair for pair in zip(rows, found, strict=True) if pair[1].reference != TRUTH]
    surely = max(row.weight * seen.low for row, seen in ranked)
    for row, seen in zip(rows, found, strict=True):
        is_beaten = seen.high < _TOO_SMALL or row.weight * seen.high < surely
        is_known = seen.high - seen.low < max(_NARROW_ENOUGH, _NARROW_FOR_ITS_SIZE * seen.estimate)
        row.is_open &= not (is_beaten or is_known)
    for row, seen in zip(rows, found, strict=True):
        if seen.reference == TRUTH:  # it is only context, so it gets no games of its own
            has_company = any(other.is_open and other.role == row.role for other, _ in ranked)
            row.is_open &= has_company and seen.low <= 0


@dataclass
class _Games:
    """The episodes of one diagnosis, within its budget."""

    context: LoopContext
    experiments: Experiments
    design: Design
    seed: int
    budget: int

    def best_of_field(self, roles: list[str], policy: str) -> dict[str, SeatJob]:
        """Has the opponents play each other, on seeds of their own."""
        field = {label for lineup in self.design.lineups.values() for label in lineup.opponents}
        others, wins, seats = (
            sorted(field - {policy} or field),
            Counter[object](),
            Counter[object](),
        )
        count = int(self.budget * _SHARE_FOR_THE_FIELD) if len(others) > 1 else 0
        plans = self._plans(roles[0], "field", range(count), None)
        played = self.experiments.play([*map(self._job, plans)], "Ranking the field", self.budget)
        for plan, result in zip(plans, played, strict=True):
            held = zip(self.context.game.setup.pinned_roles(plan.config), plan.roster, strict=True)
            for seat, has_won in zip(held, result.wins, strict=True):
                seats[seat], wins[seat] = seats[seat] + 1, wins[seat] + has_won
        return {
            role: self._seat(max(others, key=lambda n: wins[role, n] / max(seats[role, n], 1)))
            for role in roles
        }

    def play_round(self, policy: str, rows: list[_Row], own_wins: dict[str, list[bool]]) -> bool:
        """Adds blocks to these rows and to the policy's own wins. False if none can be played."""
        roles = dict.fromkeys(row.role for row in rows)
        left = self.budget - self.experiments.played
        blocks = min(left // max(len(rows) + len(roles), 1), _BLOCKS_A_ROUND)
        jobs, places = [], []
        for role in roles:
            start = len(own_wins[role])
            for plan in self._plans(role, role, range(start, start + blocks), policy):
                if plan.tags["seats"] == "none":
                    raise InputError(f"No seat that the policy may hold has the role {role}.")
                held = [int(slot) for slot in plan.tags["seats"].split(",")]
                for row in (None, *(row for row in rows if row.role == role)):
                    jobs.append(self._job(plan, row, held))
                    places.append((row.wins if row else own_wins[role], held[0]))
        played = self.experiments.play(jobs, f"Diagnosis of {policy}", self.budget)
        for (wins, slot), result in zip(places, played, strict=True):
            wins.append(result.wins[slot])
        return bool(jobs)

    def _plans(self, role: str, stage: str, blocks: range, policy: str | None) -> list[EpisodePlan]:
        fields = defaultdict[str, float](float)
        for cell in self.design.cells:
            fields[cell.field] += cell.share
        seed = seed_from("diagnose", self.seed, stage)
        design, arms = self.design.with_cells(fields, {role: 1}), [PlannedArm(stage, policy)]
        return design.plans(self.context.game, seed, blocks, arms, "diagnose")

    def _seat(self, label: str) -> SeatJob:
        return SeatJob(policy=label, build=self.context.policies.find(label).build)

    def _job(
        self, plan: EpisodePlan, row: _Row | None = None, held: list[int] | None = None
    ) -> ExperimentJob:
        takeovers = [Takeover(slot, row.faculty) for slot in held or ()] if row else []
        return ExperimentJob(
            game=self.context.game.name,
            config=plan.config,
            seed=plan.seed,
            seats=[
                *map(self._seat, plan.roster),
                *([row.reference] * len(takeovers) if row else []),
            ],
            version=self.design.version or (self.context.engines and self.context.engines.oldest),
            takeovers=takeovers,
        )
