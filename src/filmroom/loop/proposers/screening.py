"""Screening knobs with Optuna, on matched episodes that never count toward a verdict.

Settings play in groups. A group's settings meet the same seeds and opponents, and each is scored
against the others. The Optuna study lives in memory and is rebuilt from the record for each
generation, so a loop that is stopped goes on to ask for the very same settings.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from filmroom.analysis.appearances import Appearance, appearances
from filmroom.analysis.metrics import SeatValues
from filmroom.loop.proposers.protocol import Turn
from filmroom.loop.record.entries import PatternSummary, Study
from filmroom.loop.studies import KnobValues
from filmroom.plugin.engine import ProcessEngine
from filmroom.plugin.knobs import KnobSpec
from filmroom.stats.launches import Treatment
from filmroom.wire.jobs import KnobValue

_GENERATIONS, _GROUP_SETTINGS, _GROUP_BLOCKS = 3, 8, 3
_RANDOM_SETTINGS = 64  # one episode says little, so the sampler needs many before it narrows
_GRID_POINTS = 4
_MOST_EPISODES_A_KNOB = 24  # in one turn, where games are slow
_MOST_GUIDES = 3
_GUIDANCE = 0.25  # the weight of all guiding patterns together, beside 1 for the goal
_EARLY_GUIDANCE = 2.0  # in a few dozen games, wins alone are nearly all luck
_ENOUGH_FOR_WINS = 200  # episodes
_COUNTED = (Treatment.KEEP, Treatment.WORST)
_READS = r"""
    SELECT regexp_extract(event, 'knob\.([^=]+)=', 1) AS knob,
        count(DISTINCT episode_id) AS episodes
    FROM trace_counts JOIN seats USING (episode_id, slot)
    WHERE subject AND regexp_matches(event, '^(domain\.)?knob\.[^=]+=') GROUP BY ALL
