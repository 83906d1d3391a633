"""`what-if`: a seat's chance of winning from one moment, as it played and with other actions."""

import random
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import NormalDist

from filmroom._util.display import Displayed, Summary
from filmroom._util.files import digest_of, write_atomically
from filmroom._util.seeds import seed_from
from filmroom._util.units import counted, difference, percent
from filmroom.errors import InputError
from filmroom.loop.counterfactual.playing import Experiments, Result
from filmroom.plugin.experiments import Decision
from filmroom.stats.bound import ALPHA
from filmroom.stats.estimator import Arm, Comparison, estimate
from filmroom.stats.rates import wilson
from filmroom.wire.experiments import ExperimentJob, Fork
from filmroom.wire.jobs import EpisodeJob, SeatJob

LEAST_ROLLOUTS = 10
_ROLLOUTS, _REVIEW_ROLLOUTS, _PROCESS_ROLLOUTS = 200, 100, 20
_SCREENING_SHARE = 4  # a review tries each alternative on 1 part in this many of the rollouts


@dataclass(frozen=True)
class Chance:
    """A seat's win rate over the continuations, with its 95% interval, and one to watch."""

    win_rate: float
    low: float
    high: float
    replay: str


@dataclass(frozen=True)
class Alternative:
    """Another action: its win rate, and the difference from as played, with an interval.

    Attributes:
        done: The share of continuations in which it came about. The others count too.
        replay: The file of a continuation.
    """

    action: str
    win_rate: float
    estimate: float
    low: float
    high: float
    done: float
    replay: str

    def cells(self) -> tuple[str, ...]:
        bounds = f"{difference(self.low, 'share')} to {difference(self.high, 'share')}"
        return self.action, percent(self.win_rate), difference(self.estimate, "share"), bounds


@dataclass(frozen=True)
class Moment:
    """A decision in a review, and the best other action that was found for it."""

    tick: int
    action: str
    as_played: Chance
    alternative: Alternative


@dataclass(frozen=True, repr=False)
class WhatIf(Displayed):
    """The result of `what-if`: one tick's `alternatives`, or a review's costliest `decisions`.

    Attributes:
        stand_ins: Whether house policies took the seats, in place of the game's own players.
        accuracy: What is known of how far such chances can be trusted.
    """

    episode_id: str
    seat: int
    tick: int | None
    rollouts: int
    seed: int
    stand_ins: bool
    as_played: Chance | None
    alternatives: list[Alternative]
    decisions: list[Moment]
    accuracy: str
    warnings: list[str]

    def summary(self) -> Summary:
        header: Sequence[str]
        columns = ("Wins", "Points gained", "Interval")
        shown = [*self.alternatives, *(moment.alternative for moment in self.decisions)]
        if played := self.as_played:
            title = (
                f"From tick {self.tick}, seat {self.seat} wins {percent(played.win_rate)} as "
                f"played [{percent(played.low)}, {percent(played.high)}]."
            )
            header, rows = ("Action", *columns), [each.cells() for each in shown]
        else:
            title = (
                f"Seat {self.seat} made {counted(len(shown), 'decision')}. The costliest is first."
            )
            header = ("Tick", "It chose", "Wins", "Best other action", *columns)
            rows = [
                (str(m.tick), m.action[:40], percent(m.as_played.win_rate), *m.alternative.cells())
                for m in self.decisions
            ]
        return Summary(title, header, rows, [*self._notes(shown)])

    def _notes(self, shown: list[Alternative]) -> list[str]:
        who = "Every seat's own policy played on"
        if self.stand_ins:
            who = "House policies stood in for every seat, having seen only what that seat saw"
        notes = [
            f"{who}. Each action has {counted(self.rollouts, 'continuation')}, with seed "
            f"{self.seed}. They keep the true roles, so this is hindsight. {self.accuracy}"
        ]
        if shown:
            tick = self.tick if self.as_played else self.decisions[0].tick
            command = f"filmroom replay-open {shlex.quote(shown[0].replay)} --tick {tick}"
            notes.append(f"To watch {shown[0].action!r}: {command} --seat {self.seat}")
        notes += (
            f"{each.action!r} came about in only {each.done:.0%} of its continuations."
            for each in shown
            if each.done < 0.95
        )
        return notes + [f"Warning: {warning}" for warning in self.warnings]


