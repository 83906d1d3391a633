"""The parts that every step of the loop works with, and the campaign that they serve."""

from dataclasses import dataclass
from pathlib import Path

from filmroom._util.files import digest_of
from filmroom._util.files.spelling import spelt_as
from filmroom.analysis.metrics import Catalog
from filmroom.errors import InputError, did_you_mean
from filmroom.loop.commands import Commands
from filmroom.loop.design import Design, Lineup
from filmroom.loop.play.batches import BatchRunner
from filmroom.loop.play.durations import Durations, TimeEstimate
from filmroom.loop.record.engines import EngineRecord
from filmroom.loop.record.entries import Campaign
from filmroom.loop.record.folder import Record
from filmroom.loop.settings import Goal, Settings
from filmroom.plugin.engine import ProcessEngine
from filmroom.plugin.protocol import Game
from filmroom.policies.library import Policies, is_policy_file, policy_file
from filmroom.policies.version import PolicyVersion
from filmroom.warehouse.store import Warehouse

CHAMPION = "champion"
RIVAL_FIELD = "rival"
_CONDITIONS = {
    "game",
    "platform",
    "variant",
    "map",
    "engine",
    "config",
    "goal",
    "fields",
    "eval",
    "manifest",
    "process",
}
_UNRELATED = {
    "eval": {"trace", "decision_seconds", "start_seconds"},
    "process": {"start_seconds", "episode_seconds", "grace_seconds", "expander", "folder", "relay"},
}
# A correlation of this saves a fifth of a test's episodes.
_WORTH_MATCHING = 0.2


