"""Crewrift's traces, checked against its replays. docs/analysis.md defines each finding."""

from collections.abc import Sequence

from filmroom.analysis.audit import Audit
from filmroom.games.crewrift.analysis.audit import clocks, coordinates, mistakes, modes, suspicion
from filmroom.games.crewrift.analysis.audit.scope import open_scope
from filmroom.warehouse.store import Warehouse


def audit(warehouse: Warehouse, policies: Sequence[str], episode_id: str | None) -> Audit:
    """Runs every check. The clock comes first, as the others join on it."""
    with open_scope(warehouse, policies, episode_id) as traced:
        joined = clocks.in_step(traced)
        quality, miscalibrated = suspicion.assess(joined)
        findings = [
            *clocks.findings(traced, joined),
            *coordinates.findings(joined),
            *mistakes.findings(joined),
            *miscalibrated,
        ]
        return Audit(findings, traced.coverage(joined), quality, modes.at_true_events(joined))
