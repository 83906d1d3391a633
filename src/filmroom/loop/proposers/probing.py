"""Finding the knobs that change a game at all, by playing the baseline's games again.

Games repeat exactly, so a setting that gives the baseline's own replay did nothing in that game.
Knobs are tried in groups, and a group that changes the game is split until the cause is found.
"""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from filmroom.loop.proposers.protocol import Turn
from filmroom.loop.record.entries import Study
from filmroom.loop.studies import KnobValues
from filmroom.plugin.knobs import KnobSpec
from filmroom.wire.jobs import KnobValue

_MOST_GAMES, _PARTS = 6, 4

_Probe = tuple[int, frozenset[tuple[str, KnobValue]]]  # a block of the baseline, and a change


class ProbeResult(NamedTuple):
    """The knobs that may matter in a role, and those that changed none of the `games` tried."""

    active: list[str]
    idle: list[str]
    games: int


def probe(
    turn: Turn, role: str | None, knobs: Mapping[str, KnobSpec], episodes: int
) -> ProbeResult:
    """Spends at most that many episodes in this turn, and goes on from earlier turns."""
    games = _Games(turn, role, episodes)
    active: list[str] = []
    for number, block in enumerate(games.blocks):
        values = {k: _other_value(spec, games.base[k], number) for k, spec in knobs.items()}
        unknown = [k for k in knobs if k not in active and values[k] != games.base[k]]
        if number == 0:  # the empty change shows whether the player repeats
            groups = [[], unknown] if unknown else [[]]
        else:  # one knob can mask another, so they are grouped differently each time
            random.Random(number).shuffle(unknown)
            groups = [half for half in (unknown[::2], unknown[1::2]) if half]
        are_suspects = number == 0
        while groups:
            changed = games.changed(block, [{k: values[k] for k in group} for group in groups])
            if changed is None:  # out of episodes, so those under suspicion stay in
                active += [k for group in groups for k in group] * are_suspects
                return _result(knobs, active, number)
            causes = [group for group, did in zip(groups, changed, strict=True) if did]
            if [] in causes:  # then no game says anything of a knob
                return ProbeResult(list(knobs), [], 0)
            active += [group[0] for group in causes if len(group) == 1]
            groups = [part for group in causes if len(group) > 1 for part in _split(group)]
            are_suspects = True
    return (
        _result(knobs, active, len(games.blocks)) if games.blocks else ProbeResult([*knobs], [], 0)
    )


def _result(knobs: Mapping[str, KnobSpec], active: Sequence[str], games: int) -> ProbeResult:
    return ProbeResult(
        [k for k in knobs if k in active], [k for k in knobs if k not in active], games
    )


def _split(group: list[str]) -> list[list[str]]:
    parts = len(group) if len(group) <= 2 * _PARTS else _PARTS
    return [group[len(group) * n // parts : len(group) * (n + 1) // parts] for n in range(parts)]


def _other_value(spec: KnobSpec, current: KnobValue, turn: int) -> KnobValue:
    """Each of the other choices in turn, or each end of a range, the farther first."""
    values: list[KnobValue] = list(spec.choices)
    if not values:
        ends = sorted((spec.low or 0, spec.high or 0), key=lambda end: -abs(end - float(current)))
        values = [int(end) if isinstance(spec.default, int) else float(end) for end in ends]
    others = [value for value in values if value != current] or [current]
    return others[turn % len(others)]


class _Games:
    """The baseline's games in one role, and what each change did to them.

    Attributes:
        base: The knob values with which the baseline was played.
        blocks: Its blocks that are played again.
    """

    def __init__(self, turn: Turn, role: str | None, episodes: int) -> None:
        self._turn, self._role, studies = turn, role, turn.studies
        find, code = studies.context.policies.find, turn.champion.build.code_digest
        self._baseline = baseline = next(
            s
            for s in studies.all()
            if s.kind == "baseline" and find(s.policy).build.code_digest == code
        )
        self.base = find(baseline.policy).build.knobs
        plans, self._replays = studies.plans(baseline)[::2], self._digests(baseline)[::2]
        self.blocks = [
            block
            for block, plan in enumerate(plans)
            if self._replays[block] and (not role or plan.tags.get("planned_role", role) == role)
        ][:_MOST_GAMES]
        self._known: dict[_Probe, bool] = {}
        self._left = episodes
        for study in studies.all():
            if study.deals and (study.seed, study.role) == (baseline.seed, role):
                self._read(study)

    def changed(self, block: int, changes: Sequence[KnobValues]) -> list[bool] | None:
        """Whether each change gives another game. None if too few episodes are left."""
        new = [
            change for change in changes if (block, frozenset(change.items())) not in self._known
        ]
        if len(new) > self._left:
            return None
        if new:
            self._read(self._turn.studies.begin_probes(self._baseline, self._role, block, new))
        return [self._known[block, frozenset(change.items())] for change in changes]

    def _read(self, study: Study) -> None:
        self._left -= study.episodes * (study.turn == self._turn.number)
        for block, [change], replay in zip(
            study.deals, study.heats, self._digests(study), strict=True
        ):
            self._known[block, frozenset(change.items())] = replay != self._replays[block]

    def _digests(self, study: Study) -> list[str | None]:
        """Of each episode's replay, in the order of the study's plans."""
        episode_ids = self._turn.studies.play(study)
        with self._turn.studies.context.warehouse.open([*filter(None, episode_ids)]) as tables:
            digests = dict(tables.tuples("SELECT episode_id, replay_digest FROM episodes"))
        return [digests.get(episode_id) for episode_id in episode_ids]
