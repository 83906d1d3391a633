"""The report's analysis of one policy: its patterns, audit, worst moments and maps."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from filmroom.analysis.audit import Audit, Auditor, audit
from filmroom.analysis.excerpt import Excerpt, latest_episodes, latest_traced
from filmroom.analysis.finding_moments import (
    audit_moments,
    cell_moments,
    habit_moments,
    pattern_moments,
)
from filmroom.analysis.metrics import Catalog
from filmroom.analysis.moments import Moments
from filmroom.analysis.patterns import Pattern, Patterns, find_patterns
from filmroom.analysis.pictures import Picture, ReportPictures, map_pictures
from filmroom.analysis.turning_points import TurningPoints, turning_points
from filmroom.analysis.win_model import Models, StateReader
from filmroom.errors import FilmroomError
from filmroom.report.clips import Clip, costliest, last_in_losses, playable
from filmroom.report.links import Figure
from filmroom.warehouse.store import Warehouse

# These keep the report quick and small in a lab of any size.
_EPISODES_A_ROLE, _MAPPED_A_ROLE, _MOST_AUDITED = 120, 25, 20
_MOST_THEMES, _MOST_PICTURES = 6, 2


@dataclass(frozen=True)
class Theme:
    """The top pattern about one part of a policy in one role, and those `related` to it."""

    pattern: Pattern
    related: list[Pattern]
    picture: Picture | None


@dataclass(frozen=True)
class PolicyAnalysis:
    """What the report says about a policy that has valid episodes, from those imported last.

    Each part is worked out when it is first read. What the game or the evidence lacks is None or
    empty.
    """

    warehouse: Warehouse
    catalog: Catalog
    models: Models
    policy: str

    @cached_property
    def patterns(self) -> Patterns:
        recent = self._latest(_EPISODES_A_ROLE)
        against = ("leaders", "wins")
        return find_patterns(recent, self.catalog, self.policy, against, scope={"pool": True})

    @cached_property
    def themes(self) -> list[Theme]:
        return list(_themes(self.warehouse, self.catalog, self.patterns.patterns))

    @cached_property
    def audit(self) -> Audit | None:
        return audit(self._audited, [self.policy]) if self._audited.entries() else None

    @cached_property
    def turning_points(self) -> TurningPoints | None:
        if not isinstance(self.warehouse.game.analysis, StateReader):
            return None
        return turning_points(self._latest(_EPISODES_A_ROLE), self.models, [self.policy])

    @cached_property
    def clips(self) -> list[Clip]:
        """Moments to watch."""
        turns, reader = self.turning_points, self.warehouse.game.analysis
        if turns is None or not isinstance(reader, StateReader):
            return []
        if turns.calibration:
            return costliest(turns)
        return last_in_losses(self._latest(_EPISODES_A_ROLE), reader, self.policy)

    @cached_property
    def pages(self) -> dict[Clip, str]:
        """A viewer's page for each clip."""
        return dict(playable(self.warehouse, self.models, self.clips))

    @cached_property
    def maps(self) -> list[Picture]:
        return map_pictures(self._latest(_MAPPED_A_ROLE), self.policy)

    def moments(self, figure: Figure, limit: int | None) -> Moments:
        """Returns the cases behind one of its figures, from the same episodes."""
        policy, role, name = self.policy, figure.role, figure.name
        if figure.kind == "finding":
            return audit_moments(self._audited, policy, name, limit)
        if figure.kind == "cell":
            return cell_moments(self._latest(_MAPPED_A_ROLE), policy, role, name, limit)
        recent = self._latest(_EPISODES_A_ROLE)
        if figure.kind == "habit":
            return habit_moments(recent, self.models, policy, role, name, limit)
        against, theirs = figure.against or "leaders", figure.side == "theirs"
        metric = self.catalog[name]
        return pattern_moments(recent, metric, policy, role, against, theirs=theirs, limit=limit)

    @cached_property
    def _audited(self) -> Warehouse:
        has_traces = isinstance(self.warehouse.game.analysis, Auditor)
        traced = latest_traced(self.warehouse, self.policy) if has_traces else []
        return Excerpt(self.warehouse, traced[:_MOST_AUDITED])

    @cached_property
    def _episodes(self) -> list[list[str]]:
        return latest_episodes(self.warehouse, self.policy)

    def _latest(self, most: int) -> Warehouse:
        return Excerpt(self.warehouse, [key for ids in self._episodes for key in ids[:most]])


def _themes(warehouse: Warehouse, catalog: Catalog, ranked: list[Pattern]) -> Iterator[Theme]:
    """Groups the patterns, since one behaviour moves many metrics and would fill the page."""
    groups, drawn, part = defaultdict(list), 0, warehouse.game.analysis
    for pattern in ranked:
        groups[pattern.role, catalog[pattern.metric].lever or pattern.metric].append(pattern)
    for first, *rest in list(groups.values())[:_MOST_THEMES]:
        picture = None
        if isinstance(part, ReportPictures) and first.examples and drawn < _MOST_PICTURES:
            # A picture needs a replay and the map's files, and the report can do without it.
            with suppress(FilmroomError):
                picture = part.example_picture(warehouse, catalog[first.metric], first.examples[0])
                drawn += 1
        related = {other.metric: other for other in rest if other.metric != first.metric}
        yield Theme(first, list(related.values()), picture)
