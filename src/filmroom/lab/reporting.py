"""Writing a lab's HTML report."""

from pathlib import Path

from filmroom._util.files import write_atomically
from filmroom.analysis.scope import Scope
from filmroom.lab.parts import LabParts
from filmroom.report.page import report_html


def write_report(parts: LabParts, policy: str | None, scope: Scope) -> Path:
    """See `Lab.report`."""
    page = report_html(
        parts.root.name,
        parts.record,
        parts.warehouse,
        parts.catalog,
        parts.win_models,
        is_hosted=parts.hosted is not None,
        scope=scope,
        hosted=parts.hosted_results(),
        policy=parts.labels_of(policy)[-1] if policy else None,
    )
    write_atomically(parts.report_path, page)
    parts.write_findings()
    return parts.report_path
