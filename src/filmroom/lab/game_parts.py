"""The game that a lab's settings name, and what plays it."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filmroom._util.files.spelling import spelt_as
from filmroom._util.system import tell_once
from filmroom.errors import InputError
from filmroom.loop.record.engines import EngineRecord
from filmroom.plugin.engine import VersionedEngine
from filmroom.plugin.options import GameOptions, ProcessSettings
from filmroom.plugin.registry import game_with
from filmroom.runners.lockstep.settings import PlayerSettings
from filmroom.wire.manifest import Manifest

if TYPE_CHECKING:
    from filmroom.executors.protocol import Executor
    from filmroom.loop.settings import Settings
    from filmroom.platform.local import HostedGame
    from filmroom.plugin.protocol import Game
    from filmroom.runners.protocol import Runner


def open_game(root: Path, settings: Settings) -> Game:
    """The lab's game. Opening it is cheap."""
    named = settings.manifest
    manifest = Manifest.read(root / Path(named).expanduser()) if named else None
    process = settings.process or ProcessSettings()
    return game_with(settings.game, GameOptions(root, process, manifest))


def open_engines(root: Path, settings: Settings, game: Game) -> EngineRecord | None:
    """The versions of the built-in engine, if that is what the lab plays on."""
    engine, is_local = game.engine, settings.platform == "local"
    if isinstance(engine, VersionedEngine) and is_local and not game.setup.launch():
        return EngineRecord(root, engine, settings)
    unused = "is for the built-in engine, which this lab does not play on. Leave it out."
    if settings.engine:
        raise InputError(f"filmroom.toml: `engine` {unused}")
    if settings.eval.delay_ticks:  # only a warning, as every new lab has it
        tell_once(f"filmroom.toml: `eval.delay_ticks` {unused}")
    return None


def player_settings(root: Path, settings: Settings) -> PlayerSettings:
    """How process policies are run on the built-in engine."""
    folder, chosen = GameOptions(root, settings.process or ProcessSettings()).folder, settings.eval
    is_set = "decision_seconds" in chosen.model_fields_set
    limit = chosen.decision_seconds if is_set else PlayerSettings.answer_seconds
    return PlayerSettings(chosen.start_seconds, limit, game_folder=folder)


def open_runner(root: Path, settings: Settings, game: Game, executor: Executor) -> Runner:
    """What plays the lab's episodes."""
    from filmroom.runners.builtin import BuiltinRunner
    from filmroom.runners.process import ProcessRunner

    if launch := game.setup.launch():
        return ProcessRunner(executor, launch)
    return BuiltinRunner(executor, settings.eval.decision_seconds, player_settings(root, settings))


def hosted_game(root: Path, settings: Settings, game: Game) -> HostedGame:
    """The game as the local platform offers it."""
    from filmroom.platform.local import HostedGame
    from filmroom.runners.builtin import check_builtin_policy
    from filmroom.runners.process import check_process_policy

    variants = {
        name: keys | settings.config for name, keys in game.setup.variants(settings.map).items()
    }
    default = spelt_as(settings.variant or "", variants)
    default_first = dict(sorted(variants.items(), key=lambda item: item[0] != default))
    launch = game.setup.launch()
    manifest = launch.manifest if launch else None
    return HostedGame(
        game.name,
        game.setup.version,
        default_first,
        lambda keys: sum(game.setup.role_counts(keys).values()),
        manifest=manifest.model_dump(by_alias=True, exclude_unset=True) if manifest else None,
        check_policy=partial(check_process_policy, launch)
        if launch
        else partial(check_builtin_policy, game),
    )
