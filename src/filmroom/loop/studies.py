"""The loop's exploratory episodes: baselines, and screens of knob values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from filmroom._util.units import subject
from filmroom.analysis.survey import survey
from filmroom.loop.context import LoopContext
from filmroom.loop.design import Design, PlannedArm
from filmroom.loop.experiment.registration import fresh_seed
from filmroom.loop.pattern_summaries import top_patterns
from filmroom.loop.play.durations import SCREEN_SUFFIX
from filmroom.loop.progress import Listener, StepProgress, Waiting
from filmroom.loop.record.entries import Campaign, Study
from filmroom.policies.version import PolicyVersion
from filmroom.wire.jobs import EpisodePlan, KnobValue

KnobValues = dict[str, KnobValue]

# The field's arm has no seats under test, so its wins are read from the same slots.
_CORRELATION = """
    WITH paired AS (
        SELECT any_value(own.role) AS role, avg(own.win::INT) AS ours, avg(other.win::INT) AS theirs
        FROM (FROM seats JOIN episodes USING (episode_id) WHERE subject AND valid) own
        JOIN (FROM seats JOIN episodes USING (episode_id) WHERE arm = 'field' AND valid) other
            USING (block, slot)
        GROUP BY block
    ), centred AS (
        SELECT ours - avg(ours) OVER roles AS ours, theirs - avg(theirs) OVER roles AS theirs
        FROM paired WINDOW roles AS (PARTITION BY role)
    )
    SELECT round(nullif(corr(ours, theirs), 'NaN'), 4) AS correlation FROM centred
