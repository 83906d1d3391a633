"""Policies, evals, hypotheses and the gate."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filmroom._util.files import write_atomically
from filmroom.errors import InputError
from filmroom.lab.facets.parts import Parts
from filmroom.loop.progress import Listener, ignore, keeping_warnings

if TYPE_CHECKING:
    from filmroom.loop.evaluation import EvalRun
    from filmroom.loop.plan import Plan
    from filmroom.loop.play.policy_check import PolicyCheck
    from filmroom.loop.record.entries import Outcome, Promotion, Registration
    from filmroom.loop.record.folder import RegisteredTest
    from filmroom.loop.settings import Goal
    from filmroom.plugin.protocol import KnobSpec
    from filmroom.policies.version import PolicyVersion
    from filmroom.runners.foreground import Replayed
    from filmroom.stats.verdicts import Decision
    from filmroom.wire.jobs import KnobValue


class ExperimentsFacet(Parts):
    """The steps of the loop, one at a time."""

    def goal(self) -> Goal:
        """The goal in `filmroom.toml`."""
        return self._context.goal()

    def add_policy(
        self,
        source: Path | str,
        *,
        name: str | None = None,
        knobs: Mapping[str, KnobValue] | None = None,
        owner: str = "me",
    ) -> PolicyVersion:
        """Makes a version from a file, or from another version with some knobs set."""
        from filmroom.policies.library import is_policy_file

        context = self._uploading_context
        if is_policy_file(str(source)) or Path(source).is_file():
            return context.policies.add_file(context.locate(str(source)), name, knobs, owner)
        return context.policies.with_knobs(context.policy(str(source)), knobs or {}, name, owner)

    def policies(self) -> list[PolicyVersion]:
        """Every version, the house's included."""
        return self._policies.all()

    def policy(self, ref: str) -> PolicyVersion:
        """`name:vN`, the newest version of `name`, or `champion`."""
        return self._context.policy(ref)

    def knobs(self, ref: str) -> dict[str, KnobSpec]:
        """What a version's source declares."""
        return self._policies.specs(self.policy(ref))

    def check_policy(self, ref: str = "champion", *, listener: Listener = ignore) -> PolicyCheck:
        """Plays one game twice on the built-in engine, and says what is wrong with a policy.

        A bare name means its file in `policies/` as it now is. No version is made, and the games
        are not imported.
        """
        from filmroom.executors.pool import ProcessPool
        from filmroom.lab.facets.game_parts import hosted_game, player_settings
        from filmroom.loop.play.policy_check import check_policy
        from filmroom.plugin.protocol import ProcessEngine
        from filmroom.policies.library import is_policy_file, policy_file
        from filmroom.runners.builtin import BuiltinRunner
        from filmroom.wire.jobs import SeatJob

        context, game, settings = self._context, self._game, self._settings
        if not isinstance(game, ProcessEngine):
            raise InputError(f"{game.name} has no built-in engine. Try `filmroom eval run`.")
        path = (
            context.locate(ref) if is_policy_file(ref) else policy_file(self.root / "policies", ref)
        )
        name = path.stem if path else self.policy(ref).label
        build = context.policies.build_of(path) if path else self.policy(ref).build
        if not build.has_code:
            raise InputError(f"{name} is known here only by name, so it cannot be played.")
        config = next(iter(hosted_game(self.root, settings, game).variants.values()))
        job = game.check_job(config, SeatJob(policy=name, build=build, traced=True))
        job = job.model_copy(update={"version": self._engines and self._engines.version()})
        players = replace(player_settings(self.root, settings), is_check=True)
        with closing(ProcessPool(1)) as pool:  # one worker, so the second game finds what was kept
            runner = BuiltinRunner(pool, settings.eval.decision_seconds, players)
            checked = check_policy(game, job, runner, self._state / "policy-check", listener)
        if checked.seconds:
            self._durations.note_seats(name.partition(":")[0], [checked.seconds])
        return checked

    def debug(self, episode: str, *, seat: int | None = None) -> Replayed:
        """Plays one of the lab's own games again in this process, where `breakpoint()` works.

        Args:
            episode: Its id, or the start of it.
            seat: Only this seat's output and breakpoints reach the terminal. By default all do.
        """
        from filmroom.platform.errors import NotFoundError
        from filmroom.runners.foreground import play_in_foreground

        episode_id = self._whole_episode_id(episode) or episode
        job = None
        if not (self.server_url or self._game.launch()):
            with suppress(NotFoundError):
                job = self.local_platform.job(episode_id)
        if job is None:
            raise InputError("Only a game that this lab played on its engine can be played again.")
        replay = self._importer.evidence / episode_id / "replay"
        recorded = replay.read_bytes() if replay.exists() else None
        return play_in_foreground(self._game, job, recorded, seat)

    def plan_eval(
        self,
        *,
        policy: str = "champion",
        episodes: int | None = None,
        metric: str | None = None,
        effect: float | None = None,
        hours: float | None = None,
    ) -> Plan:
        """What a test can resolve and how long it takes, from the lab's history where it has one.

        The test has `episodes` an arm, or as many as fit into `hours`, whichever is fewer.
        """
        from filmroom.loop.experiment.planning import checked_hours, episodes_within, plan_eval

        context, goal = self._context, self._context.goal()
        if hours is not None:
            seconds = 3600 * checked_hours(hours)
            fit = (
                episodes_within(context, context.design(), self.policy(policy).label, seconds) // 2
            )
            episodes = max(min(episodes or fit, fit), 1)
        episodes = episodes or self._settings.budget.test // 2
        measured = self._catalog[metric or goal.objective]
        return plan_eval(
            context, goal, context.design(), self.policy(policy).label, episodes, measured, effect
        )

    def run_eval(
        self,
        *policies: str,
        episodes: int,
        seed: int | None = None,
        trace: float | None = None,
        listener: Listener = ignore,
    ) -> EvalRun:
        """Plays `episodes` matched episodes for each policy, and imports them."""
        from filmroom.loop.evaluation import run_eval

        refs = policies or ["champion"]
        return run_eval(self._uploading_context, refs, episodes, seed, trace, listener)

    def new_hypothesis(
        self, name: str, parts: Mapping[str, Any] | None = None, *, replace: bool = False
    ) -> Path:
        """Drafts `hypotheses/NAME.toml`, with any of its keys filled in from `parts`."""
        from filmroom.loop.hypothesis import Hypothesis

        if (path := self._hypothesis_path(name)).exists() and not replace:
            raise InputError(f"{path} already exists.")
        write_atomically(path, Hypothesis.checked(parts or {}, name).to_toml())
        return path

    def register(
        self, name: str, *, amend: str | None = None, new_campaign: bool = False
    ) -> Registration:
        """Freezes a drafted hypothesis. Changing a registered one takes a reason to `amend`."""
        from filmroom.loop.experiment.registration import register
        from filmroom.loop.hypothesis import Hypothesis

        path = self._hypothesis_path(name)
        hypothesis = Hypothesis.read(path)
        hypothesis.require_all_parts(path)
        with self._changing_record():
            context = self._uploading_context
            campaign = context.campaign(new=new_campaign)
            return register(context, campaign, path.stem, hypothesis, amend=amend).registration

    def test(self, name: str, *, extend: int = 0, listener: Listener = ignore) -> Outcome:
        """Launches blocks until the registered rule decides. Stopped, it resumes where it was."""
        from filmroom.loop.experiment import trial

        with self._changing_record():
            test = self.hypothesis(name)
            if extend:
                trial.extend(self._context, test, extend)
            return trial.run_test(self._context, test, keeping_warnings(listener, []))

    def hypotheses(self) -> list[RegisteredTest]:
        """Every registered test, the oldest first."""
        return self._record.tests()

    def hypothesis(self, name: str) -> RegisteredTest:
        """The newest test of that name: its `registration`, `amendments` and `outcome`."""
        return self._record.test(self._hypothesis_path(name).stem)

    def edits_since_registration(self, name: str) -> list[str]:
        """What differs on disk from the registration, which is what a test goes by."""
        from filmroom.loop.experiment.registration import edits_on_disk

        return edits_on_disk(self._context, self.hypothesis(name), self._hypothesis_path(name))

    def recompute(self, name: str) -> dict[str, Decision]:
        """Each candidate's decision, computed again from the verdict's stored inputs alone."""
        from filmroom.loop.experiment.trial import recompute

        return recompute(self.hypothesis(name))

    def why_not_promoted(self, name: str) -> str | None:
        """What keeps a test's winner from becoming the champion now. None if nothing does."""
        from filmroom.loop.experiment.gate import obstacle

        return obstacle(self._record, self.hypothesis(name))

    def promote(self, name: str | None = None) -> Promotion:
        """Makes the winner of that hypothesis, or of the latest, the champion."""
        from filmroom.loop.experiment import gate

        with self._changing_record():
            return gate.promote(self._record, gate.test_named(self._record, name))

    def rollback(self, reason: str = "no reason given") -> Promotion:
        """Undoes the latest promotion."""
        from filmroom.loop.experiment import gate

        with self._changing_record():
            return gate.rollback(self._record, reason)

    def _hypothesis_path(self, name: str) -> Path:
        from filmroom.loop.hypothesis import checked_name

        stem = Path(name).stem if name.endswith(".toml") else name
        return self.root / "hypotheses" / f"{checked_name(stem)}.toml"
