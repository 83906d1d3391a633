"""The episodes of one registered test, by arm and block, and the evidence computed from them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from filmroom.analysis import validity
from filmroom.analysis.appearances import Appearance, appearances
from filmroom.analysis.measures import Blocks
from filmroom.analysis.metrics import Metric, SeatValues
from filmroom.analysis.repeats import distinct_games, fresh_blocks
from filmroom.analysis.triggers import TriggerReader
from filmroom.analysis.validity import Check, scored
from filmroom.loop.experiment.other_roles import OtherRoles
from filmroom.loop.record.entries import BASELINE, Launch, Registration
from filmroom.plugin.protocol import Game
from filmroom.stats.evidence import MIN_BLOCKS, Evidence, Guardrail
from filmroom.stats.launches import Treatment, resolved_prefix, void_rates
from filmroom.stats.triggers import trigger_rates, where_triggered
from filmroom.stats.verdicts import Cause, Decision
from filmroom.warehouse.store import Tables
from filmroom.wire.jobs import EpisodePlan

_MOST_LAUNCHES = 4  # of one episode, before its failure to start is taken to be permanent
_TRIGGER_FAULTS = (Cause.TRIGGER_MISSED, Cause.TRIGGER_RATES_DIFFER, Cause.NEVER_TRIGGERED)


class LaunchedEpisodes:
    """Holds only the episodes that the test itself launched, so that no other can count."""

    def __init__(self, registration: Registration, game: Game) -> None:
        self._registration = registration
        self.metrics = {
            name: Metric.parse(name, text, game) for name, text in registration.metrics.items()
        }
        self.values: dict[str, SeatValues] = {name: {} for name in self.metrics}
        self.requested = 0
        self.digests: dict[str, str | None] = {}
        self._activations: Counter[tuple[str, int]] = Counter()
        self._misseated: list[str] = []
        # By arm and block, each launch in turn; None is an episode that never came back.
        self._launched: defaultdict[str, defaultdict[int, list[Appearance | None]]]
        self._launched = defaultdict(lambda: defaultdict(list))
        self._fresh: list[int] = []  # the blocks that are not repeats, which alone are read
        self._triggers = registration.trigger and TriggerReader(registration.trigger, game)

    def add(
        self,
        launch: Launch,
        plans: Sequence[EpisodePlan],
        episode_ids: Sequence[str | None],
        tables: Tables,
    ) -> None:
        """Adds a finished launch. `tables` holds its episodes."""
        policies = {arm.name: arm.policy or "" for arm in self._registration.arms}
        found = {(a.episode_id, a.policy): a for a in appearances(tables, list(policies.values()))}
        launched = zip(launch.positions, plans, episode_ids, strict=True)
        for (block, arm), plan, episode_id in launched:
            appearance = found.get((episode_id or "", policies[arm]))
            self._launched[arm][block].append(appearance)
            if appearance:
                self.digests[appearance.episode_id] = appearance.replay_digest
            seated = appearance and [
                s.policy
                for s in sorted((*appearance.own, *appearance.others), key=lambda s: s.slot)
            ]
            if episode_id and seated != plan.roster:
                self._misseated.append(episode_id)
        self.requested += len(plans)
        self._fresh = fresh_blocks(
            [a for arm in self._launched.values() for a in arm.get(block, ()) if a]
            for block in range(self.launched(BASELINE))
        )
        for name, metric in self.metrics.items():
            self.values[name] |= metric.values(tables)
        if self._triggers:
            self._triggers.add(tables)
        if event := self._registration.hypothesis.data.activation:
            query = "FROM trace_counts WHERE event IN ($1, 'domain.' || $1)"
            for row in tables.rows(query, [event]):
                self._activations[row["episode_id"], row["slot"]] += row["count"]

    def launched(self, arm: str) -> int:
        """How many blocks an arm has been launched in."""
        return len(self._launched[arm])

    def voids_to_relaunch(self, most: int) -> Launch | None:
        """Returns a launch of up to `most` episodes that failed to start and may be tried again."""
        voids = sorted(
            (block, arm)
            for arm, positions in self._launched.items()
            for block, tries in positions.items()
            if tries[-1] and tries[-1].treatment is Treatment.VOID and len(tries) < _MOST_LAUNCHES
        )[:most]
        if not voids:
            return None
        arms = sorted({arm for _, arm in voids})
        return Launch(start=voids[0][0], stop=voids[-1][0] + 1, arms=arms, only=voids)

    def resolved(self, candidate: str) -> int:
        """Returns how many blocks, from the first, have a counted episode in every needed arm."""
        needed = {
            candidate,
            BASELINE,
            *(guardrail.against for guardrail in self._registration.guardrails),
        }
        return resolved_prefix(
            *([_counts(tries[-1]) for tries in self._launched[arm].values()] for arm in needed)
        )

    def blocks(self, arm: str, count: int) -> Blocks:
        """The first `count` blocks that are not repeats."""
        return [[a for a in self._launched[arm][block] if a] for block in self._fresh[:count]]

    def readable(self, candidate: str) -> int:
        """How many of the resolved blocks are not repeats."""
        return bisect_left(self._fresh, self.resolved(candidate))

    @property
    def exhausted(self) -> bool:
        """Whether so many blocks in a row were repeats that more would be wasted."""
        return bool(self._fresh) and self.launched(BASELINE) - self._fresh[-1] > MIN_BLOCKS

    def distinct_games(self) -> list[Check]:
        return distinct_games(len(self._fresh), self.launched(BASELINE), not self.exhausted)

    def activations(self, blocks: Blocks) -> list[int]:
        return [
            sum(self._activations[a.episode_id, s.slot] for a in block for s in a.own)
            for block in blocks
        ]

    def conditions(self, candidate: str, count: int) -> list[Check]:
        """Returns the checks that, if they fail, make the test refuse its episodes."""
        seated = Check(
            "right_versions", not self._misseated, "Every seat held the version that was planned."
        )
        if self._misseated:
            seated = Check(
                "right_versions", False, f"{self._misseated[0]} did not have the planned policies."
            )
        return [
            *validity.same_conditions(self.blocks(candidate, count), self.blocks(BASELINE, count)),
            seated,
        ]

    def counts(self) -> Check:
        tries = [
            a
            for positions in self._launched.values()
            for launches in positions.values()
            for a in launches
        ]
        finished = sum(bool(a and a.invalid_reason != "unfinished") for a in tries)
        downloaded = [a for a in tries if a and a.treatment]
        analysed = sum(map(_counts, tries))
        stuck = sum(
            not _counts(t[-1]) for positions in self._launched.values() for t in positions.values()
        )
        detail = (
            f"{self.requested} episodes requested, {finished} finished, "
            f"{len(downloaded)} downloaded, {analysed} analysed "
            f"and {len(downloaded) - analysed} void."
        )
        return Check("counts_agree", not stuck, detail)

    def evidence(self, candidate: str, budget_spent: bool) -> Evidence:
        """Returns one candidate's evidence. It gives no verdict while an episode is missing."""
        registration, count = self._registration, self.readable(candidate)
        ours, theirs = self.blocks(candidate, count), self.blocks(BASELINE, count)
        others = OtherRoles(registration, ours, theirs)
        guardrails = [
            Guardrail(
                w.name,
                w.margin,
                w.measure.comparison(
                    ours, self.blocks(w.against, count), self.values[w.measure.metric]
                ),
                others.games_differ(w),
            )
            for w in registration.guardrails
        ]
        evidence = Evidence(
            registration.primary.comparison(ours, theirs, self.values[registration.primary.metric]),
            guardrails=guardrails,
            voids=void_rates(*([len(block) - 1 for block in arm] for arm in (ours, theirs))),
            field_failures=validity.field_failures(ours, theirs),
            roles=validity.role_counts(ours, theirs, registration.design.role_shares()),
            activations=self.activations(ours) if registration.hypothesis.data.activation else None,
            configs_differ=any(
                check.passed is False for check in self.conditions(candidate, count)
            ),
            counts_agree=self._all_in(),
            budget_spent=budget_spent,
            other_role_changed=others.contradictions(),
        )
        if not self._triggers:
            return evidence
        logs = [self._triggers.log(arm, registration.primary) for arm in (ours, theirs)]
        pairs = zip(scored(ours), scored(theirs), strict=True)
        return replace(
            evidence,
            primary=where_triggered(evidence.primary, *logs),
            trigger_rates=trigger_rates(evidence.primary, *logs),
            trigger_missed=registration.is_matched
            and [self._triggers.parted_before(*pair) for pair in pairs],
        )

    def claims(self, candidate: str, decision: Decision) -> list[Check]:
        """Checks what the hypothesis says of where its change acts: its role, and its trigger."""
        arms = self.blocks(candidate, decision.blocks), self.blocks(BASELINE, decision.blocks)
        checks = OtherRoles(self._registration, *arms).checks()
        if self._triggers:
            passed = decision.cause not in _TRIGGER_FAULTS
            checks.append(self._triggers.check(*arms, self._registration.is_matched, passed))
        return checks

    def _all_in(self) -> bool:
        tries = (
            launches[-1] for positions in self._launched.values() for launches in positions.values()
        )
        return all(appearance and appearance.treatment for appearance in tries)


def _counts(appearance: Appearance | None) -> bool:
    return appearance is not None and appearance.counts
