"""The report's look at one policy: its patterns with pictures, its worst moments and its map."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from filmroom.analysis.excerpt import Excerpt, latest_episodes
from filmroom.analysis.metrics import Catalog
from filmroom.analysis.patterns import Pattern, Patterns, find_patterns
from filmroom.analysis.pictures import Picture, map_pictures
from filmroom.analysis.scenes import scene_of
from filmroom.analysis.topics import game_topic
from filmroom.analysis.turning_points import Moment, TurningPoints, turning_points
from filmroom.analysis.win_model import Models
from filmroom.errors import FilmroomError
from filmroom.viewer import single_page
from filmroom.warehouse.store import Warehouse

# These keep the report quick and small in a lab of any size.
_EPISODES_A_ROLE, _MAPPED_A_ROLE = 120, 25
_MOST_PATTERNS, _MOST_PICTURES, _MOST_CLIPS = 6, 2, 3
_LEAD_IN_TICKS = 72


@dataclass(frozen=True)
class Study:
    """What the report says about one policy.

    Attributes:
        shown: The first patterns, some with a picture of an example.
        clips: The worst moment of each costly habit, with a viewer's page that opens just before.
    """

    policy: str
    patterns: Patterns
    shown: list[tuple[Pattern, Picture | None]]
    turning_points: TurningPoints
    clips: list[tuple[Moment, str]]
    maps: list[Picture]


def study_of(warehouse: Warehouse, catalog: Catalog, models: Models, policy: str) -> Study:
    """Studies a policy that has valid episodes, over the ones that were imported last."""
    latest = latest_episodes(warehouse, policy)
    recent, mapped = (
        Excerpt(warehouse, [episode for ids in latest for episode in ids[:most]])
        for most in (_EPISODES_A_ROLE, _MAPPED_A_ROLE)
    )
    patterns = find_patterns(recent, catalog, policy, ("leaders", "wins"))
    turns = turning_points(recent, models, [policy])
    return Study(
        policy,
        patterns,
        list(_illustrated(warehouse, catalog, patterns.patterns[:_MOST_PATTERNS])),
        turns,
        list(_clips(warehouse, models, turns)),
        map_pictures(mapped, policy),
    )


def _illustrated(
    warehouse: Warehouse, catalog: Catalog, patterns: list[Pattern]
) -> Iterator[tuple[Pattern, Picture | None]]:
    drawn = 0
    for pattern in patterns:
        picture = None
        if pattern.examples and drawn < _MOST_PICTURES:
            # The figures stand without a picture, which needs a replay and the map's files.
            with suppress(FilmroomError):
                examples = game_topic(warehouse.game, "examples")
                picture = examples.picture_of(
                    warehouse, catalog[pattern.metric], pattern.examples[0]
                )
                drawn += 1
        yield pattern, picture


def _clips(
    warehouse: Warehouse, models: Models, turns: TurningPoints
) -> Iterator[tuple[Moment, str]]:
    for habit in turns.habits[:_MOST_CLIPS]:
        if habit.cost_per_game > 0:
            with suppress(FilmroomError):  # as for pictures
                scene = scene_of(warehouse, habit.worst.episode_id, models)
                start = habit.worst.tick - _LEAD_IN_TICKS
                yield habit.worst, single_page(scene, start, habit.worst.slot)
