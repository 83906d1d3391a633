"""The parts of a lab whose `platform` is a server."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from pathlib import Path

from filmroom._util.files import read_text, write_atomically
from filmroom.loop.commands import Commands
from filmroom.loop.hosted.batches import HostedBatchRunner
from filmroom.loop.hosted.requests import Requests
from filmroom.loop.hosted.versions import HostedPolicies, HostedRegistry
from filmroom.loop.settings import Settings
from filmroom.platform.remote import RemotePlatform
from filmroom.plugin.protocol import Game
from filmroom.warehouse.importer import Importer


class HostedParts:
    """Builds the hosted policy library and batch runner. Building them sends no request."""

    def __init__(
        self,
        root: Path,
        settings: Settings,
        game: Game,
        connect: Callable[[], RemotePlatform],
        registry: type[HostedRegistry] = HostedRegistry,
    ) -> None:
        self._folder, self._settings, self._game = root / "record" / "hosted", settings, game
        self.registry = registry(connect, self._folder, game.name, settings.hosted)

    def policies(self, commands: Commands | None) -> HostedPolicies:
        """The lab's policies. Without `commands`, a new version cannot be uploaded."""
        return HostedPolicies(self._game, self.registry, self._settings.hosted, commands)

    def requests(self) -> Requests:
        return Requests(self.registry, self._game, self._settings)

    def batch_runner(self, importer: Importer, folder: Path) -> HostedBatchRunner:
        hosted = self._settings.hosted
        return HostedBatchRunner(
            self.registry, self.requests(), importer, hosted, folder, self._identity
        )

    def _identity(self) -> str:
        """A random id for this lab, so that equal requests from two labs make separate batches."""
        if not (path := self._folder / "identity").exists():
            write_atomically(path, f"{uuid.uuid4()}\n")
        return read_text(path).strip()
