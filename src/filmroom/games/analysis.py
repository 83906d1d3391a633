"""The protocols that a game's `analysis` may implement, and the types that they use.

This module loads matplotlib and DuckDB, so a plug-in imports it only when its `analysis` is used.
"""

from filmroom.analysis.audit import (
    Audit,
    AuditExample,
    Auditor,
    CalibrationBin,
    Discrepancy,
    ModeAtEvent,
    SuspicionQuality,
    TraceCoverage,
)
from filmroom.analysis.metrics import Metric
from filmroom.analysis.movement import (
    Approach,
    Curve,
    CurvePoint,
    Flow,
    GameEvent,
    Intercept,
    Intercepts,
    LeadLag,
    MovementAnalysis,
    Passage,
    Period,
    Windows,
)
from filmroom.analysis.pattern_timing import PatternTiming, StartTick
from filmroom.analysis.pictures import (
    Picture,
    Plot,
    Plotter,
    ReportPictures,
    Subject,
    drawing,
    png_of,
)
from filmroom.analysis.readings import Example
from filmroom.analysis.sequences import Frequency, Match, Matches, Phrase, SequenceQueries
from filmroom.analysis.win_model import State, StateChange, StateReader, StateSeries
from filmroom.warehouse.store import Tables, Warehouse

__all__ = [
    "Approach",
    "Audit",
    "AuditExample",
    "Auditor",
    "CalibrationBin",
    "Curve",
    "CurvePoint",
    "Discrepancy",
    "Example",
    "Flow",
    "Frequency",
    "GameEvent",
    "Intercept",
    "Intercepts",
    "LeadLag",
    "Match",
    "Matches",
    "Metric",
    "ModeAtEvent",
    "MovementAnalysis",
    "Passage",
    "PatternTiming",
    "Period",
    "Phrase",
    "Picture",
    "Plot",
    "Plotter",
    "ReportPictures",
    "SequenceQueries",
    "StartTick",
    "State",
    "StateChange",
    "StateReader",
    "StateSeries",
    "Subject",
    "SuspicionQuality",
    "Tables",
    "TraceCoverage",
    "Warehouse",
    "Windows",
    "drawing",
    "png_of",
]
