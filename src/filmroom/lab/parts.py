"""An open lab folder and its parts, each made when first needed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filmroom._util.discovery import SETTINGS_FILE, find_lab
from filmroom._util.files import write_atomically
from filmroom._util.system import require_posix
from filmroom.errors import FilmroomError, InputError
from filmroom.executors.pool import usable_cores
from filmroom.lab.folder import has_stored_nothing, state_folder
from filmroom.lab.game_parts import hosted_game, open_engines, open_game, open_runner
from filmroom.lab.machine_parts import open_executor, open_local_platform
from filmroom.loop.settings import Settings

if TYPE_CHECKING:
    from filmroom.analysis.metrics import Catalog
    from filmroom.analysis.scope import Scope, Selection
    from filmroom.analysis.win_model import Models
    from filmroom.lab.hosted_parts import HostedParts
    from filmroom.loop.commands import Commands
    from filmroom.loop.confirm.signals import ConfirmationRecord
    from filmroom.loop.confirm.summary import Confirmation
    from filmroom.loop.context import LoopContext
    from filmroom.loop.play.batches import BatchRunner
    from filmroom.loop.play.durations import Durations
    from filmroom.loop.record.diagnoses import Diagnoses
    from filmroom.loop.record.folder import Record
    from filmroom.platform.local import LocalPlatform
    from filmroom.platform.protocol import Platform
    from filmroom.platform.remote import RemotePlatform
    from filmroom.policies.library import Policies
    from filmroom.warehouse.importer import Importer
    from filmroom.warehouse.store import Tables, Warehouse


class LabParts:
    """The settings, game, record, warehouse and platform that `Lab`'s methods work with."""

    def __init__(self, folder: Path | str | None = None) -> None:
        require_posix()
        root = find_lab(folder)
        if root is None or not (root / SETTINGS_FILE).is_file():
            place = f"in {root}" if root else "here or above"
            raise FilmroomError(
                f"There is no lab {place}. Make one with `filmroom init DIR`, or pass --lab."
            )
        self.root = root
        self.settings = Settings.read(root / SETTINGS_FILE)
        self.game = open_game(root, self.settings)
        self.engines = open_engines(root, self.settings, self.game)
        if self.engines and has_stored_nothing(root):
            self.engines.start_on_newest()
        self.state = state_folder(root)
        self.pool = open_executor(self.settings)
        self.cleanup = ExitStack()

    def close(self) -> None:
        """Ends the worker processes, and closes the store."""
        self.pool.close()
        self.cleanup.close()

    @property
    def server_url(self) -> str | None:
        """The lab's platform, unless that is the local one."""
        return None if self.settings.platform == "local" else self.settings.platform

    @property
    def local_platform(self) -> LocalPlatform:
        """The platform on this machine, with the lab's and the house's policies registered."""
        _ = self.local_policies
        return self.local

    def platform(self, address: str | None) -> Platform:
        return self.remote(address) if address else self.local_platform

    def remote(self, address: str) -> RemotePlatform:
        from filmroom.platform.remote import RemotePlatform

        return self.cleanup.enter_context(closing(RemotePlatform(address)))

    def unless_champion(self, name: str) -> str:
        """The champion's label for `champion`. Any other name may be of an imported policy."""
        return self.context.champion_as_it_is().label if name == "champion" else name

    def versions(self, tables: Tables, name: str) -> list[str]:
        """The labels that have played, of those that a name stands for."""
        from filmroom.analysis.appearances import versions_of

        return versions_of(tables, self.unless_champion(name))

    def whole_episode_id(self, start: str | None) -> str | None:
        if start is None or start in (known := self.warehouse.entries()):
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

    def selection(self, scope: Scope) -> Selection:
        from filmroom.analysis.scope import select

        return select(self.warehouse, scope)

    @contextmanager
    def changing_record(self) -> Iterator[None]:
        from filmroom.loop.record.protected_files import ProtectedFiles

        with self.record.exclusive():
            ProtectedFiles(self.root, self.commands.scratch).recover()
            try:
                yield
            finally:
                self.write_findings()

    def write_findings(self) -> None:
        from filmroom.report.findings import findings_text

        write_atomically(
            self.root / "FINDINGS.md", findings_text(self.record, self.hosted_results())
        )

    @property
    def report_path(self) -> Path:
        return self.root / "reports" / "report.html"

    def require_own_tests(self) -> None:
        """Raises `InputError` where only local signals may be tested."""

    @cached_property
    def confirmations(self) -> ConfirmationRecord:
        from filmroom.loop.confirm.signals import ConfirmationRecord
        from filmroom.loop.record.folder import Record

        hosted = Record(self.record.folder / "confirm", self.state / "record.lock")
        return ConfirmationRecord(self.record, hosted)

    def confirmation(self) -> Confirmation | None:
        """Where the hosted half stands, if the lab has one."""
        if (confirm := self.settings.confirm) is None:
            return None
        from filmroom.loop.confirm.summary import confirmation_of

        return confirmation_of(self.confirmations, confirm.platform, confirm.episodes)

    def hosted_results(self) -> tuple[Confirmation, Record] | None:
        return (found, self.confirmations.hosted) if (found := self.confirmation()) else None

    @cached_property
    def record(self) -> Record:
        from filmroom.loop.record.folder import Record

        return Record(self.root / "record", self.state / "record.lock")

    @cached_property
    def warehouse(self) -> Warehouse:
        from filmroom.warehouse.store import Warehouse

        return Warehouse(self.state / "warehouse", self.game, self.state / "evidence")

    @cached_property
    def importer(self) -> Importer:
        from filmroom.warehouse.importer import Importer

        return Importer(self.warehouse, self.state / "evidence", self.pool)

    @property
    def catalog(self) -> Catalog:
        """Listed afresh each time, since a notebook may add a metric while the lab is open."""
        from filmroom.analysis.metrics import Catalog
        from filmroom.warehouse.table_copies import TableCopies

        columns = TableCopies(self.state / "evidence").metrics()
        return Catalog(self.game, self.root / "metrics", columns)

    @cached_property
    def local(self) -> LocalPlatform:
        parts = self.root, self.settings, self.game
        game, runner = hosted_game(*parts), open_runner(*parts, self.pool)
        game = replace(game, version=self.engines.version()) if self.engines else game
        platform = open_local_platform(self.state, self.settings, game, runner, self.pool)
        return self.cleanup.enter_context(closing(platform))

    @cached_property
    def local_policies(self) -> Policies:
        from filmroom.policies.library import Policies

        policies = Policies(self.game, self.local, self.root / "record" / "policies")
        policies.restore(self.engines.first if self.engines else None)
        return policies

    @cached_property
    def hosted(self) -> HostedParts | None:
        if (address := self.server_url) is None:
            return None
        from filmroom.lab.hosted_parts import HostedParts

        return HostedParts(
            self.root, self.settings, self.game, self.record, lambda: self.remote(address)
        )

    @property
    def commands(self) -> Commands:
        from filmroom.loop.commands import Commands

        return Commands(self.root, self.state / "commands")

    @property
    def policies(self) -> Policies:
        return self.hosted.policies(None) if self.hosted else self.local_policies

    @cached_property
    def batch_runner(self) -> BatchRunner:
        from filmroom.loop.play.batches import LocalBatchRunner

        if self.hosted:
            return self.hosted.batch_runner(self.importer, self.state / "batches")
        first = self.engines.oldest if self.engines else None
        return LocalBatchRunner(self.local_platform, self.importer, self.durations, first)

    @property
    def durations(self) -> Durations:
        from filmroom.loop.play.durations import Durations

        workers = self.settings.workers or usable_cores()
        return Durations(self.state / "durations.json", workers, self.game.setup.launch() is None)

    @property
    def context(self) -> LoopContext:
        """The loop's context for reading. In a hosted lab, it never uploads a policy."""
        from filmroom.loop.context import LoopContext

        return LoopContext(
            self.root,
            self.settings,
            self.game,
            self.catalog,
            self.policies,
            self.record,
            self.batch_runner,
            self.warehouse,
            self.commands,
            self.state,
            self.durations,
            self.engines,
            self.hosted.league if self.hosted else None,
            self.hosted.ledger if self.hosted else None,
        )

    @property
    def uploading_context(self) -> LoopContext:
        """The loop's context for making versions and playing them."""
        if self.hosted is None:
            return self.context
        return replace(self.context, policies=self.hosted.policies(self.commands))

    @cached_property
    def diagnoses(self) -> Diagnoses:
        from filmroom.loop.record.diagnoses import FOLDER, Diagnoses

        return Diagnoses(self.root / FOLDER)

    @cached_property
    def win_models(self) -> Models:
        from filmroom.analysis.win_model import models_of

        return models_of(self.warehouse)

    def labels_of(self, name: str) -> list[str]:
        with self.warehouse.open() as tables:
            return self.versions(tables, name)

    def newest_label(self, name: str) -> str:
        """The newest of the versions with imported episodes that a name stands for."""
        from filmroom.analysis.survey import natural_order

        return max(self.labels_of(name), key=natural_order)

    def role_or_any(self, word: str | None) -> str | None:
        return self.game.role_named(word) if word else None

    @contextmanager
    def played_by(
        self, policy: str | None, most: int | None = None
    ) -> Iterator[tuple[Tables, str | None]]:
        """The tables of the newest valid episodes that a policy sat in, and its label."""
        from filmroom.analysis.survey import natural_order

        with self.warehouse.open() as tables:
            versions = self.versions(tables, policy) if policy else []
            label = max(versions, key=natural_order, default=None)
            played = tables.query(
                """
                SELECT episode_id FROM episodes
                SEMI JOIN (FROM seats WHERE $1 IS NULL OR policy = $1) USING (episode_id)
                WHERE valid AND replay_status = 'verified' ORDER BY created_at DESC, episode_id
                """,
                [label],
            )
        if not len(played):
            raise InputError(
                f"{label or 'The lab'} has no valid episode with a verified replay. Bring some "
                "in with `filmroom import`, or play some with `filmroom eval run`."
            )
        with self.warehouse.open(played["episode_id"].to_pylist()[:most]) as tables:
            yield tables, label

    def hypothesis_path(self, name: str) -> Path:
        from filmroom.loop.hypothesis import checked_name

        stem = Path(name).stem if name.endswith(".toml") else name
        return self.root / "hypotheses" / f"{checked_name(stem)}.toml"
