"""Testing the local champion against the hosted one. It resumes from the two records alone."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from filmroom.errors import InputError
from filmroom.loop.confirm.claim import hypothesis_of, predicted_effect, with_ranges
from filmroom.loop.confirm.signals import ConfirmationRecord, Signal
from filmroom.loop.context import LoopContext
from filmroom.loop.experiment import gate
from filmroom.loop.experiment.registration import fresh_seed, register
from filmroom.loop.experiment.trial import run_test
from filmroom.loop.hosted_defaults import LOCAL_CHAMPION
from filmroom.loop.hosting import INCLUDE_THEM, RivalRefusedError
from filmroom.loop.hypothesis import Data, Hypothesis
from filmroom.loop.lineups import refused_in
from filmroom.loop.progress import ConfirmationStarted, Listener, PlayerWarning
from filmroom.loop.record.entries import Amendment, Campaign, Promotion
from filmroom.loop.record.folder import RegisteredTest
from filmroom.stats.evidence import MIN_BLOCKS

FEWEST_FOR_A_TEST = 2 * MIN_BLOCKS
_LATE = "its time was used up. `filmroom confirm` goes on"


@dataclass(frozen=True)
class Confirmer:
    """Spends hosted episodes on local signals, and on nothing else. The caller locks the record.

    Attributes:
        hosted: The same lab on the hosted platform, with a record and a warehouse of its own.
        deadline: After this, by `time.monotonic`, no more episodes are launched.
    """

    local: LoopContext
    hosted: LoopContext
    record: ConfirmationRecord
    listener: Listener
    deadline: float | None = None

    def run(self, *, new_campaign: bool = False, again: bool = False) -> str | None:
        """Finishes any test under way, then tests any newer signal. Returns why it could not.

        Raises:
            CreditsError: It has paused.
        """
        self.require_same_platform()
        while True:
            if self.record.hosted.campaigns() and (new_campaign or self._field_was_refused()):
                self.record.hosted.add_campaign(self.campaign([], new=True))
            try:
                return self._confirm(again)
            except RivalRefusedError as refusal:
                if not self._field_was_refused():
                    cause = str(refusal).partition(" To go on")[0]
                    raise RivalRefusedError(
                        f"{cause} To go on without, run `filmroom confirm --new-campaign`. "
                        f"{INCLUDE_THEM}"
                    ) from None
                new_campaign = False

    def require_same_platform(self) -> None:
        for signal, _ in self.record.sent()[-1:]:
            if signal.platform != self.hosted.settings.platform:
                raise InputError(
                    f"This lab has confirmed on {signal.platform}, and its uploads are there. To "
                    f"start over on another platform, move {self.record.hosted.folder} and "
                    f"{self.hosted.state} away."
                )

    def _field_was_refused(self) -> bool:
        """Whether a rival refused the campaign's first batches, so that little is lost."""
        campaign, league = self.record.hosted.campaigns()[-1], self.hosted.league
        if any(t.outcome or len(t.launches) > 1 for t in self.record.hosted.tests(campaign)):
            return False
        return bool(league and refused_in(campaign.design, self.hosted.policies, league))

    def _confirm(self, again: bool) -> str | None:
        stopped = None
        if under_way := self.record.under_way():
            stopped = self._finish(under_way[1])
            again = again and stopped is not None
        if not (links := self.record.unconfirmed() if again else self.record.waiting()):
            return stopped
        if self._is_late:
            return _LATE
        campaign = self.campaign(links)
        is_new = campaign.number > len(self.record.hosted.campaigns())
        if is_new:
            self.record.hosted.add_campaign(campaign)
        if self._affordable(campaign) < FEWEST_FOR_A_TEST:
            return (
                f"{self._limit(campaign)} does not cover the {FEWEST_FOR_A_TEST} episodes of a new "
                "test. Raise it to go on"
            )
        return self._finish(self._register(campaign, links))

    @property
    def _is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def left(self, campaign: Campaign) -> int:
        return self.hosted.settings.budget.episodes - self.record.hosted.spent(campaign)

    def _affordable(self, campaign: Campaign) -> int:
        """The episodes that both the budget and the cap in credits leave."""
        capped = (
            self.hosted.spending.affordable(FEWEST_FOR_A_TEST) if self.hosted.spending else None
        )
        return max(self.left(campaign) if capped is None else min(self.left(campaign), capped), 0)

    def _limit(self, campaign: Campaign) -> str:
        is_credits = self._affordable(campaign) < self.left(campaign)
        return (
            "the cap in credits (budget.credits or --credits)" if is_credits else "confirm.episodes"
        )

    def campaign(self, links: Sequence[Promotion], *, new: bool = False) -> Campaign:
        """The hosted campaign under way, or else the one that would start."""
        campaigns, hosted = self.record.hosted.campaigns(), self.hosted
        if campaigns and not new and not self._has_new_conditions():
            return campaigns[-1]
        # First, so that nothing is uploaded if there is no field.
        goal, design = hosted.goal_and_design(anew=True)
        local = self.record.local.campaigns()
        if local and local[-1].design.variant != design.variant:
            note = f"The search played {local[-1].design.variant}, and the league {design.variant}."
            design = design.model_copy(update={"notes": [*design.notes, note]})
        if campaigns:
            start = self.record.hosted.champion(campaigns[-1])
        else:
            start = self._upload(
                links[0].previous if links else self.local.policy("champion").label
            )
        return Campaign(
            number=len(campaigns) + 1,
            goal=with_ranges(goal, self.record.local.tests()),
            design=design,
            conditions=hosted.conditions(),
            start=start,
            # Unlike the local seed, or a team's server could play the local test's games again.
            seed=fresh_seed(local[-1].seed if local else 0, "confirmation", len(campaigns) + 1),
        )

    def _has_new_conditions(self) -> bool:
        """Whether the goal has changed with a new local campaign, which starts a hosted one too."""
        campaign = self.record.hosted.campaigns()[-1]
        if campaign.conditions == self.hosted.conditions():
            return False
        used = [
            s.campaign for s, t in self.record.sent() if t.registration.campaign == campaign.number
        ]
        if used and used[-1] == len(self.record.local.campaigns()):
            raise InputError(
                "The goal or [confirm] in filmroom.toml changed since the hosted campaign began. "
                "Undo that, or run `filmroom confirm --new-campaign`."
            )
        return True

    def _upload(self, label: str) -> str:
        """The hosted label of a local version. It is uploaded once, and not in a dry run."""
        return self.hosted.policies.add(LOCAL_CHAMPION, self.local.policies.find(label).build).label

    def _claim(self, campaign: Campaign, links: Sequence[Promotion]) -> tuple[Hypothesis, Signal]:
        """The hypothesis that tests these promotions, and the note that joins it to them."""
        by_number = {test.registration.number: test for test in self.record.local.tests()}
        tests, candidate = [by_number[link.test] for link in links], links[-1].champion
        hypothesis = hypothesis_of(tests, campaign.goal, candidate, self._upload(candidate))
        baseline = self.hosted.policies.find(self.record.hosted.champion(campaign))
        is_direct = (
            baseline.build.digest == self.local.policies.find(links[0].previous).build.digest
        )
        # A trigger was checked for one change, and says nothing of any other difference.
        trigger = tests[0].registration.hypothesis.data.trigger
        trigger = trigger if is_direct and len(tests) == 1 else None
        data = Data(episodes=max(self.left(campaign), 1), trigger=trigger)
        hypothesis = hypothesis.model_copy(update={"data": data})
        named = self.record.local_label(baseline.label) or baseline.label
        assert self.hosted.league
        return hypothesis, Signal(
            platform=self.hosted.settings.platform,
            league=self.hosted.league.id,
            campaign=len(self.record.local.campaigns()),
            candidate=candidate,
            baseline=links[0].previous if is_direct else named,
            tests=[link.test for link in links],
            unit=self.hosted.catalog[hypothesis.prediction.metric or ""].unit,
            effect=predicted_effect(tests, hypothesis.prediction) if is_direct else None,
        )

    def _register(self, campaign: Campaign, links: Sequence[Promotion]) -> RegisteredTest:
        hypothesis, signal = self._claim(campaign, links)
        number = len(self.record.hosted.tests()) + 1
        self.record.add(number, signal)
        return register(self.hosted, campaign, f"confirm-{number}", hypothesis, proposer="confirm")

    def _finish(self, test: RegisteredTest) -> str | None:
        """Plays a hosted test to its verdict, and promotes a winner. Returns why it could not."""
        record, name = self.record.hosted, test.registration.name
        campaign = record.campaigns()[-1]
        most = test.episodes + max(self.left(campaign), 0)
        if most > test.latest("budget", test.registration.budget):
            test.amend(
                Amendment(reason="confirm.episodes was raised.", changed=["data"], budget=most)
            )
        self._announce(campaign, test)
        outcome = run_test(
            self.hosted,
            test,
            self.listener,
            lambda: test.episodes + (0 if self._is_late else self._affordable(campaign)),
        )
        if outcome.winner:
            self.listener(gate.promote(record, test))
        if not outcome.wants_more:
            return None
        if self._is_late:
            return _LATE
        if self._affordable(campaign) < len(test.registration.arms):
            return f"{name} is undecided, and {self._limit(campaign)} is used up. Raise it to go on"
        return (
            f"episodes of {name} keep failing or are missing; `filmroom --hosted survey` shows why"
        )

    def _announce(self, campaign: Campaign, test: RegisteredTest) -> None:
        signal, registration = self.record.sent()[-1][0], test.registration
        self.listener(ConfirmationStarted(signal.candidate, signal.baseline, signal.platform))
        for text in (*campaign.design.notes, *registration.warnings):
            self.listener(PlayerWarning(text))
        if spending := self.hosted.spending:
            spending.require_same_player()
            if episodes := self._affordable(campaign):
                self.listener(spending.forecast(episodes))
