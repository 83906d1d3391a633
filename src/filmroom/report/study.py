"""The report's analysis of one policy: its patterns, audit, worst moments and maps."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from filmroom.analysis.audit import Audit, Auditor, audit
from filmroom.analysis.excerpt import Excerpt, latest_episodes, latest_traced
from filmroom.analysis.metrics import Catalog
from filmroom.analysis.patterns import Pattern, Patterns, find_patterns
from filmroom.analysis.pictures import Picture, ReportPictures, map_pictures
from filmroom.analysis.turning_points import TurningPoints, turning_points
from filmroom.analysis.win_model import Models, StateReader
from filmroom.errors import FilmroomError
from filmroom.report.clips import Clip, costliest, last_in_losses, playable
from filmroom.warehouse.store import Warehouse

# These keep the report quick and small in a lab of any size.
_EPISODES_A_ROLE, _MAPPED_A_ROLE, _MOST_AUDITED = 120, 25, 20
_MOST_THEMES, _MOST_PICTURES = 6, 2


@dataclass(frozen=True)
class Theme:
    """The top pattern about one part of a policy in one role, and the `related` metrics."""

    pattern: Pattern
    related: list[str]
    picture: Picture | None


@dataclass(frozen=True)
class PolicyAnalysis:
    """What the report says about one policy. What the game or the evidence lacks is None or empty.

    Attributes:
        clips: Moments to watch, each with a viewer's page.
    """

    policy: str
    patterns: Patterns
    themes: list[Theme]
    audit: Audit | None
    turning_points: TurningPoints | None
    clips: list[tuple[Clip, str]]
    maps: list[Picture]


def study_of(warehouse: Warehouse, catalog: Catalog, models: Models, policy: str) -> PolicyAnalysis:
    """Analyses a policy that has valid episodes, over the ones that were imported last."""
    latest = latest_episodes(warehouse, policy)
    recent, mapped = (
        Excerpt(warehouse, [episode for ids in latest for episode in ids[:most]])
        for most in (_EPISODES_A_ROLE, _MAPPED_A_ROLE)
    )
    patterns = find_patterns(recent, catalog, policy, ("leaders", "wins"), scope={"pool": True})
    turns, clips = None, []
    if isinstance(reader := warehouse.game.analysis, StateReader):
        turns = turning_points(recent, models, [policy])
        clips = costliest(turns) if turns.calibration else last_in_losses(recent, reader, policy)
    return PolicyAnalysis(
        policy,
        patterns,
        list(_themes(warehouse, catalog, patterns.patterns)),
        _audit(warehouse, policy),
        turns,
        list(playable(warehouse, models, clips)),
        map_pictures(mapped, policy),
    )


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
        related = dict.fromkeys(other.metric for other in rest if other.metric != first.metric)
        yield Theme(first, list(related), picture)


def _audit(warehouse: Warehouse, policy: str) -> Audit | None:
    if isinstance(warehouse.game.analysis, Auditor) and (
        traced := latest_traced(warehouse, policy)
    ):
        return audit(Excerpt(warehouse, traced[:_MOST_AUDITED]), [policy])
    return None