"""


class Sample(NamedTuple):
    """One episode of a setting. Each figure is its lead over the rest of its block.

    Attributes:
        outcome: In the goal's metric, where higher is better.
        guides: In each guiding pattern's metric, in the direction that the pattern suggests.
    """

    setting: KnobValues
    outcome: float
    guides: tuple[float, ...]


@dataclass
class ScreenResult:
    """Every screen of the champion's code in one role.

    Attributes:
        guides: The patterns that steered the search.
        guidance: Their weight together, beside 1 for the goal.
        reads: By knob, in how many episodes the policy logged that it read it.
    """

    guides: list[PatternSummary]
    guidance: float = _GUIDANCE
    samples: list[Sample] = field(default_factory=list)
    reads: Counter[str] = field(default_factory=Counter)

    @property
    def variance(self) -> float:
        """That of the difference between two settings in one block, as a test will see it."""
        spread = float(np.var([sample.outcome for sample in self.samples]))
        return 2 * spread * (_GROUP_SETTINGS - 1) / _GROUP_SETTINGS

    def scores(self) -> list[float]:
        """Each sample's outcome, with credit for improving the patterns, in the goal's unit.

        Behaviour shows in far fewer games than winning does, but is only a guess at its cause. So
        it counts only while there are too few games for the wins to speak.
        """
        if not 0 < len(self.samples) < _ENOUGH_FOR_WINS:
            return [sample.outcome for sample in self.samples]
        figures = np.array([(sample.outcome, *sample.guides) for sample in self.samples])
        spreads = np.where(figures.std(axis=0) > 0, figures.std(axis=0), 1)
        weights = np.array([1.0, *(self.guidance / len(self.guides) for _ in self.guides)])
        scores: list[float] = (figures / spreads @ weights * spreads[0]).tolist()
        return scores


class Screen:
    """One role's screening in this turn, of at most `episodes`, a generation at a time.

    Attributes:
        result: What is known so far, with the earlier turns' screens of the same code.
    """

    def __init__(
        self, turn: Turn, role: str | None, knobs: Mapping[str, KnobSpec], episodes: int
    ) -> None:
        self._turn, self._role, self._knobs = turn, role, knobs
        context, is_slow = turn.studies.context, games_are_slow(turn)
        levers = {lead.metric: lead for lead in reversed(turn.patterns) if _guides(lead, role)}
        self.result = ScreenResult([*reversed(levers.values())][:_MOST_GUIDES])
        if is_slow and (early := _early_metrics(turn, role)):
            self.result = ScreenResult(early, _EARLY_GUIDANCE)
        code, self._begun = turn.champion.build.code_digest, list[Study]()
        for study in turn.studies.all():
            is_same = (study.kind, study.role) == ("screen", role) and not study.deals
            if is_same and context.policies.find(study.policy).build.code_digest == code:
                if study.turn == turn.number:  # the loop was stopped, and takes the same steps
                    self._begun.append(study)
                else:
                    _read(turn, study, knobs, self.result)
        uploads = context.settings.hosted.uploads if context.is_hosted else None
        self._shapes = _generations(episodes, uploads)
        if is_slow and episodes >= _GROUP_SETTINGS:  # with so few games, each tries another setting
            episodes = min(episodes, _MOST_EPISODES_A_KNOB * len(knobs))
            self._shapes = [(episodes // _GROUP_SETTINGS, _GROUP_SETTINGS, 1)]

    @property
    def is_over(self) -> bool:
        return not (self._shapes or self._begun)

    def play_generation(self) -> None:
        """Plays the next generation, if there is one."""
        if not self.is_over:
            study = self._begun.pop(0) if self._begun else self._begin(*self._shapes[0])
            del self._shapes[:1]
            _read(self._turn, study, self._knobs, self.result)

    def _begin(self, groups: int, width: int, blocks: int) -> Study:
        studies, champion = self._turn.studies, self._turn.champion
        seed = (studies.seed * 1000 + len(studies.all())) % 2**31
        settings = _ask(self.result, self._knobs, champion.build.knobs, groups * width, seed)
        grouped = [settings[start : start + width] for start in range(0, len(settings), width)]
        return studies.begin_screen(champion, self._role, grouped, blocks)


def games_are_slow(turn: Turn) -> bool:
    """Whether each game takes seconds, so that a screen has dozens and not hundreds."""
    return turn.studies.context.seats_processes(turn.studies.campaign.design, turn.champion.label)


def _early_metrics(turn: Turn, role: str | None) -> list[PatternSummary]:
    context, advantages = turn.studies.context, []
    engine = context.game.engine
    assert isinstance(engine, ProcessEngine)
    # They lead to wins, which says nothing of a goal that is something else.
    names = engine.early_metrics.get(role or "", ())
    for name in names if turn.goal.objective in ("win_rate", "score") else ():
        advantages.append(
            PatternSummary(
                metric=name,
                role=role,
                seen=f"{name} shows a change in fewer games than winning does.",
                suggestion="",
                direction="up" if context.catalog[name].higher_is_better else "down",
                is_lever=True,
                examples=[],
            )
        )
    return advantages


def _guides(lead: PatternSummary, role: str | None) -> bool:
    return lead.is_lever and (role is None or lead.role in (None, role))


def _generations(episodes: int, most_settings: int | None) -> list[tuple[int, int, int]]:
    """For each generation: its groups, the settings per group, and the blocks per group."""
    groups = episodes // (_GROUP_SETTINGS * _GROUP_BLOCKS)
    if most_settings is None and groups:
        sizes = (len(range(place, groups, _GENERATIONS)) for place in range(_GENERATIONS))
        return [(size, _GROUP_SETTINGS, _GROUP_BLOCKS) for size in sizes if size]
    width = min(most_settings or _GROUP_SETTINGS, episodes)
    return [(1, width, episodes // width)] if width > 1 else []


def _ask(
    screened: ScreenResult,
    knobs: Mapping[str, KnobSpec],
    current: KnobValues,
    count: int,
    seed: int,
) -> list[KnobValues]:
    space: dict[str, BaseDistribution] = {
        name: CategoricalDistribution(spec.choices)
        if spec.choices
        else FloatDistribution(spec.low or 0, spec.high or 0)
        for name, spec in knobs.items()
    }
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_SETTINGS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.add_trials(
        optuna.trial.create_trial(params=setting, distributions=space, value=score)
        for setting, score in _mean_scores(screened)
    )
    asked = [study.ask(space).params for _ in range(count // 2)]
    # The rest are random, or there would soon be nothing to compare the favourites with.
    study.sampler = optuna.samplers.RandomSampler(seed + 1)
    asked += [study.ask(space).params for _ in range(count - len(asked))]
    random.Random(seed).shuffle(asked)  # so that each group has some of both
    return [{k: _on_grid(v, knobs[k], current[k]) for k, v in each.items()} for each in asked]


def _mean_scores(screened: ScreenResult) -> Iterator[tuple[KnobValues, float]]:
    by_setting = defaultdict(list)
    for sample, score in zip(screened.samples, screened.scores(), strict=True):
        by_setting[tuple(sample.setting.items())].append(score)
    for items, scores in by_setting.items():
        yield dict(items), float(np.mean(scores))


def _on_grid(value: KnobValue, spec: KnobSpec, current: KnobValue) -> KnobValue:
    """A few fixed values for each number, so that screens add up. One is the champion's own."""
    if spec.choices:
        return value
    low, high = spec.low or 0, spec.high or 0
    points = np.linspace(low, high, _GRID_POINTS).tolist()
    rounded = [round(p) if isinstance(spec.default, int) else float(f"{p:.3g}") for p in points]
    rounded.remove(min(rounded, key=lambda point: abs(point - float(current))))
    grid = sorted({float(point) for point in (*rounded, current) if spec.allows(point)})
    place = int((float(value) - low) / ((high - low) or 1) * len(grid))
    chosen = grid[min(place, len(grid) - 1)]
    return int(chosen) if isinstance(spec.default, int) else chosen


