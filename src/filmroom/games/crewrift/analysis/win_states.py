"""The inputs of Crewrift's win model: each game's true states, and the events between them."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from filmroom.analysis.clusters import clusters_of
from filmroom.analysis.win_model import State, StateChange, StateSeries
from filmroom.warehouse.store import Tables

_SIDE = "crew"
_MOST_IMPOSTERS, _WIDEST_LEAD = 3, 5


class _State(NamedTuple):
    """What the model knows. Shares run from 0 to 1.

    Attributes:
        lead: Living crew less living imposters. The imposters win when it reaches 0.
        readiness: The summed share of their cooldowns that the living imposters have waited out.
        exposed: Living imposters whom living crew have seen kill since the last meeting.
        bodies: Kills since the last meeting.
    """

    imposters: int
    lead: int
    tasks_left: float
    time_used: float
    readiness: float
    exposed: int
    bodies: int


def features(states: Sequence[State]) -> NDArray[np.float64]:
    """Returns the model's inputs: a level per head count, and slopes that grow near a win."""
    imposters, lead, tasks, time, readiness, exposed, bodies = np.array(states, dtype=float).T
    head_counts = [
        (np.minimum(imposters, _MOST_IMPOSTERS) == i) & (np.minimum(lead, _WIDEST_LEAD) == n)
        for i in range(1, _MOST_IMPOSTERS + 1)
        for n in range(1, _WIDEST_LEAD + 1)
    ]
    # The last few tasks matter most, which the root brings out. Doubling weakens the penalty.
    slopes = [2 * tasks, 2 * np.sqrt(tasks), 2 * time**2, readiness, exposed, np.minimum(bodies, 2)]
    scales = (np.ones_like(lead), 1 / lead, 1 / imposters)
    return np.column_stack(
        [*scales, lead, *head_counts, *(slope * scale for slope in slopes for scale in scales)]
    )


WITNESSES = """
SELECT k.episode_id, k.tick, k.slot, list(v.observer_slot ORDER BY v.observer_slot) AS saw
FROM events k JOIN sightings v ON v.episode_id = k.episode_id AND v.target_slot = k.slot
JOIN seats s ON s.episode_id = v.episode_id AND s.slot = v.observer_slot
WHERE k.kind = 'kill' AND v.target_kind = 'player' AND s.role = 'crew'
    AND v.observer_slot != k.target_slot
    -- The end of the game closes sightings on the very tick of its last kill.
    AND k.tick - v.tick_start
        BETWEEN 0 AND v.tick_end - v.tick_start - (v.ended_by != 'phase_changed')::INT
GROUP BY ALL
"""
"""For each kill that had any, the living crew who had the killer in sight."""

_GAMES = f"""
WITH witnesses AS ({WITNESSES}), votes AS (
    SELECT episode_id, meeting, list([slot, target_slot] ORDER BY slot) AS votes
    FROM ballots GROUP BY ALL
), departures AS (
    -- A slot that was left in the lobby may have been taken again.
    SELECT episode_id, slot, max(tick) FILTER (kind = 'leave') AS tick
    FROM events WHERE kind IN ('join', 'leave') GROUP BY ALL
    HAVING count(*) FILTER (kind = 'leave') = count(*) FILTER (kind = 'join')
), happenings AS (
    -- `step` is the order within a tick.
    SELECT episode_id, tick, 0 AS step, 'leave' AS kind, slot, NULL AS target, NULL AS saw,
        NULL AS votes
    FROM departures
    UNION ALL SELECT episode_id, tick, 1, 'kill', slot, target_slot, saw, NULL
    FROM events LEFT JOIN witnesses USING (episode_id, tick, slot) WHERE kind = 'kill'
    UNION ALL SELECT episode_id, tick, 2, 'call', caller_slot, NULL, NULL, NULL FROM meetings
    -- The replay, or the game, may end before a meeting's result.
    UNION ALL SELECT episode_id, end_tick, 3, kind, caller_slot, ejected_slot, NULL, votes
    FROM meetings JOIN votes USING (episode_id, meeting) WHERE end_tick IS NOT NULL
), stories AS (
    SELECT episode_id,
        list([tick, slot, target] ORDER BY tick, step, slot) AS figures,
        list({{'kind': kind, 'saw': saw, 'votes': votes}} ORDER BY tick, step, slot) AS details
    FROM happenings GROUP BY ALL
), progress AS (
    SELECT episode_id,
        min(tick) FILTER (kind = 'phase' AND text = 'Playing') AS first_tick,
        min(tick) FILTER (kind = 'phase' AND text = 'GameOver') AS over_tick,
        list(tick) FILTER (kind = 'task_completed') AS task_ticks,
        list(slot) FILTER (kind = 'task_completed') AS task_slots
    FROM events WHERE kind IN ('phase', 'task_completed') GROUP BY ALL
), rosters AS (
    SELECT episode_id, list(role ORDER BY slot) AS roles, list(color ORDER BY slot) AS colours
    FROM seats GROUP BY ALL
)
SELECT episode_id, winner, config, roles,
    colours, first_tick, coalesce(over_tick, ticks) AS last_tick, over_tick IS NOT NULL AS ended,
    task_ticks, task_slots, figures, details
FROM episodes JOIN rosters USING (episode_id) JOIN progress USING (episode_id)
LEFT JOIN stories USING (episode_id) WHERE first_tick IS NOT NULL ORDER BY episode_id
"""


