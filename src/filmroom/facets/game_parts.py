"""The game that a lab's settings name, and what plays it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from filmroom.games.registry import load_game

if TYPE_CHECKING:
    from filmroom.executors.protocol import Executor
    from filmroom.games.protocol import Game
    from filmroom.loop.settings import Settings
    from filmroom.platform.local import HostedGame
    from filmroom.runners.protocol import Runner


def open_game(root: Path, settings: Settings) -> Game:
    """The lab's game. Opening it is cheap."""
    return load_game(settings.game)


def open_runner(root: Path, settings: Settings, game: Game, executor: Executor) -> Runner:
    """What plays the lab's episodes."""
    from filmroom.runners.builtin import BuiltinRunner

    return BuiltinRunner(executor, settings.eval.decision_seconds)


def hosted_game(root: Path, settings: Settings, game: Game) -> HostedGame:
    """The game as the local platform offers it."""
    from filmroom.platform.local import HostedGame

    variants = {name: keys | settings.config for name, keys in game.variants(settings.map).items()}
    default_first = dict(sorted(variants.items(), key=lambda item: item[0] != settings.variant))
    return HostedGame(
        game.name, game.version, default_first, lambda keys: sum(game.role_counts(keys).values())
    )