def _read(turn: Turn, study: Study, knobs: Iterable[str], screened: ScreenResult) -> None:
    """Plays what is left of a screen, and adds its episodes to what is known."""
    context = turn.studies.context
    goal = context.catalog[turn.goal.objective]
    metrics = [goal, *(context.catalog[lead.metric] for lead in screened.guides)]
    rising = [goal.higher_is_better, *(lead.direction == "up" for lead in screened.guides)]
    episode_ids = turn.studies.play(study)
    with context.warehouse.open([*filter(None, episode_ids)]) as tables:
        values = [metric.values(tables) for metric in metrics]
        found = {a.episode_id: a for a in appearances(tables, study.players)}
        for row in tables.rows(_READS):
            screened.reads[row["knob"]] += row["episodes"]
    played, base = iter(episode_ids), context.policies.find(study.policy).build.knobs
    for changes in study.heats:
        # The knobs worth screening can differ from turn to turn.
        group = [{name: change.get(name, base[name]) for name in knobs} for change in changes]
        for _ in range(study.blocks):
            block = [(setting, found.get(next(played) or "")) for setting in group]
            counted = [(s, a) for s, a in block if a and a.treatment in _COUNTED]
            figures = [
                _margins([a for _, a in counted], study.role, seats, rises)
                for seats, rises in zip(values, rising, strict=True)
            ]
            screened.samples += [
                Sample(setting, outcome, tuple(guides))
                for (setting, _), outcome, *guides in zip(counted, *figures, strict=True)
            ]


def _margins(
    block: Sequence[Appearance], role: str | None, values: SeatValues, rises: bool
) -> list[float]:
    """How far each episode of a block is ahead of the others. A crash counts as the worst."""
    figures = np.full(len(block), np.nan)
    for place, a in enumerate(block):
        seats = [s for s in a.own if role in (None, s.role)]
        pairs = [values.get((a.episode_id, seat.slot), (0, 0)) for seat in seats]
        total, count = np.sum(pairs or [(0, 0)], axis=0)
        if count and a.treatment is Treatment.KEEP:
            figures[place] = total / count * (1 if rises else -1)
    if np.isfinite(figures).any():
        figures[[a.treatment is Treatment.WORST for a in block]] = np.nanmin(figures)
    if (known := int(np.isfinite(figures).sum())) < 2:
        return [0.0] * len(block)
    margins: list[float] = np.nan_to_num(
        (figures - np.nanmean(figures)) * known / (known - 1)
    ).tolist()
    return margins
