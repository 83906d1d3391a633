"""A lab's report, as a file or as sections to serve."""

from pathlib import Path

from filmroom._util.files import write_atomically
from filmroom.analysis.scope import Scope
from filmroom.analysis.survey import natural_order
from filmroom.lab.parts import LabParts
from filmroom.report.links import Links
from filmroom.report.page import Report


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
        policy=max(parts.labels_of(policy), key=natural_order) if policy else None,
        links=links,
    )


def write_report(parts: LabParts, policy: str | None, scope: Scope) -> Path:
    """See `Lab.report`."""
    write_atomically(parts.report_path, report_of(parts, policy, scope).html())
    parts.write_findings()
    return parts.report_path
