"""Where a lab's work runs, and where its local platform keeps things."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from filmroom.errors import InputError
from filmroom.executors.pool import ProcessPool, usable_cores

if TYPE_CHECKING:
    from filmroom.executors.protocol import Executor
    from filmroom.loop.settings import Settings
    from filmroom.platform.local import HostedGame, LocalPlatform
    from filmroom.runners.protocol import Runner

_RAY = re.compile(r"ray(?::(auto|[\w.\[\]:-]+:\d{1,5}))?")
_RAY_CLIENT = re.compile(r"ray://[\w.\[\]:-]+:\d{1,5}")


def open_executor(settings: Settings) -> Executor:
    """What runs episodes and imports. It starts nothing until it has work."""
    chosen = settings.executor.strip().lower()
    if chosen == "pool":
        return ProcessPool(settings.workers)
    from filmroom.executors.ray_executor import RayExecutor

    if ray := _RAY.fullmatch(chosen):
        return RayExecutor(ray[1], settings.workers)
    if _RAY_CLIENT.fullmatch(chosen):
        return RayExecutor(chosen, settings.workers)
    raise InputError(
        'The setting `executor` must be "pool", "ray" for Ray on this machine, '
        'or "ray:HOST:PORT" for a cluster.'
    )


def open_local_platform(
    state: Path,
    settings: Settings,
    game: HostedGame,
    runner: Runner,
    executor: Executor | None = None,
) -> LocalPlatform:
    """The platform on the lab's store. `executor` is the one that the runner uses."""
    from filmroom.platform.local import Deployment, LocalPlatform

    objects: str | Path | None = settings.objects
    if settings.objects and ":" not in settings.objects:
        objects = state.parent / Path(settings.objects).expanduser()
    deployment = Deployment(
        settings.store,
        objects,
        lambda: executor.workers if executor else settings.workers or usable_cores(),
        lab=state.parent,
    )
    return LocalPlatform(state / "store", game, runner, deployment=deployment)
