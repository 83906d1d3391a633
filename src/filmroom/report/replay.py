"""One episode in the viewer, as a single HTML file. This needs no lab."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filmroom.analysis.scenes import Scene, scene_of_files, viewer_of
from filmroom.analysis.win_model import Models
from filmroom.errors import InputError
from filmroom.evidence.logs import own_seats
from filmroom.platform.protocol import Platform
from filmroom.plugin.protocol import Game
from filmroom.plugin.registry import game_of_replay, load_game
from filmroom.report.viewer_page import single_page
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.layout import EPISODE_FILE, file_name
from filmroom.wire.logs import as_log


@dataclass(frozen=True)
class ReplayPage:
    """A self-contained HTML page, and `warnings` about what could not be read for it."""

    episode_id: str
    html: str
    warnings: list[str]

    @classmethod
    def of(
        cls,
        game: Game,
        scene: Scene,
        tick: int | None,
        seat: int | None,
        warnings: Sequence[str] = (),
    ) -> Self:
        """Returns the page of a scene, which opens at that tick with that seat's point of view."""
        if seat is not None and not 0 <= seat < len(scene["seats"]):
            raise InputError(f"There is no seat {seat}. The last is {len(scene['seats']) - 1}.")
        if tick is not None and not 0 <= tick <= scene["lastTick"]:
            raise InputError(f"There is no tick {tick}. The last is {scene['lastTick']}.")
        partial = [scene["partial"]] if scene["partial"] else []
        return cls(
            scene["id"], single_page(viewer_of(game), scene, tick, seat), [*warnings] or partial
        )


def page_of(
    files: Path | Mapping[str, bytes],
    models: Models | None = None,
    *,
    tick: int | None = None,
    seat: int | None = None,
) -> ReplayPage:
    """Returns the page of a replay, a bundle, an episode's folder, or its files by name."""
    scene, warnings = scene_of_files(files, models)
    return ReplayPage.of(load_game(scene["game"]), scene, tick, seat, warnings)


def viewable_files(
    platform: Platform, row: EpisodeRow, *, only_own: bool = False
) -> dict[str, bytes] | None:
    """Downloads an episode's replay and readable traces. None if its game has no viewer."""
    replay = platform.artifact(row.id, "replay")
    try:
        if not game_of_replay(replay).viewer:
            return None
    except InputError:
        return None
    files = {EPISODE_FILE: row.model_dump_json().encode(), file_name("replay"): replay}
    seats = platform.readable_seats(row.id)
    if only_own:
        own = own_seats(platform, row.id)
        seats = [seat for seat in seats if seat.position in own]
    for seat in seats:
        slot = seat.position
        if seat.has_artifact:
            files[file_name("player_artifact", slot)] = platform.player_artifact(row.id, slot)
        elif seat.has_log:
            files[file_name("player_logs", slot)] = as_log(platform.player_log(row.id, slot))
    return files
