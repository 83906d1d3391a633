"""A lab's report, as a file or as sections to serve."""

import logging
from pathlib import Path

from filmroom._util.files import write_atomically
from filmroom.analysis.scope import Scope
from filmroom.lab.parts import LabParts
from filmroom.plugin.experiments import ExperimentEngine
from filmroom.report.campaign import Versions
from filmroom.report.links import Links
from filmroom.report.page import Report

_LOG = logging.getLogger(__name__)


def report_of(
    parts: LabParts,
    policy: str | None = None,
    scope: Scope | None = None,
    links: Links | None = None,
) -> Report:
    """Returns a lab's report. `policy` is a label, `champion`, or a name for its newest version.

    Raises:
        InputError: No episode has that policy.
    """
    return Report(
        parts.root.name,
        parts.record,
        parts.warehouse,
        parts.catalog,
        parts.win_models,
        is_hosted=parts.server_url is not None,
        scope=scope,
        hosted=parts.hosted_results(),
        policy=parts.newest_label(policy) if policy else None,
        links=links,
        diagnoses=parts.diagnoses,
        plays_experiments=bool(parts.engines and parts.settings.goal)
        and isinstance(parts.game.engine, ExperimentEngine),
        versions=Versions(lambda: parts.policies),
        budget=parts.settings.budget,
    )


def write_report(parts: LabParts, policy: str | None, scope: Scope) -> Path:
    """See `Lab.report`."""
    report, path = report_of(parts, policy, scope), parts.report_path
    page = report.html()
    if report.missing:
        warning = f"Warning: the report lacks clips or maps. {' '.join(report.missing)}"
        if path.exists() and 'id="missing"' not in path.read_text(errors="replace"):
            kept = path.replace(path.with_stem(f"{path.stem}-previous"))
            warning += f" The last full report is kept as {kept}."
        _LOG.warning(warning)
    write_atomically(path, page)
    parts.write_findings()
    return path
