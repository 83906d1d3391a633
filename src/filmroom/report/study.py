"""The report's analysis of one policy: its losses, patterns, audit, worst moments and maps."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from filmroom.analysis.audit import Audit, AuditExample, Auditor, Discrepancy, audit
from filmroom.analysis.contrasts import FEWEST_CLUSTERS
from filmroom.analysis.excerpt import Excerpt, latest_episodes, latest_traced
from filmroom.analysis.finding_moments import (
    audit_moments,
    cell_moments,
    habit_moments,
    pattern_moments,
    setback_moments,
)
from filmroom.analysis.losses import Cause, Played, RoleGap, causes_of, games_of, role_gaps
from filmroom.analysis.metrics import Catalog
from filmroom.analysis.moments import Moments
from filmroom.analysis.pattern_timing import ExampleTiming
from filmroom.analysis.patterns import Pattern, Patterns, find_patterns
from filmroom.analysis.pictures import Picture, ReportPictures, map_pictures
from filmroom.analysis.readings import Example
from filmroom.analysis.turning_points import TurningPoints, turning_points
from filmroom.analysis.win_model import Models, StateReader
from filmroom.errors import FilmroomError
from filmroom.report.clips import Clip, told
from filmroom.report.links import Figure
from filmroom.warehouse.store import Warehouse

# These keep the report quick and small in a lab of any size.
_EPISODES_A_ROLE, _MAPPED_A_ROLE, _MOST_AUDITED = 120, 25, 20
_MOST_THEMES, _MOST_IN_ONE_ROLE, _MOST_HABITS = 6, 4, 3
_MOST_LOSSES_TOLD = 10


@dataclass(frozen=True)
class Theme:
    """The top pattern about one part of a policy in one role, and those `related` to it."""

    pattern: Pattern
    related: list[Pattern]


@dataclass(frozen=True)
class Belief:
    """A finding of the audit, by its `name`, with the cases that are in games that were `lost`."""

    name: str
    finding: Discrepancy
    lost: list[AuditExample]
    is_in_valid_game: bool
    clip: Clip

    @property
    def games_lost(self) -> int:
        return len({case.episode_id for case in self.lost})


@dataclass(frozen=True)
class Story:
    """A lost game: its setbacks in order, the one to watch, and what the audit found in it."""

    game: Played
    events: list[Clip]
    clip: Clip
    beliefs: list[Belief]


@dataclass(frozen=True)
class PolicyAnalysis:
    """What the report says about a policy, from the episodes that were imported last.

    Each part is worked out when it is first read. What the game or the evidence lacks is None or
    empty.

    Attributes:
        group: The group of episodes in which it played most. Rates come from these alone.
        everything: All episodes. With few games in that group, its losses are told from these.
        can_fork: Whether `what-if` works in this lab.
    """

    group: Warehouse
    everything: Warehouse
    catalog: Catalog
    models: Models
    policy: str
    can_fork: bool = False

    @property
    def has_played(self) -> bool:
        """Whether it has a valid game."""
        return bool(self._episodes)

    @property
    def has_few_games(self) -> bool:
        """Whether it has too few in every role to compare its wins with its losses."""
        return max(map(len, self._episodes), default=0) < 2 * FEWEST_CLUSTERS

    @cached_property
    def failures(self) -> tuple[int, int]:
        """Its seats that failed, and all that it had in episodes that ended."""
        with self.everything.open() as tables:
            [(failed, seats)] = tables.tuples(
                "SELECT count(failure), count(*) FROM seats JOIN episodes USING (episode_id) "
                "WHERE policy = $1 AND invalid_reason IS DISTINCT FROM 'unfinished'",
                [self.policy],
            )
        return failed, seats

    @cached_property
    def gaps(self) -> list[RoleGap]:
        return role_gaps(self.group, self.policy) if self.has_played else []

    @cached_property
    def games(self) -> list[Played]:
        if not self.has_few_games:
            return games_of(self._latest(_EPISODES_A_ROLE), self.policy)
        latest = latest_episodes(self.everything, self.policy)
        recent = [key for ids in latest for key in ids[:_EPISODES_A_ROLE]]
        return games_of(Excerpt(self.everything, recent), self.policy)

    @cached_property
    def causes(self) -> list[Cause]:
        return causes_of(self.games)

    @cached_property
    def stories(self) -> list[Story]:
        """Its latest lost games, unless there are enough to count in place of telling each."""
        lost = [game for game in self.games if not game.won]
        if len(lost) > _MOST_LOSSES_TOLD and not self.has_few_games:
            return []
        return [self._story(game) for game in lost[:_MOST_LOSSES_TOLD]]

    @cached_property
    def patterns(self) -> Patterns:
        recent, against = self._latest(_EPISODES_A_ROLE), ("leaders", "wins")
        return find_patterns(recent, self.catalog, self.policy, against, scope={"pool": True})

    def themes(self, patterns: Sequence[Pattern], roles: Sequence[str | None]) -> list[Theme]:
        """Groups patterns, since one behaviour moves many metrics and would fill the page.

        The `roles` come in their order. In each, what can be acted on is first, and then what sets
        it apart from the leaders, since much that differs in its wins is just winning. Among those,
        a metric that is known to be better high or low comes first.
        """
        groups = defaultdict(list)

        def promise(p: Pattern) -> tuple[bool, bool, bool, int]:
            return not p.is_lever, p.contrast == "wins", not self.catalog[p.metric].better, p.rank

        for each in sorted(patterns, key=promise):
            groups[each.role, self.catalog[each.metric].lever or each.metric].append(each)
        by_role = defaultdict(list)
        for first, *rest in groups.values():
            related = {other.metric: other for other in rest if other.metric != first.metric}
            by_role[first.role].append(Theme(first, list(related.values())))
        ordered = [by_role[role] for role in dict.fromkeys([*roles, *by_role]) if by_role[role]]
        most = _MOST_IN_ONE_ROLE if len(ordered) > 1 else _MOST_THEMES
        return [theme for themes in ordered for theme in themes[:most]][:_MOST_THEMES]

    def example(self, pattern: Pattern) -> tuple[Example, Clip] | None:
        """Returns the seat that shows a pattern best, and the moment at which it does."""
        if not pattern.examples:
            return None
        example = pattern.examples[0]
        if example.has_replay and isinstance(timing := self.group.game.analysis, ExampleTiming):
            tick = timing.example_tick(self.group, self.catalog[pattern.metric], example)
            example = replace(example, tick=tick)
        tick = example.tick if example.has_replay else None
        return example, told(self.group, [Clip(example.episode_id, example.slot, tick)])[0]

    def picture(self, pattern: Pattern, example: Example) -> Picture | None:
        if isinstance(part := self.group.game.analysis, ReportPictures):
            # It needs a replay and the map's files, and the clip says so if they are missing.
            with suppress(FilmroomError):
                return part.example_picture(self.group, self.catalog[pattern.metric], example)
        return None

    @cached_property
    def audit(self) -> Audit | None:
        if not self._audited.entries():
            return None
        return audit(self._audited, [self.policy], every_case=True)

    @cached_property
    def beliefs(self) -> list[Belief]:
        """The audit's findings. Those whose cases are most often in lost games are first."""
        if self.audit is None:
            return []
        with self._audited.open() as tables:
            played = "SELECT episode_id, slot, win FROM seats JOIN episodes USING (episode_id)"
            wins = {(key, slot): won for key, slot, won in tables.tuples(f"{played} WHERE valid")}
        found = []
        for name, finding in self.audit.by_name().items():
            valid = [case for case in finding.examples if (case.episode_id, case.slot) in wins]
            lost = [case for case in valid if not wins[case.episode_id, case.slot]]
            for case in (lost or valid or finding.examples)[:1]:
                clip = Clip(case.episode_id, case.slot, case.tick)
                found.append(Belief(name, finding, lost, bool(valid), clip))
        clips = told(self._audited, [each.clip for each in found])
        found = [replace(each, clip=clip) for each, clip in zip(found, clips, strict=True)]
        return sorted(found, key=lambda b: (-len(b.lost) / b.finding.count, not b.is_in_valid_game))

    def beliefs_in(self, episode_id: str, slots: Sequence[int]) -> list[Belief]:
        """Returns the findings with a case at these seats, those most confined to them first."""

        def share(belief: Belief) -> float:
            cases = belief.finding.examples
            return sum(c.episode_id == episode_id and c.slot in slots for c in cases) / len(cases)

        ranked = sorted(filter(share, self.beliefs), key=share)
        return list({each.finding.kind: each for each in ranked}.values())[::-1]

    @cached_property
    def turning_points(self) -> TurningPoints | None:
        if not (self.has_played and isinstance(self.group.game.analysis, StateReader)):
            return None
        return turning_points(self._latest(_EPISODES_A_ROLE), self.models, [self.policy])

    @cached_property
    def costliest(self) -> list[Clip]:
        """The worst moment of each of the costliest habits. The chances are the viewer's."""
        found, reader = self.turning_points, self.group.game.analysis
        if found is None or not isinstance(reader, StateReader):
            return []
        clips, side = [], reader.modelled_role
        for m in (habit.worst for habit in found.habits[:_MOST_HABITS] if habit.cost_per_game > 0):
            before, after = (c if m.role == side else 1 - c for c in (m.before, m.after))
            what = (
                f"As {m.role}, it {m.part}: {m.what}. The {side}'s chance of winning went from "
                f"{before:.0%} to {after:.0%}."
            )
            clips.append(Clip(m.episode_id, m.slot, m.tick, what))
        return clips

    @cached_property
    def maps(self) -> list[Picture]:
        """Raises `FilmroomError` if a map's files are missing."""
        return map_pictures(self._latest(_MAPPED_A_ROLE), self.policy) if self.has_played else []

    def moments(self, figure: Figure, limit: int | None) -> Moments:
        """Returns the cases behind one of its figures, from the same episodes."""
        policy, role, name = self.policy, figure.role, figure.name
        if figure.kind == "finding":
            return audit_moments(self._audited, policy, name, limit)
        if figure.kind == "cell":
            return cell_moments(self._latest(_MAPPED_A_ROLE), policy, role, name, limit)
        if figure.kind == "habit" and figure.against == "wins":
            return setback_moments(self.everything, self.games, policy, role, name, limit)
        recent = self._latest(_EPISODES_A_ROLE)
        if figure.kind == "habit":
            return habit_moments(recent, self.models, policy, role, name, limit)
        against, theirs = figure.against or "leaders", figure.side == "theirs"
        metric = self.catalog[name]
        return pattern_moments(recent, metric, policy, role, against, theirs=theirs, limit=limit)

    def _story(self, game: Played) -> Story:
        key = game.episode_id
        events = told(self.everything, [Clip(key, s.slot, s.tick, s.what) for s in game.setbacks])
        ending = Clip(key, game.slots[0], game.last_tick)
        beliefs = self.beliefs_in(key, game.slots)
        in_order = sorted(events, key=lambda clip: clip.tick or 0)
        return Story(game, in_order, replace(next(iter(events), ending), what=""), beliefs)

    @cached_property
    def _audited(self) -> Warehouse:
        episodes = self.everything if self.has_few_games else self.group
        has_traces = isinstance(episodes.game.analysis, Auditor)
        traced = latest_traced(episodes, self.policy) if has_traces else []
        return Excerpt(episodes, traced[:_MOST_AUDITED])

    @cached_property
    def _episodes(self) -> list[list[str]]:
        return latest_episodes(self.group, self.policy)

    def _latest(self, most: int) -> Warehouse:
        return Excerpt(self.group, [key for ids in self._episodes for key in ids[:most]])
