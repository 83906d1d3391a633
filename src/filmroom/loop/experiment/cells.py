"""Dividing a test's blocks among the cells of its design: each role against each field."""

from collections.abc import Iterable

from filmroom.analysis.measures import Measure
from filmroom.loop.design import Design
from filmroom.loop.record.entries import Registration
from filmroom.stats.allocation import next_shares, opening_shares
from filmroom.stats.verdicts import Decision

_FIRST_ALLOCATING_METHOD = 3


def with_opening_shares(design: Design, primary: Measure, only_role: str | None) -> Design:
    """Gives most blocks to the primary's cells, or to those in which the arms can differ."""
    design = design.with_cells(dict.fromkeys(design.lineups, 1.0), design.natural_roles())
    can_differ = [
        is_read and (not only_role or cell.role in (None, only_role))
        for cell, is_read in zip(design.cells, _read_by(primary, design), strict=True)
    ]
    shares = opening_shares([cell.share for cell in design.cells], can_differ).tolist()
    cells = [c.model_copy(update={"share": s}) for c, s in zip(design.cells, shares, strict=True)]
    return design.model_copy(update={"cells": cells})


def shares_now(registration: Registration, decisions: Iterable[Decision]) -> list[float]:
    """Each cell's share of the next wave. Empty for a test that was registered with fixed ones."""
    design = registration.design
    if registration.rule.method < _FIRST_ALLOCATING_METHOD:
        return []
    shares: list[float] = next_shares(
        [cell.share for cell in design.cells],
        _read_by(registration.primary, design),
        [_read_by(guardrail.measure, design) for guardrail in registration.guardrails],
        decisions,
    ).tolist()
    return shares


def _read_by(measure: Measure, design: Design) -> list[bool]:
    return [
        any(
            stratum.field in (None, cell.field)
            and (cell.role is None or stratum.role in (None, cell.role))
            for stratum in measure.strata
        )
        for cell in design.cells
    ]
