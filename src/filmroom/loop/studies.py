"""The episodes that the loop plays to look around: baselines and screens."""

from dataclasses import dataclass
from typing import Literal

from filmroom.analysis.survey import survey
from filmroom.loop.bench import Bench
from filmroom.loop.design import Arm
from filmroom.loop.entries import Campaign, Study
from filmroom.loop.progress import Listener
from filmroom.loop.registration import fresh_seed


@dataclass(frozen=True)
class Studies:
    """A study is written down before it is played, so one that is stopped can be finished."""

    bench: Bench
    campaign: Campaign
    seed: int
    listener: Listener

    def all(self) -> list[Study]:
        return self.bench.record.studies(self.campaign)

    def begin(
        self, kind: Literal["baseline", "screen"], policy: str, role: str | None, episodes: int
    ) -> Study:
        """Writes down a study of about that many episodes."""
        record = self.bench.record
        number, arms = len(record.studies()) + 1, 2 if kind == "baseline" else 1
        study = Study(
            number=number,
            campaign=self.campaign.number,
            kind=kind,
            policy=policy,
            role=role,
            before_hypothesis=len(record.dockets()) + 1,
            seed=fresh_seed(self.seed, "study", number),
            blocks=episodes // arms,
            episodes=episodes // arms * arms,
        )
        record.save_study(study)
        return study

    def play(self, study: Study) -> dict[str, list[str]]:
        """Plays what is left of a study, and gives its episodes by arm."""
        design, arms = self.campaign.design, [Arm(study.kind, study.policy)]
        title = f"Screen of knobs{f' as {study.role}' * bool(study.role)}"
        if study.kind == "baseline":
            title, arms = f"Baseline of {study.policy}", [*arms, Arm("field", None)]
        else:
            pinned = study.role in design.natural_roles()
            roles = {study.role: 1.0} if pinned else design.natural_roles()
            design = design.with_cells(dict.fromkeys(design.lineups, 1.0), roles)
        purpose = f"{study.kind} {study.number}"
        plans = design.plans(self.bench.game, study.seed, range(study.blocks), arms, purpose)
        played = self.bench.arena.play(
            plans, design.variant, title, f"{purpose} of seed {study.seed}", self.listener
        )
        return {
            arm.name: [*filter(None, played.episode_ids[place :: len(arms)])]
            for place, arm in enumerate(arms)
        }

    def baseline(self, policy: str, episodes: int) -> Study:
        """The policy's results per role, beside those of the field in the very same seats."""
        earlier = (
            study for study in self.all() if study.kind == "baseline" and study.policy == policy
        )
        study = next(earlier, None) or self.begin("baseline", policy, None, episodes)
        if not study.results:
            played = self.play(study)
            with self.bench.warehouse.open(played["baseline"]) as tables:
                own = survey(tables, policies=[policy], rated=False).rows
            with self.bench.warehouse.open(played["field"]) as tables:
                field = survey(tables, rated=False).field
            study = study.model_copy(update={"results": [*own, *field]})
            self.bench.record.save_study(study)
            self.listener(study)
        return study
