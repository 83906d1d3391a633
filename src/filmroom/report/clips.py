"""The replay clips that the report embeds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from filmroom.analysis.scenes import scene_of, viewer_of
from filmroom.analysis.turning_points import TurningPoints
from filmroom.analysis.win_model import Models, StateReader
from filmroom.errors import FilmroomError
from filmroom.report.viewer_page import single_page
from filmroom.warehouse.store import Warehouse

_MOST_CLIPS = 3
_LEAD_IN_TICKS = 72


@dataclass(frozen=True)
class Clip:
    """An event that involved a seat. `chances` are its side's before and after, if known."""

    episode_id: str
    tick: int
    slot: int
    role: str
    part: str
    what: str
    chances: tuple[float, float] | None = None


def costliest(found: TurningPoints) -> list[Clip]:
    """Returns a clip of the worst moment of each of the costliest kinds."""
    worst = (habit.worst for habit in found.habits[:_MOST_CLIPS] if habit.cost_per_game > 0)
    return [
        Clip(m.episode_id, m.tick, m.slot, m.role, m.part, m.what, (m.before, m.after))
        for m in worst
    ]


def last_in_losses(warehouse: Warehouse, reader: StateReader, policy: str) -> list[Clip]:
    """Returns the policy's last event in a few lost games, for labs with no win model."""
    with warehouse.open() as tables:
        losses = tables.rows(
            f"""
            SELECT episode_id, role, list(slot) AS slots FROM seats JOIN episodes USING (episode_id)
            WHERE valid AND replay_status = 'verified' AND policy = $1 AND NOT win
            GROUP BY ALL ORDER BY ALL LIMIT {_MOST_CLIPS}
            """,
            [policy],
        )
    with warehouse.open([loss["episode_id"] for loss in losses]) as tables:
        state_series = reader.state_series(tables)
    turns, clips = {series.episode_id: series.changes for series in state_series}, list[Clip]()
    for loss in losses:
        clips += [
            Clip(loss["episode_id"], turn.tick, slot, loss["role"], turn.parts[slot], turn.what)
            for turn in turns.get(loss["episode_id"], ())
            for slot in reversed(list(turn.parts))
            if slot in loss["slots"]
        ][-1:]
    return clips


def playable(warehouse: Warehouse, models: Models, clips: list[Clip]) -> Iterator[tuple[Clip, str]]:
    """Yields each clip with a viewer page that opens just before it."""
    for clip in clips:
        with suppress(FilmroomError):  # the rest of the report needs no map's files
            scene = scene_of(warehouse, clip.episode_id, models)
            yield (
                clip,
                single_page(
                    viewer_of(warehouse.game), scene, clip.tick - _LEAD_IN_TICKS, clip.slot
                ),
            )