@dataclass(frozen=True)
class LoopContext:
    """A lab as the loop sees it."""

    root: Path
    settings: Settings
    game: Game
    catalog: Catalog
    policies: Policies
    record: Record
    batch_runner: BatchRunner
    warehouse: Warehouse
    commands: Commands
    state: Path
    durations: Durations
    engines: EngineRecord | None

    @property
    def is_hosted(self) -> bool:
        return self.settings.platform != "local"

    def seats_processes(self, design: Design, policy: str) -> bool:
        """Whether a process plays on the built-in engine, which makes games slow but exact."""
        labels, on_engine = design.expected_seats(policy), self.engines is not None
        has_process = on_engine and any(self.policies.find(n).build.program for n in labels)
        return has_process and isinstance(self.game.engine, ProcessEngine)

    def time_of_an_episode(self, design: Design, policy: str) -> TimeEstimate | None:
        if self.is_hosted:
            return None
        return self.durations.estimate(design, policy, self.policies.find)

    def blocks_per_batch(self, *, measuring: bool = False) -> int:
        """How many blocks share a batch. With 1, seeds are matched, at one hosted batch per block.

        With `match_seeds = "auto"`, the first baseline is matched, to measure what that gains.
        """
        hosted = self.settings.hosted
        matched = hosted.match_seeds
        if matched == "auto":
            campaigns = self.record.campaigns()
            studies = self.record.studies(campaigns[-1]) if campaigns else []
            gain = studies[0].correlation or 0 if studies else 0
            matched = gain >= _WORTH_MATCHING or (measuring and not studies)
        return 1 if matched or not self.is_hosted else hosted.batch

    def policy(self, ref: str) -> PolicyVersion:
        """`champion`, `name:vN`, the newest version of `name`, or a version made from a file."""
        if is_policy_file(ref):
            return self.policies.add_file(self.locate(ref))
        if ref != CHAMPION:
            return self.policies.find(ref)
        campaigns = self.record.campaigns()
        return (
            self.policies.find(self.record.champion(campaigns[-1]))
            if campaigns
            else self._first_policy()
        )

    def locate(self, path: str) -> Path:
        """A file named from the working folder, or else from the lab."""
        return (
            Path(path)
            if Path(path).exists() or not (self.root / path).exists()
            else self.root / path
        )

    def goal(self) -> Goal:
        """The goal in the settings, with its roles and metrics checked."""
        if (goal := self.settings.goal) is None:
            raise InputError("Nothing runs without a goal. Add a [goal] table to filmroom.toml.")
        metric = self.catalog[goal.objective]
        role = self.game.role_named(goal.role) if goal.role else metric.role
        fields = goal.fields or dict.fromkeys(self.settings.fields, 1.0)
        return goal.model_copy(update={"role": role, "fields": fields})

    def campaign(self, *, new: bool = False, seed: int | None = None) -> Campaign:
        """`next_campaign`, started if it is a new one. The caller holds the record's lock."""
        campaign = self.next_campaign(new=new, seed=seed)
        if campaign.number > len(self.record.campaigns()):
            if new and self.engines:
                self.engines.move_to_newest()
            self.record.add_campaign(campaign)
        return campaign

    def next_campaign(self, *, new: bool, seed: int | None) -> Campaign:
        """The campaign under way, or else the one that would start.

        Raises:
            InputError: The goal or its conditions have been edited, and `new` is not set.
        """
        campaigns = self.record.campaigns()
        # Without defaults, so that a key which a later filmroom adds changes no campaign.
        conditions = digest_of(
            self.settings.model_dump(include=_CONDITIONS, exclude=_UNRELATED, exclude_defaults=True)
        )
        restarts = bool(campaigns) and self._policy_was_fixed(campaigns[-1])
        if campaigns and not (new or restarts):
            if campaigns[-1].conditions != conditions:
                raise InputError(
                    "The goal, game, fields or eval in filmroom.toml changed since the campaign "
                    "began. Undo that, or pass --new-campaign."
                )
            return campaigns[-1]
        # First, since a hosted policy is uploaded when it is asked for.
        design = self.design(newest_engine=new)
        goes_on = campaigns and not restarts and campaigns[-1].goal.policy == self.goal().policy
        start = self.policy(CHAMPION) if goes_on else self._first_policy()
        return Campaign(
            number=len(campaigns) + 1,
            goal=self.goal(),
            design=design,
            conditions=conditions,
            start=start.label,
            seed=seed or 0,
        )

    def _policy_was_fixed(self, campaign: Campaign) -> bool:
        """Whether its process policy has no result yet, and its file has since been edited.

        This lets a user fix a player that could not start, without --new-campaign.
        """
        has_results = any(study.results for study in self.record.studies(campaign))
        if self.engines is None or has_results or self.record.tests(campaign):
            return False
        path = policy_file(self.root / "policies", campaign.goal.policy)
        start = self.policies.find(campaign.start).build
        return bool(path and start.program and self.policies.build_of(path) != start)

    def _first_policy(self) -> PolicyVersion:
        """The goal's policy. A bare name means its current file, if the lab has one."""
        ref = self.goal().policy
        path = policy_file(self.root / "policies", ref)
        return self.policies.add_file(path) if path else self.policy(ref)

    def design(self, *, newest_engine: bool = False) -> Design:
        """The eval set that follows from the goal, with each opponent pinned to a version."""
        settings, goal = self.settings, self.goal()
        variants = self.game.setup.variants(settings.map)
        variant = spelt_as(settings.variant or next(iter(variants)), variants)
        if variant not in variants:
            raise InputError(f"There is no variant {variant!r}. {did_you_mean(variant, variants)}")
        config = variants[variant] | settings.config
        counts, pinned = self.game.setup.role_counts(config), self.game.setup.pinned_roles(config)
        if any(pinned) and not all(pinned):
            raise InputError("The game config must pin the role of every slot, or of none.")
        roles = [role for role in pinned if role] or [
            r for r, n in counts.items() for _ in range(n)
        ]
        slots = settings.eval.slots
        if len(set(slots)) < len(slots) or not set(slots) <= set(range(len(roles))):
            raise InputError(f"eval.slots must be different seats from 0 to {len(roles) - 1}.")
        design = Design(
            variant=variant,
            config=config,
            roles=roles,
            fixed_roles=all(pinned),
            seats=settings.eval.seats,
            slots=slots,
            trace=settings.eval.trace,
            lineups=self._lineups(goal),
            cells=[],
            vary=dict(self.game.setup.varied),
            version=self._version(newest_engine),
        )
        fields = {RIVAL_FIELD: sum(goal.fields.values())} if goal.rival else {}
        design = design.with_cells(
            fields | goal.fields, dict.fromkeys(self._roles_to_play(design), 1)
        )
        if goal.rival and any(design.seats_held(cell.role) == len(roles) for cell in design.cells):
            raise InputError("eval.seats leaves no seat for the rival.")
        return design.with_cells(fields | goal.fields, design.natural_roles())

    def _version(self, newest: bool) -> str | None:
        if self.engines is None:
            return None
        version = self.engines.version(newest=newest)
        return None if version == self.engines.oldest else version

    def _roles_to_play(self, design: Design) -> list[str | None]:
        choice = self.settings.eval.roles.lower()
        offered = (
            [design.roles[slot] for slot in design.slots]
            if design.fixed_roles and design.slots
            else design.roles
        )
        if choice == "dealt" and not design.fixed_roles:
            return [None]
        if choice in ("rotate", "dealt"):
            return list(dict.fromkeys(offered))
        if (role := self.game.role_named(choice)) not in offered:
            raise InputError(
                f"eval.roles is {role}, but no seat that the policy may hold has that role."
            )
        return [role]

    def _lineups(self, goal: Goal) -> dict[str, Lineup]:
        lineups, blend = {}, dict[str, float]()
        for name, weight in goal.fields.items():
            field = self.settings.fields[name]
            leaders = self.policies.leaders(field.leaderboard) if field.leaderboard else []
            opponents = {leader.label: 1.0 for leader in leaders} | {
                self.policies.find(ref).label: share for ref, share in field.opponents.items()
            }
            lineups[name] = Lineup(opponents=opponents)
            for label, share in opponents.items():
                blend[label] = blend.get(label, 0) + weight * share / sum(opponents.values())
        if goal.rival:
            if RIVAL_FIELD in lineups:
                raise InputError(
                    f"The field name {RIVAL_FIELD!r} is taken by the goal's rival. Rename it."
                )
            lineups[RIVAL_FIELD] = Lineup(
                opponents=blend, always=self.policies.find(goal.rival).label
            )
        return lineups
