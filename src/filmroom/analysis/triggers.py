"""Reading when each episode first logged a test's trigger, and the chance of winning then."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from filmroom.analysis.appearances import Appearance
from filmroom.analysis.measures import Blocks, Measure
from filmroom.analysis.validity import Check, scored
from filmroom.analysis.win_model import StateReader
from filmroom.plugin.protocol import Game
from filmroom.stats.launches import Treatment
from filmroom.stats.logistic import probabilities
from filmroom.stats.triggers import TriggerLog
from filmroom.warehouse.store import Tables

_TICKS_BETWEEN_STATES = 120
# A knob's first read is logged with its value, which differs between the arms.
_IS_TRIGGER = """(
    event IN ($1, 'domain.' || $1)
    OR starts_with(event, $1 || '=') OR starts_with(event, 'domain.' || $1 || '=')
)"""
_TRACED = """
    SELECT episode_id FROM seats LEFT JOIN traces USING (episode_id, slot)
    WHERE subject GROUP BY ALL HAVING count(source) = count(*)
"""
_FIRED = f"""
    SELECT DISTINCT episode_id FROM trace_counts JOIN seats USING (episode_id, slot)
    WHERE subject AND count > 0 AND {_IS_TRIGGER}
"""
_TICKS = f"""
    SELECT episode_id, min(server_tick) FROM trace_events JOIN seats USING (episode_id, slot)
    WHERE subject AND {_IS_TRIGGER} GROUP BY ALL
"""


@dataclass(frozen=True)
class Trigger:
    """A test's trigger. `weights` are those of the lab's win model when the test was registered."""

    event: str
    weights: tuple[float, ...] | None = None


class _Firing(NamedTuple):
    """An episode's first trigger. `chance` is the modelled side's, just before it."""

    tick: int | None = None
    chance: float | None = None


class TriggerReader:
    """What episodes showed of a trigger. Any of the policy's seats triggers the whole episode."""

    def __init__(self, trigger: Trigger, game: Game) -> None:
        self._trigger = trigger
        self._states = game.analysis if isinstance(game.analysis, StateReader) else None
        self._traced: set[str] = set()
        self._first: dict[str, _Firing] = {}

    def add(self, tables: Tables) -> None:
        """Reads the episodes in `tables`."""
        event, weights = [self._trigger.event], self._trigger.weights
        self._traced |= {episode for (episode,) in tables.tuples(_TRACED)}
        ticks = dict(tables.tuples(_TICKS, event)) if self._states else {}
        for (episode,) in tables.tuples(_FIRED, event):
            self._first[episode] = _Firing(ticks.get(episode))
        if not (self._states and weights):
            return
        for series in self._states.state_series(tables, _TICKS_BETWEEN_STATES):
            tick = ticks.get(series.episode_id) or 0
            if (after := bisect_left(series.ticks, tick)) and (state := series.states[after - 1]):
                [chance] = probabilities(self._states.features([state]), np.array(weights))
                self._first[series.episode_id] = _Firing(tick, round(float(chance), 9))

    def log(self, blocks: Blocks, measure: Measure) -> TriggerLog:
        """Returns one arm's triggers, for the statistics."""
        episodes = [scored([block])[0] for block in blocks]
        expected = np.zeros((len(blocks), len(measure.strata)))
        for row, episode in enumerate(episodes):
            chance = self._first.get(episode.episode_id, _Firing()).chance
            for _, seat, place in measure.seats([episode]):
                if chance is None or not self._states:
                    expected[row, place] = np.nan
                else:
                    is_modelled = episode.role_of(seat) == self._states.modelled_role
                    expected[row, place] += chance if is_modelled else 1 - chance
        return TriggerLog(
            fired=[each.episode_id in self._first for each in episodes],
            untraced=[each.episode_id not in self._traced for each in episodes],
            failed=[each.treatment is Treatment.WORST for each in episodes],
            expected=measure.sign * expected,
        )

    def parted_before(self, ours: Appearance, theirs: Appearance) -> bool:
        """Whether two matched games differed with no trigger, or had already when it came."""
        if any(a.own_failure or a.episode_id not in self._traced for a in (ours, theirs)):
            return False  # such a game counts whether or not it was triggered
        first, other = (self._first.get(a.episode_id) for a in (ours, theirs))
        return first != other or (first is None and ours.replay_digest != theirs.replay_digest)

    def counts(self, episodes: list[Appearance]) -> tuple[int, int]:
        """How many of the traced episodes logged the trigger, and how many are traced."""
        traced = self._traced & {episode.episode_id for episode in episodes}
        return len(traced & self._first.keys()), len(traced)

    def check(self, candidate: Blocks, baseline: Blocks, is_matched: bool, passed: bool) -> Check:
        """Says what was counted, and how far the trigger could be checked."""
        ours, theirs = scored(candidate), scored(baseline)
        (fired, traced), (their_fired, their_traced) = self.counts(ours), self.counts(theirs)
        words = [
            f"Only games with {self._trigger.event} count, scaled to all games: {fired} of the "
            f"candidate's {traced}, and {their_fired} of the baseline's {their_traced}."
        ]
        if untraced := len(ours) + len(theirs) - traced - their_traced:
            words.append(f"{untraced} with no trace count in full.")
        pairs = zip(ours, theirs, strict=True) if is_matched else ()
        if parted := next((pair for pair in pairs if self.parted_before(*pair)), None):
            words.append(
                f"{parted[0].episode_id} and {parted[1].episode_id} parted without it. If the "
                "policy does not repeat its games, set data.salted."
            )
        elif is_matched:
            words.append("No matched games parted without it.")
        else:
            words.append("The games are not matched, so only these rates could be checked.")
        return Check("trigger", passed, " ".join(words))