"""


@dataclass(frozen=True)
class Studies:
    """Plans and plays a campaign's studies. Each is saved first, so that it can be resumed."""

    context: LoopContext
    campaign: Campaign
    seed: int
    listener: Listener

    def all(self) -> list[Study]:
        return self.context.record.studies(self.campaign)

    @property
    def turn(self) -> int:
        """The number of the turn under way."""
        return len(self.context.record.turns(self.campaign)) + 1

    def baseline(self, policy: str, episodes: int) -> Study:
        """Measures a policy's results and patterns, beside the opponents' in the same seats."""
        earlier = (s for s in self.all() if s.kind == "baseline" and s.policy == policy)
        if (study := next(earlier, None)) is None:
            study = self.draft_baseline(policy, episodes)
            self.context.record.save_study(study)
        if not study.results:
            study = self._summed_up(study, self.play(study))
            self.context.record.save_study(study)
            self.listener(study)
        return study

    def draft_baseline(self, policy: str, episodes: int) -> Study:
        """Returns the plan of a baseline of about that many episodes, without saving it."""
        blocks = max(episodes // 2, 1)
        return self._draft(kind="baseline", policy=policy, blocks=blocks, episodes=2 * blocks)

    def begin_diagnosis(self, policy: str, episodes: int) -> Study:
        """Saves a diagnosis, so that its episodes count against the budget."""
        study = self._draft(kind="diagnosis", policy=policy, blocks=0, episodes=episodes)
        self.context.record.save_study(study)
        return study

    def begin_screen(
        self, champion: PolicyVersion, role: str | None, groups: list[list[KnobValues]], blocks: int
    ) -> Study:
        """Saves a screen. The knob settings within each of `groups` play the same `blocks`."""
        settings = [setting for group in groups for setting in group]
        policies, name = self.context.policies, champion.name + SCREEN_SUFFIX
        if self.context.is_hosted:  # a hosted version is fixed when it is uploaded
            players = []
            for each in settings:
                uploaded = len(policies.all())
                players.append(policies.with_knobs(champion, each, name))
                if len(policies.all()) > uploaded:
                    self.listener(Waiting("Uploading knob settings", len(players), len(settings)))
        else:
            players = [policies.add(name, champion.build.model_copy(update={"explore": settings}))]
        study = self._draft(
            kind="screen",
            policy=champion.label,
            role=role,
            heats=groups,
            players=[player.label for player in players],
            blocks=blocks,
            episodes=blocks * len(settings),
        )
        self.context.record.save_study(study)
        return study

    def begin_probes(
        self, baseline: Study, role: str | None, block: int, changes: list[KnobValues]
    ) -> Study:
        """Saves a screen in which each change of knobs plays that block of a baseline."""
        policy = self.context.policies.find(baseline.policy)
        build = policy.build.model_copy(update={"explore": changes})
        study = self._draft(
            kind="screen",
            policy=policy.label,
            role=role,
            seed=baseline.seed,
            heats=[[change] for change in changes],
            deals=[block] * len(changes),
            players=[self.context.policies.add(policy.name + SCREEN_SUFFIX, build).label],
            blocks=1,
            episodes=len(changes),
        )
        self.context.record.save_study(study)
        return study

    def _draft(self, **keys: Any) -> Study:
        number = len(self.context.record.studies()) + 1
        seed = fresh_seed(self.seed, "study", number)
        keys = {"seed": seed, "stint": self.context.blocks_per_batch(measuring=True)} | keys
        return Study(number=number, campaign=self.campaign.number, turn=self.turn, **keys)

    def design(self, study: Study) -> Design:
        design = self.campaign.design.model_copy(update={"stint": study.stint})
        if study.kind == "baseline" or study.deals:
            return design
        pinned = study.role in design.natural_roles()
        roles = {study.role: 1.0} if pinned else design.natural_roles()
        design = design.with_cells(dict.fromkeys(design.lineups, 1.0), roles)
        return design.model_copy(update={"trace": 0})

    def plans(self, study: Study) -> list[EpisodePlan]:
        """Returns a study's episodes, ordered by set of knob settings, then block, then arm."""
        design, purpose = self.design(study), f"{study.kind} {study.number}"
        groups = _screening_arms(study) or [
            [PlannedArm("baseline", study.policy), PlannedArm("field", None)]
        ]
        return [
            plan
            for place, arms in zip(study.deals or count(), groups, strict=False)
            for plan in design.plans(
                self.context.game,
                study.seed,
                range(place * study.blocks, (place + 1) * study.blocks),
                arms,
                purpose,
            )
        ]

    def play(self, study: Study) -> list[str | None]:
        """Plays what is left of a study, and returns its episodes in the order of `plans`."""
        title = f"Baseline of {study.policy}"
        if study.kind == "screen":
            title = subject("Probe of knobs" if study.deals else "Screen of knobs", study.role)
        key, design = f"study {study.number} of seed {study.seed}", self.design(study)
        played = self.context.batch_runner.play(
            self.plans(study), design, title, key, self.listener
        )
        return played.episode_ids

    def _summed_up(self, study: Study, episode_ids: Sequence[str | None]) -> Study:
        self.listener(StepProgress(f"Studying {study.policy}", 0, 1))
        ours, theirs = ([*filter(None, episode_ids[arm::2])] for arm in (0, 1))
        warehouse = self.context.warehouse
        with warehouse.open(ours) as tables:
            own = survey(tables, policies=[study.policy], rated=False).rows
        if not own:
            return study
        with warehouse.open(theirs) as tables:
            field = survey(tables, rated=False).field
        with warehouse.open([*ours, *theirs]) as tables:
            [matched] = tables.rows(_CORRELATION)
        patterns = top_patterns(
            self.context, study.policy, [*ours, *theirs], self.campaign.goal.role
        )
        return study.model_copy(update={"results": [*own, *field], "leads": patterns, **matched})


def _screening_arms(study: Study) -> list[list[PlannedArm]]:
    """An arm for each setting. Where one version holds them all, the arm's salt picks its own."""
    shared, groups, place = len(study.players) == 1, [], 0
    for group in study.heats:
        places = range(place, place := place + len(group))
        groups.append(
            [
                PlannedArm(f"setting-{n}", study.players[0 if shared else n], n * shared)
                for n in places
            ]
        )
    return groups
