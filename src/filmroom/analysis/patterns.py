"""Patterns: the ways in which a policy's behaviour differs from others', ranked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

import numpy as np
import pyarrow as pa

from filmroom._util.display import Displayed, Summary
from filmroom._util.units import counted, effect
from filmroom.analysis.advice import Advice, WinComparison, advice_on
from filmroom.analysis.contrasts import (
    FEWEST_CLUSTERS,
    Contrast,
    ContrastKind,
    Mask,
    Seats,
    contrasts,
)
from filmroom.analysis.excerpt import Excerpt
from filmroom.analysis.health import episode_counts, nobody_won
from filmroom.analysis.in_memory import open_in_memory
from filmroom.analysis.metrics import Catalog, Metric
from filmroom.analysis.mining import Discovery, mine
from filmroom.analysis.pattern_timing import PatternTiming
from filmroom.analysis.readings import Example, MetricBySeat, Side
from filmroom.analysis.scope import Scope, Selection, select
from filmroom.errors import InputError
from filmroom.plugin.protocol import Game
from filmroom.stats.bound import FALSE_DISCOVERY_RATE
from filmroom.stats.clustered import ClusteredEstimate, clustered_difference
from filmroom.warehouse.store import Tables, Warehouse


@dataclass(frozen=True)
class Gap:
    """Ours minus theirs in part of the data. It `holds` if it is clear, and of the same sign."""

    estimate: float
    low: float
    high: float
    holds: bool


@dataclass(frozen=True)
class Pattern:
    """A difference that is significant after correcting for the number of tests.

    Attributes:
        contrast: `version` (a named policy), `leaders`, or `wins` (its losses against its wins).
        estimate: Ours minus theirs, with a 95% interval from `low` to `high`.
        view: `sequential` if the metric depends on the order of events, else `static`.
        before_first_meeting: The gap in the opening play. None if it cannot be measured there.
        same_outcome: The gap between two policies, comparing wins with wins and losses with losses.
        follows_outcome: Whether it may be an effect of winning. None if that is unknown.
        direction: Which way a change should move the metric. Never up if lower is better.
        is_lever: Whether the suggestion is to try moving the metric that way.
        counted_over: What each side's denominator counts.
        group: The group of episodes that it was found in.
    """

    rank: int
    metric: str
    about: str
    unit: str
    role: str | None
    contrast: ContrastKind
    ours: Side
    theirs: Side
    estimate: float
    low: float
    high: float
    p_value: float
    q_value: float
    view: str
    before_first_meeting: Gap | None
    same_outcome: Gap | None
    follows_outcome: bool | None
    direction: Literal["up", "down"]
    suggestion: str
    examples: tuple[Example, ...]
    is_lever: bool = False
    counted_over: str = ""
    group: str | None = None


@dataclass(frozen=True, repr=False)
class Patterns(Displayed):
    """A policy's patterns in order of rank, and the metrics that could not be tested.

    Attributes:
        tried: How many tests the correction allowed for.
        constant: By role, the metrics with the same value at every seat, which may be broken.
        unmeasured: The metrics for which no seat had the evidence.
        screen: Whether the games were on the built-in engine, and not in the league.
        groups: The groups of episodes that were searched, the largest first.
    """

    policy: str
    episodes: int
    tried: int
    false_discovery_rate: float
    patterns: list[Pattern]
    constant: dict[str, list[str]]
    unmeasured: list[str]
    screen: bool
    warnings: list[str]
    groups: Sequence[str] = ()

    def summary(self) -> Summary:
        rows = [
            (
                p.rank,
                p.metric,
                p.role,
                p.contrast,
                effect(p.estimate, p.low, p.high, p.unit),
                p.suggestion,
            )
            for p in self.patterns
        ]
        episodes = counted(self.episodes, "episode")
        title = f"{self.policy}: {counted(len(rows), 'pattern')} in {episodes}."
        return Summary(
            title, ("Rank", "Metric", "Role", "Against", "Gap", "Note"), rows, self.warnings
        )


def find_patterns(
    warehouse: Warehouse,
    catalog: Catalog,
    policy: str,
    against: Sequence[str] = (),
    role: str | None = None,
    episode_ids: Collection[str] | None = None,
    scope: Scope | None = None,
) -> Patterns:
    """Searches the valid episodes for the ways in which a policy differs from others.

    Args:
        warehouse: The episodes.
        catalog: The metrics. Those of kind `outcome` are left out.
        policy: A version, or a name for its newest version.
        against: Any of `leaders`, `wins` and other policies. By default the first two, and the
            version before.
        role: Only this role.
        episode_ids: Only these episodes.
        scope: Filters the episodes further. Each group of episodes is searched separately.

    Raises:
        InputError: A policy has no valid episode.
    """
    selection = select(warehouse if episode_ids is None else Excerpt(warehouse, episode_ids), scope)
    warehouse, warnings = selection.warehouse, [*selection.warnings]
    with warehouse.open() as tables:
        seats = Seats(tables)
        warnings += nobody_won(episode_counts(tables))
    label = seats.label_of(policy)
    groups = _groups(seats, selection, label, warnings)
    usable = _usable(seats, contrasts(seats, label, against, role, groups), len(groups), warnings)
    own = seats.of(label) & np.logical_or.reduce([*groups.values()])
    involved = np.logical_or.reduce([own, *(c.ours | c.theirs for c in usable)])
    searched = seats.episode_ids(involved)
    with open_in_memory(warehouse, searched) as tables:
        mined = mine(_readings(tables, catalog, seats, usable, warnings), usable)
        discoveries = _with_start_ticks(warehouse.game, tables, mined.discoveries)
        openings = _opening_gaps(warehouse.game, tables, seats, discoveries)
    described = [_pattern(seats, *pair) for pair in zip(discoveries, openings, strict=True)]
    found = list(zip(discoveries, _with_advice(described), strict=True))
    return Patterns(
        policy=label,
        episodes=len(searched),
        tried=mined.tried,
        false_discovery_rate=FALSE_DISCOVERY_RATE,
        patterns=_ranked(found, list(groups)),
        constant=mined.constant,
        unmeasured=mined.unmeasured,
        screen=bool(seats.built_in[involved].any()),
        warnings=warnings,
        groups=[name for name in groups if name],
    )


def _groups(
    seats: Seats, selection: Selection, label: str, warnings: list[str]
) -> dict[str | None, Mask]:
    """The seats of the policy's largest group, and of each other with enough of its games."""
    own, masks = seats.of(label), dict[str | None, Mask]()
    for name, ids in selection.episode_ids.items():
        if ((mask := seats.in_episodes(pa.array(ids))) & own).any():
            masks[name] = mask
    games = {name: seats.clusters_in(own & mask) for name, mask in masks.items()}
    order = sorted(masks, key=lambda name: (-games[name], name))
    if small := [name for name in order[1:] if games[name] < FEWEST_CLUSTERS]:
        warnings.append(
            f"Left out {counted(sum(games[name] for name in small), 'game')} in "
            f"{counted(len(small), 'group')} too small to search. --pool joins the groups."
        )
    return {name: masks[name] for name in order if name not in small}


