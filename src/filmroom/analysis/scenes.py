"""An episode as plain data for the viewer, read from a lab or from loose files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filmroom.analysis.win_model import Models, StateSeries, Unfitted, WinModel
from filmroom.errors import InputError
from filmroom.executors.protocol import Job, Result
from filmroom.plugin.protocol import Game, missing_part
from filmroom.plugin.registry import game_of_replay
from filmroom.plugin.viewer import Viewer
from filmroom.warehouse import sources
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.layouts import find
from filmroom.warehouse.store import Warehouse

Scene = dict[str, Any]
_TICKS_BETWEEN_POINTS = 24
_NO_LAB = Unfitted(
    "The win chance is fitted on a lab's episodes. Open this replay in a lab to see it."
)


def viewer_of(game: Game) -> Viewer:
    """Returns the game's viewer, or raises `InputError` if it has none."""
    if (viewer := game.viewer) is None:
        raise missing_part(game, "viewer")
    return viewer


def scene_of(warehouse: Warehouse, episode_id: str, models: Models | None) -> Scene:
    """Returns the viewer's data for an imported episode, with what each traced seat logged.

    Raises:
        InputError: The episode is unknown, or has no replay that can be read.
    """
    with warehouse.open([episode_id]) as tables:
        if not (found := tables.rows("FROM episodes")):
            raise InputError(f"{episode_id} is not in the lab. Import it with `filmroom import`.")
        [episode] = found
        game = warehouse.game
        if game.replay_reader and episode["replay_status"] in (None, "unreadable"):
            raise InputError(f"{episode_id} has no readable replay, so there is nothing to show.")
        scene = viewer_of(game).scene(tables)
        model = models(episode["config_digest"]) if models else _NO_LAB
        if isinstance(model, Unfitted):
            chance: Scene = {"note": model.reason, "side": None, "points": [], "turns": []}
        else:
            chance = _chance(model, model.reader.state_series(tables, _TICKS_BETWEEN_POINTS))
    return scene | {
        "game": game.name,
        "id": episode_id,
        "partial": _partial(episode),
        "chance": chance,
    }


def scene_of_files(
    files: Path | Mapping[str, bytes], models: Models | None
) -> tuple[Scene, list[str]]:
    """Returns the viewer's data for an episode outside any lab, and warnings about it.

    Args:
        files: A replay, a bundle, an episode's folder, or that folder's files by name.
        models: A lab's win models.

    Raises:
        InputError: They are not exactly one episode with a readable replay.
    """
    with TemporaryDirectory(prefix="filmroom-") as scratch:
        path = files if isinstance(files, Path) else _written(files, Path(scratch, "episode"))
        warehouse = Warehouse(Path(scratch, "warehouse"), _game_at(path))
        report = Importer(warehouse, Path(scratch, "evidence"), _InProcess()).run([path])
        if not report.imported:
            where = f"{files}: " if isinstance(files, Path) else ""
            raise InputError(where + report.skipped[0].reason)
        warnings = [warning.removeprefix(f"{path}: ") for warning in report.warnings]
        return scene_of(warehouse, next(iter(warehouse.entries())), models), warnings


def _written(files: Mapping[str, bytes], folder: Path) -> Path:
    (folder / "logs").mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def _game_at(path: Path) -> Game:
    found = list(find([path], _is_replay))
    episodes = [one for one in found if isinstance(one, sources.Source)]
    if len(episodes) > 1:
        raise InputError(f"{path} holds {len(episodes)} episodes. Name one: {episodes[0].path}")
    if not episodes or sources.REPLAY not in episodes[0].files:
        raise InputError(f"There is no replay at {path}. Name a replay, or an episode's folder.")
    replay = episodes[0].files[sources.REPLAY].read(inflate=False)
    try:
        return game_of_replay(replay)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _is_replay(start: bytes) -> bool:
    try:
        game_of_replay(start)
    except InputError:
        return False
    return True


class _InProcess:
    """An `Executor` for one episode, which takes less time to read than a worker to start."""

    workers = 1

    def map(
        self, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result]]:
        return enumerate(map(function, jobs))

    def close(self) -> None:
        """There is no process to end."""


def _partial(episode: Mapping[str, Any]) -> str | None:
    if episode["replay_status"] not in ("truncated", "diverged"):
        return None
    cause = "is cut off" if episode["replay_status"] == "truncated" else "fails its own checks"
    return f"Partial replay: it {cause} after tick {episode['ticks']}, and nothing later is shown."


def _chance(model: WinModel, state_series: list[StateSeries]) -> Scene:
    """`state_series` has one entry, or none if play never began."""
    points: list[tuple[int, float]] = []
    for series, curve in zip(state_series, model.curves(state_series), strict=True):
        points += zip(series.ticks, curve.round(3).tolist(), strict=True)
    turns = [
        {
            "tick": change.tick,
            "slot": next(iter(change.parts), None),
            "what": change.what,
            "before": round(before, 3),
            "after": round(after, 3),
            "clear": clear,
        }
        for swings in model.swings(state_series)
        for change, before, after, clear in swings
    ]
    return {
        "note": model.trust,
        "side": model.reader.modelled_role,
        "points": points,
        "turns": turns,
    }
