"""Where a lab's work runs, and where its local platform keeps things."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from filmroom.executors.pool import ProcessPool

if TYPE_CHECKING:
    from filmroom.executors.protocol import Executor
    from filmroom.loop.settings import Settings
    from filmroom.platform.local import HostedGame, LocalPlatform
    from filmroom.runners.protocol import Runner


def open_executor(settings: Settings) -> Executor:
    """What runs episodes and imports. It starts nothing until it has work."""
    return ProcessPool(settings.workers)


def open_local_platform(
    state: Path, settings: Settings, game: HostedGame, runner: Runner
) -> LocalPlatform:
    """The platform on the lab's own store."""
    from filmroom.platform.local import LocalPlatform

    return LocalPlatform(state / "store", game, runner)