def _usable(
    seats: Seats, wanted: Iterable[Contrast], groups: int, warnings: list[str]
) -> list[Contrast]:
    usable = []
    for contrast in wanted:
        sides = contrast.ours, contrast.theirs
        about = f"{contrast.our_label} against {contrast.their_label}"
        about += f" as {contrast.role}" if contrast.role else ""
        about += f" in the group {contrast.group}" if groups > 1 else ""
        if (fewest := min(map(seats.clusters_in, sides))) < FEWEST_CLUSTERS:
            warnings.append(
                f"Left out {about}: one side has {fewest} of the {FEWEST_CLUSTERS} games needed."
            )
            continue
        usable.append(contrast)
        if set(seats.conditions[contrast.ours]) != set(seats.conditions[contrast.theirs]):
            warnings.append(
                f"In {about}, the sides played under different configs or game versions, "
                "which may explain a gap."
            )
    return usable


def _readings(
    tables: Tables, catalog: Catalog, seats: Seats, usable: list[Contrast], warnings: list[str]
) -> Iterator[MetricBySeat]:
    """One at a time, so that memory does not grow with the number of metrics."""
    for name in catalog:
        try:
            metric = catalog[name]
            if metric.outcome or not any(metric.role in (None, c.role) for c in usable):
                continue
            for variant in (metric.each and metric.variant_names(tables)) or [name]:
                yield MetricBySeat(catalog[variant], tables, seats)
                pa.default_memory_pool().release_unused()
        except InputError as error:
            warnings.append(f"Left out {name}. {error}")


def _with_start_ticks(game: Game, tables: Tables, discoveries: list[Discovery]) -> list[Discovery]:
    """Gives each example that has no tick one at which to start watching."""
    untimed = {e.episode_id for found in discoveries for e in found.examples if e.tick is None}
    if not untimed or not isinstance(timing := game.analysis, PatternTiming):
        return discoveries
    start_tick = timing.start_ticks(tables, untimed)

    def timed(metric: Metric, example: Example) -> Example:
        if example.tick is not None:
            return example
        return replace(example, tick=start_tick(metric, example.episode_id, example.slot))

    return [replace(d, examples=tuple(timed(d.metric, e) for e in d.examples)) for d in discoveries]