class Forks:
    """Continuations of one recorded game, for one seat.

    Args:
        experiments: What plays them.
        episode_id: The game's id.
        replay: Its replay.
        job: How the lab played it, if it did and still can. Otherwise stand-ins play on.
        slot: The seat.
        seed: Decides the continuations.
        folder: Where to keep those that can be watched.
    """

    def __init__(
        self,
        experiments: Experiments,
        episode_id: str,
        replay: bytes,
        job: EpisodeJob | None,
        slot: int,
        seed: int,
        folder: Path,
    ) -> None:
        self._experiments, self._episode_id, self._replay = experiments, episode_id, replay
        self._job, self._slot, self._seed, self._folder = job, slot, seed, folder
        self._recorded = experiments.engine.recorded_game(replay)
        self._house = [
            SeatJob(policy=name, build=build)
            for name, build in experiments.game.setup.house_policies().items()
        ]
        if not 0 <= slot < self._recorded.seats:
            raise InputError(f"There is no seat {slot}. The last is {self._recorded.seats - 1}.")

    def compare(self, tick: int, actions: Sequence[str], rollouts: int | None) -> WhatIf:
        """The chance as played, and with each action."""
        actions = self._recorded.checked_actions(tick, self._slot, actions)
        rollouts = self._rollouts(rollouts, _ROLLOUTS)
        played = None if self._job else self._recorded.action_played(tick, self._slot, actions)
        total = rollouts * (1 + len(actions))
        usual, *others = self._play(tick, [played, *actions], range(rollouts), total)
        found = [
            self._alternative(tick, action, results, usual, len(actions))
            for action, results in zip(actions, others, strict=True)
        ]
        answer = self._answer(rollouts)
        return replace(answer, tick=tick, as_played=self._chance(tick, usual), alternatives=found)

    def review(self, rollouts: int | None) -> WhatIf:
        """Ranks the seat's decisions. The best of many is measured on new continuations."""
        engine, rollouts = self._experiments.engine, self._rollouts(rollouts, _REVIEW_ROLLOUTS)
        delay_ticks = max(engine.longest_delay(self._job.version), 1) if self._job else 1
        decisions = self._recorded.decisions(self._slot, delay_ticks)
        trials = range(rollouts, rollouts + rollouts // _SCREENING_SHARE)
        choices = (len(each.alternatives) for each in decisions)
        total = 2 * rollouts * len(decisions) + len(trials) * sum(n for n in choices if n > 1)
        moments = []
        for decision in decisions:
            tick, best = decision.tick, self._best_of(decision, trials, total)
            played = None if self._job else decision.action
            usual, other = self._play(tick, [played, best], range(rollouts), total)
            alternative = self._alternative(tick, best, other, usual, len(decisions))
            moments.append(Moment(tick, decision.action, self._chance(tick, usual), alternative))
        moments.sort(key=lambda moment: -moment.alternative.estimate)
        return replace(self._answer(rollouts), decisions=moments)

    def _best_of(self, decision: Decision, trials: range, total: int) -> str:
        actions = decision.alternatives
        if len(actions) == 1:
            return actions[0]
        wins = [sum(self._wins(each)) for each in self._play(decision.tick, actions, trials, total)]
        return actions[wins.index(max(wins))]

    def _rollouts(self, asked: int | None, usual: int) -> int:
        if asked is not None and asked < LEAST_ROLLOUTS:
            raise InputError(f"Give at least {LEAST_ROLLOUTS} rollouts.")
        has_process = self._job and any(seat.build.program for seat in self._job.seats)
        return asked or (_PROCESS_ROLLOUTS if has_process else usual)

    def _play(
        self, tick: int, actions: Sequence[str | None], rollouts: range, total: int
    ) -> list[list[Result]]:
        """For each action, its continuations. Those with the same number share their luck."""
        jobs = [self._fork(tick, action, number) for action in actions for number in rollouts]
        results = self._experiments.play(jobs, "Continuations", total)
        if not all(self._recorded.agrees_with(result.replay, tick) for result in results):
            raise InputError(
                "This game does not repeat, so its own policies cannot be brought to that tick. "
                "Pass --stand-ins."
            )
        return [results[at : at + len(rollouts)] for at in range(0, len(results), len(rollouts))]

    def _fork(self, tick: int, action: str | None, number: int) -> ExperimentJob:
        seed = seed_from(self._seed, tick, number)
        fork = Fork(tick, seed, self._slot, action)
        if self._job:
            seats = [seat.model_copy(update={"traced": False}) for seat in self._job.seats]
            return ExperimentJob(**dict(self._job) | {"seats": seats}, fork=fork)
        return ExperimentJob(
            game=self._experiments.game.name,
            config=dict(self._recorded.config),
            seed=seed,
            seats=random.Random(seed).choices(self._house, k=self._recorded.seats),
            recording=self._replay,
            fork=fork,
        )

    def _wins(self, results: Sequence[Result]) -> list[bool]:
        return [result.wins[self._slot] for result in results]

    def _chance(self, tick: int, results: Sequence[Result]) -> Chance:
        rate = wilson(sum(wins := self._wins(results)), len(results))
        assert rate
        typical = results[wins.index(rate.rate >= 0.5)]
        return Chance(rate.rate, rate.low, rate.high, self._keep(tick, None, typical))

    def _alternative(
        self, tick: int, action: str, results: list[Result], usual: list[Result], among: int
    ) -> Alternative:
        wins, usual_wins = self._wins(results), self._wins(usual)
        found = estimate(Comparison(Arm(wins), Arm(usual_wins)))
        assert found
        reach = NormalDist().inv_cdf(1 - ALPHA / among) * found.se
        typical = results[wins.index(found.candidate_rate >= 0.5)]
        return Alternative(
            action,
            found.candidate_rate,
            found.value,
            max(found.value - reach, -1),
            min(found.value + reach, 1),
            sum(bool(result.was_done) for result in results) / len(results),
            self._keep(tick, action, typical),
        )

    def _keep(self, tick: int, action: str | None, result: Result) -> str:
        """Keeps a continuation that ended the more common way. A line of chat is no file name."""
        verb = action.partition(" ")[0] if action else "as-played"
        name = f"{tick}-{self._slot}-{verb}-{digest_of([action, result.replay.hex()])[:8]}"
        write_atomically(path := self._folder / f"{name}.bitreplay", result.replay)
        return str(path)

    def _answer(self, rollouts: int) -> WhatIf:
        accuracy, warnings = self._experiments.engine.fork_accuracy, self._experiments.warnings
        about = self._episode_id, self._slot, None, rollouts, self._seed, self._job is None
        return WhatIf(*about, None, [], [], accuracy, warnings)
