"""A lab's parts for a reader that must disturb nothing, such as a page served beside a campaign."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from filmroom.analysis.metrics import Catalog
from filmroom.lab.parts import LabParts
from filmroom.loop.experiment.interim import StoredBatches
from filmroom.loop.play.batches import BatchRunner
from filmroom.loop.record.diagnoses import Diagnoses
from filmroom.loop.record.folder import Record
from filmroom.plugin.knobs import KnobSpec
from filmroom.policies.library import Policies
from filmroom.policies.recorded import RecordedVersions
from filmroom.warehouse.store import Warehouse
from filmroom.wire.jobs import PolicyBuild

if TYPE_CHECKING:
    from filmroom.platform.local import LocalPlatform


class _SharedPolicies(Policies):
    """Finding a policy's knobs loads its modules, which two threads must not do at once."""

    _loading = threading.Lock()

    def specs_of(self, build: PolicyBuild, label: str) -> dict[str, KnobSpec]:
        with self._loading:
            return super().specs_of(build, label)


class ReadingParts(LabParts):
    """Reads that warehouse and the record. It takes no lock, and makes no version or batch.

    Args:
        lab: The lab, or its hosted half.
        warehouse: What stands in for the lab's own.
        guest: A user of the lab's server other than its owner. For them the lab has no goal, no
            record and no diagnoses, since those tell of the owner's policies.
    """

    def __init__(self, lab: LabParts, warehouse: Warehouse, guest: str | None = None) -> None:
        self._lab, self.guest, self.warehouse = lab, guest, warehouse
        self.root, self.state, self.game = lab.root, lab.state, lab.game
        self.engines, self.pool, self.cleanup = lab.engines, lab.pool, lab.cleanup
        self.settings, self.record, self.diagnoses = lab.settings, lab.record, lab.diagnoses
        if guest:
            nothing = lab.state / "nothing"  # a folder that is never made
            self.settings = lab.settings.model_copy(update={"goal": None, "confirm": None})
            self.record, self.diagnoses = Record(nothing, nothing / "lock"), Diagnoses(nothing)
            self.hosted = None

    @property
    def catalog(self) -> Catalog:
        return self._catalog

    @cached_property
    def _catalog(self) -> Catalog:
        return self._lab.catalog

    @cached_property
    def local_policies(self) -> Policies:
        folder = self.record.folder / "policies"
        return _SharedPolicies(self.game, RecordedVersions(folder), folder)

    @cached_property
    def batch_runner(self) -> BatchRunner:
        return StoredBatches(self.warehouse)

    @property
    def local_platform(self) -> "LocalPlatform":
        """Opens the store, which only a what-if needs."""
        platform = self._lab.local_platform
        return platform.as_user(self.guest) if self.guest else platform
