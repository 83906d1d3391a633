"""The parts of a lab whose `platform` is a server."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from pathlib import Path

from filmroom._util.files import read_text, write_atomically
from filmroom.loop.commands import Commands
from filmroom.loop.hosted.batches import HostedBatchRunner
from filmroom.loop.hosted.league import HostedLeague
from filmroom.loop.hosted.ledger import Ledger
from filmroom.loop.hosted.publishing import PublishCommand
from filmroom.loop.hosted.requests import Requests
from filmroom.loop.hosted.uploads import HostedPolicies
from filmroom.loop.hosted.versions import HostedRegistry
from filmroom.loop.record.folder import Record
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
        record: Record,
        connect: Callable[[], RemotePlatform],
        registry: type[HostedRegistry] = HostedRegistry,
        league: type[HostedLeague] = HostedLeague,
    ) -> None:
        self._settings, self._game = settings, game
        self._folder = folder = record.folder / "hosted"
        self.registry = registry(connect, root, folder, game.name, settings)
        self.league = league(self.registry, folder / "owner-visible", settings.hosted.private)
        self.publish_command = PublishCommand(root, settings.hosted.publish, game)
        self.ledger = Ledger(
            self.registry,
            folder / "credits",
            game.name,
            lambda: len(record.campaigns()),
            settings.budget.credits,
        )

    def policies(
        self, commands: Commands | None, kind: type[HostedPolicies] = HostedPolicies
    ) -> HostedPolicies:
        """The lab's policies. Without `commands`, a new version cannot be uploaded."""
        return kind(
            self._game, self.registry, self._settings.hosted, self.publish_command, commands
        )

    def requests(self) -> Requests:
        return Requests(self.registry, self.league, self._game, self._settings)

    def batch_runner(self, importer: Importer, folder: Path) -> HostedBatchRunner:
        parts = self.registry, self.league, self.ledger, self.requests()
        return HostedBatchRunner(*parts, importer, self._settings.hosted, folder, self._identity)

    def _identity(self) -> str:
        """A random id for this lab, so that equal requests from two labs make separate batches."""
        if not (path := self._folder / "identity").exists():
            write_atomically(path, f"{uuid.uuid4()}\n")
        return read_text(path).strip()
