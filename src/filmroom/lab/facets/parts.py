"""An open lab folder and its parts, each made when first needed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filmroom._util.discovery import SETTINGS_FILE, find_lab
from filmroom._util.files import write_atomically
from filmroom._util.system import require_posix
from filmroom.errors import FilmroomError, InputError
from filmroom.executors.pool import usable_cores
from filmroom.lab import scaffold
from filmroom.lab.facets.game_parts import hosted_game, open_engines, open_game, open_runner
from filmroom.lab.facets.machine_parts import open_executor, open_local_platform
from filmroom.loop.settings import Settings
from filmroom.plugin.protocol import VersionedEngine

if TYPE_CHECKING:
    from filmroom.analysis.metrics import Catalog
    from filmroom.analysis.scope import Scope, Selection
    from filmroom.lab.facets.hosted_parts import HostedParts
    from filmroom.loop.commands import Commands
    from filmroom.loop.context import LoopContext
    from filmroom.loop.play.batches import BatchRunner
    from filmroom.loop.play.durations import Durations
    from filmroom.loop.record.folder import Record
    from filmroom.platform.local import LocalPlatform
    from filmroom.platform.protocol import Platform
    from filmroom.platform.remote import RemotePlatform
    from filmroom.policies.library import Policies
    from filmroom.warehouse.importer import Importer
    from filmroom.warehouse.store import Tables, Warehouse


class Parts:
    """What every facet of `Lab` works with."""

    def __init__(self, folder: Path | str | None = None) -> None:
        require_posix()
        root = find_lab(folder)
        if root is None or not (root / SETTINGS_FILE).is_file():
            place = f"in {root}" if root else "here or above"
            raise FilmroomError(
                f"There is no lab {place}. Make one with `filmroom init DIR`, or pass --lab."
            )
        self.root = root
        self._settings = Settings.read(root / SETTINGS_FILE)
        self._game = open_game(root, self._settings)
        self._engines = open_engines(root, self._settings, self._game)
        if self._engines and scaffold.has_stored_nothing(root):
            self._engines.start_on_newest()
        self._state = scaffold.state_folder(root)
        self._pool = open_executor(self._settings)
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the worker processes, and closes the store."""
        self._pool.close()
        self._cleanup.close()

    @property
    def server_url(self) -> str | None:
        """The lab's platform, unless that is the local one."""
        return None if self._settings.platform == "local" else self._settings.platform

    @property
    def local_platform(self) -> LocalPlatform:
        """The platform on this machine, with the lab's and the house's policies registered."""
        _ = self._local_policies
        return self._local

    def _platform(self, address: str | None) -> Platform:
        return self._remote(address) if address else self.local_platform

    def _remote(self, address: str) -> RemotePlatform:
        from filmroom.platform.remote import RemotePlatform

        return self._cleanup.enter_context(closing(RemotePlatform(address)))

    def _unless_champion(self, name: str) -> str:
        """The champion's label for `champion`. Any other name may be of an imported policy."""
        return self._context.policy(name).label if name == "champion" else name

    def _versions(self, tables: Tables, name: str) -> list[str]:
        """The labels that have played, of those that a name stands for."""
        from filmroom.analysis.appearances import versions_of

        return versions_of(tables, self._unless_champion(name))

    def _whole_episode_id(self, start: str | None) -> str | None:
        if start is None or start in (known := self._warehouse.entries()):
            return start
        found = [whole for whole in known if whole.startswith((start, f"ereq_{start}"))]
        if len(found) == 1:
            return found[0]
        raise InputError(
            f"{len(found):,} episodes have an id that starts with {start!r}. Give more of it."
            if found
            else f"No imported episode has the id {start!r}. "
            'List them with `filmroom sql "SELECT episode_id FROM episodes"`.'
        )

    def _selection(self, scope: Scope) -> Selection:
        from filmroom.analysis.scope import select

        return select(self._warehouse, scope)

    @contextmanager
    def _changing_record(self) -> Iterator[None]:
        from filmroom.loop.record.safeguard import Safeguard

        with self._record.exclusive():
            Safeguard(self.root, self._commands.scratch).recover()
            try:
                yield
            finally:
                self._write_findings()

    def _write_findings(self) -> None:
        from filmroom.report.findings import findings_text

        write_atomically(self.root / "FINDINGS.md", findings_text(self._record))

    @cached_property
    def _record(self) -> Record:
        from filmroom.loop.record.folder import Record

        return Record(self.root / "record", self._state / "record.lock")

    @cached_property
    def _warehouse(self) -> Warehouse:
        from filmroom.warehouse.store import Warehouse

        return Warehouse(self._state / "warehouse", self._game, self._state / "evidence")

    @cached_property
    def _importer(self) -> Importer:
        from filmroom.warehouse.importer import Importer

        return Importer(self._warehouse, self._state / "evidence", self._pool)

    @property
    def _catalog(self) -> Catalog:
        """Listed afresh each time, since a notebook may add a metric while the lab is open."""
        from filmroom.analysis.metrics import Catalog
        from filmroom.warehouse.kept_tables import KeptTables

        columns = KeptTables(self._state / "evidence").metrics()
        return Catalog(self._game, self.root / "metrics", columns)

    @cached_property
    def _local(self) -> LocalPlatform:
        parts = self.root, self._settings, self._game
        game, runner = hosted_game(*parts), open_runner(*parts, self._pool)
        game = replace(game, version=self._engines.version()) if self._engines else game
        platform = open_local_platform(self._state, self._settings, game, runner, self._pool)
        return self._cleanup.enter_context(closing(platform))

    @cached_property
    def _local_policies(self) -> Policies:
        from filmroom.policies.library import Policies

        policies = Policies(self._game, self._local, self.root / "record" / "policies")
        policies.restore(self._engines.first if self._engines else None)
        return policies

    @cached_property
    def _hosted(self) -> HostedParts | None:
        if (address := self.server_url) is None:
            return None
        from filmroom.lab.facets.hosted_parts import HostedParts

        return HostedParts(self.root, self._settings, self._game, lambda: self._remote(address))

    @property
    def _commands(self) -> Commands:
        from filmroom.loop.commands import Commands

        return Commands(self.root, self._state / "commands")

    @property
    def _policies(self) -> Policies:
        return self._hosted.policies(None) if self._hosted else self._local_policies

    @cached_property
    def _batch_runner(self) -> BatchRunner:
        from filmroom.loop.play.batches import LocalBatchRunner

        if self._hosted:
            return self._hosted.batch_runner(self._importer, self._state / "batches")
        game, first = self._game, None
        if self._engines and isinstance(game, VersionedEngine):
            first = game.engines[0]
        return LocalBatchRunner(self.local_platform, self._importer, self._durations, first)

    @property
    def _durations(self) -> Durations:
        from filmroom.loop.play.durations import Durations

        workers = self._settings.workers or usable_cores()
        return Durations(self._state / "durations.json", workers, self._game.launch() is None)

    @property
    def _context(self) -> LoopContext:
        """For looking. In a hosted lab, it uploads nothing."""
        from filmroom.loop.context import LoopContext

        return LoopContext(
            self.root,
            self._settings,
            self._game,
            self._catalog,
            self._policies,
            self._record,
            self._batch_runner,
            self._warehouse,
            self._commands,
            self._state,
            self._durations,
            self._engines,
        )

    @property
    def _uploading_context(self) -> LoopContext:
        """For making versions and playing them."""
        if self._hosted is None:
            return self._context
        return replace(self._context, policies=self._hosted.policies(self._commands))
