"""Looking after the lab's files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from filmroom._util.system import unsafe_store_warning
from filmroom.errors import FilmroomError, InputError
from filmroom.lab.facets.parts import Parts
from filmroom.loop.progress import Listener, Working, ignore

if TYPE_CHECKING:
    from filmroom.lab.upkeep.findings import Diagnosis
    from filmroom.lab.upkeep.pruning import Pruning

_MOST_DAYS = 100_000


class UpkeepFacet(Parts):
    """Looking after the lab's files."""

    def doctor(self, *, rebuild: bool = False, listener: Listener = ignore) -> list[Diagnosis]:
        """Checks the lab, and repairs what it can. It contacts no platform.

        Args:
            rebuild: Reads the whole warehouse again from the evidence, even if it is sound.
            listener: Hears the progress.
        """
        from filmroom.lab.upkeep import storage
        from filmroom.lab.upkeep.findings import Diagnosis, examined
        from filmroom.lab.upkeep.record import check_record

        def progress(done: int, total: int) -> None:
            listener(Working("Reading the evidence", done, total))

        with self._record.exclusive():
            found = [*storage.examine_disk(self.root), *self._examine_store()]
            found += examined("record", lambda: check_record(self._record))
            found += examined("goal", self._check_goal)
            found += examined("metrics", lambda: f"{len([*self._catalog.values()])} are defined.")
            try:
                found += storage.examine_warehouse(
                    self._warehouse, self._importer, rebuild, progress
                )
            except FilmroomError as error:
                found.append(Diagnosis("warehouse", "problem", str(error)))
        return found

    def _examine_store(self) -> Iterator[Diagnosis]:
        from filmroom.lab.upkeep.findings import Diagnosis, examined
        from filmroom.lab.upkeep.storage import set_aside_damaged_store

        if repair := set_aside_damaged_store(self._state / "store" / "store.db"):
            for part in ("_local", "_local_policies", "_batch_runner"):
                vars(self).pop(part, None)
            yield Diagnosis("store", "repaired", repair)
        if not self._settings.store and (warning := unsafe_store_warning(self._state / "store")):
            yield Diagnosis("store", "problem", warning)
        if not self.server_url:
            yield from examined("store", lambda: f"{len(self._policies.all())} policy versions.")

    def _check_goal(self) -> str:
        if self._settings.goal is None:
            return "There is none, so this lab only studies episodes."
        if self.server_url:
            return self._context.goal().sentence
        return self._context.next_campaign(new=False, seed=None).goal.sentence

    def prune(self, older_than_days: float, *, remove: bool = False) -> Pruning:
        """Finds the episodes that are older than that, and with `remove` deletes them for good.

        Every verdict can still be recomputed. What the loop has yet to read stays.
        """
        from filmroom.lab.upkeep.pruning import prune

        def forget(episode_ids: Sequence[str]) -> None:
            # A store that is shared belongs to the team, and keeps its files.
            if not (self._settings.store or self.server_url):
                self._local.drop_files(episode_ids)

        if not 0 <= older_than_days <= _MOST_DAYS:
            raise InputError(f"The age must be from 0 to {_MOST_DAYS:,} days.")
        before = datetime.now(UTC) - timedelta(days=older_than_days)
        with self._record.exclusive():
            objects = self._state / "store" / "objects"
            parts = self._warehouse, self._importer.evidence, objects, self._record
            return prune(*parts, before, forget if remove else None)
