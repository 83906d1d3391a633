"""An open lab folder and its parts, each made when first needed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filmroom import scaffold
from filmroom.discovery import SETTINGS_FILE, find_lab
from filmroom.errors import FilmroomError
from filmroom.executors.pool import ProcessPool
from filmroom.files import write_atomically
from filmroom.games.registry import load_game
from filmroom.loop.settings import Settings

if TYPE_CHECKING:
    from filmroom.analysis.metrics import Catalog
    from filmroom.loop.arena import Arena
    from filmroom.loop.bench import Bench
    from filmroom.loop.policies import Policies
    from filmroom.loop.record import Record
    from filmroom.platform.local import LocalPlatform
    from filmroom.platform.protocol import Platform
    from filmroom.warehouse.importer import Importer
    from filmroom.warehouse.store import Warehouse


class Parts:
    """What every facet of `Lab` works with."""

    def __init__(self, folder: Path | str | None = None) -> None:
        root = find_lab(folder)
        if root is None or not (root / SETTINGS_FILE).is_file():
            place = f"in {root}" if root else "here or above"
            raise FilmroomError(
                f"There is no lab {place}. Make one with `filmroom init DIR`, or pass --lab."
            )
        self.root = root
        self._settings = Settings.read(root / SETTINGS_FILE)
        self._game = load_game(self._settings.game)
        self._state = scaffold.state_folder(root)
        self._pool = ProcessPool(self._settings.workers)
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
        return self._policies.platform

    def _platform(self, address: str | None) -> Platform:
        from filmroom.platform.remote import RemotePlatform

        return (
            self._cleanup.enter_context(closing(RemotePlatform(address)))
            if address
            else self.local_platform
        )

    def _require_local(self) -> None:
        if self.server_url:
            raise FilmroomError(
                'Evals and tests run only with platform = "local". For hosted games, use '
                "`filmroom xp-request create`, then `import` and `compare`."
            )

    @contextmanager
    def _changing_record(self) -> Iterator[None]:
        with self._record.exclusive():
            try:
                yield
            finally:
                self._write_findings()

    def _write_findings(self) -> None:
        from filmroom.report.findings import findings_text

        write_atomically(self.root / "FINDINGS.md", findings_text(self._record))

    @cached_property
    def _record(self) -> Record:
        from filmroom.loop.record import Record

        return Record(self.root / "record", self._state / "record.lock")

    @cached_property
    def _warehouse(self) -> Warehouse:
        from filmroom.warehouse.store import Warehouse

        return Warehouse(self._state / "warehouse", self._game)

    @cached_property
    def _importer(self) -> Importer:
        from filmroom.warehouse.importer import Importer

        return Importer(self._warehouse, self._state / "evidence", self._pool)

    @property
    def _catalog(self) -> Catalog:
        """Listed afresh each time, since a notebook may add a metric while the lab is open."""
        from filmroom.analysis.metrics import Catalog

        return Catalog(self._game, self.root / "metrics")

    @cached_property
    def _policies(self) -> Policies:
        from filmroom.loop.policies import Policies
        from filmroom.platform.local import HostedGame, LocalPlatform
        from filmroom.runners.builtin import BuiltinRunner

        game, settings = self._game, self._settings
        variants = {
            name: keys | settings.config for name, keys in game.variants(settings.map).items()
        }
        default_first = dict(sorted(variants.items(), key=lambda item: item[0] != settings.variant))
        hosted = HostedGame(
            game.name,
            game.version,
            default_first,
            lambda keys: sum(game.role_counts(keys).values()),
        )
        platform = LocalPlatform(
            self._state / "store", hosted, BuiltinRunner(self._pool, settings.eval.decision_seconds)
        )
        self._cleanup.callback(platform.close)
        return Policies(game, platform, self.root / "record" / "policies")

    @cached_property
    def _arena(self) -> Arena:
        from filmroom.loop.arena import LocalArena

        return LocalArena(self.local_platform, self._importer)

    @property
    def _bench(self) -> Bench:
        from filmroom.loop.bench import Bench

        return Bench(
            self.root,
            self._settings,
            self._game,
            self._catalog,
            self._policies,
            self._record,
            self._arena,
            self._warehouse,
        )
