"""Bringing episodes in, and asking about them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from filmroom.errors import InputError
from filmroom.lab.facets.parts import Parts
from filmroom.loop.progress import Listener, ignore

if TYPE_CHECKING:
    import pyarrow as pa

    from filmroom.analysis.findings import Finding
    from filmroom.analysis.metrics import Metric
    from filmroom.analysis.scope import Scope
    from filmroom.analysis.survey import Survey
    from filmroom.warehouse.import_report import ImportReport, OnConflict


class EvidenceFacet(Parts):
    """Import, SQL, survey and compare."""

    def import_episodes(
        self,
        *sources: Path | str,
        roster: Path | str | None = None,
        server: str | None = None,
        policy: str | None = None,
        round_id: str | None = None,
        timeout_seconds: float = 3600,
        on_conflict: OnConflict = "skip",
        listener: Listener = ignore,
    ) -> ImportReport:
        """Brings episodes into the warehouse. What is already there is not added again.

        Args:
            *sources: Evidence folders, bundles, replays, seat tables, and `xreq_` or `ereq_` ids.
            roster: A file that says who sat where, for evidence that does not.
            server: The platform to ask, in place of the lab's. It also supplies missing seatings.
            policy: Adds the episodes in which this own policy, or version id, sat.
            round_id: Adds the episodes of this round.
            timeout_seconds: How long to wait for a batch to finish.
            on_conflict: For a game on disk that has the id of another: `skip` it and say so,
                `keep-both`, or `replace` the lab's.
            listener: Hears the progress.
        """
        from filmroom.lab.importing import Intake, split_sources

        if on_conflict not in ("skip", "keep-both", "replace"):
            raise InputError(f"--on-conflict is skip, keep-both or replace, not {on_conflict!r}.")
        address = server or self.server_url
        intake = Intake(
            self._importer, lambda: self._platform(address), self._state / "downloads", listener
        )
        paths, ids = split_sources(sources)
        ids += intake.league_ids(policy, round_id) if policy or round_id else []
        report = intake.from_disk(
            paths, Path(roster) if roster else None, server is not None, on_conflict
        )
        report.add(intake.from_platform(ids, timeout_seconds))
        return report

    def sql(self, query: str, parameters: Sequence[Any] | None = None) -> pa.Table:
        """Runs one read-only statement over the warehouse."""
        with self._warehouse.open() as tables:
            return tables.query(query, parameters)

    def metrics(self, *names: str) -> list[Metric]:
        """The definitions of these metrics, or of all: built in, in `metrics/`, or from tables."""
        from filmroom.analysis.metrics.catalog import Metrics

        catalog = self._catalog
        return Metrics(catalog[name] for name in names or catalog)

    def survey(
        self, *, policies: Sequence[str] = (), metrics: Sequence[str] = (), **scope: Unpack[Scope]
    ) -> Survey:
        """Results per policy, role and seat. `metrics` adds readings; `all` is every metric.

        The versions that only screened knobs are left out, unless they are named. `scope` narrows
        the episodes by `batch`, `source`, `since` or `where`, and `pool=True` joins their groups.
        """
        from filmroom.analysis.survey import survey_groups

        chosen = [self._catalog[name] for name in (self._catalog if "all" in metrics else metrics)]
        selection = self._selection(scope)
        with selection.warehouse.open() as tables:
            labels = [label for name in policies for label in self._versions(tables, name)]
            if not labels and (screens := self._record.screening_versions()):
                seated = tables.query("SELECT DISTINCT policy FROM seats")["policy"].to_pylist()
                labels = [label for label in seated if label not in screens]
        return survey_groups(selection, chosen, labels)

    def compare(
        self,
        baseline: str,
        candidate: str,
        *,
        metric: str = "win_rate",
        role: str | None = None,
        effect: float | None = None,
        **scope: Unpack[Scope],
    ) -> Finding:
        """An exploratory comparison over the imported episodes, with `scope` as in `survey`."""
        from filmroom.analysis.compare import compare

        base, cand = map(self._unless_champion, (baseline, candidate))
        role = role and self._game.role_named(role)
        return compare(self._selection(scope), self._catalog, base, cand, metric, role, effect)
