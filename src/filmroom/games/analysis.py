"""The protocols that a game's `analysis` may implement, and the types that they use.

This module loads matplotlib and DuckDB, so a plug-in imports it only when its `analysis` is used.
"""

from filmroom.analysis.audit import Audit, AuditExample, Auditor, Discrepancy, TraceCoverage
from filmroom.analysis.movement import MovementAnalysis
from filmroom.analysis.pattern_timing import PatternTiming
from filmroom.analysis.pictures import (
    Picture,
    Plot,
    Plotter,
    ReportPictures,
    Subject,
    drawing,
    png_of,
)
from filmroom.analysis.sequences import SequenceQueries
from filmroom.analysis.win_model import Course, CourseReader, StateChange
from filmroom.warehouse.store import Tables, Warehouse

__all__ = [
    "Audit",
    "AuditExample",
    "Auditor",
    "Course",
    "CourseReader",
    "Discrepancy",
    "MovementAnalysis",
    "PatternTiming",
    "Picture",
    "Plot",
    "Plotter",
    "ReportPictures",
    "SequenceQueries",
    "StateChange",
    "Subject",
    "Tables",
    "TraceCoverage",
    "Warehouse",
    "drawing",
    "png_of",
]
