"""What stands in for the local platform when a lab's `platform` is a server."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from pathlib import Path

from filmroom._util.files import read_text, write_atomically
from filmroom.loop.commands import Commands
from filmroom.loop.hosted.batches import HostedBatchRunner
from filmroom.loop.hosted.register import HostedPolicies, HostedRegister
from filmroom.loop.hosted.requests import Requests
from filmroom.loop.settings import Settings
from filmroom.platform.remote import RemotePlatform
from filmroom.plugin.protocol import Game
from filmroom.warehouse.importer import Importer


class HostedParts:
    """Making these sends nothing."""

    def __init__(
        self,
        root: Path,
        settings: Settings,
        game: Game,
        connect: Callable[[], RemotePlatform],
        register: type[HostedRegister] = HostedRegister,
    ) -> None:
        self._folder, self._settings, self._game = root / "record" / "hosted", settings, game
        self.register = register(connect, self._folder, game.name, settings.hosted)

    def policies(self, commands: Commands | None) -> HostedPolicies:
        """With `commands` they may be uploaded."""
        return HostedPolicies(self._game, self.register, self._settings.hosted, commands)

    def requests(self) -> Requests:
        return Requests(self.register, self._game, self._settings)

    def batch_runner(self, importer: Importer, folder: Path) -> HostedBatchRunner:
        hosted = self._settings.hosted
        return HostedBatchRunner(
            self.register, self.requests(), importer, hosted, folder, self._identity
        )

    def _identity(self) -> str:
        """Keeps two labs that ask for the same batch from being given one."""
        if not (path := self._folder / "identity").exists():
            write_atomically(path, f"{uuid.uuid4()}\n")
        return read_text(path).strip()