def _opening_gaps(
    game: Game, tables: Tables, seats: Seats, discoveries: list[Discovery]
) -> list[ClusteredEstimate | None]:
    """Each gap, measured again in the opening play alone, if the game defines an opening."""
    if not isinstance(timing := game.analysis, PatternTiming):
        return [None] * len(discoveries)
    gaps = list[ClusteredEstimate | None]()
    met = seats.in_episodes(timing.episodes_with_opening(tables))
    for metric, group in groupby(discoveries, lambda discovery: discovery.metric):
        early = timing.in_opening(metric)
        reading = MetricBySeat(early, tables, seats) if early else None
        pa.default_memory_pool().release_unused()
        gaps += [reading.gap(d.contrast.within(met)) if reading else None for d in group]
    return gaps


def _part(found: ClusteredEstimate | None, whole: ClusteredEstimate) -> Gap | None:
    if found is None or found.low is None or found.high is None:
        return None
    holds = found.low > 0 if whole.estimate > 0 else found.high < 0
    return Gap(found.estimate, found.low, found.high, holds)


def _standing(seats: Seats, contrast: Contrast) -> WinComparison:
    ours, theirs = (float(seats.win[side].mean()) for side in (contrast.ours, contrast.theirs))
    rows = contrast.ours | contrast.theirs
    gap = clustered_difference(seats.win[rows], seats.cluster[rows], contrast.ours[rows], span=1)
    ahead = 0
    if gap and gap.low is not None and gap.high is not None:
        ahead = (gap.low > 0) - (gap.high < 0)
    return WinComparison(ours, theirs, ahead, int(contrast.ours.sum()), int(contrast.theirs.sum()))


def _pattern(
    seats: Seats, found: Discovery, opening: ClusteredEstimate | None
) -> tuple[Pattern, Advice]:
    metric, contrast, gap = found.metric, found.contrast, found.gap
    assert gap.low is not None and gap.high is not None and gap.p_value is not None
    early, alike = _part(opening, gap), _part(found.same_outcome, gap)
    standing = _standing(seats, contrast)
    ahead = standing.ahead
    checks = [part.holds for part in (early, alike) if part]
    # Sides that win equally often cannot differ because of winning.
    follows = False if not ahead else not any(checks) if checks else None
    rise = (ahead > 0) == (gap.estimate > 0) if ahead else metric.higher_is_better
    pattern = Pattern(
        rank=0,
        metric=metric.name,
        about=metric.about,
        unit=metric.unit,
        role=contrast.role,
        contrast=contrast.kind,
        ours=found.sides[0],
        theirs=found.sides[1],
        estimate=gap.estimate,
        low=gap.low,
        high=gap.high,
        p_value=gap.p_value,
        q_value=found.q_value,
        view=metric.view,
        before_first_meeting=early,
        same_outcome=alike,
        follows_outcome=follows,
        direction="up" if rise and metric.higher_is_better else "down",
        suggestion="",
        examples=found.examples,
        counted_over=metric.denominator,
        group=contrast.group,
    )
    return pattern, advice_on(found, standing, follows, rise)


def _with_advice(described: list[tuple[Pattern, Advice]]) -> Iterator[Pattern]:
    """Gives each pattern its suggestion. Two that would move one metric both ways give none."""
    moves = defaultdict(set)
    for pattern, advice in described:
        moves[pattern.group, pattern.metric, pattern.role].add(advice.move)
    for pattern, advice in described:
        if advice.move and -advice.move in moves[pattern.group, pattern.metric, pattern.role]:
            advice = advice.withdrawn()
        yield replace(pattern, suggestion=advice.text, is_lever=bool(advice.move))


def _ranked(found: list[tuple[Discovery, Pattern]], groups: list[str | None]) -> list[Pattern]:
    """Orders patterns by group, with those that may be effects of winning last.

    Within that, the kinds of contrast take turns, each with its clearest pattern first. Otherwise
    the many gaps between wins and losses would bury a change between versions.
    """

    def clarity(entry: tuple[Discovery, Pattern]) -> float:
        return abs(entry[0].gap.estimate) / (entry[0].gap.se or np.inf)

    turns, places = Counter[object](), list[tuple[tuple[int, int], int, int, Pattern]]()
    for _, pattern in sorted(found, key=clarity, reverse=True):
        doubt = groups.index(pattern.group), (False, None, True).index(pattern.follows_outcome)
        turns[doubt, pattern.contrast] += 1
        places.append((doubt, turns[doubt, pattern.contrast], len(places), pattern))
    return [replace(place[-1], rank=rank) for rank, place in enumerate(sorted(places), 1)]