def state_series(tables: Tables, every: int | None = None) -> list[StateSeries]:
    """Returns each episode's states: around each event, and at intervals of `every` ticks."""
    clusters = clusters_of(tables)
    return [
        _SeriesBuilder(game, clusters[game["episode_id"]], every).series
        for game in tables.rows(_GAMES)
    ]


@cache
def _rules(config: str) -> dict[str, Any]:
    return dict(json.loads(config))


class _SeriesBuilder:
    """Builds one game's `series` from its kills, meetings and departures."""

    def __init__(self, game: dict[str, Any], cluster: str, every: int | None) -> None:
        won = game["winner"] == _SIDE if game["winner"] and game["ended"] else None
        self.series = StateSeries(game["episode_id"], cluster, won)
        self._rules, self._every = _rules(game["config"]), every
        self._roles, self._colours = game["roles"], game["colours"]
        self._crew = {slot for slot, role in enumerate(self._roles) if role == "crew"}
        # When each living imposter's cooldown began, on the play clock.
        self._armed_at = {slot: 0 for slot, role in enumerate(self._roles) if role == "imposter"}
        self._seen_by: defaultdict[int, set[int]] = defaultdict(set)
        self._tasks = list(zip(game["task_ticks"] or (), game["task_slots"] or (), strict=True))
        self._workers = set(self._crew)
        self._count_tasks()
        self._bodies = self._next_sample = 0
        self._paused: int = game["first_tick"]
        self._called_at: int | None = None
        last_tick = game["last_tick"]

        for (tick, slot, target), about in zip(
            game["figures"] or (), game["details"] or (), strict=True
        ):
            if tick < game["first_tick"]:
                self._drop(slot)
            elif tick <= last_tick and not self._is_over():
                self._sample_until(tick)
                match about["kind"]:
                    case "kill":
                        self._kill(tick, slot, target, about["saw"] or ())
                    case "leave":
                        self._leave(tick, slot)
                    case "call":
                        self._called_at = tick
                    case kind:
                        self._end_meeting(tick, kind, target, dict(about["votes"]))
        self._sample_until(last_tick)
        if won is not None:
            self.series.ticks.append(last_tick)
            self.series.states.append(None)

    def _count_tasks(self) -> None:
        self._done_at = sorted(tick for tick, slot in self._tasks if slot in self._workers)
        self._owed = len(self._workers) * self._rules["tasksPerPlayer"]

    def _is_over(self) -> bool:
        return not 0 < len(self._armed_at) < len(self._crew)

    def _sample_until(self, tick: int) -> None:
        while self._every and (at := self._next_sample + self._paused) < tick:
            if self._is_over() or self._called_at is not None:
                return
            self._note(at)
            self._next_sample += self._every

    def _note(self, tick: int) -> int:
        """Adds the state at a tick, and returns its place."""
        self.series.ticks.append(tick)
        self.series.states.append(None if self._is_over() else self._state(tick))
        return len(self.series.ticks) - 1

    def _state(self, tick: int) -> _State:
        played, rules = (self._called_at or tick) - self._paused, self._rules
        cooldown = max(rules["killCooldownTicks"], 1)
        return _State(
            len(self._armed_at),
            len(self._crew) - len(self._armed_at),
            max(1 - bisect_right(self._done_at, tick) / self._owed, 0) if self._owed else 0,
            played / rules["maxTicks"] if rules["maxTicks"] else 0,
            sum([min((played - since) / cooldown, 1) for since in self._armed_at.values()]),
            sum([not self._crew.isdisjoint(self._seen_by[slot]) for slot in self._armed_at]),
            self._bodies,
        )

    def _turn(self, tick: int, before: int, what: str, parts: dict[int, str], sign: int) -> None:
        self._note(tick)
        self.series.changes.append(StateChange(tick, before, what, parts, sign))

    def _remove(self, slot: int) -> None:
        self._crew.discard(slot)
        self._armed_at.pop(slot, None)

    def _drop(self, slot: int) -> None:
        """Removes a player who left, whose tasks go with it."""
        self._remove(slot)
        self._workers.discard(slot)
        self._count_tasks()

    def _kill(self, tick: int, killer: int, victim: int, saw: Sequence[int]) -> None:
        before = self._note(tick)
        self._remove(victim)
        witnesses = sorted(self._crew.intersection(saw))
        self._seen_by[killer].update(witnesses)
        self._armed_at[killer] = tick - self._paused
        self._bodies += 1
        how = "in sight of crew" if witnesses else "unseen"
        seen = "in sight of " + ", ".join(self._colours[slot] for slot in witnesses)
        what = (
            f"{self._colours[killer]} killed {self._colours[victim]} {seen if witnesses else how}"
        )
        parts = {killer: f"killed {how}", victim: f"was killed {how}"}
        # A witness can turn a kill to the crew's good.
        self._turn(tick, before, what, parts, 0 if witnesses else -1)

    def _leave(self, tick: int, slot: int) -> None:
        if self._roles[slot]:
            before = self._note(tick)
            # A crewmate who leaves takes its unfinished tasks along, which can help the crew.
            sign = int(slot in self._armed_at)
            self._drop(slot)
            self._turn(tick, before, f"{self._colours[slot]} left", {slot: "left the game"}, sign)

    def _end_meeting(
        self, tick: int, kind: str, ejected: int | None, votes: dict[int, int]
    ) -> None:
        before = self._note(tick)
        self._paused += tick - (self._called_at or tick)
        self._called_at, sign = None, 0
        if ejected is not None:
            self._remove(ejected)
            sign = 1 if self._roles[ejected] == "imposter" else -1
        if kind == "report" or self._rules["buttonResetsKillCooldowns"]:
            self._armed_at = dict.fromkeys(self._armed_at, tick - self._paused)
        self._seen_by.clear()
        self._bodies = 0
        self._turn(tick, before, *self._vote_story(ejected, votes), sign)

    def _vote_story(self, ejected: int | None, votes: dict[int, int]) -> tuple[str, dict[int, str]]:
        if ejected is None:
            return "a meeting ejected nobody", dict.fromkeys(
                votes, "was in a meeting that ejected nobody"
            )
        who = "an imposter" if self._roles[ejected] == "imposter" else "a crewmate"
        parts = {ejected: "was ejected"}
        parts |= {s: f"voted out {who}" for s in votes if votes[s] == ejected and s != ejected}
        parts |= {s: self._bystander(s, ejected, who) for s in votes if s not in parts}
        return f"a meeting ejected {self._colours[ejected]}, {who}", parts

    def _bystander(self, slot: int, ejected: int, who: str) -> str:
        if self._roles[slot] == self._roles[ejected] == "imposter":
            return "saw its partner ejected"
        return f"did not vote for {who} who was ejected"
