"""Metrics. Each is a SQL file that gives a numerator and a denominator for each seat."""

from filmroom.analysis.metrics.catalog import Catalog
from filmroom.analysis.metrics.metric import Metric, SeatValues

__all__ = ["Catalog", "Metric", "SeatValues"]
