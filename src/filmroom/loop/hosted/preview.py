"""The batches that a hosted campaign would ask for next. Nothing is uploaded or created."""

from dataclasses import replace
from functools import cached_property
from typing import Any
from uuid import UUID

from filmroom.loop.context import LoopContext
from filmroom.loop.design import Design, PlannedArm
from filmroom.loop.experiment.registration import fresh_seed
from filmroom.loop.experiment.trial import WAVE_BLOCKS
from filmroom.loop.hosted.league import HostedLeague
from filmroom.loop.hosted.requests import Requests
from filmroom.loop.hosted.uploads import HostedPolicies
from filmroom.loop.hosted.versions import ME, RIVAL, HostedRegistry
from filmroom.loop.hosting import Leaders
from filmroom.loop.optimize import baseline_size
from filmroom.loop.progress import ignore
from filmroom.loop.record.entries import BASELINE, Campaign
from filmroom.loop.record.folder import RegisteredTest
from filmroom.loop.studies import Studies
from filmroom.platform.refs import split_policy_ref
from filmroom.policies.version import PolicyVersion
from filmroom.wire.jobs import EpisodePlan, PolicyBuild
from filmroom.wire.league import Division, League, LeagueGame

UNKNOWN_DIVISION = "DIVISION_ID"
Step = tuple[list[EpisodePlan], Design, str]
"""Some episodes, their design and their title."""


class SignedOutRegistry(HostedRegistry):
    """Gives placeholders for what only the platform knows, so that a preview needs no token."""

    @cached_property
    def division(self) -> Division:
        league = League(id="LEAGUE_ID", name="", game=LeagueGame(name=""))
        return Division(id=UNKNOWN_DIVISION, name="", level=0, type="", hidden=False, league=league)

    def policy(self, ref: str) -> PolicyVersion:
        name, version = split_policy_ref(ref)
        return PolicyVersion(UUID(int=0), name, version or 0, RIVAL, PolicyBuild())

    def upload_name(self, name: str) -> str:
        return name


class SignedOutLeague(HostedLeague):
    """The league of a `SignedOutRegistry`."""

    @cached_property
    def stated_variant(self) -> str | None:
        return None

    @property
    def variant(self) -> str | None:
        return None

    def leaders(self, count: int) -> Leaders:
        return Leaders([self._registry.policy(f"leader-{n}") for n in range(1, count + 1)], [])

    def allows(self, version: PolicyVersion) -> bool | None:
        return None


class PreviewPolicies(HostedPolicies):
    """Shows a version that is not uploaded yet under the name that it would be given."""

    def add(self, name: str, build: PolicyBuild, owner: str = ME) -> PolicyVersion:
        version = self._hosted.add_policy(name, build, owner)
        return version if version.version else replace(version, name=self._hosted.upload_name(name))


def next_requests(
    context: LoopContext, campaign: Campaign, requests: Requests, left: int, seed: int | None
) -> list[dict[str, Any]]:
    """Returns the requests for any missing baseline and a test's next round, in `left` episodes.

    A version that is not uploaded yet is shown as `NAME:v0`. The idempotency keys are left out.
    """
    studies = Studies(context, campaign, campaign.seed if seed is None else seed, ignore)
    champion = context.record.champion(campaign)
    steps: list[Step] = []
    if left > 1 and not any(s.kind == "baseline" and s.policy == champion for s in studies.all()):
        study = studies.draft_baseline(champion, baseline_size(context, left))
        steps.append((studies.plans(study), studies.design(study), f"Baseline of {champion}"))
        left -= study.episodes
    last = context.record.tests(campaign)[-1:]
    test = next((each for each in last if not each.outcome or each.outcome.wants_more), None)
    return bodies_of(requests, [*steps, next_round(context, campaign, studies.seed, test, left)])


def next_round(
    context: LoopContext, campaign: Campaign, seed: int, test: RegisteredTest | None, left: int
) -> Step:
    """Returns the next blocks of a test, or the first of one that is not registered yet."""
    shares = test.shares if test else None
    if test:
        registration = test.registration
        arms, design, seed = registration.arms, registration.design, registration.seed
        title = f"Test of {registration.name}"
        start = max((launch.stop for launch in test.launches), default=0)
    else:
        champion = context.record.champion(campaign)
        candidate = f"{split_policy_ref(champion)[0]}:v0"
        arms, start = [PlannedArm(BASELINE, champion), PlannedArm("candidate-1", candidate)], 0
        design = campaign.design.model_copy(update={"stint": context.blocks_per_batch()})
        title = "Test of the next hypothesis"
        seed = fresh_seed(seed, "test", len(context.record.tests()) + 1)
    blocks = range(start, start + min(WAVE_BLOCKS, max(left, 0) // len(arms)))
    return design.plans(context.game, seed, blocks, arms, "test", shares), design, title


def bodies_of(requests: Requests, steps: list[Step]) -> list[dict[str, Any]]:
    return [
        {key: value for key, value in request.body.items() if key != "idempotency_key"}
        for plans, design, title in steps
        for wave in requests.waves(plans, design, title, "")
        for request in wave
    ]
