"""Choosing a change of knobs from their screens.

The best screened setting is mostly luck, so the choice is made by a regression over all of them,
which shrinks each knob's effect by as much as the screen says is noise.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from filmroom.loop.proposers.protocol import Turn
from filmroom.loop.proposers.screening import ScreenResult, games_are_slow
from filmroom.loop.studies import KnobValues
from filmroom.stats.adjustment import fit_adjustment, likeliest_penalty
from filmroom.stats.evidence import WIN_RATE_DELTA
from filmroom.wire.jobs import KnobValue

_MOST_KNOBS_A_ROLE = 4
_CLEAR_GAIN = 1.5  # times the effect sought. A test of such a change is short, and nearly sure
_CLEAR_ERRORS = 2.5  # standard errors, that such a gain must also exceed
_LEAST_PART = 0.15  # of the best knob's gain, for another knob to join it
_DISCOUNT_PER_FAILED_TEST = 0.25

Move = tuple[str, KnobValue]
Gains = dict[Move, float]


@dataclass(frozen=True)
class Choice:
    """A change to test in one role, or in all (None).

    Attributes:
        gains: By role, what it is expected to add.
        is_clear: Whether that is so much that more screening would be wasted.
    """

    role: str | None
    change: KnobValues
    gains: dict[str | None, float]
    is_clear: bool = False


def gains_in(screened: ScreenResult, outcomes: Sequence[float], current: KnobValues) -> Gains:
    """What each value of each knob is estimated to add, against the champion's."""
    settings = [sample.setting for sample in screened.samples]
    if not settings:
        return {}
    seen = dict.fromkeys(item for setting in settings for item in setting.items())

    def features(name: str, value: KnobValue) -> list[str]:
        """A number has one for each step up to it, so neighbouring values share their evidence."""
        if isinstance(value, bool | str):
            return [f"{name} = {value}"]
        steps = (step for knob, step in seen if knob == name and not isinstance(step, str))
        return [f"{name} >= {step}" for step in steps if step <= value]

    rows = [[feature for item in each.items() for feature in features(*item)] for each in settings]
    fit = fit_adjustment(rows, outcomes, penalty=likeliest_penalty(rows, outcomes))
    # Where the policy logs its reads, a knob that it never read can only have gained by luck.
    changes = [
        (name, value)
        for name, value in seen
        if value != current[name] and (screened.reads[name] or not screened.reads)
    ]
    changed = fit.predict([features(name, value) for name, value in changes])
    as_is = fit.predict([features(name, current[name]) for name, _ in changes])
    return dict(zip(changes, (changed - as_is).tolist(), strict=True))


@dataclass(frozen=True)
class KnobEffects:
    """What the screens of some roles say of each knob."""

    turn: Turn
    screens: Mapping[str | None, ScreenResult]

    @cached_property
    def gains(self) -> dict[str | None, Gains]:
        """By role, in the goal's metric."""
        current = self.turn.champion.build.knobs
        return {
            role: gains_in(screened, [sample.outcome for sample in screened.samples], current)
            for role, screened in self.screens.items()
        }

    def best(self) -> Choice | None:
        """The smallest change that is clearly enough, or else the one that may gain the most.

        Several roles' small gains are tested together, which costs about as much as testing one.
        """
        alone = [choice for role in self.screens if (choice := self._for_role(role))]
        alone.sort(key=lambda choice: (not choice.is_clear, -self._promise(choice)))
        # A few dozen slow games say too little to stake a test on several roles' guesses.
        if len(alone) < 2 or alone[0].is_clear or games_are_slow(self.turn):
            return next(iter(alone), None)
        least = _LEAST_PART * self._promise(alone[0])
        parts = [choice for choice in alone if self._promise(choice) > least]
        change = {name: value for part in reversed(parts) for name, value in part.change.items()}
        if len(parts) < 2 or change in self._tried:
            return alone[0]
        return self._choice(None, [*change.items()])

    def _for_role(self, role: str | None) -> Choice | None:
        return next((c for c in self._choices(role) if c.change not in self._tried), None)

    def _choices(self, role: str | None) -> Iterator[Choice]:
        """The changes for one role, the most wanted first."""
        ranked = sorted(self.gains[role], key=lambda move: (-self._worth(move), repr(move)))
        best_values = [*dict(reversed(ranked)).items()]  # of each knob
        least = _LEAST_PART * max([0, *map(self._worth, ranked)])
        leaders = [move for move in ranked if move in best_values and self._worth(move) > least]
        leaders = leaders[:_MOST_KNOBS_A_ROLE]
        growing = [self._choice(role, leaders[: n + 1]) for n in range(len(leaders))]
        yield from (choice for choice in growing if choice.is_clear)
        yield from reversed(growing)
        yield from (self._choice(role, [move]) for move in ranked)

    def _choice(self, role: str | None, moves: list[Move]) -> Choice:
        gains = {
            each: sum(self.gains[each].get(move, 0) for move in moves)
            for each in self.screens
            if role in (None, each)
        }
        if role not in self.screens:
            return Choice(role, dict(moves), gains)
        # Each knob's gain compares two of its values, which have about a quarter of the games each.
        screened, effect = self.screens[role], self.turn.goal.effect or WIN_RATE_DELTA
        error = math.sqrt(4 * len(moves) * screened.variance / len(screened.samples))
        is_clear = gains[role] >= max(_CLEAR_GAIN * effect, _CLEAR_ERRORS * error)
        return Choice(role, dict(moves), gains, is_clear)

    def _worth(self, move: Move) -> float:
        """To the whole goal, with credit for the patterns. A knob may act in several roles."""
        return sum(self.share(role) * merits.get(move, 0) for role, merits in self._merits.items())

    def _promise(self, choice: Choice) -> float:
        """Its worth, less for each failed test, which shows that the screens overstate gains."""
        misses = sum(
            attempt.baseline == self.turn.champion.label and attempt.role in (None, choice.role)
            for attempt in self.turn.tried
        )
        return sum(map(self._worth, choice.change.items())) * _DISCOUNT_PER_FAILED_TEST**misses

    def share(self, role: str | None) -> float:
        """A role's weight in the goal."""
        return self.turn.studies.campaign.design.role_shares().get(role, 1)

    @cached_property
    def _merits(self) -> dict[str | None, Gains]:
        current = self.turn.champion.build.knobs
        return {role: gains_in(s, s.scores(), current) for role, s in self.screens.items()}

    @cached_property
    def _tried(self) -> list[KnobValues]:
        return [a.knobs for a in self.turn.tried if a.baseline == self.turn.champion.label]
