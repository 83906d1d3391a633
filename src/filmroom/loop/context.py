"""The parts that every step of the loop works with, and the campaign that they serve."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from filmroom._util.files import digest_of
from filmroom._util.files.spelling import spelt_as
from filmroom.analysis.metrics import Catalog
from filmroom.errors import InputError, did_you_mean
from filmroom.loop.commands import Commands
from filmroom.loop.design import Design
from filmroom.loop.hosted_defaults import is_in_usual_points, stand_in_for
from filmroom.loop.hosting import LeagueRules, Spending
from filmroom.loop.lineups import RIVAL_FIELD, pin_lineups, refused_in
from filmroom.loop.play.batches import BatchRunner
from filmroom.loop.play.durations import Durations, TimeEstimate
from filmroom.loop.record.engines import EngineRecord
from filmroom.loop.record.entries import Campaign
from filmroom.loop.record.folder import Record
from filmroom.loop.settings import Goal, Settings
from filmroom.platform.refs import split_policy_ref
from filmroom.plugin.engine import ProcessEngine
from filmroom.plugin.protocol import Game
from filmroom.policies.library import Policies, is_policy_file, name_of, policy_file
from filmroom.policies.version import PolicyVersion
from filmroom.stats.evidence import WIN_RATE_DELTA
from filmroom.warehouse.store import Warehouse
from filmroom.wire.jobs import PolicyBuild

CHAMPION = "champion"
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
    """A lab as the loop sees it. Only a hosted one has a `league` and `spending`.

    Attributes:
        local_champion: In the hosted half of a lab, gives what stands for the goal's policy.
    """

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
    league: LeagueRules | None = None
    spending: Spending | None = None
    local_champion: Callable[[], PolicyVersion] | None = None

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
            return self._named(ref)
        campaigns = self.record.campaigns()
        return (
            self.policies.find(self.record.champion(campaigns[-1]))
            if campaigns
            else self._first_policy()
        )

    def champion_as_it_is(self) -> PolicyVersion:
        """The champion, with nothing stored. A file that is no version yet gets the number 0."""
        if self.record.campaigns():
            return self.policy(CHAMPION)
        ref = self.goal().policy
        if written := self.written_policy():
            name, build = written
            known = (v for v in self.policies.all() if v.build == build)
            same = (v for v in known if v.name == name or self.is_hosted)
            return next(same, None) or PolicyVersion(UUID(int=0), name, 0, "me", build)
        if not self.is_hosted:
            return self.policies.find(ref)
        name, number = split_policy_ref(ref)
        unread = PolicyVersion(UUID(int=0), name, number or 0, "me", PolicyBuild())
        return next((v for v in self.policies.all() if v.label == ref), unread)

    def _named(self, ref: str) -> PolicyVersion:
        """A name that has no version yet gets its first from its file in `policies/`."""
        try:
            return self.policies.find(ref)
        except InputError:
            if self.is_hosted or not (path := policy_file(self.root / "policies", ref)):
                raise
        return self.policies.add_file(path)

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

    def goal_and_design(self, *, anew: bool = False) -> tuple[Goal, Design]:
        """`goal` and `design`. A goal in points that these games may not pay becomes wins."""
        goal, design = self.goal(), self.design(anew=anew)
        usual = next(iter(self.game.setup.variants(self.settings.map)))
        pays_otherwise = self.league and (design.variant != usual or self.league.is_team_server)
        if not (pays_otherwise and is_in_usual_points(goal, self.game)):
            return goal, design
        note = (
            f"The goal's effect and range are in the points that Softmax pays in {usual}, and "
            "these games may pay others. So the campaign raises the win rate. To raise points, "
            "change goal.effect and goal.range to suit them."
        )
        wins = {"metric": "win_rate", "effect": WIN_RATE_DELTA, "range": None}
        notes = [*design.notes, note]
        return goal.model_copy(update=wins), design.model_copy(update={"notes": notes})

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
        campaigns, conditions = self.record.campaigns(), self.conditions()
        restarts = bool(campaigns) and self._policy_was_fixed(campaigns[-1])
        if campaigns and not (new or restarts):
            if campaigns[-1].conditions != conditions:
                raise InputError(
                    "The goal, game, fields or eval in filmroom.toml changed since the campaign "
                    "began. Undo that, or pass --new-campaign."
                )
            if self.field_was_refused(last := campaigns[-1]):
                keys = {"number": last.number + 1, "design": self.goal_and_design(anew=True)[1]}
                return Campaign(**last.model_dump(exclude={"started_at", *keys}), **keys)
            return last
        # First, since a hosted policy is uploaded when it is asked for.
        goal, design = self.goal_and_design(anew=new)
        goes_on = campaigns and not restarts and campaigns[-1].goal.policy == goal.policy
        start = self.policy(CHAMPION) if goes_on else self._first_policy()
        return Campaign(
            number=len(campaigns) + 1,
            goal=goal,
            design=design,
            conditions=conditions,
            start=start.label,
            seed=seed or 0,
        )

    def conditions(self) -> str:
        """The hash of the settings that must stay fixed for a campaign."""
        # Without defaults, so that a key which a later filmroom adds changes no campaign.
        return digest_of(
            self.settings.model_dump(include=_CONDITIONS, exclude=_UNRELATED, exclude_defaults=True)
        )

    def field_was_refused(self, campaign: Campaign) -> bool:
        """Whether it has no result yet, and the platform would not seat one of its rivals."""
        if self.league is None or self._has_results(campaign):
            return False
        return bool(refused_in(campaign.design, self.policies, self.league))

    def _has_results(self, campaign: Campaign) -> bool:
        studies = self.record.studies(campaign)
        return any(study.results for study in studies) or bool(self.record.tests(campaign))

    def _policy_was_fixed(self, campaign: Campaign) -> bool:
        """Whether its process policy has no result yet, and its file has since been edited.

        This lets a user fix a player that could not start, without --new-campaign.
        """
        if self.engines is None or self._has_results(campaign):
            return False
        path = policy_file(self.root / "policies", campaign.goal.policy)
        start = self.policies.find(campaign.start).build
        return bool(path and start.program and self.policies.build_of(path) != start)

    def _first_policy(self) -> PolicyVersion:
        """The goal's policy. A bare name means its current file, if the lab has one."""
        written = self.written_policy()
        return self.policies.add(*written) if written else self.policy(self.goal().policy)

    def written_policy(self) -> tuple[str, PolicyBuild] | None:
        """The name and the build of the goal's policy, if that is a file or a folder."""
        ref, folder = self.goal().policy, self.root / "policies"
        if self.local_champion:
            return ref, self.local_champion().build
        path = self.locate(ref) if is_policy_file(ref) else policy_file(folder, ref)
        if path is None:
            return None
        return name_of(path), self.policies.build_of(stand_in_for(folder, ref) or path)

    def design(self, *, anew: bool = False) -> Design:
        """The eval set that follows from the goal, with each opponent pinned to a version.

        It has the engine and the draw of the campaign under way, or with `anew` the newest.
        """
        settings, goal = self.settings, self.goal()
        variants = self.game.setup.variants(settings.map)
        variant, notes = self._variant(list(variants))
        if starter := stand_in_for(self.root / "policies", goal.policy):
            notes.append(
                f"policies/{goal.policy} is still empty, so policies/{starter.name} plays in its "
                "place. To play your own, put its source and Dockerfile there."
            )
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
        for name in () if self.is_hosted else goal.fields:
            for ref in filter(None, (*settings.fields[name].opponents, goal.rival)):
                self._named(ref)
        lineups, left_out = pin_lineups(settings, goal, self.policies, self.league)
        design = Design(
            variant=variant,
            config=config,
            roles=roles,
            fixed_roles=all(pinned),
            seats=settings.eval.seats,
            slots=slots,
            trace=settings.eval.trace,
            lineups=lineups,
            cells=[],
            vary=dict(self.game.setup.varied),
            version=self._version(anew),
            notes=notes + left_out,
        )
        fields = {RIVAL_FIELD: sum(goal.fields.values())} if goal.rival else {}
        design = design.with_cells(
            fields | goal.fields, dict.fromkeys(self._roles_to_play(design), 1)
        )
        if goal.rival and any(design.seats_held(cell.role) == len(roles) for cell in design.cells):
            raise InputError("eval.seats leaves no seat for the rival.")
        design = design.with_cells(fields | goal.fields, design.natural_roles())
        earlier = [] if anew else [each.design for each in self.record.campaigns()[-1:]]
        keeps_draw = any(_could_be_distinct(each) and not each.distinct for each in earlier)
        return design.model_copy(update={"distinct": _could_be_distinct(design) and not keeps_draw})

    def _variant(self, known: list[str]) -> tuple[str, list[str]]:
        """The lab's variant, else its league's, else the game's first; and notes on that."""
        leagues = self.league.variant if self.league else None
        if named := self.settings.variant:
            if (variant := spelt_as(named, known)) not in known:
                raise InputError(f"There is no variant {variant!r}. {did_you_mean(variant, known)}")
            if leagues in (None, variant):
                return variant, []
            return variant, [
                f"The league plays {leagues}, and this lab {variant}. To play the league's, "
                "delete `variant` from filmroom.toml."
            ]
        if leagues is None or leagues in known:
            return leagues or known[0], []
        return known[0], [
            f"The league plays {leagues}, which filmroom does not know. Its seats and roles are "
            f"taken to be those of {known[0]}."
        ]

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


def _could_be_distinct(design: Design) -> bool:
    return any(map(design.has_enough_opponents, design.cells))
