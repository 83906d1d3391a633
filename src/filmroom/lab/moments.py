"""The moments behind a metric, in a lab."""

from typing import Unpack

from filmroom.analysis.moments import Moments, moments
from filmroom.analysis.scope import Scope, select
from filmroom.lab.parts import LabParts


def moments_of(
    parts: LabParts,
    metric: str,
    *,
    policy: str | None = None,
    role: str | None = None,
    limit: int | None = None,
    best_first: bool = False,
    **scope: Unpack[Scope],
) -> Moments:
    """Returns the cases that make up a metric, the worst first, and how they are spread.

    `policy` is a label, `champion`, or a name for its newest version. By default it is everyone.
    `limit` is how many cases to list.
    """
    return moments(
        parts.warehouse,
        parts.catalog,
        metric,
        [parts.newest_label(policy)] if policy else [],
        parts.role_or_any(role),
        limit,
        best_first=best_first,
        selection=select(parts.warehouse, scope),
    )
